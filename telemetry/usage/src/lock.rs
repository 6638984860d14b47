use std::fs::File;
use std::path::Path;

use anyhow::{Context, Result};
use reins_config::files::open_lock;

/// The lock lasts until the file is dropped, or the process dies.
pub(crate) fn wait_for_lock(path: &Path) -> Result<File> {
    let lock = open_lock(path).and_then(|file| fs2::FileExt::lock_exclusive(&file).map(|()| file));
    lock.with_context(|| format!("cannot lock {}", path.display()))
}
