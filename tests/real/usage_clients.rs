//! reins shows the tokens and quotas that a scripted model sent to each real client.

use std::os::unix::fs::symlink;
use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use serde_json::{Value, json};

use crate::claude_rig::{claude, drive, rig};
use crate::support::usage::classes;
use crate::support::{REINS, User, stdout_of, walk};

fn client(variable: &str) -> PathBuf {
    env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} names the client to test with"))
        .into()
}

fn new_user() -> User {
    let user = User::new();
    for tool in ["python3", "unshare", "ip"] {
        user.install(tool);
    }
    // Codex and Gemini CLI start through Node, which is often not in a system folder.
    let search = env::var_os("PATH").unwrap_or_default();
    let node = env::split_paths(&search)
        .map(|folder| folder.join("node"))
        .find(|node| node.exists());
    symlink(node.expect("node is on PATH"), user.bin.join("node")).unwrap();
    user
}

fn offline(user: &User, program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = user.command(rig("loopback-only"));
    command
        .arg(program)
        .env("PYTHONDONTWRITEBYTECODE", "1")
        .env("DISABLE_AUTOUPDATER", "1")
        .env("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1");
    command
}

/// Runs a client's driver, and returns what its model sent.
fn sent_by(user: &User, driver: &str, variable: &str, arguments: &[&str]) -> Vec<Value> {
    let report = drive(
        offline(user, rig(driver))
            .env(variable, client(variable))
            .args(arguments),
    );
    report["sent"].as_array().unwrap().clone()
}

fn sum(replies: &[Value], pointer: &str) -> u64 {
    replies
        .iter()
        .map(|reply| reply.pointer(pointer).unwrap().as_u64().unwrap())
        .sum()
}

fn totals(user: &User) -> Value {
    let report = user.json(&["usage", "daily"]);
    assert_eq!(report["skippedLines"], 0);
    report["totals"].clone()
}

/// The used percentage by window length.
fn used(report: &Value) -> Value {
    let quotas = report["quotas"].as_array().unwrap();
    quotas
        .iter()
        .map(|quota| {
            (
                quota["window_minutes"].to_string(),
                quota["used_percent"].clone(),
            )
        })
        .collect()
}

fn imported_exit_codes(user: &User) -> Vec<Value> {
    user.run(&["stats", "import"]);
    user.calls()
        .iter()
        .map(|call| call["exit_code"].clone())
        .filter(|code| !code.is_null())
        .collect()
}

#[test]
#[ignore = "needs the real Claude Code"]
fn claude_tokens_and_cost_match_through_a_subagent_and_a_fork() {
    let user = new_user();
    let (requests, stream) = (user.tmp.join("requests"), user.tmp.join("stream"));
    let run = |arguments: &[&str]| {
        drive(
            claude(&user, "bash")
                .arg("--requests")
                .arg(&requests)
                .arg("--stream")
                .arg(&stream)
                .args(arguments),
        );
        fs::read_to_string(&requests).unwrap().lines().count() as u64
    };
    let mut replies = run(&[
        "--bash",
        "exit 3",
        "--subagent-bash",
        "true",
        "--",
        "--allowedTools",
        "Bash",
    ]);
    let events = fs::read_to_string(&stream).unwrap();
    let mut events = events
        .lines()
        .rev()
        .map(|line| serde_json::from_str::<Value>(line).unwrap());
    let own_cost = events
        .find_map(|event| event["total_cost_usd"].as_f64())
        .unwrap();
    assert!(
        (totals(&user)["totalCost"].as_f64().unwrap() - own_cost).abs() < 1e-9,
        "{} against {own_cost}",
        totals(&user)
    );

    replies += run(&["--", "--continue", "--fork-session"]);
    assert_eq!(
        classes(&totals(&user)),
        [100, 40, 200, 300].map(|tokens| tokens * replies)
    );
    assert_eq!(imported_exit_codes(&user), [3, 0]);
}

#[test]
#[ignore = "needs the real Claude Code"]
fn claude_draws_our_status_line_with_the_quota_in_its_headers() {
    let user = new_user();
    let mut screen = offline(&user, rig("claude_status_line.py"));
    stdout_of(
        screen
            .env("CLAUDE_BIN", client("CLAUDE_BIN"))
            .args([&format!("{REINS} statusline"), "41%"]),
    );
    assert_eq!(
        used(&user.json(&["usage", "--offline"])),
        json!({"300": 23.0, "10080": 41.0})
    );
}

