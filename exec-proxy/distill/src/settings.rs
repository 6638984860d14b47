//! The `distill` section of the settings.

use serde::{Deserialize, Serialize};

use crate::Pattern;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub enabled: bool,
    /// Commands whose output is left alone. Each pattern is matched against a command's first words.
    pub exclude: Vec<Pattern>,
    pub rules: Vec<Rule>,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            enabled: true,
            exclude: Vec::new(),
            rules: Vec::new(),
        }
    }
}

/// A user's rule. It applies everywhere unless `command` or `after` narrows it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "WrittenRule")]
pub struct Rule {
    pub name: String,
    /// Applies only to commands that start like this.
    pub command: Option<Pattern>,
    /// Applies only from the first line that matches this.
    pub after: Option<Pattern>,
    pub drop: Vec<Pattern>,
    /// Lines that stay whatever any rule says.
    pub keep: Vec<Pattern>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenRule {
    name: String,
    command: Option<Pattern>,
    after: Option<Pattern>,
    #[serde(default)]
    drop: Vec<Pattern>,
    #[serde(default)]
    keep: Vec<Pattern>,
}

impl TryFrom<WrittenRule> for Rule {
    type Error = String;

    fn try_from(
        WrittenRule {
            name,
            command,
            after,
            drop,
            keep,
        }: WrittenRule,
    ) -> Result<Self, String> {
        if drop.is_empty() && keep.is_empty() {
            return Err(format!(
                "rule `{name}` does nothing: give it `drop` or `keep` patterns"
            ));
        }
        if let Some(pattern) = drop
            .iter()
            .find(|pattern| pattern.matches(b"error: any other line"))
        {
            return Err(format!(
                "rule `{name}`: `{pattern}` would drop errors too; add the text that marks the noise"
            ));
        }
        Ok(Rule {
            name,
            command,
            after,
            drop,
            keep,
        })
    }
}
