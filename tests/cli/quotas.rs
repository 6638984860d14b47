//! The status line, and probes of stand-ins for the vendors' programs.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;

use serde_json::{Value, json};

use crate::support::{User, eventually, feed, text};

const CLAUDE_ANSWER: &str =
    r#"printf '%s\n' '{"result": "Current session: 31% used\nCurrent week (Opus): 9% used"}'"#;

/// The captured input, with four of five hours to go and half of the week.
fn status(session: &str, five_hour_percent: f64) -> Value {
    let mut input: Value = serde_json::from_str(include_str!(
        "../samples/claude-code/statusline.subscription.json"
    ))
    .unwrap();
    let now = jiff::Timestamp::now().as_second();
    input["session_id"] = session.into();
    input["rate_limits"]["five_hour"] =
        json!({"used_percentage": five_hour_percent, "resets_at": now + 4 * 3600 + 50});
    input["rate_limits"]["seven_day"]["resets_at"] = (now + 84 * 3600 + 50).into();
    input
}

fn line(user: &User, input: &Value) -> String {
    let output = feed(
        user.reins(&["statusline"]).env("NO_COLOR", "1"),
        input.to_string().as_bytes(),
    );
    assert_eq!(
        (output.status.code(), text(&output.stderr)),
        (Some(0), String::new())
    );
    text(&output.stdout)
}

