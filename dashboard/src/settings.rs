//! The `dashboard` section of the settings.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::nodes::Address;
use crate::ui::theme::ThemeName;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub interval: Interval,
    pub theme: ThemeName,
    /// Draw with ASCII only. Unset, the locale decides.
    pub ascii: Option<bool>,
    /// Nodes to show besides those of `--host`.
    pub hosts: Vec<Address>,
    pub alerts: Alerts,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Alerts {
    /// Alert when a quota reaches this, and again when that quota resets.
    pub quota_percent: Option<Threshold>,
    /// Alert when a session waits for approval.
    pub waiting: bool,
    /// Alert when a session ends its turn.
    pub finished: bool,
    /// Run by `sh` in place of the bell, with `ALERT_KIND` and `ALERT_TEXT` set.
    pub command: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "u32")]
pub struct Threshold(pub u32);

impl TryFrom<u32> for Threshold {
    type Error = &'static str;

    fn try_from(percent: u32) -> Result<Self, Self::Error> {
        (1..=100)
            .contains(&percent)
            .then_some(Self(percent))
            .ok_or("expected 1 to 100")
    }
}

/// Seconds between frames, and between readings of each machine.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct Interval(f64);

const EXPECTED_INTERVAL: &str = "expected 0.25 to 3600 seconds, such as 2, 500ms, 30s or 1m";
const STEPS: [f64; 8] = [0.25, 0.5, 1.0, 2.0, 5.0, 10.0, 30.0, 60.0];

impl Interval {
    pub fn duration(self) -> Duration {
        Duration::from_secs_f64(self.0)
    }

    pub(crate) fn longer(self) -> Self {
        STEPS
            .into_iter()
            .map(Self)
            .find(|&step| step > self)
            .unwrap_or(self)
    }

    pub(crate) fn shorter(self) -> Self {
        STEPS
            .into_iter()
            .map(Self)
            .rfind(|&step| step < self)
            .unwrap_or(self)
    }
}

impl Default for Interval {
    fn default() -> Self {
        Self(1.0)
    }
}

impl TryFrom<f64> for Interval {
    type Error = &'static str;

    fn try_from(seconds: f64) -> Result<Self, Self::Error> {
        (0.25..=3600.0)
            .contains(&seconds)
            .then_some(Self(seconds))
            .ok_or(EXPECTED_INTERVAL)
    }
}

impl FromStr for Interval {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let with_unit = || {
            text.parse::<jiff::SignedDuration>()
                .map(|time| time.as_secs_f64())
        };
        text.parse()
            .or_else(|_| with_unit())
            .map_err(|_| EXPECTED_INTERVAL)?
            .try_into()
    }
}

impl fmt::Display for Interval {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_are_seconds_unless_they_name_a_unit() {
        let seconds = |text: &str| text.parse::<Interval>().map(|interval| interval.0).ok();
        assert_eq!(
            ["2", "500ms", "30s", "1m"].map(seconds),
            [2.0, 0.5, 30.0, 60.0].map(Some)
        );
        assert_eq!(
            ["0", "-1", "nan", "inf", "soon", "", "2h"].map(seconds),
            [None; 7]
        );
    }

    #[test]
    fn stepping_stops_at_the_ends() {
        assert_eq!(
            (Interval(3.0).shorter(), Interval(3.0).longer()),
            (Interval(2.0), Interval(5.0))
        );
        assert_eq!(
            (Interval(0.25).shorter(), Interval(90.0).longer()),
            (Interval(0.25), Interval(90.0))
        );
    }
}
