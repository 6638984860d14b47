//! `reins exec` must be invisible to the command and to its caller.

use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::json;

use crate::support::terminal::Terminal;
use crate::support::{REINS, User, eventually, feed, stdout_of, text};

/// Starts `script` as the leader of a process group, and returns once it has printed a line.
fn start(user: &User, flags: &[&str], script: &str) -> (Child, BufReader<ChildStdout>, String) {
    let mut command = user.reins(&["exec"]);
    command.args(flags).args(["--", "bash", "-c", script]);
    let mut child = command
        .process_group(0)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut out, mut line) = (BufReader::new(child.stdout.take().unwrap()), String::new());
    out.read_line(&mut line).unwrap();
    (child, out, line)
}

fn signal(pid: i32, signal: i32) -> bool {
    // SAFETY: `kill` takes no pointers.
    unsafe { libc::kill(pid, signal) == 0 }
}

/// A stand-in for cargo that prints many passing tests, then runs `ending`.
fn noisy_cargo(user: &User, ending: &str) {
    let script = format!(
        "#!/bin/sh\necho 'running 200 tests'\nseq 200 | sed 's/.*/test case_& ... ok/'\n{ending}\n"
    );
    fs::write(user.bin.join("cargo.sh"), script).unwrap();
    // Copied by another process: a file that this one has open for writing cannot be run.
    stdout_of(
        user.command("sh")
            .current_dir(&user.bin)
            .args(["-c", "cp cargo.sh cargo && chmod +x cargo"]),
    );
}

#[test]
fn bytes_streams_and_status_pass_through() {
    let user = User::new();
    let input: Vec<u8> = (0..=255).cycle().take(300_000).collect();
    let output = feed(
        &mut user.reins(&["exec", "--", "sh", "-c", "cat; echo trouble >&2; exit 3"]),
        &input,
    );
    assert_eq!(
        (
            output.status.code(),
            output.stdout == input,
            text(&output.stderr)
        ),
        (Some(3), true, "trouble\n".into())
    );
}

#[test]
fn the_row_says_what_ran_where_and_at_what_cost() {
    let user = User::new();
    fs::create_dir(user.project.join("sub")).unwrap();
    let mut command = user.reins(&[
        "exec",
        "--tool",
        "Build",
        "--",
        "sh",
        "-c",
        "echo 12345; sleep 0.05; exit 2",
    ]);
    command
        .current_dir(user.project.join("sub"))
        .env("CLAUDE_CODE_SESSION_ID", "s1");
    command
        .stdout(File::create(user.tmp.join("out")).unwrap())
        .status()
        .unwrap();
    let call = &user.calls()[0];
    let fields = [
        "agent",
        "session",
        "project",
        "branch",
        "tool",
        "command",
        "exit_code",
        "score",
        "raw_bytes",
        "distilled_bytes",
    ];
    assert_eq!(
        json!(fields.map(|field| &call[field])),
        json!([
            "claude",
            "s1",
            user.project,
            "main",
            "Build",
            "sh -c 'echo 12345; sleep 0.05; exit 2'",
            2,
            2,
            6,
            null
        ])
    );
    assert!(
        call["duration_ms"].as_u64() >= Some(50)
            && call["peak_memory_bytes"].as_u64() > Some(100_000)
            && call["cpu_ms"].is_u64()
    );
}

#[test]
fn a_worktree_belongs_to_its_repository() {
    let user = User::new();
    let setup = "git -c user.name=t -c user.email=t@example.org commit -q --allow-empty -m x && git worktree add -q ../side -b topic";
    stdout_of(user.command("sh").args(["-c", setup]));
    stdout_of(
        user.reins(&["exec", "true"])
            .current_dir(user.home.join("side")),
    );
    let call = &user.calls()[0];
    assert_eq!(
        (&call["project"], &call["branch"]),
        (&json!(user.project), &json!("topic"))
    );
}

#[test]
fn answers_and_expected_failures_are_not_failures() {
    let user = User::new();
    let runs = [
        &["--", "grep", "x", "/dev/null"][..],
        &["--expect-failure", "--", "false"],
        &["--tool=T", "false"],
        &["--", "absent"],
        &["--", "/dev/null"],
    ];
    let codes = runs.map(|arguments| {
        user.reins(&["exec"])
            .args(arguments)
            .output()
            .unwrap()
            .status
            .code()
            .unwrap()
    });
    assert_eq!(codes, [1, 1, 1, 127, 126]);
    let states: Vec<_> = user
        .calls()
        .iter()
        .map(|call| json!([call["state"], call["score"]]))
        .collect();
    assert_eq!(
        json!(states),
        json!([
            ["ok", 5],
            ["expected", 4],
            ["failed", 2],
            ["failed", 1],
            ["failed", 1]
        ])
    );
}

#[test]
fn a_fatal_signal_is_passed_back_and_named() {
    let user = User::new();
    for number in [libc::SIGKILL, libc::SIGSEGV, libc::SIGTERM] {
        let status = user
            .reins(&[
                "exec",
                "--",
                "sh",
                "-c",
                &format!("ulimit -c 0; kill -{number} $$"),
            ])
            .status()
            .unwrap();
        assert_eq!(
            (status.signal(), status.core_dumped()),
            (Some(number), false)
        );
        let call = user.calls().pop().unwrap();
        assert_eq!(
            (&call["signal"], &call["exit_code"]),
            (&json!(number), &json!(128 + number))
        );
    }
}

