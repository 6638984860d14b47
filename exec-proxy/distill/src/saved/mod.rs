//! The full text of distilled outputs: private, short-lived files, and notes on which were read.
//!
//! An id is 16 hex digits. The first 8 stand for the project and command, so counting how often a
//! command's full text is fetched needs no database.

mod recall;
mod spool;

use std::fs::{self, DirBuilder, File};
use std::hash::{BuildHasher, RandomState};
use std::io;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

pub use recall::{LineRange, RecallError, recall};
pub(crate) use spool::Spool;

const ID_LENGTH: usize = 16;
const KEY_LENGTH: usize = 8;
const FILE_NAME_LENGTH: usize = "/".len() + ID_LENGTH + ".log".len();
const LIFETIME: Duration = Duration::from_secs(24 * 60 * 60);
const MOST_BYTES_IN_FOLDER: u64 = 256 << 20;
/// After this many of a command's outputs were fetched in a day, distilling it costs more than it saves.
const TOO_MANY_FETCHES: usize = 3;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Saved {
    pub id: String,
    pub path: PathBuf,
}

pub fn is_id(text: &str) -> bool {
    text.len() == ID_LENGTH
        && text
            .bytes()
            .all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Where the copy with this id lies in `dir`.
pub fn path_of(dir: &Path, id: &str) -> PathBuf {
    dir.join(format!("{id}.log"))
}

/// The id of a saved copy that `text` names by its path or through `reins recall`.
pub fn mentioned_id(text: &str) -> Option<&str> {
    let in_path = text.match_indices(".log").find_map(|(end, _)| {
        let (folder, id) = text[..end].split_at_checked(end.checked_sub(ID_LENGTH)?)?;
        (is_id(id) && (folder.ends_with("reins/") || folder.ends_with("saved/"))).then_some(id)
    });
    in_path.or_else(|| {
        text.split_once("reins recall ")?
            .1
            .split(|c: char| !c.is_ascii_alphanumeric())
            .take(16)
            .find(|word| is_id(word))
    })
}

/// Notes that the agent read this copy. Reading it again, or in parts, counts once.
pub fn note_fetch(fetch_dir: &Path, id: &str) {
    if !is_id(id) {
        return;
    }
    for folder in fs::read_dir(fetch_dir)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
    {
        prune(&folder);
        // Only an empty folder goes.
        let _ = fs::remove_dir(folder);
    }
    match create_private(&path_of(&fetch_dir.join(&id[..KEY_LENGTH]), id)) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => {
            tracing::debug!(%error, "cannot note a fetch")
        }
        _ => {}
    }
}

pub(crate) fn is_fetched_often(fetch_dir: &Path, key: u32) -> bool {
    let notes = files_in(&fetch_dir.join(format!("{key:08x}")));
    notes.iter().filter(|note| note.age < LIFETIME).count() >= TOO_MANY_FETCHES
}

/// Deletes copies older than a day, then the oldest until 256 MB remain. Other files are left alone.
pub fn prune(dir: &Path) {
    let mut files = files_in(dir);
    files.sort_by_key(|file| file.age);
    let mut total = 0;
    for file in files {
        total += file.bytes;
        if file.age >= LIFETIME || total > MOST_BYTES_IN_FOLDER {
            let _ = fs::remove_file(file.path);
        }
    }
}

/// Deletes a copy whose distilled text was not used after all.
pub fn discard(saved: &Saved) {
    let _ = fs::remove_file(&saved.path);
}

struct Entry {
    path: PathBuf,
    age: Duration,
    bytes: u64,
}

fn files_in(dir: &Path) -> Vec<Entry> {
    let now = SystemTime::now();
    let read = |entry: fs::DirEntry| {
        entry
            .file_name()
            .to_str()?
            .strip_suffix(".log")
            .filter(|id| is_id(id))?;
        let metadata = entry.metadata().ok()?;
        let age = now
            .duration_since(metadata.modified().ok()?)
            .unwrap_or_default();
        Some(Entry {
            path: entry.path(),
            age,
            bytes: metadata.len(),
        })
    };
    fs::read_dir(dir)
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(read)
        .collect()
}

pub(crate) fn command_key(project: Option<&Path>, invocations: &[String]) -> u32 {
    let project = project.map_or(&[][..], |path| path.as_os_str().as_encoded_bytes());
    reins_config::stable_hash(&[project, invocations.join("\0").as_bytes()].join(&0)) as u32
}

fn new_id(key: u32) -> String {
    format!("{key:08x}{:08x}", RandomState::new().hash_one(key) as u32)
}

fn create_private(path: &Path) -> io::Result<File> {
    let create = || {
        File::options()
            .write(true)
            .create_new(true)
            .mode(0o600)
            .open(path)
    };
    match (create(), path.parent()) {
        (Err(error), Some(dir)) if error.kind() == io::ErrorKind::NotFound => {
            DirBuilder::new().recursive(true).mode(0o700).create(dir)?;
            create()
        }
        (result, _) => result,
    }
}
