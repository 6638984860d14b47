//! Where reins keeps its files, which project a folder belongs to, and the settings cascade.
//!
//! This crate knows no feature: each other crate defines the type of its own settings section.

mod cascade;
pub mod files;
mod layer;
mod paths;
mod project;
mod switch;

pub use cascade::Cascade;
pub use layer::SettingsError;
pub use paths::Paths;
pub use project::Project;
pub use switch::Switch;

/// A hash that stays the same across versions (FNV-1a), for naming and matching. Not for trust.
pub fn stable_hash(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3)
    })
}

/// A file name that stands for `path`.
pub fn name_for_path(path: &std::path::Path) -> String {
    format!("{:016x}", stable_hash(path.as_os_str().as_encoded_bytes()))
}
