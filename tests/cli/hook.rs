//! `reins hook`, fed with payloads captured from Claude Code.

use std::fs;

use serde_json::{Value, json};

use crate::support::{User, feed, sample, stdout_of, text};

fn event(name: &str, id: &str) -> Value {
    let mut payload = sample(name);
    (payload["session_id"], payload["tool_use_id"]) = ("s".into(), id.into());
    payload
}

fn column(user: &User, field: &str) -> Value {
    user.calls()
        .iter()
        .map(|call| call[field].clone())
        .collect()
}

#[test]
fn every_kind_of_tool_and_ending_is_one_row() {
    let cases = [
        (
            "pre-tool-use.bash",
            "post-tool-use.bash",
            json!(["Bash", "ok", 0, 35]),
        ),
        (
            "pre-tool-use.bash",
            "post-tool-use-failure.bash",
            json!(["Bash", "failed", 3, 5]),
        ),
        (
            "pre-tool-use.bash",
            "post-tool-use.bash-grep-no-match",
            json!(["Bash", "ok", 1, 7]),
        ),
        (
            "pre-tool-use.bash",
            "post-tool-use-failure.bash-timeout-killed",
            json!(["Bash", "failed", 143, 1090]),
        ),
        (
            "pre-tool-use.bash",
            "post-tool-use.bash-timeout-backgrounded",
            json!(["Bash", "background", null, null]),
        ),
        (
            "pre-tool-use.read",
            "post-tool-use.read",
            json!(["Read", "ok", null, 10]),
        ),
        (
            "pre-tool-use.read",
            "post-tool-use-failure.read",
            json!(["Read", "failed", null, 1]),
        ),
        (
            "pre-tool-use.edit",
            "post-tool-use.edit",
            json!(["Edit", "ok", null, 3]),
        ),
        (
            "pre-tool-use.write",
            "post-tool-use.write",
            json!(["Write", "ok", null, 2]),
        ),
        (
            "pre-tool-use.mcp",
            "post-tool-use-failure.mcp",
            json!(["mcp__demo__echo", "failed", null, 2]),
        ),
        (
            "pre-tool-use.agent",
            "post-tool-use.agent",
            json!(["Agent", "ok", null, 5]),
        ),
    ];
    let user = User::new();
    for (number, (before, after, expected)) in cases.iter().enumerate() {
        user.hook(&event(before, &number.to_string()));
        assert_eq!(user.calls()[number]["state"], "running");
        user.hook(&event(after, &number.to_string()));
        let calls = user.calls();
        assert_eq!(calls.len(), number + 1);
        assert_eq!(
            json!(["tool", "state", "exit_code", "duration_ms"].map(|field| &calls[number][field])),
            *expected,
            "{after}"
        );
    }
}

#[test]
fn a_denial_is_recorded_and_is_no_failure() {
    let user = User::new();
    let mut call = event("pre-tool-use.bash", "a");
    call["tool_input"]["command"] = "touch asked".into();
    user.hook(&call);
    user.hook(&event("permission-request.bash", ""));
    assert_eq!(column(&user, "state"), json!(["waiting"]));
    call["tool_response"] = "touch needs approval".into();
    let mismatch = json!({"tool_name": "Edit", "tool_use_id": "b", "tool_response": "<tool_use_error>String to replace not found"});
    user.hook(&json!({"hook_event_name": "PostToolBatch", "session_id": "s", "tool_calls": [call, mismatch]}));
    assert_eq!(column(&user, "state"), json!(["denied", "failed"]));
    assert_eq!(user.json(&["stats", "--tool", "bash"])["failures"], 0);
}

#[test]
fn a_turns_end_closes_its_calls_but_not_a_subagents() {
    for ending in ["stop", "user-prompt-submit"] {
        let user = User::new();
        user.hook(&event("pre-tool-use.bash", "a"));
        user.hook(&event("pre-tool-use.bash-in-subagent", "b"));
        user.hook(&event(ending, ""));
        assert_eq!(column(&user, "state"), json!(["interrupted", "running"]));
        user.hook(&event("subagent-stop", ""));
        assert_eq!(
            column(&user, "state"),
            json!(["interrupted", "interrupted"])
        );
        assert_eq!(column(&user, "score"), json!([null, null]));
    }
}

