//! What a node sends: one JSON object per line. Within a version, fields are only ever added.

use jiff::Timestamp;
use reins_reports::usage::wording;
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
