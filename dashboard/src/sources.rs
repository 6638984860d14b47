//! Where the collectors find what reins has recorded.

use std::path::PathBuf;

use anyhow::Result;
use reins_config::Paths;
use reins_telemetry::Store;
use reins_usage::{Accounts, Agent, Index};

#[derive(Clone)]
pub struct Sources {
    pub paths: Paths,
    pub telemetry: reins_telemetry::Settings,
    pub usage: reins_usage::Settings,
    pub accounts: Accounts,
    /// Folders whose usage is counted under no name.
    pub excluded: Vec<PathBuf>,
    /// Start no quota probe, here or on a node.
    pub offline: bool,
    /// Show only this agent.
    pub agent: Option<Agent>,
}

impl Sources {
    pub(crate) fn open_store(&self) -> Result<Store> {
        Store::open(&self.paths, &self.telemetry)
    }

    pub(crate) fn open_index(&self) -> Result<Index> {
        Index::open(&self.paths, &self.usage, &self.accounts, &self.excluded)
    }

    pub(crate) fn shows(&self, agent: &str) -> bool {
        self.agent.is_none_or(|only| only.name() == agent)
    }
}
