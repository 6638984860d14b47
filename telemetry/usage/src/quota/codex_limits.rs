//! Codex's rate limits: in snake case in rollouts, in camel case from its app server.

use std::path::Path;

use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;

use super::reading::reset_time;
use super::{Reading, Source};
use crate::Agent;

const MAIN_POOL: &str = "codex";

#[derive(Deserialize)]
pub(crate) struct CodexLimits {
    #[serde(alias = "limitId")]
    pub limit_id: Option<String>,
    primary: Option<Window>,
    secondary: Option<Window>,
}

#[derive(Deserialize)]
struct Window {
    #[serde(alias = "usedPercent")]
    used_percent: Option<f64>,
    #[serde(alias = "windowDurationMins")]
    window_minutes: Option<f64>,
    #[serde(alias = "resetsAt", default)]
    resets_at: serde_json::Value,
    /// Early releases wrote this instead.
    resets_in_seconds: Option<u32>,
}

impl CodexLimits {
    pub fn readings<'a>(
        &'a self,
        account: &'a Path,
        seen_at: Timestamp,
        source: Source,
    ) -> impl Iterator<Item = Reading> + 'a {
        [&self.primary, &self.secondary]
            .into_iter()
            .flatten()
            .filter_map(move |window| {
                let counted_down = || {
                    seen_at
                        .checked_add(SignedDuration::from_secs(window.resets_in_seconds?.into()))
                        .ok()
                };
                Some(Reading {
                    pool: self
                        .limit_id
                        .as_deref()
                        .filter(|id| *id != MAIN_POOL)
                        .map(str::to_owned),
                    window_minutes: window
                        .window_minutes
                        .map(|minutes| minutes as u32)
                        .filter(|&minutes| minutes > 0),
                    resets_at: reset_time(&window.resets_at).or_else(counted_down),
                    ..Reading::new(Agent::Codex, account, window.used_percent?, seen_at, source)?
                })
            })
    }
}
