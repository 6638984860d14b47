//! The adapter for Claude Code.
//!
//! Hooks see every tool call. The proxy comes in after the permission check: the SessionStart hook
//! leaves a line in the session's env file, which makes each shell call `reins finish` as it exits.

mod background;
mod events;
mod finish;
mod health;
mod install;
mod session;
mod shell;
mod tools;
mod transcript;

pub use events::handle;
pub use finish::finish;
pub use health::{Obstacle, obstacles};
pub use install::Installation;
pub use tools::logged_call;

pub const AGENT: &str = "claude";

/// What the client shows of a successful command, in characters. Beyond it, a preview and a path.
const SUCCESS_LIMIT: u64 = 30_000;
const PREVIEW_BYTES: u64 = 2_300;
/// What it shows of a failed one.
const FAILURE_LIMIT: u64 = 10_000;

/// How much of `size` bytes of output reaches the model.
fn shown_bytes(size: u64, failed: bool) -> u64 {
    match failed {
        true => size.min(FAILURE_LIMIT),
        false if size > SUCCESS_LIMIT => PREVIEW_BYTES,
        false => size,
    }
}
