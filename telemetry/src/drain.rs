//! Moving the journal into SQLite, each record exactly once.
//!
//! A segment's name is committed with its records, and its file is removed afterwards. So a drain
//! that is killed at any point leaves either unread segments or ones known to be read.

mod apply;
mod approvals;
mod join;
pub(crate) mod rows;

use std::path::Path;

use anyhow::{Context, Result};
use reins_config::files::open_lock;
use reins_journal::{Entry, Event, Journal, Record, Segment, now_ms};
use rusqlite::Connection;

use crate::store::{MIGRATIONS, Store, counter, run, select, set_counter};
use crate::{blocks, database, retention, sessions};

/// A sandboxed command can write whatever it likes to its spool.
const MAX_SPOOL_RECORDS: usize = 100_000;

impl Store {
    /// Brings the store up to date, and says whether anything changed. Nearly free if nothing did.
    pub fn drain(&mut self) -> Result<bool> {
        if self.connection.is_readonly(rusqlite::MAIN_DB)? {
            return Ok(false);
        }
        self.recovering(|store| {
            let drained = store.drain_journals().context("cannot drain the journal")?;
            let closed = approvals::follow(&store.connection)?
                | sessions::close_abandoned(&store.connection)?;
            let expired = retention::enforce(&store.connection, store.retention_days)?;
            let changed = drained || closed || expired;
            if changed {
                blocks::pack_missing(&store.connection)?;
            }
            Ok(changed)
        })
    }

    fn drain_journals(&mut self) -> Result<bool> {
        let spools = self.journal.spools();
        if !self.journal.has_pending() && !spools.iter().any(Journal::has_pending) {
            return Ok(false);
        }
        let lock = open_lock(&self.journal.dir().join("drain.lock"))?;
        fs2::FileExt::lock_exclusive(&lock)?;
        // The proxy writes before the after-hook does. Sealing its spool last means that no
        // ending is read without the proxy's half.
        let sealed_ms = now_ms();
        let own = self.journal.seal()?;
        let spooled: Vec<_> = spools
            .iter()
            .flat_map(|spool| spool.seal().unwrap_or_default())
            .collect();

        let transaction = self.connection.transaction()?;
        database::version_of(&transaction, MIGRATIONS)?;
        forget_removed_segments(&transaction)?;
        let mut lost = 0;
        let mut waiting = Vec::new();
        read_new(&transaction, &spooled, |record| {
            match record
                .and_then(distrust)
                .filter(|_| waiting.len() < MAX_SPOOL_RECORDS)
            {
                Some(record) => waiting.push(record),
                None => lost += 1,
            }
            Ok(())
        })?;
        waiting.sort_by_key(|record| record.time_ms);
        let mut waiting = waiting.into_iter().peekable();
        read_new(&transaction, &own, |record| {
            let Some(record) = record else {
                lost += 1;
                return Ok(());
            };
            // Within one millisecond, a call starts before its proxy does and ends after it.
            let horizon = record.time_ms - i64::from(matches!(record.event, Event::Started(_)));
            while let Some(earlier) = waiting.next_if(|spooled| spooled.time_ms <= horizon) {
                apply::record(&transaction, &earlier)?;
            }
            apply::record(&transaction, &record)
        })?;
        waiting.try_for_each(|record| apply::record(&transaction, &record))?;
        approvals::follow(&transaction)?;
        join::settle_halves(&transaction, sealed_ms)?;
        if lost > 0 {
            set_counter(
                &transaction,
                "lost_records",
                counter(&transaction, "lost_records")? + lost,
            )?;
        }
        transaction.commit()?;

        own.into_iter().try_for_each(Segment::remove)?;
        spooled
            .into_iter()
            .for_each(|segment| drop(segment.remove()));
        Ok(true)
    }
}

/// Gives `take` each entry of the segments that the store has not had; `None` is an unreadable line.
fn read_new(
    connection: &Connection,
    segments: &[Segment],
    mut take: impl FnMut(Option<Record>) -> Result<()>,
) -> Result<()> {
    for segment in segments {
        let path = segment.path.to_string_lossy();
        if run(
            connection,
            "INSERT OR IGNORE INTO segments VALUES (?, ?)",
            (&segment.name, path),
        )? == 0
        {
            continue;
        }
        for entry in segment.entries() {
            take(match entry? {
                Entry::Record(record) => Some(*record),
                Entry::Unreadable => None,
            })?;
        }
    }
    Ok(())
}

fn forget_removed_segments(connection: &Connection) -> Result<()> {
    for path in select(connection, "SELECT path FROM segments", [], |row| {
        row.get::<_, String>(0)
    })? {
        if Path::new(&path).try_exists().is_ok_and(|exists| !exists) {
            run(connection, "DELETE FROM segments WHERE path = ?", [path])?;
        }
    }
    Ok(())
}

/// A sandbox may report what it ran. It may not speak for the client's hooks.
fn distrust(mut record: Record) -> Option<Record> {
    if !matches!(
        record.event,
        Event::ProxyStarted(_) | Event::ProxyEnded(..) | Event::Rated(_)
    ) {
        return None;
    }
    record.scrub();
    record.origin.owner = None;
    record.time_ms = record.time_ms.clamp(0, now_ms());
    Some(record)
}

#[cfg(test)]
mod tests;
