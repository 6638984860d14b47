//! Cuts recognised noise from a command's output.
//!
//! It only subtracts: what remains is the tool's own lines, in order, and markers. Data is never
//! touched, output never grows, and nothing is cut unless the full text has been saved.
//!
//! `purpose` judges the command, `rules` and `engine` judge lines, `stream` decides whether cutting
//! pays, and `digest` fits the result into a client's limit. Only `saved` touches the disk.

mod digest;
mod engine;
mod filter;
mod marker;
mod purpose;
mod rules;
pub mod saved;
mod settings;
mod severity;
mod stream;

pub use filter::{Filter, Outcome, Request, distil_file, excerpt_of};
pub use rules::{Pattern, PatternError};
pub use saved::Saved;
pub use settings::{Rule, Settings};
