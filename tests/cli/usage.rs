//! `usage` and `stats import`, on logs captured from the real clients.

use std::fs;

use serde_json::{Value, json};

use crate::support::usage::classes;
use crate::support::{User, stdout_of, text, walk};

const CLAUDE_LOG: &str = ".claude/projects/-home-user-project/session.jsonl";
const CLAUDE_SAMPLE: &str = include_str!("../samples/claude-code/transcript.jsonl");

fn user_with_logs() -> User {
    let user = User::new();
    user.write(CLAUDE_LOG, CLAUDE_SAMPLE);
    user.write(
        ".codex/sessions/a.jsonl",
        include_str!("../samples/codex/rollout.jsonl"),
    );
    user.write(
        ".codex/archived_sessions/b.jsonl",
        include_str!("../samples/codex/rollout-fork.jsonl"),
    );
    user.write(
        ".gemini/tmp/project/chats/c.jsonl",
        include_str!("../samples/gemini/session.jsonl"),
    );
    user
}

fn reply(model: &str, time: &str) -> String {
    let message = json!({"id": time, "model": model, "usage": {"input_tokens": 1_000_000}});
    json!({"type": "assistant", "timestamp": time, "cwd": "/src/\u{1b}[31mapp", "sessionId": "\u{1b}]0;s", "message": message}).to_string() + "\n"
}

#[test]
fn daily_json_has_each_clients_tokens() {
    let user = user_with_logs();
    for (agent, expected) in [
        ("claude", [600, 240, 1200, 1800]),
        ("codex", [28_800, 550, 0, 19_200]),
        ("gemini", [12_600, 300, 0, 8400]),
    ] {
        let report = user.json(&["usage", "daily", "--agent", agent]);
        assert_eq!(report["daily"][0]["period"], "2027-01-02");
        assert_eq!(
            [classes(&report["daily"][0]), classes(&report["totals"])],
            [expected; 2],
            "{agent}"
        );
    }
}

#[test]
fn every_report_has_the_same_total_after_the_logs_are_gone() {
    let user = user_with_logs();
    let totals = user.json(&["usage", "daily"])["totals"].clone();
    for folder in [".claude", ".codex", ".gemini"] {
        fs::remove_dir_all(user.home.join(folder)).unwrap();
    }
    for (table, rows) in [
        ("daily", 1),
        ("weekly", 1),
        ("monthly", 1),
        ("session", 4),
        ("blocks", 3),
    ] {
        let report = user.json(&["usage", table]);
        assert_eq!(
            (report[table].as_array().unwrap().len(), &report["totals"]),
            (rows, &totals),
            "{table}"
        );
    }
    assert_eq!(
        classes(&user.json(&["tokens"])["tokens"]["allTime"]),
        classes(&totals)
    );
}

#[test]
fn a_table_shows_its_parts_and_names_what_is_unpriced() {
    let user = User::new();
    user.write(
        CLAUDE_LOG,
        reply("claude-opus-4-6", "2026-03-01T10:00:00Z") + &reply("local", "2026-03-01T16:30:00Z"),
    );
    let table = user.run(&[
        "usage",
        "daily",
        "--by",
        "model",
        "--timezone",
        "Asia/Shanghai",
    ]);
    assert_eq!(
        table,
        "\
Day                Input  Output  Cache wr  Cache rd  Hit  Total      Cost                  Models
2026-03-01          1.0M       0         0         0   0%   1.0M     $5.00  ██████████████  opus-4-6
  claude-opus-4-6   1.0M       0         0         0   0%   1.0M     $5.00
2026-03-02          1.0M       0         0         0   0%   1.0M  unpriced  ██████████████  local
  local             1.0M       0         0         0   0%   1.0M  unpriced
Total               2.0M       0         0         0   0%   2.0M    $5.00+
  claude-opus-4-6   1.0M       0         0         0   0%   1.0M     $5.00
  local             1.0M       0         0         0   0%   1.0M  unpriced

Unpriced, so left out of the cost: local. Add a price under `usage.prices`.
"
    );
    user.configure("usage:\n  prices:\n    local: {input: 0.25, output: 1}\n");
    let totals = &user.json(&[
        "usage",
        "daily",
        "--since",
        "20260302",
        "--until",
        "2026-03-02",
        "-z",
        "Asia/Shanghai",
    ])["totals"];
    assert_eq!(
        (&totals["totalCost"], &totals["unpricedModels"]),
        (&json!(0.25), &Value::Null)
    );
}

#[test]
fn names_from_logs_never_reach_the_terminal_as_controls() {
    let user = User::new();
    user.write(
        ".claude/projects/p/\u{1b}[2J.jsonl",
        reply("evil\u{7}\u{1b}[2J", &jiff::Timestamp::now().to_string()) + "damaged\n",
    );
    for arguments in [
        &["usage"][..],
        &["usage", "daily", "--by", "project"],
        &["usage", "session"],
    ] {
        let output = user.reins(arguments).output().unwrap();
        let (stdout, stderr) = (text(&output.stdout), text(&output.stderr));
        assert!(
            stdout.contains("evil␇␛[2J") && stderr.contains("skipped 1 damaged line"),
            "{stdout}{stderr}"
        );
        assert!(!(stdout + &stderr).contains(['\u{1b}', '\u{7}']));
    }
}

