//! Reading session logs. Each format turns lines into [`Request`]s whose keys are the same in every
//! copy of a log, so that reading anything twice is harmless.

mod claude;
pub(crate) mod codex;
mod codex_counters;
mod codex_lines;
pub(crate) mod files;
pub(crate) mod gemini;
pub(crate) mod json;
pub(crate) mod lines;
mod reader;

use std::sync::Arc;

pub(crate) use self::reader::{Bookmark, read};
use crate::quota::Reading;
use crate::{Agent, Tokens};

/// Who made a request, as the log tells it. Unknown names are empty.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Speaker {
    pub agent: Agent,
    pub session: String,
    pub folder: String,
    pub branch: String,
    pub model: String,
    pub context_window: u64,
}

/// What one request used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spend {
    pub tokens: Tokens,
    /// The part of the cache writes that lives for an hour.
    pub hour_cache: u64,
    pub fast: bool,
    pub logged_nanodollars: Option<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Request {
    pub identity: Identity,
    pub time_ms: i64,
    pub speaker: Arc<Speaker>,
    pub spend: Spend,
    /// Made by a subagent or an advisor, so its prompt is not the session's context.
    pub aside: bool,
}

/// How to recognise another copy of a request, and which copy is right.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Identity {
    /// The copy with the most tokens is right. `variant` tells apart requests that share a `key`.
    Response { key: i64, variant: i64 },
    /// The copy read last is right.
    Revision { key: i64 },
    /// A step of a Codex thread's cumulative counters, which its forks replay.
    Step { thread: Thread, counters: i64 },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Thread {
    pub id: i64,
    pub parent: Option<i64>,
    /// Starts from its parent's history, which a subagent need not.
    pub forked: bool,
}

/// What a stretch of one log held.
#[derive(Debug, Default)]
pub(crate) struct Findings {
    pub requests: Vec<Request>,
    pub readings: Vec<Reading>,
}

/// A line that should be a record and cannot be read as one.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Damaged;

#[derive(Debug, PartialEq, Eq)]
enum Line {
    /// Names the session. It is read again on resuming, so that bookmarks need hold no names.
    Header,
    Body,
}

trait Format {
    fn read_line(&mut self, line: &[u8], findings: &mut Findings) -> Result<Line, Damaged>;

    /// What it must remember in order to carry on after the lines so far.
    fn save(&self) -> Vec<u8> {
        Vec::new()
    }

    fn restore(&mut self, _saved: &[u8]) -> postcard::Result<()> {
        Ok(())
    }
}
