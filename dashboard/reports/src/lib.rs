//! Reports as text. These functions take data and return strings: they read and print nothing.
//! Colours are ANSI escapes, which the caller's stream strips where they are not wanted.

pub mod diff;
pub mod format;
pub mod stats;
pub mod status;
pub mod statusline;
pub mod style;
pub mod table;
pub mod usage;
