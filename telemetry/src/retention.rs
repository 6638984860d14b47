//! Removing what has grown old.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::Result;
use reins_config::files::remove_if_present;
use reins_journal::now_ms;
use rusqlite::Connection;

use crate::store::{Store, counter, run, select, set_counter};

const HOUR_MS: i64 = 3_600_000;
const DAY_MS: i64 = 24 * HOUR_MS;
const OUTPUT_DAYS: i64 = 30;
const SWEEP_EVERY_MS: i64 = HOUR_MS / 6;

impl Store {
    /// The folders that hold saved full texts.
    pub fn saved_output_folders(&self) -> Result<BTreeSet<PathBuf>> {
        let paths = select(&self.connection, "SELECT path FROM saved", [], |row| {
            row.get::<_, String>(0)
        })?;
        Ok(paths
            .iter()
            .filter_map(|path| Some(Path::new(path).parent()?.to_owned()))
            .collect())
    }

    /// Where the full text of a distilled output was saved, if it has not expired.
    pub fn saved_output_path(&self, id: &str) -> Result<Option<PathBuf>> {
        let paths = select(
            &self.connection,
            "SELECT path FROM saved WHERE id = ?",
            [id],
            |row| row.get::<_, String>(0),
        )?;
        Ok(paths.into_iter().next().map(PathBuf::from))
    }
}

/// Sweeps if it is time to, or if the setting has changed. Says whether a call was removed.
pub(crate) fn enforce(connection: &Connection, retention_days: u32) -> Result<bool> {
    let (now, days) = (now_ms(), i64::from(retention_days));
    let is_recent = (now - counter(connection, "swept_ms")?).abs() < SWEEP_EVERY_MS;
    if is_recent && counter(connection, "retention_days")? == days {
        return Ok(false);
    }
    let transaction = connection.unchecked_transaction()?;
    let mut removed = 0;
    if days > 0 {
        removed = run(
            connection,
            "DELETE FROM calls WHERE time_ms < ?",
            [now - days * DAY_MS],
        )?;
        run(
            connection,
            "DELETE FROM sessions WHERE seen_ms < ?",
            [now - days * DAY_MS],
        )?;
    }
    let old_outputs =
        "DELETE FROM outputs WHERE (SELECT time_ms FROM calls WHERE calls.seq = outputs.seq) < ?";
    run(connection, old_outputs, [now - OUTPUT_DAYS * DAY_MS])?;
    remove_saved(connection, "time_ms < ?", [now - DAY_MS + SWEEP_EVERY_MS])?;
    set_counter(connection, "swept_ms", now)?;
    set_counter(connection, "retention_days", days)?;
    transaction.commit()?;
    Ok(removed > 0)
}

/// Removes the full texts that meet `condition`, files and rows.
pub(crate) fn remove_saved(
    connection: &Connection,
    condition: &str,
    params: impl rusqlite::Params,
) -> Result<()> {
    let sql = format!("DELETE FROM saved WHERE {condition} RETURNING path");
    for path in select(connection, &sql, params, |row| row.get::<_, String>(0))? {
        if let Err(error) = remove_if_present(Path::new(&path)) {
            tracing::warn!(%error, "cannot remove {path:?}");
        }
    }
    Ok(())
}
