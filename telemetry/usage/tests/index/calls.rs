use reins_usage::Forget;
use serde_json::{Value, json};

use crate::support::*;

/// Each call as `tool command outcome exit_code`.
fn calls(home: &Home) -> Vec<String> {
    let mut found = Vec::new();
    let read = home.index().past_calls(&mut |_| {}, |_, calls| {
        let command = |input: &Value| input["command"].as_str().unwrap_or("-").to_owned();
        found.extend(calls.iter().map(|call| {
            format!(
                "{} {} {:?} {:?}",
                call.tool,
                command(&call.input),
                call.outcome,
                call.exit_code
            )
        }));
        Ok(())
    });
    assert_eq!(read.unwrap().skipped_lines(), 0);
    found
}

fn bash(command: &str, result: &str, is_error: bool, details: Value) -> [Value; 2] {
    let line = |block| {
        with(
            claude(command, 0, 1),
            [("/message/content", json!([block]))],
        )
    };
    let start = line(
        json!({"type": "tool_use", "id": command, "name": "Bash", "input": {"command": command}}),
    );
    let end = line(
        json!({"type": "tool_result", "tool_use_id": command, "content": result, "is_error": is_error}),
    );
    [
        start,
        with(end, [("/type", json!("user")), ("/toolUseResult", details)]),
    ]
}

#[test]
fn claude_calls_are_paired_with_their_results_once() {
    let lines = [
        &bash("ls", "Exit code 9", false, json!({"stdout": ""}))[..],
        &bash("make", "Exit code 2\nboom", true, json!("Error")),
        &bash(
            "grep",
            "",
            false,
            json!({"returnCodeInterpretation": "No matches found"}),
        ),
        &bash(
            "rm",
            "Permission to use Bash with command rm has been denied.",
            true,
            json!("Error"),
        ),
        &bash("serve", "", false, json!({"backgroundTaskId": "b1"})),
        &bash("unfinished", "", false, Value::Null)[..1],
    ];
    let home = Home::with(CLAUDE_LOG, &lines.concat());
    home.write(".claude/projects/p/resumed.jsonl", text(&lines.concat()));
    let expected = [
        "Bash ls Succeeded Some(0)",
        "Bash make Failed Some(2)",
        "Bash grep Succeeded Some(1)",
        "Bash rm Denied None",
        "Bash serve Succeeded None",
    ];
    assert_eq!(calls(&home), expected);
}

#[test]
fn excluded_and_forgotten_calls_are_left_out() {
    let mut home = Home::with(CLAUDE_LOG, &bash("ls", "", false, Value::Null));
    assert_eq!(calls(&home).len(), 1);
    home.excluded = vec!["/src".into()];
    assert_eq!(calls(&home).len(), 0);
    home.excluded.clear();
    home.index()
        .forget(Forget {
            session: Some("s1"),
            ..Forget::default()
        })
        .unwrap();
    assert_eq!(calls(&home).len(), 0);
}

#[test]
fn each_generation_of_codex_calls_is_read() {
    let mut rollout = Rollout::new("t", 0);
    let wrapped = json!({"output": "no", "metadata": {"exit_code": 1}}).to_string();
    for (id, name, arguments, output) in [
        (
            "1",
            "shell",
            json!({"command": ["cat", "a b"]}),
            wrapped.as_str(),
        ),
        (
            "2",
            "exec_command",
            json!({"cmd": "ls"}),
            "Process exited with code 0\nOutput:\nExit code: 5",
        ),
        (
            "3",
            "exec_command",
            json!({"cmd": "make"}),
            "Process running with session ID 7\nOutput:\n",
        ),
        ("4", "write_stdin", json!({}), "Process exited with code 2"),
    ] {
        rollout.push("response_item", json!({"type": "function_call", "call_id": id, "name": name, "arguments": arguments.to_string()}));
        rollout.push(
            "response_item",
            json!({"type": "function_call_output", "call_id": id, "output": output}),
        );
    }
    let item = json!({"type": "CommandExecution", "id": "3", "command": ["/bin/bash", "-lc", "make"], "status": "failed", "exit_code": 2});
    rollout.push("event_msg", json!({"type": "item_completed", "item": item}));
    let expected = [
        "Bash cat 'a b' Failed Some(1)",
        "Bash ls Succeeded Some(0)",
        "Bash make Failed Some(2)",
    ];
    assert_eq!(
        calls(&Home::with(&rollout.name(), &rollout.lines)),
        expected
    );
}

#[test]
fn a_gemini_call_takes_its_last_state_and_the_exit_code_in_its_output() {
    let result = json!([{"functionResponse": {"response": {"output": "Output: no\nExit Code: 3\nProcess Group PGID: 1"}}}]);
    let line = |status| {
        let call = json!({"id": "1", "name": "run_shell_command", "args": {"command": "make"}, "status": status, "result": result});
        with(gemini("a", 0, 1), [("/toolCalls", json!([call]))])
    };
    assert_eq!(
        calls(&Home::with(
            GEMINI_LOG,
            &[line("scheduled"), line("success")]
        )),
        ["run_shell_command make Failed Some(3)"]
    );
}
