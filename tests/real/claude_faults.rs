//! Claude Code while reins is broken, switched off or removed in the middle of a session.

use std::fs;
use std::process::Command;

use serde_json::{Value, json};

use crate::claude_rig::{claude, drive, rig};
use crate::support::{REINS, User, stdout_of};

const NOISY: &str = "sh noisy.sh";

fn user_with_reins() -> User {
    let user = User::new();
    stdout_of(user.command("cp").arg(REINS).arg(&user.bin));
    user.write(
        "project/noisy.sh",
        "yes still waiting | head -n 500; exit 3",
    );
    stdout_of(user.command("reins").arg("apply"));
    user
}

fn contents(command: &mut Command, calls: &[&str]) -> Vec<String> {
    command
        .args(calls.iter().flat_map(|call| ["--bash", call]))
        .args(["--", "--permission-mode", "bypassPermissions"]);
    drive(command)["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| call["content"].as_str().unwrap().to_owned())
        .collect()
}

fn is_raw(content: &str) -> bool {
    content == format!("Exit code 3{}", "\nstill waiting".repeat(500))
}

fn is_distilled(content: &str) -> bool {
    content.starts_with("Exit code 3\nstill waiting")
        && content.contains("[reins")
        && content.len() < 500
}

#[test]
#[ignore = "needs the real Claude Code"]
fn commands_run_unchanged_with_the_binary_corrupt_or_deleted() {
    for shell in ["bash", "zsh"] {
        let user = user_with_reins();
        let binary = user.bin.join("reins").display().to_string();
        let corrupt = format!("rm {binary}; printf '\\177ELF' > {binary}; chmod +x {binary}");
        let got = contents(
            &mut claude(&user, shell),
            &[
                NOISY,
                &corrupt,
                NOISY,
                &format!("rm {binary}"),
                NOISY,
                "echo fine",
            ],
        );
        assert!(
            is_distilled(&got[0]) && is_raw(&got[2]) && is_raw(&got[4]) && got[5] == "fine",
            "{got:?}"
        );
    }
}

#[test]
#[ignore = "needs the real Claude Code"]
fn commands_run_with_the_data_folder_read_only_full_or_corrupt() {
    let faults = [
        "mount --bind \"$D\" \"$D\" && mount -o remount,ro,bind \"$D\"",
        "mount -t tmpfs -o size=4k full \"$D\" && head -c 4096 /dev/zero > \"$D/filler\"",
        "head -c 9000 /dev/urandom > \"$D/telemetry.db\"",
    ];
    for fault in faults {
        let user = user_with_reins();
        user.install("mount");
        let driver = claude(&user, "bash");
        let mut command = user.command(rig("loopback-only"));
        command
            .envs(
                driver
                    .get_envs()
                    .filter_map(|(name, value)| Some((name, value?))),
            )
            .env("D", user.data_dir());
        command
            .args([
                "unshare",
                "--mount",
                "sh",
                "-c",
                &format!("{fault} && exec \"$@\""),
                "sh",
            ])
            .args(driver.get_args());
        let got = contents(
            &mut command,
            &[
                "echo fine",
                "echo out; exit 4",
                "reins exec -- sh -c 'echo in; exit 5'",
                NOISY,
            ],
        );
        assert_eq!(
            got[..3],
            ["fine", "Exit code 4\nout", "Exit code 5\nin"],
            "{fault}"
        );
        assert!(
            is_raw(&got[3]) || is_distilled(&got[3]),
            "{fault}: {}",
            got[3]
        );
    }
}

#[test]
#[ignore = "needs the real Claude Code"]
fn off_on_and_revert_reach_the_open_session() {
    let user = user_with_reins();
    let calls = [
        "reins off",
        NOISY,
        "reins on",
        NOISY,
        "reins off --project",
        NOISY,
        "reins on --project",
        "reins revert --managed",
        NOISY,
    ];
    let got = contents(&mut claude(&user, "bash"), &calls);
    assert!(
        is_raw(&got[1]) && is_distilled(&got[3]) && is_raw(&got[5]) && is_raw(&got[8]),
        "{got:?}"
    );
    let distilled = user
        .calls()
        .into_iter()
        .filter(|row| row["distilled_bytes"].is_u64());
    assert_eq!(distilled.count(), 1);
    assert!(!fs::exists(user.home.join(".claude/settings.json")).unwrap());
}

#[test]
#[ignore = "needs the real Claude Code"]
fn killed_commands_are_not_taken_for_successes() {
    for shell in ["bash", "zsh"] {
        let user = user_with_reins();
        let mut command = claude(&user, shell);
        command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
        command.args([
            "--tool",
            "Bash",
            &json!({"command": "echo early; sleep 30", "timeout": 1000}).to_string(),
        ]);
        contents(&mut command, &["kill -9 $$"]);
        let mut command = claude(&user, shell);
        command.args([
            "--tool",
            "Bash",
            &json!({"command": "sleep 0.2; kill $$; sleep 1", "run_in_background": true})
                .to_string(),
        ]);
        contents(&mut command, &[]);
        let rows = user.calls();
        assert_eq!(
            (rows.len(), &rows[0]["exit_code"]),
            (3, &json!(143)),
            "{rows:#?}"
        );
        assert!(
            rows.iter()
                .all(|row| row["state"] == "failed" || row["state"] == "interrupted"),
            "{rows:#?}"
        );
    }
}

#[test]
#[ignore = "needs the real Claude Code"]
fn exec_and_rate_in_the_sandbox_are_recorded_once() {
    let user = user_with_reins();
    let file = user.home.join(".claude/settings.json");
    let mut settings: Value = serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
    settings["sandbox"] = json!({"enabled": true});
    fs::write(file, settings.to_string()).unwrap();
    let calls = [
        "touch ~/outside",
        "reins exec --tool Check --expect-failure -- false",
        "cd . && reins exec true | cat",
        "reins exec -- sh noisy.sh",
        "reins exec --distill -- sh noisy.sh",
        "reins rate Edit 2",
        "sleep 2; reins stats --auto",
    ];
    let got = contents(&mut claude(&user, "bash"), &calls);
    assert!(
        got[0].contains("Read-only") && is_distilled(&got[3]) && is_distilled(&got[4]),
        "{got:?}"
    );
    assert!(got[6].contains("Check"), "{}", got[6]);
    let rows: Vec<_> = user
        .calls()
        .iter()
        .map(|row| {
            format!(
                "{} {} {}",
                row["tool"],
                row["state"],
                row["distilled_bytes"].is_u64()
            )
            .replace('"', "")
        })
        .collect();
    let expected = [
        "Bash failed false",
        "Check expected false",
        "Bash ok false",
        "Bash failed true",
        "Bash failed true",
        "Bash ok false",
        "Edit failed false",
        "Bash ok false",
    ];
    assert_eq!(rows, expected);
}

#[test]
#[ignore = "needs the real Claude Code"]
fn refusals_in_a_sessions_last_turn_are_recorded() {
    let user = user_with_reins();
    let edit = json!({"file_path": user.project.join("noisy.sh"), "old_string": "absent", "new_string": "x"});
    let mut command = claude(&user, "bash");
    command.args([
        "--subagent-bash",
        "touch sub",
        "--bash",
        "touch main",
        "--together",
        "--tool",
        "Edit",
        &edit.to_string(),
    ]);
    drive(command.args(["--", "--allowedTools", "Agent"]));
    let mut rows: Vec<_> = user
        .calls()
        .iter()
        .map(|row| json!([row["tool"], row["state"]]).to_string())
        .collect();
    rows.sort();
    assert_eq!(
        rows.concat(),
        r#"["Agent","ok"]["Bash","denied"]["Bash","denied"]["Edit","failed"]"#
    );
}

#[test]
#[ignore = "needs the real Claude Code"]
fn an_mcp_servers_calls_are_recorded_without_their_arguments() {
    let user = user_with_reins();
    let servers =
        json!({"mcpServers": {"demo": {"command": "python3", "args": [rig("mcp_echo.py")]}}});
    let mut command = claude(&user, "bash");
    for text in ["private words", "fail"] {
        command.args([
            "--tool",
            "mcp__demo__echo",
            &json!({"text": text}).to_string(),
        ]);
    }
    drive(command.args([
        "--",
        "--permission-mode",
        "bypassPermissions",
        "--mcp-config",
        &servers.to_string(),
    ]));
    let rows: Vec<_> = user
        .calls()
        .iter()
        .map(|row| json!([row["tool"], row["state"], row["command"]]))
        .collect();
    assert_eq!(
        json!(rows),
        json!([
            ["mcp__demo__echo", "ok", null],
            ["mcp__demo__echo", "failed", null]
        ])
    );
}
