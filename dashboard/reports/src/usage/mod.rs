//! Tokens, cost and quotas: period tables, the one-shot frame, its one-line summary, and JSON.

mod frame;
pub mod json;
mod periods;
pub mod wording;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use reins_config::Paths;

pub use self::frame::{frame, summary};
pub use self::periods::periods;

/// What every report needs to know of its reader.
pub struct View<'a> {
    pub now: Timestamp,
    pub zone: &'a TimeZone,
    pub paths: &'a Paths,
    pub width: usize,
}
