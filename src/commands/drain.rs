//! The short-lived process that keeps SQLite current for outside readers.

use std::ffi::OsStr;
use std::os::fd::AsFd;
use std::time::Duration;
use std::{fs, io, thread};

use anyhow::Result;
use reins_config::Paths;
use reins_journal::Journal;

use crate::context::open_store;

const PAUSE: Duration = Duration::from_secs(1);
/// Then the next call starts a new drain, from whichever binary is installed by then.
const MAX_ROUNDS: u32 = 60;

pub fn once() -> Result<()> {
    drain_and_prune(&Paths::from_env()?)
}

fn drain_and_prune(paths: &Paths) -> Result<()> {
    let mut folders = open_store(paths)?.saved_output_folders()?;
    folders.insert(paths.saved_dir());
    folders
        .iter()
        .for_each(|folder| reins_distill::saved::prune(folder));
    Ok(())
}

/// Stdin is the lock that keeps writers from starting another drain.
pub fn in_background(config_dir: &OsStr, data_dir: &OsStr) -> Result<()> {
    close_inherited();
    let paths = Paths {
        home: std::env::home_dir().unwrap_or_default(),
        config_dir: config_dir.into(),
        data_dir: data_dir.into(),
    };
    let journal = Journal::new(paths.journal_dir());
    for _ in 0..MAX_ROUNDS {
        thread::sleep(PAUSE);
        if !journal.has_pending() {
            break;
        }
        drain_and_prune(&paths)?;
    }
    // A writer that found the lock taken a moment ago relies on this last look.
    fs2::FileExt::unlock(&fs::File::from(io::stdin().as_fd().try_clone_to_owned()?))?;
    if journal.has_pending() {
        drain_and_prune(&paths)?;
    }
    Ok(())
}

/// The caller may be waiting for the end of a pipe, or for a lock, that we would keep open.
fn close_inherited() {
    let names = fs::read_dir("/dev/fd")
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.file_name());
    let descriptors: Vec<i32> = names
        .filter_map(|name| name.to_str()?.parse().ok())
        .collect();
    for descriptor in descriptors.into_iter().filter(|&descriptor| descriptor > 2) {
        // SAFETY: nothing in this process owns a descriptor yet.
        unsafe { libc::close(descriptor) };
    }
}
