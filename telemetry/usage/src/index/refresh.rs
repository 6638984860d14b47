//! Bringing the index up to date with the logs.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use anyhow::Result;
use rusqlite::{OptionalExtension, params};

use super::quarters::Tally;
use super::writer::Writer;
use super::{Forgotten, Index, Places};
use crate::digest::Digest;
use crate::logs::files::LogFile;
use crate::logs::{self, Bookmark, Findings};
use crate::quota::{self, Reading};

/// More readers than this only wait for the one writer.
const MAX_READERS: usize = 6;
/// Less new text than this is read without starting a thread.
const PARALLEL_BYTES: u64 = 4 << 20;
/// An interrupted build loses at most this much work.
const COMMIT_INTERVAL: Duration = Duration::from_secs(2);
const BUILD_CACHE_KIB: i32 = 24 * 1024;
const IDLE_CACHE_KIB: i32 = 1024;

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done_bytes: u64,
    pub total_bytes: u64,
}

/// Something in the logs that could not be counted.
#[derive(Debug)]
pub enum Problem {
    SkippedLines { path: PathBuf, count: u64 },
    Unreadable { path: PathBuf, cause: io::Error },
}

impl fmt::Display for Problem {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::SkippedLines { path, count: 1 } => {
                write!(formatter, "skipped 1 damaged line in {}", path.display())
            }
            Self::SkippedLines { path, count } => write!(
                formatter,
                "skipped {count} damaged lines in {}",
                path.display()
            ),
            Self::Unreadable { path, cause } => {
                write!(formatter, "cannot read {}: {cause}", path.display())
            }
        }
    }
}

#[derive(Debug, Default)]
pub struct Refreshed {
    pub files_read: usize,
    /// In the files that were looked at, whether or not they had changed.
    pub problems: Vec<Problem>,
}

impl Refreshed {
    pub fn skipped_lines(&self) -> u64 {
        let count = |problem: &Problem| {
            if let Problem::SkippedLines { count, .. } = problem {
                *count
            } else {
                0
            }
        };
        self.problems.iter().map(count).sum()
    }

    pub(crate) fn note_skipped(&mut self, log: &LogFile, count: u64) {
        if count > 0 {
            self.problems.push(Problem::SkippedLines {
                path: log.path.clone(),
                count,
            });
        }
    }
}

struct Job<'a> {
    log: &'a LogFile<'a>,
    bookmark: Option<Bookmark>,
}

impl Job<'_> {
    fn new_bytes(&self) -> u64 {
        self.bookmark
            .as_ref()
            .and_then(|bookmark| self.log.size.checked_sub(bookmark.size))
            .unwrap_or(self.log.size)
    }

    fn run(&self, mut send: impl FnMut(Message)) {
        let result = logs::read(self.log, self.bookmark.clone(), |findings| {
            send(Message::Part(findings))
        });
        send(Message::Done(result));
    }
}

enum Message {
    Part(Findings),
    Done(io::Result<Bookmark>),
}

fn key_of(path: &Path) -> i64 {
    Digest::of_path(path).finish()
}

impl Index {
    /// Looks at every log and reads what is new. Waits if another process is doing the same.
    pub fn refresh(&mut self, progress: &mut dyn FnMut(Progress)) -> Result<Refreshed> {
        let (mut logs, mut refreshed) = self.find_logs();
        let mut known: HashMap<i64, (i64, i64, u64)> = self
            .connection
            .prepare_cached("SELECT path, folder, signature, skipped FROM files")?
            .query_map([], |row| {
                Ok((row.get(0)?, (row.get(1)?, row.get(2)?, row.get(3)?)))
            })?
            .collect::<Result<_, _>>()?;
        logs.retain(|log| match known.remove(&key_of(&log.path)) {
            Some((_, signature, skipped)) if signature == log.signature => {
                refreshed.note_skipped(log, skipped);
                false
            }
            _ => true,
        });
        // Bookmarks in other folders stay: those belong to a run with other settings.
        let searched: HashSet<i64> = self
            .folders
            .iter()
            .map(|folder| key_of(&folder.path))
            .collect();
        known.retain(|_, (folder, ..)| searched.contains(folder));
        let gone: Vec<i64> = known.into_keys().collect();

        self.ingest(logs, &gone, &mut refreshed, progress)?;
        Ok(refreshed)
    }

