//! One reading of one window, and which of two readings is the truth.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use crate::Agent;

pub(super) const FIVE_HOURS: u32 = 5 * 60;
pub(super) const DAY: u32 = 24 * 60;
pub(super) const WEEK: u32 = 7 * DAY;
/// Sources round the same reset differently.
const SAME_RESET: SignedDuration = SignedDuration::from_mins(5);
pub const STALE_AFTER: SignedDuration = SignedDuration::from_mins(10);
const KEPT_AFTER_EXPIRY: SignedDuration = SignedDuration::from_hours(7 * 24);
/// Earlier in a window, one request would look like a sprint.
const MIN_ELAPSED_FOR_PACE: f64 = 0.03;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Source {
    Statusline,
    Log,
    Probe,
}

impl Source {
    pub fn name(self) -> &'static str {
        match self {
            Self::Statusline => "statusline",
            Self::Log => "log",
            Self::Probe => "probe",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reading {
    pub agent: Agent,
    /// The agent's folder, such as `~/.claude`.
    pub account: PathBuf,
    /// The models that the limit is for, if not all. The provider's text: escape it for a terminal.
    pub pool: Option<String>,
    pub window_minutes: Option<u32>,
    pub used_percent: f64,
    pub resets_at: Option<Timestamp>,
    pub seen_at: Timestamp,
    pub source: Source,
    /// Known to be the provider's figure at `seen_at`, and not an idle session's repeat of an old one.
    pub confirmed: bool,
}

/// Where the average rate since the window opened leads.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Pace {
    Exhausted,
    RunsOutAt(Timestamp),
    Lasts { percent_at_reset: f64 },
}

impl Reading {
    /// `None` unless the percentage is a plausible one. Past 100 is: providers allow overage.
    pub fn new(
        agent: Agent,
        account: &Path,
        used_percent: f64,
        seen_at: Timestamp,
        source: Source,
    ) -> Option<Self> {
        (0.0..=1000.0).contains(&used_percent).then(|| Self {
            agent,
            account: account.to_owned(),
            pool: None,
            window_minutes: None,
            // A remaining fraction of 0.8 must not become 19.999999999999996.
            used_percent: (used_percent * 1e6).round() / 1e6,
            resets_at: None,
            seen_at,
            source,
            confirmed: true,
        })
    }

    /// By its length, never its position: `5h`, `week`, `week Opus`.
    pub fn label(&self) -> String {
        let length = self.window_minutes.map(|minutes| match minutes {
            WEEK => "week".to_owned(),
            DAY => "day".to_owned(),
            _ if minutes % DAY == 0 => format!("{}d", minutes / DAY),
            _ if minutes % 60 == 0 => format!("{}h", minutes / 60),
            _ => format!("{minutes}m"),
        });
        match (length, &self.pool) {
            (Some(length), Some(pool)) => format!("{length} {pool}"),
            (length, pool) => length
                .or_else(|| pool.clone())
                .unwrap_or_else(|| "limit".to_owned()),
        }
    }

    pub fn age(&self, now: Timestamp) -> SignedDuration {
        now.duration_since(self.seen_at).max(SignedDuration::ZERO)
    }

    /// Old enough that it should be shown dimmed.
    pub fn is_stale(&self, now: Timestamp) -> bool {
        self.age(now) > STALE_AFTER
    }

    pub fn resets_in(&self, now: Timestamp) -> Option<SignedDuration> {
        self.resets_at
            .map(|reset| reset.duration_since(now))
            .filter(SignedDuration::is_positive)
    }

    /// Its window has reset since, so `used_percent` says nothing about the present.
    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.since_expiry(now) >= SignedDuration::ZERO
    }

    pub(super) fn is_obsolete(&self, now: Timestamp) -> bool {
        self.since_expiry(now) > KEPT_AFTER_EXPIRY
    }

    fn since_expiry(&self, now: Timestamp) -> SignedDuration {
        match self.resets_at {
            Some(reset) => now.duration_since(reset),
            None => {
                self.age(now) - SignedDuration::from_mins(self.window_minutes.unwrap_or(DAY).into())
            }
        }
    }

