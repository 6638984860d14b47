//! The open store.

use std::path::PathBuf;

use anyhow::Result;
use reins_config::Paths;
use reins_journal::Journal;
use rusqlite::{Connection, OptionalExtension};

use crate::{Settings, database};

pub(crate) const MIGRATIONS: &[&str] = &[include_str!("../migrations/0001_calls.sql")];

pub struct Store {
    pub(crate) connection: Connection,
    pub(crate) journal: Journal,
    pub(crate) retention_days: u32,
    path: PathBuf,
}

impl Store {
    /// Opens the store and drains the journal into it.
    pub fn open(paths: &Paths, settings: &Settings) -> Result<Self> {
        let path = Self::path(paths);
        let is_read_only = path.exists()
            && rustix::fs::access(&paths.data_dir, rustix::fs::Access::WRITE_OK).is_err();
        let open = if is_read_only {
            database::open_read_only
        } else {
            database::open
        };
        let mut store = Self {
            connection: open(&path, MIGRATIONS)?,
            journal: Journal::new(paths.journal_dir()),
            retention_days: settings.retention_days,
            path,
        };
        store.drain()?;
        Ok(store)
    }

    pub fn path(paths: &Paths) -> PathBuf {
        paths.data_dir.join("telemetry.db")
    }

    /// Runs `work`. If that finds the file damaged, sets it aside and runs `work` on a new one.
    pub fn recovering<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(error) if database::is_corruption(&error) => {
                self.connection = Connection::open_in_memory()?;
                self.connection = database::replace_if_damaged(&self.path, MIGRATIONS)?;
                work(self)
            }
            done => done,
        }
    }

    /// Journal lines that could not be read, as after a full disk.
    pub fn lost_records(&self) -> Result<u64> {
        Ok(counter(&self.connection, "lost_records")? as u64)
    }
}

pub(crate) fn counter(connection: &Connection, name: &str) -> Result<i64> {
    let mut select = connection.prepare_cached("SELECT value FROM counters WHERE name = ?")?;
    Ok(select
        .query_row([name], |row| row.get(0))
        .optional()?
        .unwrap_or(0))
}

pub(crate) fn set_counter(connection: &Connection, name: &str, value: i64) -> Result<()> {
    run(
        connection,
        "REPLACE INTO counters VALUES (?, ?)",
        (name, value),
    )
    .map(drop)
}

/// Executes a cached statement, and returns the number of rows that it changed.
pub(crate) fn run(
    connection: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
) -> Result<usize> {
    Ok(connection.prepare_cached(sql)?.execute(params)?)
}

/// All rows of a cached query.
pub(crate) fn select<T>(
    connection: &Connection,
    sql: &str,
    params: impl rusqlite::Params,
    read: impl FnMut(&rusqlite::Row) -> rusqlite::Result<T>,
) -> Result<Vec<T>> {
    let mut statement = connection.prepare_cached(sql)?;
    Ok(statement
        .query_map(params, read)?
        .collect::<Result<_, _>>()?)
}
