//! The proxy: runs a command or takes over its output, then distils, scores and records it.
//!
//! All of this is hot path. It opens no database and starts no runtime, and a fault in it must
//! never keep the command from running.

pub mod exec;
mod holders;
pub mod in_place;
mod shell_call;
mod site;

pub use shell_call::ShellCall;
pub use site::{DRAIN_COMMAND, Site, agent_from_env, client_spool};