    /// `None` without a length and a reset to come, or too early in the window to tell.
    pub fn pace(&self, now: Timestamp) -> Option<Pace> {
        if self.used_percent >= 100.0 && !self.has_expired(now) {
            return Some(Pace::Exhausted);
        }
        let window = f64::from(self.window_minutes?) * 60.0;
        // Measured up to now: an old reading mostly means that nothing was used since.
        let elapsed = window - self.resets_in(now)?.as_secs_f64();
        if elapsed < window * MIN_ELAPSED_FOR_PACE {
            return None;
        }
        let percent_at_reset = self.used_percent * window / elapsed;
        if percent_at_reset <= 100.0 {
            return Some(Pace::Lasts { percent_at_reset });
        }
        let left = SignedDuration::from_secs(
            ((100.0 - self.used_percent) / self.used_percent * elapsed) as i64,
        );
        now.checked_add(left).ok().map(Pace::RunsOutAt)
    }

    pub(super) fn pool_key(&self) -> (Agent, &Path, Option<&str>) {
        (self.agent, &self.account, self.pool.as_deref())
    }

    pub(super) fn window_key(&self) -> ((Agent, &Path, Option<&str>), Option<u32>) {
        (self.pool_key(), self.window_minutes)
    }

    /// What is known of a window after `self` and then `later` were seen.
    pub(super) fn followed_by(self, mut later: Self) -> Self {
        if later.resets_at.is_none() && !self.has_expired(later.seen_at) {
            later.resets_at = self.resets_at;
        }
        let shift = self
            .resets_at
            .zip(later.resets_at)
            .map(|(old, new)| new.duration_since(old));
        let is_ahead = match shift {
            Some(shift) if shift.abs() > SAME_RESET => shift.is_positive(),
            _ if self.has_expired(later.seen_at) => !later.has_expired(later.seen_at),
            _ => later.used_percent > self.used_percent,
        };
        // Even after a reply, a client can repeat a window that is over.
        let is_bygone = later.has_expired(later.seen_at) && !self.has_expired(later.seen_at);
        if later.confirmed && !is_bygone || is_ahead {
            later
        } else {
            self
        }
    }
}

/// A reset time as providers write it: Unix seconds or RFC 3339.
pub(super) fn reset_time(value: &serde_json::Value) -> Option<Timestamp> {
    match value.as_f64() {
        Some(seconds) => Timestamp::from_second(seconds as i64)
            .ok()
            .filter(|_| seconds > 0.0),
        None => value.as_str()?.parse().ok(),
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    pub fn at(minute: i64) -> Timestamp {
        Timestamp::from_second(1_800_000_000 + minute * 60).unwrap()
    }

    pub fn five_hours(used_percent: f64, seen: i64, reset: i64, confirmed: bool) -> Reading {
        let reading = Reading::new(
            Agent::Claude,
            Path::new("/a"),
            used_percent,
            at(seen),
            Source::Statusline,
        )
        .unwrap();
        Reading {
            window_minutes: Some(FIVE_HOURS),
            resets_at: Some(at(reset)),
            confirmed,
            ..reading
        }
    }

    #[test]
    fn an_idle_repeat_never_hides_a_higher_or_later_reading() {
        let known = five_hours(50.0, 0, 200, true);
        for repeat in [
            five_hours(30.0, 5, 200, false),
            five_hours(50.0, 5, 200, false),
            five_hours(90.0, 5, -100, false),
            five_hours(90.0, 5, -100, true),
        ] {
            assert_eq!(known.clone().followed_by(repeat), known);
        }
    }

    #[test]
    fn a_rise_a_new_window_or_a_confirmed_fall_is_taken() {
        for later in [
            five_hours(51.0, 5, 200, false),
            five_hours(2.0, 210, 500, false),
            five_hours(3.0, 5, 200, true),
        ] {
            assert_eq!(
                five_hours(50.0, 0, 200, true).followed_by(later.clone()),
                later
            );
        }
    }

    #[test]
    fn pace_extends_the_average_since_the_window_opened() {
        let pace = |used, now| five_hours(used, now, 300, true).pace(at(now));
        assert_eq!(pace(50.0, 100), Some(Pace::RunsOutAt(at(200))));
        assert_eq!(
            pace(20.0, 100),
            Some(Pace::Lasts {
                percent_at_reset: 60.0
            })
        );
        assert_eq!(pace(100.0, 100), Some(Pace::Exhausted));
        assert_eq!([pace(5.0, 2), pace(100.0, 300)], [None, None]);
    }

    #[test]
    fn windows_are_named_by_length() {
        let label = |minutes| {
            Reading {
                window_minutes: minutes,
                ..five_hours(0.0, 0, 0, true)
            }
            .label()
        };
        assert_eq!(
            [Some(300), Some(10_080), Some(43_200), Some(90), None].map(label),
            ["5h", "week", "30d", "90m", "limit"]
        );
    }
}
