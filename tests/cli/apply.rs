//! `apply`, `diff` and `revert` on settings files as people have them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::support::{REINS, User, stdout_of};

const SETTINGS: &str = ".claude/settings.json";

fn settings(user: &User) -> Value {
    serde_json::from_slice(&fs::read(user.home.join(SETTINGS)).unwrap()).unwrap()
}

#[test]
fn a_first_apply_adds_no_permission_and_revert_leaves_nothing() {
    let user = User::new();
    assert_eq!(
        user.reins(&["diff", "-e"]).output().unwrap().status.code(),
        Some(1)
    );
    assert!(user.run(&["diff"]).contains("+    \"PreToolUse\": ["));
    assert!(!user.home.join(".claude").exists());
    assert!(
        user.run(&["apply"])
            .lines()
            .last()
            .unwrap()
            .starts_with("Restart Claude Code")
    );
    assert_eq!(
        settings(&user)
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["hooks", "statusLine"]
    );
    assert_eq!(user.run(&["diff", "-e"]), "No changes.\n");
    user.run(&["revert", "--managed"]);
    assert!(!user.home.join(".claude").exists());
}

#[test]
fn a_second_apply_changes_nothing_and_revert_restores_the_bytes() {
    let originals = [
        "",
        "{}",
        "{\"model\":\"opus\",\"hooks\":{}}",
        "\u{feff}{\r\n\t// mine\r\n\t\"env\": {\"A\": \"\\u00e9\"},\r\n\r\n\t\"hooks\": {\"Stop\": []}\r\n}\r\n",
        r#"{"hooks":{"PreToolUse":[{"matcher":"Bash","hooks":[{"type":"command","command":"mine"}]}]}}"#,
        r#"{ "statusLine": { "command": "echo \u00e9 'it'\\''s'", "type": "command", "padding": 0 } }"#,
    ];
    for original in originals {
        let user = User::new();
        let file = user.write(SETTINGS, original);
        user.run(&["apply"]);
        let state = || (fs::read(&file).unwrap(), fs::metadata(&file).unwrap().ino());
        let applied = state();
        assert!(user.run(&["apply"]).starts_with("No changes"));
        assert_eq!(state(), applied);
        user.run(&["revert", "--managed"]);
        assert_eq!(fs::read_to_string(&file).unwrap(), original);
    }
}

#[test]
fn revert_keeps_what_the_user_did_since() {
    let user = User::new();
    user.write(SETTINGS, r#"{"model": "opus"}"#);
    user.run(&["apply"]);
    let mine = json!({"type": "command", "command": "mine"});
    let mut edited = settings(&user);
    edited["model"] = "haiku".into();
    edited["statusLine"] = mine.clone();
    edited["hooks"]["Stop"][0]["hooks"]
        .as_array_mut()
        .unwrap()
        .push(mine.clone());
    edited["hooks"]["PreToolUse"][0]["hooks"][0]["timeout"] = 9.into();
    user.write(SETTINGS, edited.to_string());
    user.run(&["revert", "--managed"]);
    assert_eq!(
        settings(&user),
        json!({"model": "haiku", "hooks": {"Stop": [{"hooks": [mine]}]}, "statusLine": mine})
    );
}

#[test]
fn links_and_modes_survive() {
    let user = User::new();
    let target = user.write("dot files/claude.json", "{}\n");
    fs::set_permissions(&target, Permissions::from_mode(0o664)).unwrap();
    let link = user.home.join("other/settings.json");
    fs::create_dir(user.home.join("other")).unwrap();
    symlink("../dot files/claude.json", &link).unwrap();
    for (command, has_hooks) in [("apply", true), ("revert", false)] {
        user.run(&[command, "-t", "../other"]);
        assert!(link.is_symlink());
        assert_eq!(fs::metadata(&target).unwrap().mode() & 0o777, 0o664);
        assert_eq!(
            fs::read_to_string(&target).unwrap().contains("PreToolUse"),
            has_hooks
        );
    }
}

#[test]
fn a_file_that_cannot_be_understood_is_refused_and_left_alone() {
    let cases = [
        ("{\n  \"a\": 1,\n}", "line 2, column 9"),
        ("{\"a\": 1 \"b\": 2}", "line 1, column"),
        ("{\"hooks\": {", "line 1, column"),
        ("[]", "no JSON object"),
        ("{\"hooks\": []}", "`hooks` is not an object"),
        ("{\"hooks\": {\"Stop\": {}}}", "`hooks.Stop` is not a list"),
        ("{\"hooks\": {}, \"hooks\": {}}", "twice"),
        (&"{\"a\":".repeat(100_000), "line 1"),
    ];
    let user = User::new();
    for (contents, reason) in cases {
        let file = user.write(SETTINGS, contents);
        let refusal = user.refusal(&["apply"]);
        assert!(
            refusal.contains("settings.json") && refusal.contains(reason),
            "{refusal}"
        );
        assert_eq!(fs::read_to_string(file).unwrap(), contents);
    }
    let file = user.write(SETTINGS, "{}");
    fs::set_permissions(&file, Permissions::from_mode(0o444)).unwrap();
    assert!(user.refusal(&["apply"]).contains("read-only"));
}

#[test]
fn a_moved_binary_is_followed_and_the_users_status_line_outlives_it() {
    let user = User::new();
    let original = r#"{"statusLine": {"type": "command", "command": "echo \"it's mine\""}}"#;
    let file = user.write(SETTINGS, original);
    user.run(&["apply"]);
    let moved = user.home.join("new place's reins");
    stdout_of(user.command("cp").arg(REINS).arg(&moved));
    stdout_of(user.command(&moved).arg("apply"));
    let applied = settings(&user);
    assert_eq!(applied["hooks"]["Stop"].as_array().unwrap().len(), 1);
    assert_eq!(
        applied["hooks"]["Stop"][0]["hooks"][0]["command"],
        json!(moved)
    );
    fs::remove_file(moved).unwrap();
    assert_eq!(
        stdout_of(
            user.command("sh")
                .args(["-c", applied["statusLine"]["command"].as_str().unwrap()])
        ),
        "it's mine\n"
    );
    user.run(&["revert", "--managed"]);
    assert_eq!(fs::read_to_string(file).unwrap(), original);
}

#[test]
fn many_applies_at_once_install_once() {
    let user = User::new();
    let runs: Vec<_> = (0..8)
        .map(|_| {
            user.reins(&["apply"])
                .stdout(Stdio::null())
                .spawn()
                .unwrap()
        })
        .collect();
    for mut run in runs {
        assert!(run.wait().unwrap().success());
    }
    assert_eq!(
        settings(&user)["hooks"]["PreToolUse"]
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn faulty_settings_stop_apply_but_not_revert() {
    let user = User::new();
    user.configure("target_dir: ~/elsewhere\nstatus_line: false\neffort: medium\n");
    user.run(&["apply"]);
    let file = user.home.join("elsewhere/settings.json");
    assert!(!fs::read_to_string(&file).unwrap().contains("statusLine"));
    assert!(
        user.run(&["status"])
            .contains("does not apply these settings: effort")
    );
    user.configure("target_dir: ~/elsewhere\ntelemetri: {}\n");
    assert!(
        user.refusal(&["apply"])
            .contains("config.yaml:2:1: unknown key `telemetri`; did you mean `telemetry`?")
    );
    assert!(user.run(&["status"]).contains("last valid settings"));
    user.run(&["revert", "--managed"]);
    assert!(!file.exists());
}