#[test]
fn the_clients_death_closes_its_calls() {
    let user = User::new();
    let mut client = user.command("sleep").arg("600").spawn().unwrap();
    feed(
        user.reins(&["hook"])
            .env("CLAUDE_PID", client.id().to_string()),
        event("pre-tool-use.bash", "a").to_string().as_bytes(),
    );
    assert_eq!(column(&user, "state"), json!(["running"]));
    client.kill().unwrap();
    client.wait().unwrap();
    assert_eq!(column(&user, "state"), json!(["interrupted"]));
}

#[test]
fn nothing_makes_a_hook_speak_or_fail() {
    let user = User::new();
    user.configure("telemetry: [");
    let deep = "[".repeat(100_000);
    let inputs = [
        &b""[..],
        b"{",
        b"\xff\xfe",
        b"[]",
        b"{\"hook_event_name\":7}",
        b"{\"hook_event_name\":\"New\"}",
        deep.as_bytes(),
    ];
    for arguments in [
        &["hook"][..],
        &["hook", "--nonsense"],
        &["exec", "hook"],
        &["distill", "hook"],
        &["hook", "--rewrite"],
        &["finish", "x"],
    ] {
        for input in inputs {
            let output = feed(&mut user.reins(arguments), input);
            assert_eq!(
                (
                    output.status.code(),
                    text(&output.stdout),
                    text(&output.stderr)
                ),
                (Some(0), String::new(), String::new())
            );
        }
    }
}

#[test]
fn an_odd_field_costs_only_itself() {
    let user = User::new();
    let payload = br#"{"hook_event_name":"PostToolUseFailure","tool_name":"Bash","tool_use_id":"a","model":{"id":1},
        "duration_ms":"soon","tool_input":{"command":"make \ud83d"},"error":"Exit code 2\ncut \ud83d"}"#;
    feed(&mut user.reins(&["hook"]), payload);
    assert_eq!(
        (column(&user, "exit_code"), column(&user, "duration_ms")),
        (json!([2]), json!([null]))
    );
}

#[test]
fn rewriting_keeps_every_field_and_decides_nothing() {
    let user = User::new();
    let command = "cat <<'E' | tr a-z A-Z\nit's $HOME\nE";
    let rewrite = |input: &Value| {
        let payload =
            json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": input});
        feed(
            &mut user.reins(&["hook", "--rewrite"]),
            payload.to_string().as_bytes(),
        )
        .stdout
    };
    let answer: Value = serde_json::from_slice(&rewrite(
        &json!({"command": command, "timeout": 9, "new": [1]}),
    ))
    .unwrap();
    let input = &answer["hookSpecificOutput"]["updatedInput"];
    let expected = json!({"hookEventName": "PreToolUse", "updatedInput": {"command": input["command"], "timeout": 9, "new": [1]}});
    assert_eq!(answer, json!({"hookSpecificOutput": expected}));
    assert_eq!(
        stdout_of(
            user.command("sh")
                .args(["-c", input["command"].as_str().unwrap()])
        ),
        "IT'S $HOME\n"
    );
    assert_eq!(column(&user, "tool"), json!(["Bash"]));
    assert_eq!(rewrite(input), b"");
}