    /// Like [`refresh`](Self::refresh), for only these files and folders under the
    /// [`watch_roots`](Self::watch_roots). Any other path is ignored.
    pub fn refresh_paths(&mut self, changed: &[PathBuf]) -> Result<Refreshed> {
        let mut logs = Vec::new();
        for folder in &self.folders {
            for path in changed.iter().filter(|path| path.starts_with(&folder.path)) {
                folder.find(path, &mut logs, &mut Vec::new());
            }
        }
        let mut refreshed = Refreshed::default();
        if !logs.is_empty() {
            self.ingest(logs, &[], &mut refreshed, &mut |_| {})?;
        }
        Ok(refreshed)
    }

    /// Every log, and what could not be listed.
    pub(crate) fn find_logs(&self) -> (Vec<LogFile<'_>>, Refreshed) {
        let (mut logs, mut failures) = (Vec::new(), Vec::new());
        for folder in &self.folders {
            folder.find(&folder.path, &mut logs, &mut failures);
        }
        let problems = failures
            .into_iter()
            .map(|(path, cause)| Problem::Unreadable { path, cause })
            .collect();
        (
            logs,
            Refreshed {
                files_read: 0,
                problems,
            },
        )
    }

    fn ingest(
        &self,
        mut logs: Vec<LogFile>,
        gone: &[i64],
        refreshed: &mut Refreshed,
        progress: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        if logs.is_empty() && gone.is_empty() && self.has_own_basis()? {
            return Ok(());
        }
        let _lock = self.lock()?;
        self.adopt_basis()?;
        // Originals first, so that copies change nothing.
        logs.sort_unstable_by(|one, other| (one.born, &one.path).cmp(&(other.born, &other.path)));
        logs.dedup_by(|one, other| one.path == other.path);
        let jobs = self.jobs(&logs, refreshed)?;
        let total_bytes = jobs.iter().map(Job::new_bytes).sum();
        let is_large = total_bytes >= PARALLEL_BYTES;
        if is_large {
            self.connection
                .pragma_update(None, "cache_size", -BUILD_CACHE_KIB)?;
        }

        let forgotten = Forgotten::load(&self.paths)?;
        let mut build = Build {
            index: self,
            forgotten: &forgotten,
            writer: Some(Writer::begin(self, &forgotten)?),
            began: Instant::now(),
            readings: Vec::new(),
            progress: Progress {
                done_bytes: 0,
                total_bytes,
            },
            report: progress,
            refreshed,
        };
        for key in gone {
            self.connection
                .prepare_cached("DELETE FROM files WHERE path = ?")?
                .execute([key])?;
        }
        if is_large {
            build.run_in_parallel(&jobs)
        } else {
            build.run(&jobs)
        }?;
        build.commit()?;
        if is_large {
            self.connection
                .pragma_update(None, "cache_size", -IDLE_CACHE_KIB)?;
        }
        Ok(())
    }