/// Each quota as `agent minutes percent source`.
fn quotas(user: &User, flag: &str) -> Vec<String> {
    let describe = |quota: &Value| {
        ["agent", "window_minutes", "used_percent", "source"]
            .map(|field| quota[field].to_string().replace('"', ""))
            .join(" ")
    };
    user.json(&["usage", flag])["quotas"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

/// A vendor's program that notes its arguments and the files around it in `~/probes`.
fn stand_in(user: &User, name: &str, version: &str, script: &str) {
    let program = user.bin.join(name);
    let start = format!(
        "#!/bin/sh\n[ \"$1\" = --version ] && exec printf '{version}\\n'\necho \"$* [$(ls -A)]\" >>~/probes\n"
    );
    // Written by another process: a thread that forks meanwhile would hold the file busy.
    feed(
        user.command("tee").arg(&program),
        (start + script).as_bytes(),
    );
    fs::set_permissions(program, fs::Permissions::from_mode(0o755)).unwrap();
}

fn probes(user: &User) -> Vec<String> {
    fs::read_to_string(user.home.join("probes"))
        .unwrap_or_default()
        .lines()
        .map(str::to_owned)
        .collect()
}

#[test]
fn the_status_line_shows_and_records_the_quota() {
    let user = User::new();
    assert_eq!(
        line(&user, &status("a", 12.5)),
        "Sonnet 5.6 · context 0% · $0.01 · 5h 13% ↻4h00m · week 41% ↻3d12h\n"
    );
    assert_eq!(
        quotas(&user, "--offline"),
        ["claude 300 12.5 statusline", "claude 10080 41.0 statusline"]
    );
    assert_eq!(
        user.run(&["usage", "-s"]),
        "claude 5h 13% week 41% | today 0 $0.00\n"
    );
    assert!(line(&user, &status("a", 60.0)).contains("5h 60% ↻4h00m runs out at "));
    assert!(user.run(&["usage"]).contains("runs out at "));
}

#[test]
fn an_idle_session_does_not_lower_the_reading_until_it_has_a_reply() {
    let user = User::new();
    line(&user, &status("busy", 15.0));
    let mut idle = status("idle", 3.0);
    assert!(line(&user, &idle).contains("5h 15%") && line(&user, &idle).contains("5h 15%"));
    idle["cost"]["total_api_duration_ms"] = 9999.into();
    assert!(line(&user, &idle).contains("5h 3%"));
}

#[test]
fn a_window_that_has_reset_is_not_shown_as_current() {
    let (user, mut input) = (User::new(), status("a", 90.0));
    input["rate_limits"] = json!({"five_hour": {"used_percentage": 90, "resets_at": jiff::Timestamp::now().as_second() - 60}});
    assert!(!line(&user, &input).contains("90%"));
    assert_eq!(quotas(&user, "--offline"), [""; 0]);
    let frame = user.run(&["usage"]);
    assert!(
        frame.contains("has reset since") && !frame.contains("90%"),
        "{frame}"
    );
}

#[test]
fn accounts_and_agents_are_kept_apart() {
    let user = User::new();
    line(&user, &status("a", 15.0));
    feed(
        user.reins(&["statusline"])
            .env("CLAUDE_CONFIG_DIR", user.home.join("work")),
        status("b", 3.0).to_string().as_bytes(),
    );
    let antigravity = json!({"quota": {"gemini-5h": {"remaining_fraction": 0.8, "reset_in_seconds": 7250}, "3p-weekly": {}}});
    assert_eq!(line(&user, &antigravity), "5h gemini 20% ↻2h00m\n");
    let expected = "claude ~/.claude 5h 15% week 41% | claude ~/work 5h 3% week 41% | agy 5h gemini 20% | today 0 $0.00\n";
    assert_eq!(user.run(&["usage", "-s"]), expected);
}

#[test]
fn a_wrapped_command_gets_the_same_input_and_keeps_its_output_and_status() {
    let user = User::new();
    let wrap = |command: &str, input: &[u8]| {
        feed(&mut user.reins(&["statusline", "--wrap", command]), input)
    };
    for input in [
        status("a", 12.5).to_string().into_bytes(),
        b"\xff not JSON".to_vec(),
        vec![b'x'; 1 << 20],
    ] {
        let output = wrap("cat; printf oops >&2; exit 7", &input);
        assert!(
            (output.stdout, output.stderr, output.status.code())
                == (input, b"oops".to_vec(), Some(7))
        );
    }
    assert_eq!(wrap("true", &vec![b'x'; 1 << 20]).status.code(), Some(0));
    assert_eq!(wrap("kill $$", b"{}").status.signal(), Some(libc::SIGTERM));
    assert_eq!(quotas(&user, "--offline").len(), 2);
}

#[test]
fn the_status_line_survives_faults_and_records_nothing_while_off() {
    let user = User::new();
    assert!(line(&user, &json!([])).starts_with("reins: expected"));
    assert_eq!(
        line(
            &user,
            &json!({"model": {"display_name": "a\u{1b}[2J\n"}, "cost": 3, "rate_limits": {"five_hour": null}})
        ),
        "a␛[2J↵\n"
    );
    user.run(&["off"]);
    assert!(line(&user, &status("a", 12.5)).ends_with("reins is off\n"));
    assert_eq!(quotas(&user, "--offline"), [""; 0]);
    user.configure("usage: {prise: 1}");
    assert!(line(&user, &status("a", 12.5)).contains("week 41% ↻3d12h · reins: invalid settings"));
}

#[test]
fn one_probe_serves_every_process_and_runs_in_an_empty_folder() {
    let user = User::new();
    stand_in(&user, "claude", "2.1.358 (Claude Code)", CLAUDE_ANSWER);
    std::thread::scope(|scope| {
        for _ in 0..6 {
            scope.spawn(|| {
                assert_eq!(
                    quotas(&user, "--refresh"),
                    ["claude 300 31.0 probe", "claude 10080 9.0 probe"]
                )
            });
        }
    });
    assert_eq!(
        probes(&user),
        [
            "-p /usage --safe-mode --strict-mcp-config --no-session-persistence --output-format json []"
        ]
    );
}

#[test]
fn an_answer_counts_though_the_program_leaves_a_child_on_its_output() {
    let user = User::new();
    let script = format!("sleep 60 & {CLAUDE_ANSWER}");
    stand_in(&user, "claude", "2.1.358", &script);
    assert_eq!(quotas(&user, "--refresh").len(), 2);
}

#[test]
fn a_plain_report_does_not_wait_for_its_probe() {
    let user = User::new();
    user.write(".claude/settings.json", "{}");
    stand_in(
        &user,
        "claude",
        "2.1.358",
        &format!("until [ -e ~/go ]; do sleep 0.05; done; {CLAUDE_ANSWER}"),
    );
    assert_eq!(user.run(&["usage", "-s"]), "today 0 $0.00\n");
    user.write("go", "");
    eventually("the probe has answered", || {
        quotas(&user, "--offline").len() == 2
    });
}

#[test]
fn nothing_is_asked_when_fresh_disabled_or_too_old() {
    let fresh = User::new();
    line(&fresh, &status("a", 12.5));
    stand_in(&fresh, "claude", "2.1.358", CLAUDE_ANSWER);
    let disabled = User::new();
    disabled.configure("usage: {probe: false}");
    stand_in(&disabled, "claude", "2.1.358", CLAUDE_ANSWER);
    let old = User::new();
    stand_in(&old, "agy", "1.1.9", "");
    for user in [&fresh, &disabled, &old] {
        quotas(user, "--refresh");
        assert_eq!(probes(user), [""; 0]);
    }
    assert!(
        old.run(&["usage"])
            .contains("needs version 1.1.11 or later")
    );
}

#[test]
fn a_failure_is_shown_and_not_retried_at_once() {
    let user = User::new();
    stand_in(
        &user,
        "claude",
        "2.1.358",
        "echo 'API Error: 429 for token sk-secret' >&2; exit 1",
    );
    quotas(&user, "--refresh");
    let report = user.json(&["usage", "--refresh"]);
    assert_eq!(
        (&report["probe_failures"][0]["error"], probes(&user).len()),
        (&json!("rate limited"), 1)
    );
}

#[test]
fn codex_and_antigravity_are_asked_in_their_own_ways() {
    let user = User::new();
    let week = |used| json!({"primary": {"usedPercent": used, "windowDurationMins": 10_080}, "secondary": null});
    let limits = json!({"id": 2, "result": {"rateLimits": week(18), "rateLimitsByLimitId": {"codex": week(18), "spark": week(2)}}});
    let server = format!(
        r#"read hello; echo '{{"id": 1, "result": {{}}}}'; read ready; read question; echo noise; echo '{limits}'; cat"#
    );
    stand_in(&user, "codex", "codex-cli 0.177.4", &server);
    let groups =
        json!([{"buckets": [{"id": "gemini-5h", "remaining_fraction": 0.8}, {"id": "3p-5h"}]}]);
    stand_in(
        &user,
        "agy",
        "1.1.11",
        &format!(
            "echo '{}'",
            json!({"command": {"data": {"groups": groups}}})
        ),
    );
    assert_eq!(
        quotas(&user, "--refresh"),
        [
            "codex 10080 18.0 probe",
            "codex 10080 2.0 probe",
            "agy 300 20.0 probe"
        ]
    );
}
