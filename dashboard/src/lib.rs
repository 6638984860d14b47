//! The live dashboard.
//!
//! Each panel is a folder with its state, its drawing and, in `collect.rs`, the thread that feeds
//! it. One loop in `app` owns all state, and drawing does no I/O.

mod alerts;
mod app;
mod calls;
mod host;
mod layout;
mod mic;
mod nodes;
mod quotas;
mod sessions;
mod settings;
mod sources;
mod status;
mod survey;
mod terminal;
mod tokens;
mod ui;
mod worker;

pub use app::{Options, run};

pub use nodes::{Address, STREAM_VERSION, stream};
pub use settings::{Interval, Settings};
pub use sources::Sources;
pub use survey::Survey;
pub use ui::theme::ThemeName;
