//! Reading changed logs on several threads, into the one writer.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{io, thread};

use anyhow::Result;
use rusqlite::params;

use super::writer::Writer;
use super::{Forgotten, Index, Problem, Progress, Refreshed};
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
const BUILD_CACHE_KIB: i32 = 8 * 1024;
const IDLE_CACHE_KIB: i32 = 1024;

pub(super) struct Job<'a> {
    pub log: &'a LogFile<'a>,
    pub bookmark: Option<Bookmark>,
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

pub(super) fn key_of(path: &Path) -> i64 {
    Digest::of_path(path).finish()
}

/// The writing end of one refresh.
pub(super) struct Build<'a> {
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
    /// Reads and stores `jobs`, and drops the bookmarks of the files that are `gone`.
    /// The caller holds the lock.
    pub fn run(
        index: &Index,
        jobs: &[Job],
        gone: &[i64],
        refreshed: &mut Refreshed,
        report: &mut dyn FnMut(Progress),
    ) -> Result<()> {
        let (connection, forgotten) = (&index.connection, Forgotten::load(&index.paths)?);
        let total_bytes = jobs.iter().map(Job::new_bytes).sum();
        let mut build = Build {
            index,
            forgotten: &forgotten,
            writer: Some(Writer::begin(index, &forgotten)?),
            began: Instant::now(),
            readings: Vec::new(),
            progress: Progress {
                done_bytes: 0,
                total_bytes,
            },
            report,
            refreshed,
        };
        for key in gone {
            connection
                .prepare_cached("DELETE FROM files WHERE path = ?")?
                .execute([key])?;
        }
        if total_bytes < PARALLEL_BYTES {
            build.read_here(jobs)?;
            return build.commit();
        }
        connection.pragma_update(None, "cache_size", -BUILD_CACHE_KIB)?;
        build.read_in_parallel(jobs)?;
        build.commit()?;
        Ok(connection.pragma_update(None, "cache_size", -IDLE_CACHE_KIB)?)
    }

    fn read_here(&mut self, jobs: &[Job]) -> Result<()> {
        for job in jobs {
            let mut messages = Vec::new();
            job.run(|message| messages.push(message));
            messages
                .into_iter()
                .try_for_each(|message| self.receive(job, message))?;
        }
        Ok(())
    }

    fn read_in_parallel(&mut self, jobs: &[Job]) -> Result<()> {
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
