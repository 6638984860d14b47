//! The one settings schema, joined from each crate's section.

use std::path::PathBuf;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize, Serializer};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Schema {
    /// Claude Code's folder.
    pub target_dir: Option<PathBuf>,
    /// Whether `apply` installs the status line. It does unless this is false.
    pub status_line: Option<bool>,

    pub dashboard: reins_dashboard::Settings,
    pub distill: reins_distill::Settings,
    pub telemetry: reins_telemetry::Settings,
    pub usage: reins_usage::Settings,

    skills_target: Option<Unapplied>,
    codex_skills_target: Option<Unapplied>,
    prime_agent_target: Option<Unapplied>,
    docs: Option<Unapplied>,
    effort: Option<Unapplied>,
    model: Option<Unapplied>,
    permissions: Option<Unapplied>,
    hooks: Option<Unapplied>,
    env: Option<Unapplied>,
    verbs: Option<Unapplied>,
    skills: Option<Unapplied>,
    commands: Option<Unapplied>,
}

impl Schema {
    /// The keys of a harnez settings file that are set, load, and have no effect.
    pub fn unapplied_keys(&self) -> Vec<String> {
        let Ok(serde_json::Value::Object(keys)) = serde_json::to_value(self) else {
            return Vec::new();
        };
        keys.into_iter()
            .filter(|(_, value)| value == Unapplied::MARK)
            .map(|(key, _)| key)
            .collect()
    }
}

/// Only its presence is kept: the value may hold secrets.
#[derive(Debug, Deserialize)]
#[serde(transparent)]
struct Unapplied {
    _value: IgnoredAny,
}

impl Unapplied {
    const MARK: &str = "(not applied)";
}

impl Serialize for Unapplied {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(Self::MARK)
    }
}
