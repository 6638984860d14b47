//! Storing requests so that each counts once, in whatever order and however often they are read.

use std::collections::HashMap;
use std::sync::Arc;

use anyhow::Result;
use jiff::Timestamp;
use rusqlite::{CachedStatement, Connection, OptionalExtension, Transaction};

use super::lineage::{Kin, step_key};
use super::quarters::Tally;
use super::requests::{COLUMNS, Stored};
use super::{Forgotten, Index, Places};
use crate::digest::Digest;
use crate::live::RECENT_MS;
use crate::logs::{Identity, Request, Speaker, Thread};

/// Where a speaker's requests go.
#[derive(Clone, Copy)]
struct Filing {
    /// Made only when a request is kept, so that forgotten names are never written.
    origin: Option<i64>,
    forgotten_before_ms: i64,
}

/// One transaction. Dropping it undoes everything.
pub(super) struct Writer<'a> {
    connection: &'a Connection,
    insert: CachedStatement<'a>,
    replace: CachedStatement<'a>,
    select: CachedStatement<'a>,
    transaction: Transaction<'a>,
    tally: Tally<'a>,
    places: Places<'a>,
    forgotten: &'a Forgotten,
    filings: HashMap<Arc<Speaker>, Filing>,
    kin: Option<Kin>,
    recent_since_ms: i64,
}

impl<'a> Writer<'a> {
    pub fn begin(index: &'a Index, forgotten: &'a Forgotten) -> Result<Self> {
        let connection = &index.connection;
        let write = |verb| {
            connection.prepare_cached(&format!(
                "{verb} INTO requests VALUES (?,?,?,?,?,?,?,?,?,?,?,?)"
            ))
        };
        Ok(Self {
            connection,
            insert: write("INSERT OR IGNORE")?,
            replace: write("REPLACE")?,
            select: connection
                .prepare_cached(&format!("SELECT {COLUMNS} FROM requests WHERE key = ?"))?,
            transaction: connection.unchecked_transaction()?,
            tally: Tally::new(connection, &index.prices),
            places: Places::new(&index.excluded),
            forgotten,
            filings: HashMap::new(),
            kin: None,
            recent_since_ms: Timestamp::now().as_millisecond() - RECENT_MS,
        })
    }

    pub fn commit(self) -> Result<()> {
        self.tally.write()?;
        let age = "UPDATE requests SET flags = flags - 4 WHERE flags & 4 AND time_ms < ?";
        self.connection
            .prepare_cached(age)?
            .execute([self.recent_since_ms])?;
        Ok(self.transaction.commit()?)
    }

    /// Stores requests from one file, given in the file's order.
    pub fn store(&mut self, requests: &[Request], file_born: i64) -> Result<()> {
        for run in requests.chunk_by(|one, next| Arc::ptr_eq(&one.speaker, &next.speaker)) {
            let speaker = &run[0].speaker;
            let filing = self.filing(
                speaker,
                run.iter().map(|request| request.time_ms).max().unwrap_or(0),
            )?;
            let row = |request: &Request| {
                let variant = if let Identity::Response { variant, .. } = request.identity {
                    variant
                } else {
                    0
                };
                let Request {
                    time_ms,
                    spend,
                    aside,
                    ..
                } = *request;
                if time_ms < filing.forgotten_before_ms {
                    Stored::forgotten(variant)
                } else if spend.tokens.total() == 0 {
                    Stored::default()
                } else {
                    Stored {
                        variant,
                        time_ms,
                        origin: filing.origin,
                        spend,
                        aside,
                        forgotten: false,
                        file_born,
                    }
                }
            };
            for copies in run.chunk_by(|one, next| one.identity == next.identity) {
                let merged = || {
                    copies[1..]
                        .iter()
                        .map(row)
                        .fold(row(&copies[0]), Stored::merged)
                };
                match copies[0].identity {
                    Identity::Response { key, .. } => self.store_response(key, merged())?,
                    Identity::Revision { key } => {
                        self.store_revision(key, row(&copies[copies.len() - 1]))?
                    }
                    Identity::Step { thread, counters } => {
                        self.store_step(thread, counters, merged())?
                    }
                }
            }
        }
        Ok(())
    }

    fn filing(&mut self, speaker: &Arc<Speaker>, latest_ms: i64) -> Result<Filing> {
        if let Some(&filing) = self
            .filings
            .get(speaker)
            .filter(|filing| filing.origin.is_some())
        {
            return Ok(filing);
        }
        let origin = self.places.origin(speaker);
        let forgotten_before_ms = self.forgotten.before_ms(&origin.project, &speaker.session);
        let origin = (latest_ms >= forgotten_before_ms)
            .then(|| origin.intern(self.connection))
            .transpose()?;
        let filing = Filing {
            origin,
            forgotten_before_ms,
        };
        self.filings.insert(Arc::clone(speaker), filing);
        Ok(filing)
    }

    fn store_response(&mut self, key: i64, new: Stored) -> Result<()> {
        match self.insert_or_get(key, new)? {
            Some(old) if old.is_distinct_from(&new) => self.store_response(
                Digest::of(key.to_le_bytes())
                    .and_number(new.variant)
                    .finish(),
                new,
            ),
            Some(old) => self.replace(key, old, old.merged(new)),
            None => Ok(()),
        }
    }

    fn store_revision(&mut self, key: i64, new: Stored) -> Result<()> {
        match self.insert_or_get(key, new)? {
            Some(old) if !old.forgotten && new.origin.is_some() => self.replace(key, old, new),
            _ => Ok(()),
        }
    }

    fn store_step(&mut self, thread: Thread, counters: i64, new: Stored) -> Result<()> {
        let kin = match self.kin.take() {
            Some(kin) if kin.thread == thread => kin,
            _ => Kin::of(self.connection, thread)?,
        };
        if !self.any_has(&kin.ancestors, counters)? {
            // An empty row still shows this thread's own forks that the step is not theirs.
            let new = if self.any_has(&kin.siblings, counters)? {
                Stored::default()
            } else {
                new
            };
            self.store_response(step_key(thread.id, counters), new)?;
        }
        for &descendant in &kin.descendants {
            let key = step_key(descendant, counters);
            if let Some(replayed) = self.get(key)? {
                self.replace(key, replayed, Stored::default())?;
            }
        }
        self.kin = Some(kin);
        Ok(())
    }

    fn any_has(&mut self, threads: &[i64], counters: i64) -> Result<bool> {
        for &thread in threads {
            if self.select.exists([step_key(thread, counters)])? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn get(&mut self, key: i64) -> Result<Option<Stored>> {
        Ok(self.select.query_row([key], Stored::from_row).optional()?)
    }

    /// Returns the row that was in the way, if any.
    fn insert_or_get(&mut self, key: i64, new: Stored) -> Result<Option<Stored>> {
        if new.write(&mut self.insert, key, self.recent_since_ms)? {
            self.tally.add(&new)?;
            return Ok(None);
        }
        self.get(key)
    }

    fn replace(&mut self, key: i64, old: Stored, new: Stored) -> Result<()> {
        if old != new {
            new.write(&mut self.replace, key, self.recent_since_ms)?;
            self.tally.remove(&old)?;
            self.tally.add(&new)?;
        }
        Ok(())
    }
}
