//! The parts of a Codex rollout's lines that bear on usage.

use serde::Deserialize;

use super::codex_counters::Usage;
use super::json::{Count, Maybe, Text};

#[derive(Deserialize)]
pub(super) struct Envelope<'a, P> {
    #[serde(borrow, default)]
    pub timestamp: Maybe<Text<'a>>,
    #[serde(rename = "type")]
    pub kind: Text<'a>,
    pub payload: P,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct SessionMeta {
    pub id: Option<String>,
    pub cwd: Option<String>,
    pub git: Maybe<Git>,
    pub forked_from_id: Option<String>,
    pub source: serde_json::Value,
}

#[derive(Deserialize)]
pub(super) struct Git {
    pub branch: String,
}

impl SessionMeta {
    pub fn spawned_by(&self) -> Option<&str> {
        self.source
            .pointer("/subagent/thread_spawn/parent_thread_id")?
            .as_str()
    }
}

#[derive(Deserialize)]
pub(super) struct TurnContext {
    pub model: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct SettingsEvent {
    pub thread_settings: Option<ThreadSettings>,
}

#[derive(Deserialize)]
pub(super) struct ThreadSettings {
    pub model: Option<String>,
    pub service_tier: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct UsageRecord<'a> {
    #[serde(borrow)]
    pub response_id: Option<Text<'a>>,
    pub model: Option<Text<'a>>,
    pub usage: Option<Usage>,
}

#[derive(Deserialize)]
pub(super) struct TokenCount<'a> {
    #[serde(borrow, rename = "type")]
    pub kind: Option<Text<'a>>,
    pub info: Option<TokenInfo>,
    pub rate_limits: Option<&'a serde_json::value::RawValue>,
}

#[derive(Deserialize)]
pub(super) struct TokenInfo {
    pub total_token_usage: Option<Usage>,
    pub last_token_usage: Option<Usage>,
    #[serde(default)]
    pub model_context_window: Count,
}