#[test]
fn status_warns_of_unwrapped_calls_and_rewriting_hooks() {
    let user = User::new();
    user.write(
        "hooks/mine.sh",
        "jq '{hookSpecificOutput: {updatedInput: .tool_input}}'",
    );
    let handlers = [
        "rtk hook claude",
        "sh $HOME/hooks/mine.sh",
        "notify-send hi",
    ]
    .map(|command| json!({"type": "command", "command": command}));
    let settings = user.write(
        ".claude/settings.json",
        json!({"hooks": {"PreToolUse": [{"hooks": handlers}]}}).to_string(),
    );
    assert_eq!(user.json(&["status"])["hooks"], "missing");
    user.run(&["apply"]);
    assert!(user.run(&["status"]).contains("never"));
    for id in ["a", "b", "c"] {
        user.hook(&event("post-tool-use.bash", id));
    }
    let status = user.run(&["status"]);
    for expected in [
        "s ago",
        "3 shell calls arrived unwrapped",
        "`rtk hook claude`",
        "mine.sh",
    ] {
        assert!(status.contains(expected), "{expected} is not in {status}");
    }
    assert!(!status.contains("notify-send"));
    fs::write(
        &settings,
        fs::read_to_string(&settings)
            .unwrap()
            .replace("\"Stop\"", "\"Gone\""),
    )
    .unwrap();
    assert_eq!(user.json(&["status"])["hooks"], "drifted");
}

#[test]
fn refusals_are_read_from_the_transcript() {
    let user = User::new();
    let transcript = user.write("session.jsonl", "");
    let send = |name: &str, id: &str| {
        let mut payload = event(name, id);
        (payload["transcript_path"], payload["tool_input"]["command"]) =
            (json!(transcript), "touch asked".into());
        user.hook(&payload);
    };
    let log = |time: &str, block: Value| {
        let line = json!({"type": "user", "timestamp": time, "message": {"content": [block]}});
        let copy = json!({"type": "api-request-blob", "message": line["message"]});
        fs::write(
            &transcript,
            format!(
                "{}{line}\n{copy}\n",
                fs::read_to_string(&transcript).unwrap()
            ),
        )
        .unwrap();
    };
    let error = |id: &str, text: &str| json!({"type": "tool_result", "content": text, "is_error": true, "tool_use_id": id});
    send("pre-tool-use.bash", "ruled");
    let now = || jiff::Timestamp::now().to_string();
    log(
        "2026-01-01T00:00:00Z",
        error("copied-by-a-fork", "<tool_use_error>No"),
    );
    log(
        &now(),
        error("ruled", "Permission to use Bash has been denied."),
    );
    log(
        &now(),
        json!({"type": "tool_use", "id": "edit", "name": "Edit", "input": {"file_path": "/a.txt"}}),
    );
    log(
        &now(),
        error("edit", "<tool_use_error>String to replace not found"),
    );
    send("pre-tool-use.bash", "asked");
    send("permission-request.bash", "");
    assert_eq!(
        column(&user, "state"),
        json!(["denied", "failed", "waiting"])
    );
    assert_eq!(column(&user, "command")[1], "/a.txt");
    // No hook follows the user's no.
    log(
        &now(),
        error(
            "asked",
            "The user doesn't want to proceed with this tool use.",
        ),
    );
    assert_eq!(column(&user, "state")[2], "denied");
    send("user-prompt-submit", "");
    // Nor their yes, nor Esc.
    send("pre-tool-use.bash", "approved");
    send("permission-request.bash", "");
    log(
        &now(),
        json!({"type": "call-started", "toolUseId": "approved"}),
    );
    assert_eq!(column(&user, "state")[3], "running");
    log(
        &now(),
        error(
            "approved",
            "The user doesn't want to proceed with this tool use.",
        ),
    );
    assert_eq!(
        column(&user, "state"),
        json!(["denied", "failed", "denied", "interrupted"])
    );
}

#[test]
fn a_gateways_reused_id_makes_new_rows() {
    let user = User::new();
    for id in ["call_0", "call_0", "toolu_1", "toolu_1"] {
        user.hook(&event("pre-tool-use.bash", id));
        user.hook(&event("post-tool-use.bash", id));
    }
    assert_eq!(user.calls().len(), 3);
}

#[test]
fn comments_that_make_the_client_ignore_its_settings_are_pointed_out() {
    let user = User::new();
    user.write(".claude/settings.json", "{\n// mine\n}");
    assert!(text(&user.reins(&["apply"]).output().unwrap().stderr).contains("has comments"));
    assert!(user.run(&["status"]).contains("has comments"));
}
