//! The providers' own figures for how much of each limit is used.
//!
//! They come from status line input and logs, and when those are stale from the vendor's program.
//! No login token is ever read.

mod codex_limits;
pub mod probe;
mod reading;
mod status_input;
mod store;

use jiff::Timestamp;
use reins_config::Paths;

pub(crate) use self::codex_limits::CodexLimits;
pub use self::reading::{Pace, Reading, STALE_AFTER, Source};
pub use self::status_input::StatusInput;
pub(crate) use self::store::Store;

/// The stored readings of every account.
pub struct Quotas {
    store: Store,
    loaded: store::Loaded,
}

impl Quotas {
    pub fn new(paths: &Paths) -> Self {
        Self {
            store: Store::new(paths),
            loaded: store::Loaded::default(),
        }
    }

    /// The latest reading of each window, by agent, account, pool and length. Those that
    /// [have expired](Reading::has_expired) within the last week are included. While nothing has
    /// changed, a call costs one listing of a small folder.
    pub fn readings(&mut self, now: Timestamp) -> Vec<Reading> {
        if !self.store.is_unchanged(&self.loaded) {
            self.loaded = self.store.load();
        }
        self.loaded
            .state
            .readings
            .iter()
            .filter(|reading| !reading.is_obsolete(now))
            .cloned()
            .collect()
    }
}
