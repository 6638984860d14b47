//! Claude Code with and without reins: the same decisions and results, and one row for each call.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::claude_rig::claude;
use crate::support::User;

/// A command, and its exit code where it is allowed to run.
const COMMANDS: &[(&str, i64)] = &[
    ("rm notes.txt", 0),
    ("echo a && rm notes.txt", 0),
    ("touch asked", 0),
    ("mkdir unruled", 0),
    ("git status --short notes.txt", 0),
    ("ls sub", 0),
    ("cat notes.txt | wc -l", 0),
    ("cd sub", 0),
    ("pwd", 0),
    ("cd ..", 0),
    ("greet world", 0),
    ("f() { echo \"in $1\"; return 4; }; f x", 4),
    ("cat <<'E'\nit's $HOME && eval 'x'\nE", 0),
    ("echo 'q' \"r\" $(echo s) `echo t` \\; é", 0),
    ("sleep 0.1 & echo started; wait", 0),
    ("sleep 5 & kill $!; echo killed", 0),
    ("grep absent notes.txt", 1),
    ("diff notes.txt sub/inner.txt", 1),
    ("echo out; echo err >&2; exit 3", 3),
    ("no-such-program", 127),
    ("set -eu; echo strict", 0),
    ("(exit 2); echo after $?", 0),
    ("trap 'echo mine' EXIT; echo body", 0),
    ("exec echo replaced", 0),
    ("printf 'no newline'", 0),
    ("export HOME=/nowhere PATH=/nowhere; echo moved", 0),
    ("echo kept > sub/out.txt; cat sub/out.txt", 0),
];
const ALLOWED: [&str; 9] = [
    "git",
    "echo",
    "sleep",
    "greet",
    "printf",
    "kill",
    "wait",
    "cd",
    "no-such-program",
];

struct Setup {
    shell: &'static str,
    mode: &'static str,
    sandbox: bool,
}

/// What the model got, and what reins should have recorded, for each call by its id.
struct Session {
    user: User,
    calls: Vec<Value>,
}

fn script(user: &User, mode: &str) -> Vec<String> {
    // These modes ask a classifier, which the scripted model cannot be. They then refuse
    // subagents, and give up after ten refusals.
    let classifies = matches!(mode, "plan" | "auto");
    let count = if classifies { 16 } else { COMMANDS.len() };
    let mut arguments: Vec<String> = COMMANDS[..count]
        .iter()
        .flat_map(|(command, _)| ["--bash".into(), command.to_string()])
        .collect();
    let notes = user.project.join("notes.txt");
    let tools = [
        (
            "Bash",
            json!({"command": "sleep 0.3; echo late", "run_in_background": true}),
        ),
        (
            "Bash",
            json!({"command": "echo early; sleep 3", "timeout": 1000}),
        ),
        ("Read", json!({"file_path": notes})),
        (
            "Edit",
            json!({"file_path": notes, "old_string": "absent", "new_string": "x"}),
        ),
        (
            "Edit",
            json!({"file_path": notes, "old_string": "alpha", "new_string": "beta"}),
        ),
        (
            "Write",
            json!({"file_path": user.project.join("new.txt"), "content": "new\n"}),
        ),
    ];
    arguments.extend(
        tools
            .iter()
            .flat_map(|(name, input)| ["--tool".into(), name.to_string(), input.to_string()]),
    );
    let twins = [
        "--bash",
        "sleep 0.2; echo twin",
        "--together",
        "--bash",
        "sleep 0.2; echo twin",
    ];
    arguments.extend(twins.map(String::from));
    if !classifies {
        arguments.extend(["--together", "--subagent-bash", twins[1]].map(String::from));
    }
    arguments
}

/// The driver's report. The client's status is not asked for: it is 1 if it missed its classifier.
fn answers(driver: &mut Command) -> Value {
    let output = driver.output().unwrap();
    let report: Value =
        serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert!(
        report["calls"]
            .as_array()
            .unwrap()
            .iter()
            .all(|call| !call["content"].is_null()),
        "{report:#}"
    );
    report
}

