//! The `telemetry` section of the settings.

use std::path::{Path, PathBuf};

use reins_config::Paths;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Folders in which nothing is recorded, their subfolders included.
    pub exclude: Vec<Folder>,
    /// How long calls are kept; 0 keeps them for good.
    pub retention_days: u32,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            exclude: Vec::new(),
            retention_days: 365,
        }
    }
}

impl Settings {
    /// As written, so each may start with `~`.
    pub fn excluded_folders(&self) -> Vec<PathBuf> {
        self.exclude
            .iter()
            .map(|Folder(path)| path.clone())
            .collect()
    }

    pub fn excludes(&self, paths: &Paths, folder: &Path) -> bool {
        let resolved = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        self.exclude.iter().any(|Folder(excluded)| {
            let excluded = paths.expand(excluded);
            folder.starts_with(&excluded) || resolved(folder).starts_with(resolved(&excluded))
        })
    }
}

/// An entry that could never match is refused: it would record what the user wanted left out.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Folder(PathBuf);

impl TryFrom<String> for Folder {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let folder = text
            .strip_suffix("/**")
            .or(text.strip_suffix("/*"))
            .unwrap_or(&text);
        let path = Path::new(folder);
        if (path.is_absolute() || path.starts_with("~")) && !folder.contains('*') {
            Ok(Self(path.to_owned()))
        } else {
            Err(format!(
                "{text:?} is no folder: start it with / or ~/, and use no wildcard"
            ))
        }
    }
}
