//! Reports as text. These functions take data and return strings: they read and print nothing.
//! Colours are ANSI escapes, which the caller's stream strips where they are not wanted.

pub mod format;
pub mod statusline;
pub mod style;
pub mod table;
pub mod usage;
