//! What the model gets back from the real client when output is noisy.

use serde_json::{Value, json};

use crate::claude_rig::{claude, drive};
use crate::support::User;

const FAILURE: &str = "thread 'sums' panicked at src/lib.rs:7:5:\n  left: 107\n right: 108";
const TOTALS: &str = "test result: FAILED. 99999 passed; 1 failed; 0 ignored";

/// A user with reins applied and these scripts in the project. `passes N` prints N passing tests.
fn user_with(scripts: &[(&str, &str)]) -> User {
    let user = User::new();
    user.run(&["apply"]);
    for (name, body) in scripts {
        let passes = "passes() { seq \"$1\" | sed 's/.*/test case_& ... ok/'; }";
        user.write(&format!("project/{name}"), format!("{passes}\n{body}\n"));
    }
    user
}

/// What the model got for each call. Only Bash is allowed, so any other tool must need no prompt.
fn results(user: &User, shell: &str, calls: &[(&str, Value)]) -> Vec<String> {
    let mut command = claude(user, shell);
    for (tool, input) in calls {
        command.args(["--tool", tool, &input.to_string()]);
    }
    let report = drive(command.args(["--", "--allowedTools", "Bash"]));
    let content = |call: &Value| call["content"].as_str().expect("text").to_owned();
    report["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(content)
        .collect()
}

fn bash(command: &str) -> (&'static str, Value) {
    ("Bash", json!({ "command": command }))
}

/// Waits for a background task's last line, then counts the passing tests in its output file.
fn count_passes_when_done() -> (&'static str, Value) {
    bash(
        "until file=$(grep -rlx --include='*.output' 'all done' \"$TMPDIR\"); do sleep 0.1; done; \
         while kill -0 \"$(cat shell.pid)\" 2>/dev/null; do sleep 0.1; done; grep -c '\\.\\.\\. ok' \"$file\"",
    )
}

#[test]
#[ignore = "needs the real Claude Code"]
fn a_failing_run_of_100_000_lines_arrives_with_its_failure_and_totals() {
    let end = format!("printf '%s\\n' failures: \"{FAILURE}\" '{TOTALS}'; exit 101");
    let known = format!("passes 50000; echo 'test sums ... FAILED'; passes 49999; {end}");
    let unknown = format!(
        "seq 50000 | sed 's/^/case /'; echo \"{FAILURE}\"; seq 50000 | sed 's/^/case /'; echo '{TOTALS}'; exit 101"
    );
    for shell in ["bash", "zsh"] {
        let user = user_with(&[("known.sh", &known), ("unknown.sh", &unknown)]);
        let shown = results(
            &user,
            shell,
            &[
                bash("sh known.sh"),
                bash("sh unknown.sh"),
                bash("REINS_RAW=1 sh known.sh"),
            ],
        );
        for text in &shown[..2] {
            assert!(
                text.starts_with("Exit code 101")
                    && text.contains(FAILURE)
                    && text.contains(TOTALS),
                "{text}"
            );
            assert!(!text.contains("truncated"), "{text}");
        }
        assert!(
            shown[0].len() < 600 && !shown[2].contains(TOTALS),
            "{}",
            shown[0]
        );

        let id = reins_distill::saved::mentioned_id(&shown[0]).unwrap();
        assert_eq!(
            user.run(&["recall", id, "--lines", "50001"]),
            "test sums ... FAILED\n"
        );
        assert!(
            user.calls()[0].to_string().contains("right: 108"),
            "the record says why it failed"
        );
    }
}

#[test]
#[ignore = "needs the real Claude Code"]
fn the_model_reads_the_full_text_without_a_prompt() {
    let user = user_with(&[("suite.sh", "passes 300; echo end")]);
    let session = "11111111-1111-4111-8111-111111111111";
    let run = |calls: &[&str], flags: &[&str]| {
        let report = drive(
            claude(&user, "bash")
                .args(calls)
                .arg("--")
                .args(flags)
                .args(["--allowedTools", "Bash"]),
        );
        report["calls"].as_array().unwrap().last().unwrap()["content"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let shown = run(&["--bash", "sh suite.sh"], &["--session-id", session]);
    let path = shown
        .rsplit_once("full text: ")
        .unwrap()
        .1
        .trim_end()
        .trim_end_matches(']');
    let read = |path: &str| {
        run(
            &["--tool", "Read", &json!({ "file_path": path }).to_string()],
            &["--resume", session],
        )
    };
    assert!(read(path).contains("test case_150 ... ok"));

    let elsewhere = user.tmp.join("copy.log");
    std::fs::copy(path, &elsewhere).unwrap();
    let refusal = read(elsewhere.to_str().unwrap());
    assert!(
        refusal.contains("permission"),
        "other folders do prompt: {refusal:.200}"
    );
}

#[test]
#[ignore = "needs the real Claude Code"]
fn a_dev_servers_ready_line_is_seen_while_it_runs() {
    let user = user_with(&[(
        "server.sh",
        "passes 300; echo 'ready on :3000'; until [ -e stop ]; do sleep 0.1; done",
    )]);
    let shown = results(
        &user,
        "bash",
        &[
            (
                "Bash",
                json!({ "command": "sh server.sh", "run_in_background": true }),
            ),
            bash(
                "until grep -rhx --include='*.output' 'ready on :3000' \"$TMPDIR\" > seen; do sleep 0.1; done; touch stop; cat seen",
            ),
        ],
    );
    assert_eq!(shown[1].trim(), "ready on :3000");
}

#[test]
#[ignore = "needs the real Claude Code"]
fn a_background_calls_output_is_never_rewritten() {
    let command = "echo $$ > shell.pid; sh suite.sh";
    let asked_for = json!({ "command": command, "run_in_background": true });
    let timed_out = json!({ "command": command, "timeout": 1000 });
    for input in [asked_for, timed_out] {
        let user = user_with(&[(
            "suite.sh",
            "passes 300; until [ -e go ]; do sleep 0.1; done; echo 'all done'",
        )]);
        let shown = results(
            &user,
            "bash",
            &[("Bash", input), bash("touch go"), count_passes_when_done()],
        );
        assert_eq!(shown[2].trim(), "300");
    }
}

#[test]
#[ignore = "needs the real Claude Code"]
fn output_that_another_process_still_writes_to_is_never_rewritten() {
    let job = "(until [ -e go ]; do sleep 0.1; done; echo late) &";
    let user = user_with(&[
        ("with_job.sh", &format!("passes 300; {job}")),
        ("alone.sh", "passes 300"),
    ]);
    let shown = results(
        &user,
        "bash",
        &[bash("sh with_job.sh"), bash("sh alone.sh; touch go")],
    );
    assert_eq!(shown[0].matches("... ok").count(), 300);
    assert!(
        !shown[0].contains("[reins") && shown[1].contains("[reins: cut 299 lines"),
        "{shown:?}"
    );
}
