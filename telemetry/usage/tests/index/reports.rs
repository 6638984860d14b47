use jiff::civil::date;
use jiff::tz::{Offset, TimeZone};
use reins_usage::Agent;
use reins_usage::report::{Query, Split, Unit};
use serde_json::json;

use crate::support::*;

#[test]
fn the_zone_decides_both_the_range_and_the_days() {
    let midnight = 18 * 3600 + 15 * 60;
    let home = Home::with(
        CLAUDE_LOG,
        &[
            claude("a", midnight - 1, 1),
            claude("b", midnight, 2),
            claude("c", midnight + DAY, 4),
        ],
    );
    let nepal = Query {
        zone: TimeZone::fixed(Offset::from_seconds(20_700).unwrap()),
        ..query(Unit::Day)
    };
    assert_eq!(
        outputs(&home.query(&nepal)),
        ["2026-03-02=1", "2026-03-03=2", "2026-03-04=4"]
    );
    let day = Some(date(2026, 3, 3));
    assert_eq!(
        outputs(&home.query(&Query {
            since: day,
            until: day,
            ..nepal
        })),
        ["2026-03-03=2"]
    );
}

#[test]
fn weeks_begin_on_monday_and_months_on_the_first() {
    let home = Home::with(
        CLAUDE_LOG,
        &[
            claude("a", -2 * DAY, 1),
            claude("b", -1, 2),
            claude("c", 0, 4),
        ],
    );
    assert_eq!(
        outputs(&home.report(Unit::Week)),
        ["2026-02-23=3", "2026-03-02=4"]
    );
    assert_eq!(
        outputs(&home.report(Unit::Month)),
        ["2026-02-01=1", "2026-03-01=6"]
    );
}

#[test]
fn blocks_open_on_the_hour_for_each_agent_and_project_their_burn_rate() {
    let home = Home::with(
        CLAUDE_LOG,
        &[
            claude("a", 1800, 40),
            claude("b", 2400, 40),
            claude("c", 5 * 3600, 4),
        ],
    );
    Rollout::new("t", 3600).event(8).save(&home);
    let report = home.report(Unit::Block);
    assert_eq!(
        outputs(&report),
        ["claude 02 00=80", "codex 02 01=8", "claude 02 05=4"]
    );
    let first = &report.rows[0];
    assert_eq!(first.burn_rate().unwrap().tokens_per_minute, 20.0);
    assert_eq!(
        first.projection(at(4 * 3600)).unwrap().tokens,
        200 + 60 * 20
    );
    assert_eq!(
        (first.projection(at(5 * 3600)), report.rows[2].burn_rate()),
        (None, None)
    );
}

#[test]
fn a_range_does_not_move_a_block() {
    let home = Home::with(
        CLAUDE_LOG,
        &[
            claude("a", -DAY, 1),
            claude("b", -3600, 2),
            claude("c", 3600, 4),
        ],
    );
    let report = home.query(&Query {
        since: Some(date(2026, 3, 2)),
        ..query(Unit::Block)
    });
    assert_eq!(outputs(&report), ["claude 01 23=6"]);
}

#[test]
fn a_project_is_its_repository_and_an_agent_can_be_chosen() {
    let home = Home::new();
    home.write("repo/.git/HEAD", "ref: refs/heads/main\n");
    let line = |id, folder| with(claude(id, 0, 1), [("/cwd", json!(home.path(folder)))]);
    home.write(
        CLAUDE_LOG,
        text(&[line("a", "repo"), line("b", "repo/src/deep")]),
    );
    Rollout::new("t", 0).event(8).save(&home);
    let parts = home
        .query(&Query {
            split: Some(Split::Project),
            agent: Some(Agent::Claude),
            ..query(Unit::Day)
        })
        .parts;
    let parts: Vec<_> = parts
        .iter()
        .map(|(project, sum)| (project.as_str(), sum.totals.requests))
        .collect();
    assert_eq!(parts, [(home.path("repo").to_str().unwrap(), 2)]);
}

#[test]
fn a_new_price_applies_to_history_whose_logs_are_gone() {
    let mut home = Home::with(
        CLAUDE_LOG,
        &[with(
            claude("a", 0, 1_000_000),
            [("/message/model", json!("local"))],
        )],
    );
    assert_eq!(
        Vec::from_iter(home.report(Unit::Day).sum.unpriced_models()),
        ["local"]
    );
    std::fs::remove_file(home.path(CLAUDE_LOG)).unwrap();
    home.settings =
        serde_json::from_value(json!({"prices": {"local": {"input": 0, "output": 3}}})).unwrap();
    let totals = home.report(Unit::Day).sum.totals;
    assert_eq!((totals.cost(), totals.unpriced_requests), (3.0, 0));
}