#[test]
fn a_signal_arrives_once_whether_sent_to_reins_or_to_its_group() {
    let user = User::new();
    let script =
        "trap 'echo int' INT; trap 'exit 7' TERM; sleep 0.5; echo ready; while :; do :; done";
    for sign in [1, -1] {
        let (mut child, mut out, _) = start(&user, &[], script);
        let pid = child.id() as i32;
        for _ in 0..20 {
            signal(sign * pid, libc::SIGINT);
            let mut line = String::new();
            out.read_line(&mut line).unwrap();
            assert_eq!(line, "int\n");
            std::thread::sleep(std::time::Duration::from_millis(50));
        }
        signal(pid, libc::SIGTERM);
        let mut rest = String::new();
        out.read_to_string(&mut rest).unwrap();
        assert_eq!(
            (child.wait().unwrap().code(), rest),
            (Some(7), String::new())
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn the_command_inherits_what_the_caller_gave() {
    let user = User::new();
    for setup in ["", "trap '' PIPE HUP CHLD; exec 7</dev/null 0<&-;"] {
        for probe in [
            "grep -E '^Sig(Ign|Blk)' /proc/self/status",
            "ls /proc/self/fd",
            "env -u _",
        ] {
            let run = |wrapper: &str| {
                stdout_of(
                    user.command("bash")
                        .args(["-c", &format!("{setup} exec {wrapper} {probe}")]),
                )
            };
            assert_eq!(run(&format!("{REINS} exec --")), run(""), "{setup} {probe}");
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn killing_reins_ends_the_command_and_closes_its_row() {
    let user = User::new();
    let (mut child, mut out, _) = start(&user, &[], "echo ready; read never");
    let _held_open = child.stdin.take();
    eventually("the call shows as running", || {
        user.calls()
            .first()
            .is_some_and(|call| call["state"] == "running")
    });
    child.kill().unwrap();
    child.wait().unwrap();
    assert_eq!(out.read(&mut [0]).unwrap(), 0);
    assert_eq!(user.calls()[0]["state"], "interrupted");
}

#[test]
fn distilling_keeps_the_failure_and_reports_its_saving() {
    let user = User::new();
    noisy_cargo(
        &user,
        "echo 'test broken ... FAILED'; echo 'error: test failed' >&2; exit 101",
    );
    let output = user
        .reins(&["exec", "--distill", "--", "cargo", "test"])
        .output()
        .unwrap();
    let shown = text(&output.stdout);
    assert!(
        shown.contains("test broken ... FAILED") && !shown.contains("case_100"),
        "{shown}"
    );
    assert_eq!(
        (output.status.code(), text(&output.stderr)),
        (Some(101), "error: test failed\n".into())
    );
    let call = &user.calls()[0];
    assert_eq!(
        call["distilled_bytes"],
        output.stdout.len() + output.stderr.len()
    );
    assert!(
        call["output"]
            .as_str()
            .unwrap()
            .contains("test broken ... FAILED")
    );
    assert!(user.json(&["stats"])["savings"]["saved_bytes"].as_i64() > Some(3000));
}

#[test]
fn distilled_output_is_shown_while_the_command_waits() {
    let user = User::new();
    let (mut child, mut out, line) = start(
        &user,
        &["--distill"],
        "./server 2>/dev/null; make 2>/dev/null; echo ready; read answer; echo got $answer",
    );
    assert_eq!(line, "ready\n");
    child.stdin.take().unwrap().write_all(b"yes\n").unwrap();
    let mut rest = String::new();
    out.read_to_string(&mut rest).unwrap();
    assert_eq!(
        (rest.as_str(), child.wait().unwrap().code()),
        ("got yes\n", Some(0))
    );
}

#[test]
fn a_job_left_running_neither_holds_reins_nor_loses_its_output() {
    let user = User::new();
    noisy_cargo(&user, "(until [ -e go ]; do sleep 0.05; done; echo late) &");
    let log = user.tmp.join("log");
    let status = user
        .reins(&["exec", "--distill", "--", "cargo", "test"])
        .stdout(File::create(&log).unwrap())
        .stderr(Stdio::null())
        .status();
    assert!(status.unwrap().success());
    fs::write(user.project.join("go"), "").unwrap();
    eventually("the job's line arrives", || {
        fs::read_to_string(&log).unwrap().ends_with("late\n")
    });
}

#[test]
fn a_reader_that_leaves_ends_the_command_as_usual() {
    let user = User::new();
    noisy_cargo(&user, "exec seq 100000000");
    let pipeline =
        format!("{REINS} exec --distill -- cargo test | head -n 1; echo ${{PIPESTATUS[0]}}");
    let output = user
        .command("bash")
        .args(["-c", &pipeline])
        .output()
        .unwrap();
    assert!(text(&output.stdout).ends_with("\n141\n"), "{output:?}");
    assert_eq!(text(&output.stderr), "");
}

#[test]
fn the_terminal_and_job_control_work_as_without_reins() {
    let user = User::new();
    let mut shell = Terminal::start(
        user.command("bash")
            .args(["--norc", "-i"])
            .env("PS1", "prompt> "),
    );
    let script = "test -t 0 -a -t 1 && echo has-$((1+1))-tty; kill -STOP $$; echo woke-$((2+2)); exec sleep 600";
    shell.press(&format!("{REINS} exec -- sh -c '{script}'\r"));
    let shows = |shell: &mut Terminal, text: &str| eventually(text, || shell.text().contains(text));
    shows(&mut shell, "has-2-tty");
    shows(&mut shell, "Stopped");
    shell.press("fg\r");
    shows(&mut shell, "woke-4");
    shell.press("\x03");
    eventually("the interrupt is recorded", || {
        user.calls()
            .first()
            .is_some_and(|call| call["signal"] == libc::SIGINT)
    });
    shell.press("echo status-$?\r");
    shows(&mut shell, "status-130");
}
