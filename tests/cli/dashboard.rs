//! `usage --watch`, through a terminal.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use jiff::Timestamp;
use rustix::process::{Signal, WaitOptions, waitpid};
use serde_json::{Value, json};

use crate::support::terminal::Terminal;
use crate::support::{REINS, User, eventually, feed};

fn watch(user: &User, flags: &[&str]) -> Terminal {
    let mut terminal = Terminal::start(user.reins(&["usage", "--watch", "--offline"]).args(flags));
    terminal.wait_for("? help");
    terminal
}

fn log_reply(user: &User, id: u32, tokens: u64) {
    let folder = user.home.join(".claude/projects/project");
    fs::create_dir_all(&folder).unwrap();
    let line = json!({
        "type": "assistant", "timestamp": Timestamp::now(), "sessionId": "s1", "cwd": user.project,
        "requestId": format!("req_{id}"),
        "message": {
            "id": format!("msg_{id}"), "model": "claude-sonnet-4-6",
            "usage": {"input_tokens": tokens, "output_tokens": 0},
        },
    });
    let log = fs::File::options()
        .append(true)
        .create(true)
        .open(folder.join("s1.jsonl"));
    writeln!(log.unwrap(), "{line}").unwrap();
}

fn bash_event(name: &str, command: &str) -> Value {
    json!({
        "hook_event_name": name, "session_id": "s1", "tool_use_id": "t1", "tool_name": "Bash",
        "tool_input": {"command": command}, "error": "Exit code 3\nthe \x07reason",
    })
}

#[test]
fn every_way_out_restores_the_terminal() {
    let user = User::new();
    for key in ["q", "\x03"] {
        let mut terminal = watch(&user, &[]);
        assert!(!terminal.is_restored());
        terminal.press(key);
        assert!(terminal.exit_status().success() && terminal.is_restored());
    }
    for signal in [Signal::TERM, Signal::INT, Signal::HUP] {
        let mut terminal = watch(&user, &[]);
        terminal.signal(signal);
        assert_eq!(terminal.exit_status().signal(), Some(signal.as_raw()));
        assert!(terminal.is_restored());
    }
}

#[test]
fn suspending_gives_the_terminal_back_until_continued() {
    let user = User::new();
    let mut terminal = watch(&user, &[]);
    for by_key in [true, false] {
        if by_key {
            terminal.press("\x1a")
        } else {
            terminal.signal(Signal::TSTP)
        }
        eventually("the terminal is restored", || terminal.is_restored());
        let (_, status) = waitpid(Some(terminal.pid()), WaitOptions::UNTRACED)
            .unwrap()
            .unwrap();
        assert!(status.stopped());
        terminal.signal(Signal::CONT);
        terminal.wait_for("No tool calls yet");
        assert!(!terminal.is_restored());
    }
    terminal.press("q");
    assert!(terminal.exit_status().success() && terminal.is_restored());
}

#[test]
fn a_suspended_job_can_be_killed_from_the_shell() {
    let user = User::new();
    let script =
        r#"set -m; "$0" usage -w --offline; kill %1; while kill -0 %1; do sleep 0.05; done"#;
    let mut terminal = Terminal::start(user.command("bash").args(["-c", script, REINS]));
    terminal.wait_for("? help");
    terminal.press("\x1a");
    assert!(terminal.exit_status().success() && terminal.is_restored());
}

#[test]
fn it_ends_with_its_terminal_even_without_a_signal() {
    let user = User::new();
    let mut command = user.reins(&["usage", "-w", "--offline", "--interval", "3600"]);
    let mut terminal = Terminal::start_without_hangup_signal(&mut command);
    terminal.wait_for("No tool calls yet");
    terminal.hang_up();
    assert!(terminal.exit_status().success());
}

#[test]
fn it_recovers_from_any_size() {
    let user = User::new();
    let mut terminal = watch(&user, &[]);
    terminal.resize(12, 3);
    terminal.wait_for("too small");
    terminal.resize(0, 0);
    terminal.resize(80, 24);
    let text = terminal.wait_until(|text| text.contains("No tool calls yet"));
    assert!(text.lines().nth(23).unwrap().ends_with('╯'), "{text}");
}

#[test]
fn a_call_shows_as_it_runs_waits_and_fails() {
    let user = User::new();
    user.configure("dashboard: {alerts: {waiting: true}}");
    let mut terminal = watch(&user, &[]);
    terminal.wait_for("No tool calls yet");
    let command = "deploy \x1b]0;owned\x07";
    user.hook(&bash_event("PreToolUse", command));
    terminal.wait_for("▶ running deploy");
    assert!(!terminal.bytes.contains(&7));

    user.hook(&bash_event("PermissionRequest", command));
    terminal.wait_for("claude in project needs approval");
    user.hook(&bash_event("PostToolUseFailure", command));
    assert!(terminal.wait_for("✗ exit 3").contains("deploy ␛]0;owned␇"));
    terminal.press("\r");
    terminal.wait_for("reason");
    assert_eq!(
        terminal.bytes.iter().filter(|&&byte| byte == 7).count(),
        1,
        "one bell"
    );
}

#[test]
fn a_call_that_another_reader_drained_shows_too() {
    let user = User::new();
    let mut terminal = watch(&user, &[]);
    terminal.wait_for("No tool calls yet");
    terminal.signal(Signal::STOP);
    user.run(&["exec", "--", "true", "elsewhere"]);
    assert_eq!(user.calls().len(), 1);
    terminal.signal(Signal::CONT);
    terminal.wait_for("true elsewhere");
}

