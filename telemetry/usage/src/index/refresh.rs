//! Bringing the index up to date with the logs.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::{fmt, io};

use anyhow::Result;
use rusqlite::OptionalExtension;

use super::Index;
use super::build::{Build, Job, key_of};
use super::quarters::Tally;
use crate::logs::files::LogFile;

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
        Build::run(self, &jobs, gone, refreshed, progress)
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
        let erased = self.erase_excluded()?;
        Tally::new(&transaction, &self.prices).rebuild()?;
        transaction.execute("UPDATE basis SET digest = ?", [self.basis])?;
        transaction.commit()?;
        if erased { self.purge_deleted() } else { Ok(()) }
    }
}