fn session(setup: &Setup, with_reins: bool) -> Session {
    let user = User::new();
    user.write("project/notes.txt", "alpha\n");
    user.write("project/sub/inner.txt", "inner\n");
    for startup in [".bashrc", ".zshrc"] {
        user.write(startup, "greet() { echo \"hello $1\"; }\n");
    }
    let mut allow: Vec<_> = ALLOWED
        .iter()
        .map(|program| format!("Bash({program} *)"))
        .collect();
    allow.push("Agent".into());
    let permissions = json!({"deny": ["Bash(rm *)"], "ask": ["Bash(touch *)"], "allow": allow});
    user.write(
        ".claude/settings.json",
        json!({"permissions": permissions, "sandbox": {"enabled": setup.sandbox}}).to_string(),
    );
    if with_reins {
        user.run(&["apply"]);
    }
    let run = |arguments: &[String], flags: &[&str]| {
        answers(
            claude(&user, setup.shell)
                .args(arguments)
                .args(["--", "--permission-mode", setup.mode])
                .args(flags),
        )
    };
    let first = run(&script(&user, setup.mode), &[]);
    let resumed = run(
        &["--bash".into(), "echo resumed".into()],
        &["--resume", first["session_id"].as_str().unwrap()],
    );
    let calls = [first, resumed]
        .iter()
        .flat_map(|report| report["calls"].as_array().unwrap().clone())
        .collect();
    Session { user, calls }
}

/// Leaves out what differs between any two runs (folders and ids), and the shell's line numbers.
fn comparable(session: &Session, call: &Value) -> (Value, Value, String) {
    let root = session
        .user
        .home
        .parent()
        .unwrap()
        .file_name()
        .unwrap()
        .to_str()
        .unwrap()
        .trim_start_matches('.');
    let content = call["content"]
        .to_string()
        .replace(root, "ROOT")
        .replace("line 2:", "line 1:");
    let varies = |word: &str| word.contains("/tasks/") || word.contains("agentId");
    let stable = match content.split_once("ID: ").or(content.split_once("agentId")) {
        Some((before, _)) => before.to_owned(),
        None => content
            .split(' ')
            .filter(|word| !varies(word))
            .collect::<Vec<_>>()
            .join(" "),
    };
    (call["tool"].clone(), call["is_error"].clone(), stable)
}

fn compare(setup: Setup) {
    let (plain, wrapped) = (session(&setup, false), session(&setup, true));
    for (without, with) in plain.calls.iter().zip(&wrapped.calls) {
        assert_eq!(
            comparable(&wrapped, with),
            comparable(&plain, without),
            "{}",
            with["input"]
        );
    }
    for file in ["notes.txt", "asked", "new.txt", "sub/out.txt"] {
        assert_eq!(
            fs::read(wrapped.user.project.join(file)).ok(),
            fs::read(plain.user.project.join(file)).ok(),
            "{file}"
        );
    }

    let rows = wrapped.user.calls();
    assert_eq!(rows.len(), wrapped.calls.len(), "{rows:#?}");
    let mut ran = 0;
    for call in &wrapped.calls {
        let row = rows
            .iter()
            .find(|row| row["id"] == call["tool_use_id"])
            .unwrap_or_else(|| panic!("no row for {call}"));
        let content = call["content"].as_str().unwrap_or_default();
        let was_refused = call["is_error"] == true
            && !content.starts_with("Exit code")
            && !content.contains("String to replace");
        assert_eq!(
            (&row["tool"], row["state"] == "denied"),
            (&call["tool"], was_refused),
            "{row} for {call}"
        );
        if call["tool"] != "Bash" || was_refused {
            continue;
        }
        let command = call["input"]["command"].as_str().unwrap();
        let expected = COMMANDS
            .iter()
            .find(|(known, _)| *known == command)
            .map_or(0, |(_, code)| *code);
        assert_eq!(row["exit_code"], expected, "{row} for {call}");
        assert_eq!(row["state"] == "failed", call["is_error"] == true, "{row}");
        // Only the proxy knows the CPU time. The exit hook cannot outlive `exec` or another trap.
        let escapes = command.starts_with("exec ") || command.starts_with("trap ");
        assert!(escapes || row["cpu_ms"].is_u64(), "the proxy missed {row}");
        ran += 1;
    }
    assert!(
        ran >= if setup.mode == "bypassPermissions" {
            29
        } else {
            10
        },
        "only {ran} commands ran"
    );
    assert_eq!(wrapped.user.json(&["status"])["warnings"], json!([]));
}

macro_rules! setups {
    ($($name:ident: $shell:literal, $mode:literal, $sandbox:literal;)*) => {$(
        #[test]
        #[ignore = "needs the real Claude Code"]
        fn $name() {
            compare(Setup { shell: $shell, mode: $mode, sandbox: $sandbox });
        }
    )*};
}

setups! {
    bash: "bash", "bypassPermissions", false;
    bash_in_the_sandbox: "bash", "bypassPermissions", true;
    zsh: "zsh", "bypassPermissions", false;
    zsh_in_the_sandbox: "zsh", "bypassPermissions", true;
    default_mode: "bash", "default", false;
    default_mode_in_the_sandbox: "zsh", "default", true;
    accepting_edits: "zsh", "acceptEdits", false;
    never_asking: "bash", "dontAsk", false;
    planning: "bash", "plan", false;
    auto_mode: "bash", "auto", false;
}
