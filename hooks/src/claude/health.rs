//! What in Claude Code's settings keeps reins from seeing calls as they are.

use std::path::{Path, PathBuf};

use reins_config::Paths;
use reins_config::files::read_optional;

use serde_json::Value;

use super::install::is_our_handler;
use crate::apply::read_value;

/// Tools whose PreToolUse hook replaces the command.
const REWRITERS: [&str; 8] = [
    "rtk",
    "harnez",
    "lean-ctx",
    "squeez",
    "tokf",
    "headroom",
    "context-mode",
    "--rewrite",
];
const MAX_SCRIPT_BYTES: u64 = 256 * 1024;

#[derive(Debug)]
pub enum Obstacle {
    /// Claude Code ignores a settings file that has any.
    Comments {
        file: PathBuf,
    },
    HooksDisabled {
        file: PathBuf,
    },
    RewritingHook {
        file: PathBuf,
        command: String,
    },
}

impl Obstacle {
    pub fn explain(&self, paths: &Paths) -> String {
        match self {
            Self::Comments { file } => format!(
                "{} has comments, so Claude Code ignores all of it, hooks included. Remove them.",
                paths.abbreviate(file)
            ),
            Self::HooksDisabled { file } => format!(
                "{} sets disableAllHooks, so reins sees nothing.",
                paths.abbreviate(file)
            ),
            Self::RewritingHook { file, command } => format!(
                "`{command}` in {} rewrites commands, and Claude Code then applies your permission rules to the rewritten text.",
                paths.abbreviate(file)
            ),
        }
    }
}

/// Looks at the user's settings in `claude_dir`, and at those of the project in `project_dir`.
pub fn obstacles(paths: &Paths, claude_dir: &Path, project_dir: &Path) -> Vec<Obstacle> {
    let mut files = vec![claude_dir.join("settings.json")];
    files.extend(
        ["settings.json", "settings.local.json"].map(|name| project_dir.join(".claude").join(name)),
    );
    files.dedup();
    let mut found = Vec::new();
    for file in files {
        let Ok(settings) = read_value(&file) else {
            continue;
        };
        let text = std::fs::read_to_string(&file).unwrap_or_default();
        let text = text.trim_start_matches('\u{feff}').trim();
        if !text.is_empty() && serde_json::from_str::<serde::de::IgnoredAny>(text).is_err() {
            found.push(Obstacle::Comments { file: file.clone() });
        }
        if settings["disableAllHooks"] == true {
            found.push(Obstacle::HooksDisabled { file: file.clone() });
        }
        let groups = settings["hooks"]["PreToolUse"]
            .as_array()
            .into_iter()
            .flatten();
        for handler in groups.flat_map(|group| group["hooks"].as_array().into_iter().flatten()) {
            let arguments = handler["args"].as_array().into_iter().flatten();
            let words: Vec<_> = [&handler["command"]]
                .into_iter()
                .chain(arguments)
                .filter_map(Value::as_str)
                .collect();
            let command = words.join(" ");
            if !is_our_handler(handler) && rewrites(paths, &command, project_dir) {
                found.push(Obstacle::RewritingHook {
                    file: file.clone(),
                    command: reins_journal::redact(&command).into_owned(),
                });
            }
        }
    }
    found
}

/// A known tool, or a command or script that names the field by which a hook rewrites.
fn rewrites(paths: &Paths, command: &str, project_dir: &Path) -> bool {
    const FIELD: &str = "updatedInput";
    let expanded = command
        .replace("$HOME", "~")
        .replace("$CLAUDE_PROJECT_DIR", &project_dir.to_string_lossy());
    let words = shlex::split(&expanded).unwrap_or_default();
    command.contains(FIELD)
        || words.iter().any(|word| {
            let name = word.rsplit('/').next().unwrap_or(word);
            let is_named = |tool: &&str| {
                name.strip_prefix(tool)
                    .is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
            };
            let script = project_dir.join(paths.expand(Path::new(word)));
            let text = script
                .is_file()
                .then(|| read_optional(&script, MAX_SCRIPT_BYTES).ok().flatten())
                .flatten();
            REWRITERS.iter().any(is_named)
                || text.is_some_and(|text| String::from_utf8_lossy(&text).contains(FIELD))
        })
}
