//! The SQLite store of tool calls. It knows no terminal and no agent's settings.
//!
//! Hot paths never come here: they append to the journal, which every reader drains first.

mod blocks;
mod calls;
pub mod database;
mod drain;
mod filter;
mod forget;
mod import;
mod retention;
mod revision;
mod sessions;
mod settings;
pub mod stats;
mod store;

pub use calls::{CallRow, Wrapping};
pub use filter::Filter;
pub use forget::Forget;
pub use import::PastCall;
pub use sessions::{Activity, LiveSession};
pub use settings::Settings;
pub use store::Store;
