//! Distilling output that a client's shell has already written to a file, as that shell exits.

use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::path::{Path, PathBuf};

use reins_distill::{Outcome, distil_file, saved};
use reins_journal::{Distilled, Ending, epoch_ms};

use crate::shell_call::SCORED_TAIL_BYTES;
use crate::{Site, holders};

/// Our stdout, where that is a regular file.
pub struct OutputFile {
    pub path: PathBuf,
    reader: File,
    writer: File,
}

impl OutputFile {
    pub fn of_stdout() -> Option<Self> {
        let writer = File::from(rustix::stdio::stdout().try_clone_to_owned().ok()?);
        let written = writer
            .metadata()
            .ok()
            .filter(|metadata| metadata.is_file())?;
        let (path, reader) = reopen_stdout().ok()?;
        let read = reader.metadata().ok()?;
        ((read.dev(), read.ino()) == (written.dev(), written.ino())).then_some(Self {
            path,
            reader,
            writer,
        })
    }

    pub fn size(&self) -> u64 {
        self.reader.metadata().map_or(0, |metadata| metadata.len())
    }

    /// The client makes the file just before it starts the shell.
    pub fn created_ms(&self) -> Option<i64> {
        self.reader.metadata().ok()?.created().ok().map(epoch_ms)
    }

    pub fn tail(&self) -> Vec<u8> {
        let mut tail = vec![0; SCORED_TAIL_BYTES];
        let start = self.size().saturating_sub(SCORED_TAIL_BYTES as u64);
        let count = self.reader.read_at(&mut tail, start).unwrap_or(0);
        tail.truncate(count);
        tail
    }

    /// Replaces the text with at most `limit` characters of it, if that pays and is safe.
    /// `is_followed` says whether someone reads the file as it grows, by offset.
    pub fn distil(
        &mut self,
        site: &Site,
        command: &str,
        exit_code: i32,
        save_dir: &Path,
        limit: usize,
        is_followed: impl Fn() -> bool,
    ) -> Option<Ending> {
        if is_followed() {
            return None;
        }
        let (text, outcome) = site.distilling(command, save_dir, |request| {
            distil_file(request, &self.reader, Some(exit_code), limit)
        })?;
        // The scan can race with a fork, so the size is checked last.
        let is_settled = !is_followed()
            && holders::is_ours_alone(&self.reader, &self.path)
            && self.size() == outcome.raw_bytes;
        if !is_settled || self.writer.set_len(0).is_err() {
            outcome.saved.iter().for_each(saved::discard);
            return None;
        }
        if let Err(error) = self
            .writer
            .rewind()
            .and_then(|()| self.writer.write_all(&text))
        {
            tracing::debug!(%error, "cannot write the distilled output");
        }
        let measures = measures_of(vec![outcome]);
        prune_after_large(&measures, save_dir);
        Some(measures)
    }
}

/// The sandbox lets us reopen the descriptor, but not the path.
#[cfg(target_os = "linux")]
fn reopen_stdout() -> io::Result<(PathBuf, File)> {
    Ok((
        std::fs::read_link("/proc/self/fd/1")?,
        File::open("/proc/self/fd/1")?,
    ))
}

#[cfg(not(target_os = "linux"))]
fn reopen_stdout() -> io::Result<(PathBuf, File)> {
    use std::os::unix::ffi::OsStringExt;
    let path = rustix::fs::getpath(rustix::stdio::stdout())?;
    let path = PathBuf::from(std::ffi::OsString::from_vec(path.into_bytes()));
    Ok((path.clone(), File::open(path)?))
}

/// The drain prunes saved copies. Only large ones could fill a disk before it next does.
pub(crate) fn prune_after_large(measures: &Ending, save_dir: &Path) {
    if measures.distilled.is_some() && measures.raw_bytes > Some(1 << 20) {
        saved::prune(save_dir);
    }
}

/// What the record of a call says about its distilled streams.
pub(crate) fn measures_of(outcomes: Vec<Outcome>) -> Ending {
    let copies: Vec<_> = outcomes
        .iter()
        .flat_map(|outcome| outcome.saved.clone())
        .map(|saved| (saved.id, saved.path))
        .collect();
    let bytes = outcomes.iter().map(|outcome| outcome.shown_bytes).sum();
    Ending {
        raw_bytes: Some(outcomes.iter().map(|outcome| outcome.raw_bytes).sum()),
        distilled: (!copies.is_empty()).then_some(Distilled { bytes, copies }),
        excerpt: outcomes
            .into_iter()
            .filter_map(|outcome| outcome.excerpt)
            .reduce(|out, err| out + &err),
        ..Ending::default()
    }
}
