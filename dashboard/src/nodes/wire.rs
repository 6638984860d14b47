//! What a node sends: one JSON object per line. Within a version, fields are only ever added.

use jiff::{SignedDuration, Timestamp};
use reins_reports::usage::wording;
use reins_usage::quota::STALE_AFTER;
use serde::{Deserialize, Serialize};

use crate::host::reading::Host;

pub const STREAM_VERSION: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Line {
    pub version: u32,
    pub time: Timestamp,
    #[serde(flatten)]
    pub report: Report,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Report {
    pub host: Host,
    /// `None` from a node without reins.
    pub usage: Option<Usage>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    pub quotas: Vec<Quota>,
    /// `None` while the node's index has not answered.
    pub tokens: Option<Tokens>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Quota {
    pub agent: String,
    /// Such as `5h` or `week Opus`.
    pub window: String,
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub seen_at: Timestamp,
}

impl Quota {
    /// Such as `3h10m ago`, if the reading is too old to pass for a live one.
    pub fn stale_age(&self, now: Timestamp) -> Option<String> {
        let age = now.duration_since(self.seen_at);
        (age > STALE_AFTER).then(|| format!("{} ago", wording::span(age)))
    }

    /// Such as `codex 5h 40%, resets in 2h00m, seen 3m ago`.
    pub fn describe(&self, now: Timestamp) -> String {
        let span = |length: SignedDuration| wording::span(length.max(SignedDuration::ZERO));
        let reset = self
            .resets_at
            .map(|reset| format!(", resets in {}", span(reset.duration_since(now))));
        format!(
            "{} {} {}{}, seen {} ago",
            self.agent,
            self.window,
            wording::percent(self.used_percent),
            reset.unwrap_or_default(),
            span(now.duration_since(self.seen_at))
        )
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Tokens {
    pub per_minute: u64,
    pub today: u64,
    /// Without the requests that have no price.
    pub today_cost_usd: f64,
    pub today_unpriced_requests: u64,
}

impl Tokens {
    pub fn cost(&self) -> String {
        let more = if self.today_unpriced_requests > 0 {
            "+"
        } else {
            ""
        };
        format!("{}{more}", wording::dollars(self.today_cost_usd))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_old_reading_of_a_node_tells_its_age() {
        let at = |minute: i64| Timestamp::from_second(minute * 60).unwrap();
        let quota = Quota {
            agent: "codex".into(),
            window: "week".into(),
            used_percent: 90.0,
            resets_at: Some(at(400)),
            seen_at: at(0),
        };
        assert_eq!(quota.stale_age(at(5)), None);
        assert_eq!(quota.stale_age(at(190)).unwrap(), "3h10m ago");
        assert_eq!(
            quota.describe(at(190)),
            "codex week 90%, resets in 3h30m, seen 3h10m ago"
        );
    }
}
