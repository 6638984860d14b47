use reins_usage::Tokens;
use reins_usage::report::Unit;
use serde_json::{Value, json};

use crate::support::*;

fn output_of(rollout: &Rollout) -> u64 {
    Home::with(&rollout.name(), &rollout.lines).output()
}

#[test]
fn repeats_are_dropped_and_classes_made_disjoint() {
    let mut rollout = Rollout::new("t", 0).event(500);
    rollout.lines[2]["payload"]["info"]["last_token_usage"]["cache_write_input_tokens"] =
        json!(100);
    let tokens = Home::with(&rollout.name(), &rollout.lines).tokens();
    assert_eq!(
        tokens,
        Tokens {
            input: 500,
            output: 500,
            cache_creation: 100,
            cache_read: 400
        }
    );
}

#[test]
fn totals_alone_give_each_request_by_difference() {
    let mut rollout = Rollout::new("t", 0).event(5).event(7);
    rollout.lines[2..]
        .iter_mut()
        .for_each(|line| line["payload"]["info"]["last_token_usage"] = Value::Null);
    assert_eq!(output_of(&rollout), 12);
}

#[test]
fn counters_that_start_again_are_new_requests() {
    assert_eq!(
        output_of(
            &Rollout::new("t", 0)
                .event(5)
                .event(7)
                .restarted()
                .event(5)
                .event(7)
        ),
        24
    );
}

#[test]
fn records_and_events_of_one_request_count_once_in_any_mix() {
    let compacted = Rollout::new("t", 0)
        .event(1)
        .response(2)
        .record(4)
        .response(8)
        .response(8)
        .event(16);
    assert_eq!(output_of(&compacted), 39);
}

#[test]
fn unrelated_threads_with_equal_counters_both_count() {
    let home = Home::new();
    ["a", "b"]
        .iter()
        .for_each(|id| Rollout::new(id, 0).event(5).save(&home));
    assert_eq!(home.output(), 10);
}

#[test]
fn forks_add_only_their_own_requests_in_whatever_order_they_are_read() {
    let parent = Rollout::new("parent", 0).event(1).event(2);
    let child = parent.fork("child", DAY).event(4);
    let grandchild = child.fork("grandchild", 2 * DAY).event(8);
    let family = [parent.event(16), child, grandchild];
    for order in [
        [0, 1, 2],
        [0, 2, 1],
        [1, 0, 2],
        [1, 2, 0],
        [2, 0, 1],
        [2, 1, 0],
    ] {
        let home = Home::new();
        for member in order {
            family[member].save(&home);
            home.refresh();
        }
        assert_eq!(
            outputs(&home.report(Unit::Day)),
            ["2026-03-02=19", "2026-03-03=4", "2026-03-04=8"],
            "{order:?}"
        );
    }
}

#[test]
fn a_fork_adds_nothing_for_events_replayed_without_records_or_for_inherited_totals() {
    let parent = Rollout::new("parent", 0).response(1).response(2);
    let (mut without_records, mut only_totals) = (parent.fork("a", DAY), parent.fork("b", 2 * DAY));
    without_records
        .lines
        .retain(|line| line["type"] != "token_usage_record");
    only_totals.lines.drain(1..only_totals.lines.len() - 1);
    let home = Home::new();
    for rollout in [parent, without_records.response(4), only_totals.response(8)] {
        rollout.save(&home);
    }
    assert_eq!(
        outputs(&home.report(Unit::Session)),
        ["parent=3", "a=4", "b=8"]
    );
}

#[test]
fn forks_of_a_lost_parent_count_its_requests_once() {
    let (home, parent) = (Home::new(), Rollout::new("parent", 0).event(1).event(2));
    parent.fork("a", DAY).event(4).save(&home);
    parent.fork("b", DAY).event(8).save(&home);
    assert_eq!(home.output(), 15);
}

#[test]
fn a_subagent_counts_towards_its_parent() {
    let (home, parent) = (Home::new(), Rollout::new("parent", 0).event(1));
    let mut helper = Rollout::new("helper", 60).event(2);
    helper.lines[0]["payload"]["source"] =
        json!({"subagent": {"thread_spawn": {"parent_thread_id": "parent"}}});
    [parent, helper]
        .iter()
        .for_each(|rollout| rollout.save(&home));
    assert_eq!(outputs(&home.report(Unit::Session)), ["parent=3"]);
}

#[test]
fn live_archived_and_compressed_copies_count_once() {
    let (home, rollout) = (Home::new(), Rollout::new("t", 0).event(5));
    let compressed = zstd::encode_all(text(&rollout.lines).as_bytes(), 0).unwrap();
    home.write(&(rollout.name() + ".zst"), compressed);
    assert_eq!(home.output(), 5);
    home.write(".codex/archived_sessions/moved.jsonl", text(&rollout.lines));
    rollout.event(7).save(&home);
    assert_eq!(home.output(), 12);
}

#[test]
fn a_bad_timestamp_takes_the_one_before_it() {
    let mut rollout = Rollout::new("t", 0).event(5);
    rollout.lines[2]["timestamp"] = json!("yesterday");
    assert_eq!(
        outputs(&Home::with(&rollout.name(), &rollout.lines).report(Unit::Day)),
        ["2026-03-02=5"]
    );
}

#[test]
fn the_tier_comes_from_the_thread_and_else_from_the_config() {
    let cost = |config: &str, settings: Option<Value>| {
        let (home, mut rollout) = (Home::new(), Rollout::new("t", 0));
        if let Some(settings) = settings {
            rollout.push(
                "event_msg",
                json!({"type": "thread_settings_applied", "thread_settings": settings}),
            );
        }
        home.write(".codex/config.toml", config);
        rollout.event(100).save(&home);
        home.cost()
    };
    assert_eq!(cost("[profiles.rush]\nservice_tier = 'fast'", None), 0.0031);
    assert_eq!(cost("service_tier = 'fast'", None), 0.0062);
    assert_eq!(cost("", Some(json!({"service_tier": "priority"}))), 0.0062);
    assert_eq!(
        cost(
            "service_tier = 'fast'",
            Some(json!({"service_tier": "default"}))
        ),
        0.0031
    );
}
