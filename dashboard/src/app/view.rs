//! Choices made with keys, which last from one run to the next. They are kept apart from the
//! settings, because that file is the user's to write.

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;

use reins_config::{Paths, files};
use serde::{Deserialize, Serialize};

use crate::layout::{Layout, Panel};
use crate::ui::theme::ThemeName;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct View {
    pub layout: Layout,
    pub hidden: BTreeSet<Panel>,
    pub session_alerts: bool,
    theme: Option<ThemeChoice>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct ThemeChoice {
    chosen: ThemeName,
    instead_of: ThemeName,
}

impl View {
    /// A missing or damaged file is the default view.
    pub fn load(paths: &Paths) -> Self {
        let bytes = files::read_optional(&file(paths), 1 << 16).ok().flatten();
        bytes
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .unwrap_or_default()
    }

    pub fn save(&self, paths: &Paths) -> io::Result<()> {
        files::write_atomic(&file(paths), &serde_json::to_vec(self)?)
    }

    pub fn choose_theme(&mut self, chosen: ThemeName, configured: ThemeName) {
        self.theme = Some(ThemeChoice {
            chosen,
            instead_of: configured,
        });
    }

    /// The chosen theme, unless the setting has been changed since.
    pub fn theme(&self, configured: ThemeName) -> ThemeName {
        self.theme
            .filter(|choice| choice.instead_of == configured)
            .map_or(configured, |choice| choice.chosen)
    }
}

fn file(paths: &Paths) -> PathBuf {
    paths.data_dir.join("dashboard.json")
}
