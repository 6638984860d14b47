//! `stats` and `rate`.

use serde_json::{Value, json};

use crate::support::{User, sample, stdout_of};

fn bash(user: &User, command: &str, duration_ms: u64, passed: bool) {
    let mut payload = sample(if passed {
        "post-tool-use.bash"
    } else {
        "post-tool-use-failure.bash"
    });
    payload["tool_input"]["command"] = command.into();
    // A start in the future is impossible, so the start is recorded apart from the made-up duration.
    (payload["tool_use_id"], payload["duration_ms"]) =
        (fastrand::u64(..).to_string().into(), duration_ms.into());
    user.hook(&json!({"hook_event_name": "PreToolUse", "session_id": payload["session_id"], "tool_name": "Bash",
        "tool_use_id": payload["tool_use_id"], "tool_input": payload["tool_input"]}));
    user.hook(&payload);
}

fn pick(list: &Value, fields: &[&str]) -> Value {
    list.as_array()
        .unwrap()
        .iter()
        .map(|item| {
            fields
                .iter()
                .map(|&field| item[field].clone())
                .collect::<Value>()
        })
        .collect()
}

#[test]
fn an_empty_report_says_how_to_get_data() {
    let user = User::new();
    assert!(user.run(&["stats"]).contains("reins apply"));
    assert_eq!(user.json(&["stats"])["by_tool"], json!([]));
    assert_eq!(user.json(&["stats", "calls"]), json!([]));
    assert!(user.refusal(&["stats", "--since", "lately"]).contains("7d"));
    assert!(user.refusal(&["stats", "--auto"]).contains("--session"));
}

#[test]
fn the_report_groups_filters_and_ranks() {
    let user = User::new();
    for (command, duration_ms, passed) in [
        ("cargo test", 100, true),
        ("cd x && cargo test -q", 900, false),
        ("git status", 10, true),
        ("ls", 20, true),
    ] {
        bash(&user, command, duration_ms, passed);
    }
    user.hook(&sample("post-tool-use.read"));
    stdout_of(user.reins(&["exec", "true"]).current_dir(&user.tmp));
    let groups = user.json(&["stats", "--agent", "claude"])["by_tool"].clone();
    let fields = ["name", "calls", "failures", "avg_score", "p50_ms", "p95_ms"];
    assert_eq!(
        pick(&groups, &fields),
        json!([["Bash", 4, 1, 4.25, 20, 900], ["Read", 1, 0, 5.0, 10, 10]])
    );
    assert_eq!(
        pick(
            &user.json(&["stats", "slow", "-n", "1"]),
            &["name", "total_ms"]
        ),
        json!([["cargo test", 1000]])
    );
    assert_eq!(
        pick(
            &user.json(&["stats", "calls", "--tool", "Bash", "--limit", "2"]),
            &["command"]
        ),
        json!([["ls"], ["git status"]])
    );

    let calls = |flags: &[&str]| user.json(&[&["stats"], flags].concat())["calls"].clone();
    let filters = [
        &[][..],
        &["--project"],
        &["--project", "project"],
        &["--project", "ject"],
        &["--since", "1h"],
        &["--since", "2999-01-01"],
    ];
    assert_eq!(filters.map(calls), [6, 5, 5, 0, 6, 0]);
    let session = sample("post-tool-use.read")["session_id"]
        .as_str()
        .unwrap()
        .to_owned();
    assert!(
        stdout_of(
            user.reins(&["stats", "--auto"])
                .env("CLAUDE_CODE_SESSION_ID", session)
        )
        .starts_with("5 calls, 1 failed (20.0%)")
    );
}

#[test]
fn loops_are_told_from_ordinary_work() {
    let user = User::new();
    for passed in [false, false, false] {
        bash(&user, "make stuck", 1, passed);
    }
    for passed in [true, false, true] {
        bash(&user, "make flaky", 1, passed);
        bash(&user, "ls", 1, true);
    }
    bash(&user, "make fixed", 1, false);
    user.hook(&sample("pre-tool-use.edit"));
    bash(&user, "make fixed", 1, true);
    bash(&user, "sed -i s/a/b/ x.c", 1, true);
    bash(&user, "make fixed", 1, false);
    let loops = pick(
        &user.json(&["stats", "loops"]),
        &["command", "kind", "count"],
    );
    assert_eq!(
        loops,
        json!([["make flaky", "flaky", 2], ["make stuck", "failing", 3]])
    );
}

#[test]
fn ratings_and_heartbeats_are_counted_with_their_cost() {
    let user = User::new();
    assert_eq!(user.run(&["rate", "Edit", "2", "--note", "wrong file"]), "");
    user.run(&["rate", "Edit", "5", "fine"]);
    user.run(&["rate", "--ok"]);
    for wrong in [
        &["rate", "Edit", "6"][..],
        &["rate", "Edit", "0"],
        &["rate", "Edit"],
    ] {
        user.refusal(wrong);
    }
    let report = user.json(&["stats"]);
    assert_eq!(
        pick(&report["by_tool"], &["name", "failures", "avg_score"]),
        json!([["Edit", 1, 3.5], ["heartbeat", 0, null]])
    );
    assert_eq!(
        (&report["heartbeat"]["count"], &report["overhead"]),
        (&json!(1), &json!({"calls": 3, "bytes": 37 + 22 + 15}))
    );
    assert!(
        user.run(&["stats", "--overhead"])
            .contains("Feedback overhead: 74 B in 3 ratings")
    );
    assert_eq!(user.calls()[0]["note"], "wrong file");
}

#[test]
fn recorded_text_never_reaches_the_terminal_as_control_characters() {
    let user = User::new();
    for _ in 0..3 {
        bash(&user, "$'\x1b]0;title\x07' \x1b[2J\rx", 1, false);
    }
    for view in [
        &["stats"][..],
        &["stats", "calls", "--output"],
        &["stats", "slow"],
        &["stats", "loops"],
    ] {
        let shown = stdout_of(user.reins(view).env("CLICOLOR_FORCE", "1"));
        assert!(
            !["\x1b]", "\x1b[2J", "\x07", "\r"]
                .iter()
                .any(|control| shown.contains(control)),
            "{shown:?}"
        );
    }
}
