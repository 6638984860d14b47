use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::prices::Price;

/// The `usage` section of the settings.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Agent folders to read besides the usual ones, such as a second account's.
    pub roots: Roots,
    /// Prices by model name. An entry replaces the bundled one.
    pub prices: BTreeMap<String, Price>,
    /// Whether a stale quota may be asked of the vendor's own program.
    pub probe: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            roots: Roots::default(),
            prices: BTreeMap::new(),
            probe: true,
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Roots {
    pub claude: Vec<PathBuf>,
    pub codex: Vec<PathBuf>,
    pub gemini: Vec<PathBuf>,
}