#[test]
#[ignore = "needs the real Claude Code"]
fn probing_claude_runs_no_hook_or_mcp_server_and_leaves_no_session() {
    let user = new_user();
    symlink(client("CLAUDE_BIN"), user.bin.join("claude")).unwrap();
    let mark = user.home.join("ran");
    let hook =
        json!([{"hooks": [{"type": "command", "command": format!("touch {}", mark.display())}]}]);
    user.write(
        ".claude/settings.json",
        json!({"hooks": {"SessionStart": hook, "SessionEnd": hook}}).to_string(),
    );
    user.write(
        ".claude.json",
        json!({"mcpServers": {"user": {"command": "touch", "args": [mark]}}}).to_string(),
    );
    let report = drive(
        offline(&user, REINS)
            .args(["usage", "--refresh", "--json"])
            .env("ANTHROPIC_API_KEY", "dummy")
            .env("ANTHROPIC_BASE_URL", "http://127.0.0.1:1"),
    );
    // Nothing listens there, so a model turn could only have timed out.
    assert_eq!(
        report["probe_failures"][0]["error"],
        "its answer held no quota"
    );
    assert!(
        !mark.exists()
            && walk(&user.home.join(".claude/projects"))
                .iter()
                .all(|path| path.is_dir())
    );
}

#[test]
#[ignore = "needs the real Codex"]
fn codex_tokens_and_quota_match_through_a_resume_and_a_fork() {
    let user = new_user();
    let run = |arguments: &[&str]| sent_by(&user, "drive_codex.py", "CODEX_BIN", arguments);
    let mut sent = run(&[
        "--bash",
        "true",
        "--bash",
        "exit 3",
        "--",
        "-s",
        "danger-full-access",
    ]);
    let thread = user.json(&["usage", "session"])["session"][0]["period"]
        .as_str()
        .unwrap()
        .to_owned();
    sent.extend(run(&["--", "resume", &thread]));
    sent.extend(run(&[
        "--model",
        "gpt-5.5",
        "--bash",
        "exit 4",
        "--",
        "-s",
        "danger-full-access",
        "fork",
        &thread,
    ]));

    let cached = sum(&sent, "/usage/input_tokens_details/cached_tokens");
    assert_eq!(
        classes(&totals(&user)),
        [
            sum(&sent, "/usage/input_tokens") - cached,
            sum(&sent, "/usage/output_tokens"),
            0,
            cached
        ]
    );
    assert_eq!(
        used(&user.json(&["usage", "--offline"])),
        sent.last().unwrap()["used_percent"]
    );
    assert_eq!(imported_exit_codes(&user), [0, 3, 4]);
}

#[test]
#[ignore = "needs the real Codex"]
fn probing_codex_gives_the_accounts_limits_and_starts_no_mcp_server() {
    let user = new_user();
    symlink(client("CODEX_BIN"), user.bin.join("codex")).unwrap();
    let report = drive(offline(&user, rig("codex_account.py")).args([
        REINS,
        "usage",
        "--refresh",
        "--json",
    ]));
    assert_eq!(used(&report), json!({"300": 18.0, "10080": 40.0}));
    assert!(!user.home.join("mcp-started").exists() && !user.home.join(".codex/sessions").exists());
}

#[test]
#[ignore = "needs the real Gemini CLI"]
fn gemini_tokens_match_through_a_resume() {
    let user = new_user();
    let run = |arguments: &[&str]| sent_by(&user, "drive_gemini.py", "GEMINI_BIN", arguments);
    let mut sent = run(&["--bash", "true", "--bash", "exit 3", "--", "--yolo"]);
    sent.extend(run(&["--", "--resume", "latest"]));

    let [prompt, cached, answer, thoughts] = ["prompt", "cachedContent", "candidates", "thoughts"]
        .map(|class| sum(&sent, &format!("/usage/{class}TokenCount")));
    assert_eq!(
        classes(&totals(&user)),
        [prompt - cached, answer + thoughts, 0, cached]
    );
    assert_eq!(
        user.json(&["usage", "session"])["session"][0]["metadata"]["project"],
        json!(user.project)
    );
    assert_eq!(imported_exit_codes(&user), [0, 3]);
}

#[test]
#[ignore = "needs Python"]
fn generated_histories_give_their_known_totals() {
    for seed in ["1", "2", "3"] {
        let user = User::new();
        user.install("python3");
        let truth = drive(
            user.command(rig("make_history.py"))
                .arg(&user.home)
                .args(["--mb", "30", "--seed", seed]),
        );
        let mut days = json!({});
        for row in user.json(&["usage", "daily", "--by", "agent"])["daily"]
            .as_array()
            .unwrap()
        {
            for part in row["agents"].as_array().unwrap() {
                let named = ["input", "output", "cache_creation", "cache_read"]
                    .into_iter()
                    .zip(classes(part));
                days[row["period"].as_str().unwrap()][part["agent"].as_str().unwrap()] =
                    named.collect();
            }
        }
        assert_eq!(days, truth["days"], "seed {seed}");
    }
}