    /// Under the lock, because whoever held it before may have read these files.
    fn jobs<'a>(&self, logs: &'a [LogFile<'a>], refreshed: &mut Refreshed) -> Result<Vec<Job<'a>>> {
        let mut statement = self
            .connection
            .prepare_cached("SELECT signature, skipped, cursor FROM files WHERE path = ?")?;
        let mut jobs = Vec::new();
        for log in logs {
            let known: Option<(i64, u64, Vec<u8>)> = statement
                .query_row([key_of(&log.path)], |row| row.try_into())
                .optional()?;
            match known {
                Some((signature, skipped, _)) if signature == log.signature => {
                    refreshed.note_skipped(log, skipped)
                }
                known => jobs.push(Job {
                    log,
                    bookmark: known.and_then(|(.., saved)| postcard::from_bytes(&saved).ok()),
                }),
            }
        }
        Ok(jobs)
    }

    fn has_own_basis(&self) -> Result<bool> {
        Ok(self
            .connection
            .prepare_cached("SELECT 1 FROM basis WHERE digest = ?")?
            .exists([self.basis])?)
    }

    /// Applies changed prices and exclusions to the whole history.
    fn adopt_basis(&self) -> Result<()> {
        if self.has_own_basis()? {
            return Ok(());
        }
        let transaction = self.connection.unchecked_transaction()?;
        let erased = Places::new(&self.excluded).erase_excluded(&transaction)?;
        Tally::new(&transaction, &self.prices).rebuild()?;
        transaction.execute("UPDATE basis SET digest = ?", [self.basis])?;
        transaction.commit()?;
        if erased { self.purge_deleted() } else { Ok(()) }
    }
}

/// The writing end of one refresh.
struct Build<'a> {
    index: &'a Index,
    forgotten: &'a Forgotten,
    writer: Option<Writer<'a>>,
    began: Instant,
    readings: Vec<Reading>,
    progress: Progress,
    report: &'a mut dyn FnMut(Progress),
    refreshed: &'a mut Refreshed,
}

impl Build<'_> {
    fn run(&mut self, jobs: &[Job]) -> Result<()> {
        for job in jobs {
            let mut messages = Vec::new();
            job.run(|message| messages.push(message));
            messages
                .into_iter()
                .try_for_each(|message| self.receive(job, message))?;
        }
        Ok(())
    }

    fn run_in_parallel(&mut self, jobs: &[Job]) -> Result<()> {
        let readers = thread::available_parallelism()
            .map_or(1, usize::from)
            .min(MAX_READERS)
            .min(jobs.len());
        let next = AtomicUsize::new(0);
        thread::scope(|scope| {
            let (sender, receiver) = mpsc::sync_channel(32);
            for _ in 0..readers {
                let (sender, next) = (sender.clone(), &next);
                scope.spawn(move || {
                    let mut wanted = true;
                    while wanted && let Some(job) = jobs.get(next.fetch_add(1, Ordering::Relaxed)) {
                        job.run(|message| wanted = sender.send((job, message)).is_ok());
                    }
                });
            }
            drop(sender);
            receiver
                .into_iter()
                .try_for_each(|(job, message)| self.receive(job, message))
        })
    }

    fn receive(&mut self, job: &Job, message: Message) -> Result<()> {
        let log = job.log;
        let writer = match &mut self.writer {
            Some(writer) => writer,
            none => none.insert(Writer::begin(self.index, self.forgotten)?),
        };
        match message {
            Message::Part(findings) => {
                self.readings.extend(findings.readings);
                return writer.store(&findings.requests, log.born);
            }
            Message::Done(Ok(bookmark)) => {
                let (skipped, saved) = (bookmark.skipped_lines, postcard::to_stdvec(&bookmark)?);
                let values = params![
                    key_of(&log.path),
                    key_of(&log.folder.path),
                    log.signature,
                    skipped,
                    saved
                ];
                self.index
                    .connection
                    .prepare_cached("REPLACE INTO files VALUES (?, ?, ?, ?, ?)")?
                    .execute(values)?;
                self.refreshed.files_read += 1;
                self.refreshed.note_skipped(log, skipped);
            }
            // Moved or deleted since it was listed.
            Message::Done(Err(cause)) if cause.kind() == io::ErrorKind::NotFound => {}
            Message::Done(Err(cause)) => self.refreshed.problems.push(Problem::Unreadable {
                path: log.path.clone(),
                cause,
            }),
        }
        self.progress.done_bytes += job.new_bytes();
        (self.report)(self.progress);
        if self.began.elapsed() >= COMMIT_INTERVAL {
            self.commit()
        } else {
            Ok(())
        }
    }

    fn commit(&mut self) -> Result<()> {
        // Readings first: once the bookmarks are stored, their lines are not read again.
        if let Err(error) =
            quota::Store::new(&self.index.paths).record(std::mem::take(&mut self.readings))
        {
            tracing::warn!("cannot store quota readings: {error}");
        }
        self.writer.take().map_or(Ok(()), Writer::commit)?;
        self.began = Instant::now();
        Ok(())
    }
}
