//! The report of `reins status`.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use reins_config::Paths;
use serde::Serialize;

use crate::format::{printable, span_seconds};
use crate::style::{BAD, FAINT, GOOD, WARNING, paint};

#[derive(Debug, Serialize)]
pub struct Status {
    pub version: &'static str,
    pub off: bool,
    pub off_in_project: bool,
    /// Whether `telemetry.exclude` covers the working folder.
    pub excluded: bool,
    pub settings_file: Option<PathBuf>,
    pub data_dir: PathBuf,
    pub claude_settings: PathBuf,
    pub hooks: Installed,
    pub hooks_last_fired: Option<Timestamp>,
    pub warnings: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Installed {
    Ok,
    Missing,
    /// Some entries are missing, or point to another binary.
    Drifted,
    /// The agent's settings cannot be read.
    Unknown,
}

impl Status {
    pub fn render(&self, paths: &Paths, now: Timestamp) -> String {
        let shown = |path: &Path| printable(&paths.abbreviate(path)).into_owned();
        let switch = match self {
            Self { off: true, .. } => paint(WARNING, "off everywhere") + " (`reins on`)",
            Self {
                off_in_project: true,
                ..
            } => paint(WARNING, "off in this project") + " (`reins on --project`)",
            Self { excluded: true, .. } => {
                paint(WARNING, "this folder is excluded") + " (telemetry.exclude)"
            }
            _ => paint(GOOD, "on"),
        };
        let file = shown(&self.claude_settings);
        let hooks = match self.hooks {
            Installed::Ok => format!("{}, installed in {file}", paint(GOOD, "ok")),
            Installed::Missing => {
                format!("{} from {file}: run `reins apply`", paint(BAD, "missing"))
            }
            Installed::Drifted => format!(
                "{} in {file}: see `reins diff`, run `reins apply`",
                paint(WARNING, "drifted")
            ),
            Installed::Unknown => format!("{}: cannot read {file}", paint(BAD, "unknown")),
        };
        let fired = match self.hooks_last_fired {
            Some(time) => format!(
                "{} ago",
                span_seconds((now.as_second() - time.as_second()).max(0) as u64)
            ),
            None if self.hooks == Installed::Ok => {
                paint(WARNING, "never") + ": start or restart Claude Code"
            }
            None => "never".to_owned(),
        };
        let rows = [
            ("reins", format!("{}, {switch}", self.version)),
            (
                "settings",
                self.settings_file
                    .as_deref()
                    .map_or_else(|| "defaults".to_owned(), shown),
            ),
            ("data", shown(&self.data_dir)),
            ("Claude hooks", hooks),
            ("last fired", fired),
        ];
        let rows = rows
            .iter()
            .map(|(name, value)| format!("{}{value}\n", paint(FAINT, format!("{name:<14}"))));
        let warnings = self
            .warnings
            .iter()
            .map(|text| format!("\n{} {}\n", paint(WARNING, "warning:"), printable(text)));
        rows.chain(warnings).collect()
    }
}