#[test]
fn bad_input_is_refused_with_its_cause() {
    let user = User::new();
    for (arguments, cause) in [
        (
            &["usage", "daily", "-z", "Mars/Olympus"][..],
            "not a time zone",
        ),
        (&["usage", "daily", "--since", "01/02/2027"], "is no day"),
        (
            &[
                "usage",
                "daily",
                "--since",
                "2027-01-03",
                "--until",
                "2027-01-02",
            ],
            "is after --until",
        ),
        (
            &["usage", "daily", "--by", "colour"],
            "expected project, branch",
        ),
        (&["usage", "--agent", "cursor"], "expected claude, codex"),
        (&["usage", "--refresh", "--offline"], "cannot be used with"),
    ] {
        assert!(user.refusal(arguments).contains(cause), "{arguments:?}");
    }
    user.configure("usage:\n  prices:\n    local: {input: -1, output: 1}\n");
    assert!(user.refusal(&["usage"]).contains("-1 is not a price"));
}

#[test]
fn an_empty_report_says_how_to_get_data_and_gemini_has_no_quota() {
    let user = User::new();
    assert!(
        user.run(&["usage"]).contains("usage.roots")
            && user.run(&["usage", "daily"]).contains("usage.roots")
    );
    assert_eq!(user.run(&["quota", "-s"]), "today 0 $0.00\n");
    assert_eq!(user.json(&["usage", "daily"])["daily"], json!([]));
    assert!(
        user_with_logs()
            .run(&["usage"])
            .contains("Gemini CLI has no quota source")
    );
}

#[test]
fn roots_come_from_the_environment_and_the_settings() {
    let user = User::new();
    for (day, root) in [".claude", "a", "b", "c"].iter().enumerate() {
        user.write(
            &format!("{root}/projects/p/s.jsonl"),
            reply("m", &format!("2026-03-0{}T10:00:00Z", day + 1)),
        );
    }
    user.configure("usage: {roots: {claude: [~/c]}}");
    let list = format!("{0}/a,{0}/b", user.home.display());
    let table = stdout_of(
        user.reins(&["usage", "daily"])
            .env("CLAUDE_CONFIG_DIR", list),
    );
    assert_eq!(
        Vec::from_iter(
            table
                .lines()
                .filter_map(|line| line.get(..10)?.strip_prefix("2026-03-"))
        ),
        ["02", "03", "04"]
    );
}

#[test]
fn import_adds_each_past_call_once_beside_those_recorded() {
    let user = User::new();
    user.write(
        CLAUDE_LOG,
        CLAUDE_SAMPLE.replace("echo out;", "API_KEY=hunter2hunter2 make;"),
    );
    let mut recorded = crate::support::sample("post-tool-use.read");
    recorded["tool_use_id"] = "toolu_6535e79f6aa04acc9581cc1b".into();
    user.hook(&recorded);
    assert_eq!(
        [
            user.json(&["stats", "import"])["added"].clone(),
            user.json(&["stats", "import"])["added"].clone()
        ],
        [4, 0]
    );

    let calls = user.calls();
    let failed = calls
        .iter()
        .find(|call| call["command"] == "echo failing; exit 3")
        .unwrap();
    assert_eq!(
        (calls.len(), &failed["exit_code"], &failed["agent"]),
        (5, &json!(3), &json!("claude"))
    );
    let stored = walk(&user.data_dir())
        .into_iter()
        .filter_map(|file| fs::read(file).ok());
    assert!(
        !stored
            .map(|bytes| text(&bytes))
            .any(|contents| contents.contains("hunter2"))
    );
}

#[test]
fn a_forgotten_project_returns_neither_as_tokens_nor_as_calls() {
    let user = User::new();
    user.write(
        CLAUDE_LOG,
        CLAUDE_SAMPLE.replace("2027-01-02", "2026-01-02"),
    );
    assert!(
        user.run(&["forget", "--project", "project"])
            .contains("6 requests")
    );
    assert_eq!(user.json(&["usage", "daily"])["daily"], json!([]));
    assert_eq!(user.json(&["stats", "import"])["found"], 0);
}

#[test]
fn an_excluded_folder_is_counted_under_no_name() {
    let user = User::new();
    user.write(CLAUDE_LOG, CLAUDE_SAMPLE);
    user.configure("telemetry: {exclude: [/home/user]}");
    let projects = &user.json(&["usage", "daily", "--by", "project"])["totals"]["projects"];
    assert_eq!(
        (&projects[0]["project"], &projects[0]["requests"]),
        (&json!("unknown"), &json!(6))
    );
}
