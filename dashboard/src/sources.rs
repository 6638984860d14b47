//! Where the collectors find what reins has recorded.

use std::time::SystemTime;

use anyhow::Result;
use jiff::tz::TimeZone;
use reins_config::Paths;
use reins_telemetry::Store;
use reins_usage::{Accounts, Agent, Index};

#[derive(Clone)]
pub struct Sources {
    pub paths: Paths,
    /// Opens the store of tool calls with the settings as they are at that moment.
    pub open_store: fn(&Paths) -> Result<Store>,
    /// The same for the usage index.
    pub open_index: fn(&Paths) -> Result<Index>,
    /// The zone of clocks, and of "today".
    pub zone: TimeZone,
    pub usage: reins_usage::Settings,
    pub accounts: Accounts,

    /// Start no quota probe, here or on a node.
    pub offline: bool,
    /// Show only this agent.
    pub agent: Option<Agent>,
}

impl Sources {
    pub(crate) fn open_store(&self) -> Result<Store> {
        (self.open_store)(&self.paths)
    }

    /// When the user's settings last changed.
    pub(crate) fn settings_time(&self) -> Option<SystemTime> {
        self.paths.settings_file().metadata().ok()?.modified().ok()
    }

    pub(crate) fn open_index(&self) -> Result<Index> {
        (self.open_index)(&self.paths)
    }

    pub(crate) fn shows(&self, agent: &str) -> bool {
        self.agent.is_none_or(|only| only.name() == agent)
    }
}
