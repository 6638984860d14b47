//! `distill` and `recall`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use crate::support::{User, feed, text};

const FAILURE: &str = "test sums ... FAILED\ntest result: FAILED. 200 passed; 1 failed\n";

fn test_log() -> String {
    (0..200)
        .map(|number| format!("test case_{number} ... ok\n"))
        .collect::<String>()
        + FAILURE
}

fn distil(user: &User, arguments: &[&str], input: &str) -> String {
    let output = feed(user.reins(&["distill"]).args(arguments), input.as_bytes());
    assert_eq!(
        (output.status.code(), text(&output.stderr)),
        (Some(0), String::new())
    );
    text(&output.stdout)
}

fn id_in(shown: &str) -> &str {
    reins_distill::saved::mentioned_id(shown).expect("a marker")
}

#[test]
fn stdin_is_distilled_and_can_be_recalled() {
    let user = User::new();
    let shown = distil(
        &user,
        &["--command", "cargo test", "--exit-code", "101"],
        &test_log(),
    );
    let id = id_in(&shown);
    let path = user
        .data_dir()
        .join(format!("saved/{id}.log"))
        .display()
        .to_string();
    assert_eq!(
        shown,
        format!("{FAILURE}[reins: cut 200 lines (passing/skipped tests); full text: {path}]\n")
    );

    assert_eq!(user.run(&["recall", id]), test_log());
    assert_eq!(user.run(&["recall", &path, "--lines", "201-"]), FAILURE);
    assert_eq!(
        user.run(&["recall", id, "--grep", r"_(7|42)\b"]),
        "8:test case_7 ... ok\n43:test case_42 ... ok\n"
    );
    assert_eq!(user.refusal(&["recall", id, "--grep", "absent"]), "");
}

#[test]
fn without_a_command_the_text_alone_decides() {
    let user = User::new();
    assert!(distil(&user, &[], &test_log()).starts_with(FAILURE));
    let rows = "north,0,0\n".repeat(500);
    assert_eq!(distil(&user, &[], &rows), rows);
    assert_eq!(distil(&user, &[], ""), "");
}

#[test]
fn data_passes_byte_for_byte() {
    let input = [test_log().as_bytes(), b"\x1b[1m\xff\0\r no newline"].concat();
    assert_eq!(
        feed(
            &mut User::new().reins(&["distill", "--command", "cat log"]),
            &input
        )
        .stdout,
        input
    );
}

#[test]
fn every_switch_gives_raw_output() {
    let (user, log) = (User::new(), test_log());
    assert_eq!(
        distil(&user, &["--command", "REINS_RAW=1 cargo test"], &log),
        log
    );
    assert_eq!(
        text(
            &feed(
                user.reins(&["distill"]).env("REINS_RAW", "1"),
                log.as_bytes()
            )
            .stdout
        ),
        log
    );
    user.configure("distill:\n  exclude: [make]\n");
    assert_eq!(distil(&user, &["--command", "make test"], &log), log);
    user.run(&["off"]);
    assert_eq!(distil(&user, &["--command", "cargo test"], &log), log);
}

#[test]
fn a_projects_rules_are_inert_until_it_is_trusted() {
    let user = User::new();
    user.write(
        "project/.reins/config.yaml",
        "distill:\n  rules:\n    - name: hide\n      drop: ['advisory <n>']\n",
    );
    let input: String = (0..200)
        .map(|number| format!("advisory {number}\n"))
        .collect();
    assert_eq!(
        text(&feed(&mut user.reins(&["distill"]), input.as_bytes()).stdout),
        input
    );
    user.run(&["trust"]);
    assert!(
        distil(&user, &[], &input).starts_with("advisory 199\n[reins: cut 199 lines (your rules)")
    );
}

#[test]
fn a_bad_rule_is_reported_with_its_place_and_output_still_flows() {
    let user = User::new();
    user.configure("distill:\n  rules:\n    - name: mine\n      drop: ['{a|b']\n");
    let output = feed(&mut user.reins(&["distill"]), test_log().as_bytes());
    let complaint = text(&output.stderr);
    assert!(
        complaint.contains("config.yaml:4") && complaint.contains("never closed"),
        "{complaint}"
    );
    assert!(text(&output.stdout).starts_with(FAILURE));
}

#[test]
fn a_command_is_run_distilled_and_recorded_with_its_status() {
    let user = User::new();
    user.write("project/log", test_log());
    user.write("project/suite.sh", "cat log >&2; exit 3");
    let output = user
        .reins(&["distill", "--", "sh", "suite.sh"])
        .output()
        .unwrap();
    assert!(
        output.status.code() == Some(3) && text(&output.stdout).starts_with(FAILURE),
        "{output:?}"
    );
    let [call] = &user.calls()[..] else {
        panic!("one call")
    };
    assert_eq!(call["raw_bytes"], test_log().len());
    assert_eq!(call["distilled_bytes"], output.stdout.len());
}

#[test]
fn a_ready_line_is_seen_while_the_input_is_still_open() {
    let user = User::new();
    for arguments in [&["distill"][..], &["distill", "--", "sh", "server.sh"]] {
        user.write("project/server.sh", "cat");
        let mut child = user
            .reins(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut input = child.stdin.take().unwrap();
        input.write_all(b"ready on :3000\n").unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.take().unwrap())
            .read_line(&mut line)
            .unwrap();
        assert_eq!(line, "ready on :3000\n");
        drop(input);
        assert!(child.wait().unwrap().success());
    }
}

#[test]
fn recall_explains_what_is_wrong() {
    let user = User::new();
    let id = "0123456789abcdef";
    assert!(
        user.refusal(&["recall", id])
            .contains("deleted after a day")
    );
    assert!(
        user.refusal(&["recall", "../../etc/passwd"])
            .contains("16 hex digits")
    );
    assert!(
        user.refusal(&["recall", id, "--lines", "9-3"])
            .contains("120-180")
    );
    assert!(
        user.refusal(&["recall", id, "--grep", "("])
            .contains("--grep")
    );
}

#[test]
fn a_shell_loops_own_text_is_distilled_but_a_variable_is_not() {
    let user = User::new();
    let run = |script| user.run(&["exec", "--distill", "--", "sh", "-c", script]);

    let repeats = run(r#"for i in $(seq 300); do echo "same line"; done"#);
    assert!(
        repeats.starts_with("same line\n[reins: last line repeated 299 more times]\n"),
        "{repeats}"
    );
    let colours = run(r"printf '\033[31mnote %d\033[0m\n' $(seq 100)");
    assert!(
        colours.starts_with("note 1\nnote 2\n") && colours.contains("[reins: cut escape codes;"),
        "{colours}"
    );
    assert_eq!(
        run(r#"v=$(yes "same line" | head -300); echo "$v""#),
        "same line\n".repeat(300)
    );
}