#[test]
fn tokens_and_quotas_follow_an_agent_that_starts_later() {
    let user = User::new();
    let mut terminal = watch(&user, &[]);
    terminal.wait_for("No tokens in the last day");
    log_reply(&user, 1, 12_000);
    terminal.wait_for("peak 12.0k");
    log_reply(&user, 2, 30_000);
    terminal.wait_until(|text| {
        text.lines()
            .any(|row| row.contains("sonnet-4-6") && row.contains("30.0k"))
    });

    let resets_at = Timestamp::now().as_second() + 7290;
    let input =
        json!({"rate_limits": {"five_hour": {"used_percentage": 41, "resets_at": resets_at}}});
    feed(
        &mut user.reins(&["statusline"]),
        input.to_string().as_bytes(),
    );
    assert!(terminal.wait_for("✱ claude  5h").contains("41%"));
    terminal.wait_for("resets in 2h0");
}

#[test]
fn a_hidden_panel_stays_hidden() {
    let user = User::new();
    let mut terminal = watch(&user, &[]);
    terminal.wait_for("⁵host");
    terminal.press("5q");
    terminal.exit_status();
    let text = watch(&user, &[]).wait_until(|text| text.contains("⁴calls"));
    assert!(!text.contains("⁵host"), "{text}");
}

#[test]
fn plain_terminals_get_plain_bytes() {
    let user = User::new();
    let mut command = user.reins(&["usage", "-w", "--offline"]);
    let mut terminal = Terminal::start(command.env("LANG", "C").env("NO_COLOR", "1"));
    terminal.wait_for("5host");
    assert!(terminal.bytes.is_ascii());
    assert!(!String::from_utf8_lossy(&terminal.bytes).contains("[38;5;"));
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "cpal")))]
fn the_microphone_is_open_only_while_asked_for() {
    let user = User::new();
    // 0x4040 is 6 dB below full scale.
    user.install_script(
        "pw-record",
        "echo $$ >\"$HOME/pid\"; exec yes @@@@@@@@@@@@@@@",
    );
    user.install_script("parec", "echo 'no server' >&2; exit 1");
    let mut terminal = watch(&user, &[]);
    for key in ["m", "q"] {
        terminal.wait_for("○ mic");
        assert!(!user.home.join("pid").exists());
        terminal.press("m");
        terminal.wait_for("-6.0 dBFS");
        let pid = fs::read_to_string(user.home.join("pid")).unwrap();
        terminal.press(key);
        eventually("the recorder has ended", || {
            let state = user
                .command("ps")
                .args(["-o", "stat=", "-p", pid.trim()])
                .output();
            matches!(
                state.unwrap().stdout.trim_ascii().first(),
                None | Some(b'Z')
            )
        });
        fs::remove_file(user.home.join("pid")).unwrap();
    }
}

#[test]
#[cfg(all(target_os = "linux", not(feature = "cpal")))]
fn a_report_listens_only_if_asked_and_says_what_is_missing() {
    let user = User::new();
    assert_eq!(user.json(&["usage", "--offline"])["mic"], Value::Null);
    let summary = user.run(&["usage", "--offline", "--summary", "--mic"]);
    assert!(
        summary.ends_with(" | mic unavailable: install parec, pw-record or arecord\n"),
        "{summary}"
    );
}

#[test]
fn a_dead_node_is_reported_and_spoils_nothing() {
    let user = User::new();
    user.install_script("ssh", r"printf 'No route\033[2J\n' >&2; exit 255");
    let report = user.json(&["usage", "--offline", "--host", "@x600", "--host", "x600"]);
    let node = json!({"address": "x600", "host": null, "usage": null, "error": "No route\x1b[2J"});
    assert_eq!(report["nodes"], json!([node]));
    assert!(report["host"]["cpu"]["used_percent"].is_number());
    assert!(
        user.run(&["usage", "--offline", "--host", "x600"])
            .ends_with("x600\ndown: No route␛[2J\n")
    );
    assert!(
        user.run(&["usage", "--offline", "-s", "--host", "x600"])
            .ends_with(" | x600 down\n")
    );
}

#[test]
fn the_stream_runs_until_its_reader_leaves() {
    let user = User::new();
    log_reply(&user, 1, 500);
    let mut command = user.reins(&["usage", "--stream", "--offline", "--interval", "250ms"]);
    let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
    let line = BufReader::new(child.stdout.take().unwrap())
        .lines()
        .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
        .find(|line| line["usage"]["tokens"].is_object())
        .unwrap();
    assert_eq!(line["version"], 1);
    assert!(line["usage"]["tokens"]["per_minute"].as_u64() > Some(0));
    assert!(child.wait().unwrap().success());
}

#[test]
fn bad_flags_and_settings_are_refused_with_a_reason() {
    let user = User::new();
    for (flags, reason) in [
        ("--watch", "needs a terminal"),
        ("--watch --json", "cannot be used with"),
        ("--watch --interval 0", "0.25 to 3600"),
        ("--watch --theme neon", "dark, light or colorblind"),
        ("--watch daily", "not for its tables"),
        ("--host=-oProxyCommand=x", "is not a host"),
        ("--stream=2", "only version 1"),
    ] {
        let arguments: Vec<_> = ["usage", "--offline"]
            .into_iter()
            .chain(flags.split(' '))
            .collect();
        let refusal = user.refusal(&arguments);
        assert!(refusal.contains(reason), "{flags}: {refusal}");
    }
    user.configure("dashboard:\n  hosts: ['a;b']\n");
    let refusal = user.refusal(&["usage", "-w", "--offline"]);
    assert!(
        refusal.contains("config.yaml") && refusal.contains("is not a host"),
        "{refusal}"
    );
}
