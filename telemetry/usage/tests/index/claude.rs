use reins_usage::Tokens;
use reins_usage::report::Unit;
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn a_response_counts_once_with_its_fullest_line() {
    let home = Home::with(
        CLAUDE_LOG,
        &[claude("a", 0, 2), claude("a", 1, 180), claude("a", 2, 2)],
    );
    assert_eq!(
        home.tokens(),
        Tokens {
            input: 10,
            output: 180,
            cache_creation: 20,
            cache_read: 30
        }
    );
}

#[test]
fn copied_lines_stay_with_the_original_session() {
    let home = Home::with(CLAUDE_LOG, &[claude("a", 0, 5)]);
    let long_ago = std::time::UNIX_EPOCH + std::time::Duration::from_secs(1);
    std::fs::File::open(home.path(CLAUDE_LOG))
        .unwrap()
        .set_modified(long_ago)
        .unwrap();
    let resumed = [claude("a", 0, 5), claude("b", 60, 7)]
        .map(|line| with(line, [("/sessionId", json!("s0"))]));
    home.write(".claude/projects/-src-app/s0.jsonl", text(&resumed));
    assert_eq!(outputs(&home.report(Unit::Session)), ["s1=5", "s0=7"]);
}

#[test]
fn a_sidechain_replay_yields_to_its_parent_in_either_order() {
    let replay = with(
        claude("a", 9, 900),
        [
            ("/isSidechain", json!(true)),
            ("/requestId", json!("other")),
        ],
    );
    for lines in [
        [claude("a", 0, 5), replay.clone()],
        [replay, claude("a", 0, 5)],
    ] {
        assert_eq!(Home::with(CLAUDE_LOG, &lines).output(), 5);
    }
}

#[test]
fn one_message_id_under_two_request_ids_is_two_requests() {
    let retry = with(claude("a", 9, 7), [("/requestId", json!("other"))]);
    assert_eq!(
        Home::with(
            CLAUDE_LOG,
            &[claude("a", 0, 5), retry.clone(), claude("a", 0, 5), retry]
        )
        .output(),
        12
    );
}

#[test]
fn without_request_ids_blocks_merge_and_reused_ids_do_not() {
    let line = |seconds, input: u64, output| {
        with(
            claude("a", seconds, output),
            [
                ("/requestId", Value::Null),
                ("/message/usage/input_tokens", json!(input)),
            ],
        )
    };
    let lines = [
        line(0, 10, 1),
        line(2, 10, 50),
        line(9, 70, 3),
        line(7200, 10, 100),
    ];
    let home = Home::with(CLAUDE_LOG, &lines);
    home.write(".claude/projects/-src-app/copy.jsonl", text(&lines));
    assert_eq!(home.output(), 153);
}

#[test]
fn subagents_and_progress_lines_count_towards_the_parent_session() {
    let progress = |id| json!({"type": "progress", "sessionId": "s1", "timestamp": at(5), "data": {"message": claude(id, 1, 4)}});
    let home = Home::with(CLAUDE_LOG, &[progress("both"), progress("only-here")]);
    let own = with(
        claude("both", 1, 6),
        [
            ("/isSidechain", json!(true)),
            ("/sessionId", json!("other")),
        ],
    );
    home.write(
        ".claude/projects/-src-app/s1/subagents/agent-1.jsonl",
        text(&[own]),
    );
    assert_eq!(outputs(&home.report(Unit::Session)), ["s1=10"]);
}

#[test]
fn usage_that_is_not_a_responses_own_is_ignored() {
    let other = claude("x", 0, 1000);
    let lines = [
        with(
            claude("a", 0, 5),
            [(
                "/message/content",
                json!([{"type": "tool_use", "input": other}]),
            )],
        ),
        json!({"type": "user", "timestamp": at(1), "toolUseResult": other["message"], "message": {"content": "hi"}}),
        with(other.clone(), [("/type", json!("api-request-blob"))]),
        with(other.clone(), [("/message/model", json!("<synthetic>"))]),
    ];
    let home = Home::with(CLAUDE_LOG, &lines);
    assert_eq!((home.output(), home.refresh().skipped_lines()), (5, 0));
}

#[test]
fn an_advisor_is_added_under_its_own_model() {
    let iterations = json!([
        {"type": "message", "input_tokens": 10, "output_tokens": 5},
        {"type": "advisor_message", "model": "claude-opus-4-6", "input_tokens": 100, "output_tokens": 40},
    ]);
    let line = with(
        claude("a", 0, 5),
        [("/message/usage/iterations", iterations)],
    );
    let models = Home::with(CLAUDE_LOG, &[line.clone(), line])
        .report(Unit::Day)
        .sum
        .models;
    let by_model: Vec<_> = models
        .iter()
        .map(|(model, totals)| (model.as_str(), totals.tokens.output))
        .collect();
    assert_eq!(
        by_model,
        [("claude-opus-4-6", 40), ("claude-sonnet-4-6", 5)]
    );
}

#[test]
fn cost_follows_cache_lifetime_speed_and_a_logged_figure() {
    let cost = |usage: Value, logged: Value| {
        let changes = [
            ("/message/usage", usage),
            ("/message/model", json!("claude-opus-4-6")),
            ("/costUSD", logged),
        ];
        Home::with(CLAUDE_LOG, &[with(claude("a", 0, 0), changes)]).cost()
    };
    let lifetimes =
        json!({"ephemeral_5m_input_tokens": 600_000, "ephemeral_1h_input_tokens": 400_000});
    assert_eq!(
        cost(
            json!({"cache_creation_input_tokens": 1_000_000, "cache_creation": lifetimes}),
            Value::Null
        ),
        7.75
    );
    assert_eq!(
        cost(
            json!({"output_tokens": 1_000_000, "speed": "fast"}),
            Value::Null
        ),
        150.0
    );
    assert_eq!(cost(json!({"output_tokens": 1_000_000}), json!(0.5)), 0.5);
}

#[test]
fn untidy_lines_still_count() {
    let plain = claude("a", 0, 5).to_string();
    let changed = |pointer, value| {
        with(claude("a", 0, 5), [(pointer, value)])
            .to_string()
            .into_bytes()
    };
    let with_bytes = |word: &str, bytes: &[u8]| {
        let (before, after) = plain.split_once(word).unwrap();
        [before.as_bytes(), bytes, after.as_bytes()].concat()
    };
    let lines = [
        format!("\u{feff}{plain}\r").into_bytes(),
        format!("\n \n{}", plain.replace("\":", "\" : ")).into_bytes(),
        with_bytes("reply", b"\xff\xfe"),
        with_bytes("reply", br"\ud83d"),
        with_bytes("main", b"\xff\\udc00"),
        changed("/message/usage/speed", Value::Null),
        changed("/message/usage/speed", json!("warp")),
        changed("/message/usage/cache_creation", Value::Null),
        changed(
            "/message/content",
            json!([{"input": {"id": null, "model": null}}]),
        ),
        changed("/message/id", Value::Null),
        changed("/message/model", Value::Null),
        changed("/timestamp", json!("2026-03-02T08:00:00+08:00")),
        changed("/message/content", json!("x".repeat(1 << 20))),
    ];
    for (case, line) in lines.iter().enumerate() {
        let home = Home::new();
        home.write(CLAUDE_LOG, [line.as_slice(), b"\n"].concat());
        assert_eq!(
            (home.output(), home.refresh().skipped_lines()),
            (5, 0),
            "case {case}"
        );
    }
}
