//! One file per group of commands. They read flags, call a crate, and print.

pub mod distill;
pub mod drain;
pub mod import;
pub mod privacy;
pub mod rules;
pub mod stats;
pub mod status;
pub mod statusline;
pub mod usage;
pub mod watch;
pub mod wrap;
