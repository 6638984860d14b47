//! Secrets, file modes, and the ways to keep things out of reins.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{User, feed, sample, stdout_of, text, walk};

fn assert_nowhere(user: &User, secret: &str) {
    for file in walk(&user.data_dir()).into_iter().chain(walk(&user.tmp)) {
        assert!(
            !text(&fs::read(&file).unwrap_or_default()).contains(secret),
            "{} holds {secret}",
            file.display()
        );
    }
}

#[test]
fn secrets_reach_no_file_and_every_file_is_private() {
    let user = User::new();
    let key = format!("ghp_{}", "zqzq1A".repeat(6));
    let commands = [
        "git push https://me:zqzq@localhost/repo".to_owned(),
        "curl -H 'Authorization: Bearer zqzq' localhost".to_owned(),
        "API_KEY='zqzq zqzq' make".to_owned(),
        format!("deploy {key}"),
        format!("{} --password zqzq", "x".repeat(4083)),
    ];
    user.write(
        ".claude/settings.json",
        r#"{"env":{"ANTHROPIC_API_KEY":"zqzq"}}"#,
    );
    user.configure("env: {TOKEN: zqzq}\n");
    assert!(!user.run(&["diff"]).contains("zqzq"));
    user.run(&["apply"]);
    for (number, command) in commands.iter().enumerate() {
        let mut payload = sample("post-tool-use-failure.bash");
        payload["tool_use_id"] = number.to_string().into();
        payload["tool_input"]["command"] = json!(command);
        payload["error"] = format!("Exit code 1\n+ {command}").into();
        user.hook(&payload);
        user.run(&["exec", "--", "true", "-c", command]);
        user.run(&["rate", "Bash", "2", "--note", command]);
    }
    user.run(&[
        "exec",
        "--",
        "true",
        "--token",
        "zqzq zqzq",
        "PASSWORD=zqzq zqzq",
    ]);
    assert_nowhere(&user, "zqzq");
    assert_eq!(user.calls().len(), 3 * commands.len() + 1);
    assert_nowhere(&user, "zqzq");
    for path in walk(&user.data_dir()).into_iter().chain([user.data_dir()]) {
        let Ok(metadata) = fs::metadata(&path) else {
            continue;
        };
        assert_eq!(
            metadata.permissions().mode() & 0o777,
            if metadata.is_dir() { 0o700 } else { 0o600 },
            "{}",
            path.display()
        );
    }
}

#[test]
fn off_and_on_take_effect_at_once() {
    let user = User::new();
    let records = |folder: &std::path::Path| {
        let before = user.calls().len();
        assert_eq!(
            stdout_of(
                user.reins(&["exec", "--", "printf", "ran"])
                    .current_dir(folder)
            ),
            "ran"
        );
        user.calls().len() > before
    };
    let steps = [
        (&["off"][..], false, false),
        (&["on"], true, true),
        (&["off", "--project"], false, true),
        (&["on"], false, true),
        (&["on", "--project"], true, true),
    ];
    for (command, here, elsewhere) in steps {
        user.run(command);
        assert_eq!(
            (records(&user.project), records(&user.tmp)),
            (here, elsewhere),
            "after {command:?}"
        );
    }
    user.run(&["off"]);
    user.hook(&sample("post-tool-use.read"));
    assert_eq!(user.json(&["stats", "--tool", "Read"])["calls"], 0);
}

#[test]
fn an_excluded_folder_stays_out_even_when_the_settings_break() {
    let user = User::new();
    let inside = user.write("project/deep/file", "");
    for settings in [
        "telemetry:\n  exclude: [~/project]\n",
        "telemetry:\n  exclude: [~/project\n",
    ] {
        user.configure(settings);
        stdout_of(
            user.reins(&["exec", "--", "true"])
                .current_dir(inside.parent().unwrap()),
        );
        user.hook(&sample("post-tool-use.read"));
    }
    user.configure("telemetry:\n  exclude: [project]\n");
    assert!(user.refusal(&["stats"]).contains("config.yaml:2"));
    user.configure("");
    assert_eq!(user.calls().len(), 0);
}

#[test]
fn forgetting_removes_exactly_what_was_named_without_trace() {
    let user = User::new();
    let record = |mark: &str, session: &str, folder: &std::path::Path| {
        stdout_of(
            user.reins(&["exec", "--", "true", mark])
                .env("REINS_SESSION", session)
                .current_dir(folder),
        );
    };
    record("mark-old", "a", &user.tmp);
    let cut = (jiff::Timestamp::now() + jiff::SignedDuration::from_millis(1)).to_string();
    std::thread::sleep(std::time::Duration::from_millis(5));
    record("mark-project", "a", &user.project);
    record("mark-session", "b", &user.tmp);
    record("mark-kept", "a", &user.tmp);
    assert!(user.refusal(&["forget"]).contains("--project"));
    assert!(user.refusal(&["forget", "--before", "6M"]).contains("6mo"));
    for (flags, mark) in [
        (["--before", &cut], "mark-old"),
        (["--project", "project"], "mark-project"),
        (["--session", "b"], "mark-session"),
    ] {
        assert!(stdout_of(user.reins(&["forget"]).args(flags)).starts_with("Forgot 1 call"));
        assert_nowhere(&user, mark);
    }
    assert_eq!(
        user.calls()
            .iter()
            .map(|call| &call["command"])
            .collect::<Vec<_>>(),
        ["true mark-kept"]
    );
}

#[test]
fn an_exclusion_holds_beside_a_typo_and_from_outside() {
    let user = User::new();
    user.configure("telemetry:\n  exclude: [~/clients]\n  retention_day: 30\n");
    let file = user.write("clients/notes.txt", "");
    stdout_of(
        user.reins(&["exec", "--", "true"])
            .current_dir(user.home.join("clients")),
    );
    let mut read = sample("post-tool-use.read");
    read["tool_input"]["file_path"] = json!(file);
    user.hook(&read);
    user.hook(&sample("pre-tool-use.bash"));
    let mut moved = sample("post-tool-use.bash");
    moved["cwd"] = json!(user.home.join("clients"));
    feed(
        user.reins(&["hook"])
            .env("CLAUDE_PROJECT_DIR", &user.project),
        moved.to_string().as_bytes(),
    );
    user.configure("");
    assert_eq!(user.calls().len(), 0);
}

#[test]
fn off_outside_git_covers_subfolders() {
    let user = User::new();
    let file = user.write("plain/sub/file", "");
    user.run(&["off", "--project", "../plain"]);
    stdout_of(
        user.reins(&["exec", "--", "true"])
            .current_dir(file.parent().unwrap()),
    );
    assert_eq!(user.calls().len(), 0);
}
