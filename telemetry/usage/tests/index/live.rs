use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use reins_usage::quota::Quotas;
use reins_usage::{Agent, Live};
use serde_json::json;

use crate::support::*;

#[test]
fn a_snapshot_follows_its_own_refreshes_and_other_processes() {
    let now = Timestamp::now();
    let line = |id, minutes_ago: i64, output| {
        with(
            claude(id, 0, output),
            [("/timestamp", json!(now - minutes_ago.minutes()))],
        )
    };
    let home = Home::with(CLAUDE_LOG, &[claude("long-ago", 0, 1000), line("a", 2, 1)]);
    // A zone in which it is about noon, so that all of this is today.
    let hour = TimeZone::UTC.to_datetime(now).hour();
    let mut live = Live::new(home.index(), TimeZone::fixed(jiff::tz::offset(12 - hour)));
    assert_eq!(live.snapshot(now, 3).unwrap().sessions, []);

    home.refresh();
    assert_eq!(live.snapshot(now, 3).unwrap().today.tokens.output, 1);

    let helper = with(
        line("c", 0, 4),
        [
            ("/isSidechain", json!(true)),
            ("/message/model", json!("claude-haiku-4-5")),
        ],
    );
    home.append(CLAUDE_LOG, text(&[line("b", 1, 2), helper]));
    live.index
        .refresh_paths(&[home.path(CLAUDE_LOG), home.path("unrelated.jsonl")])
        .unwrap();
    let snapshot = live.snapshot(now, 3).unwrap();
    assert_eq!(
        Vec::from_iter(
            snapshot.per_minute[&Agent::Claude]
                .iter()
                .map(|tokens| tokens.output)
        ),
        [1, 2, 4]
    );
    assert_eq!(
        snapshot.projects_today,
        [("/src/app".to_owned(), snapshot.today)]
    );
    let [session] = &snapshot.sessions[..] else {
        panic!("{:?}", snapshot.sessions)
    };
    assert_eq!(
        (session.model.as_deref(), session.context_tokens),
        (Some("claude-sonnet-4-6"), Some(62))
    );
    assert_eq!(session.last_activity.as_second(), now.as_second());
}

#[test]
fn codex_logs_give_the_latest_reading_of_each_pool() {
    let (home, now) = (Home::new(), Timestamp::now());
    let mut rollout = Rollout::new("t", 0);
    for (minutes_ago, pool, used) in [(3, "codex", 10), (2, "codex", 12), (1, "spark", 70)] {
        let week = json!({"used_percent": used, "window_minutes": 10_080, "resets_at": now.as_second() + DAY});
        let limits = json!({"limit_id": pool, "primary": week, "secondary": null});
        rollout.push(
            "event_msg",
            json!({"type": "token_count", "info": null, "rate_limits": limits}),
        );
        rollout.lines.last_mut().unwrap()["timestamp"] = json!(now - minutes_ago.minutes());
    }
    let mut quotas = Quotas::new(&home.paths);
    assert_eq!(quotas.readings(now), []);
    rollout.save(&home);
    home.refresh();
    let seen = quotas.readings(now).into_iter().map(|reading| {
        (
            reading.label(),
            reading.used_percent,
            reading.age(now).as_mins(),
        )
    });
    assert_eq!(
        Vec::from_iter(seen),
        [
            ("week".to_owned(), 12.0, 2),
            ("week spark".to_owned(), 70.0, 1)
        ]
    );
}
