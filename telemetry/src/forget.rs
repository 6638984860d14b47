//! `reins forget`.

use anyhow::Result;
use reins_config::stable_hash;
use reins_journal::now_ms;

use crate::store::{Store, run, select};
use crate::{blocks, retention};

/// What to forget: the calls that meet all the given conditions.
#[derive(Debug, Clone, Default)]
pub struct Forget {
    /// A project's root.
    pub project: Option<String>,
    pub session: Option<String>,
    pub before_ms: Option<i64>,
}

pub(crate) fn hash_of(name: Option<&str>) -> Option<i64> {
    name.map(|name| stable_hash(name.as_bytes()) as i64)
}

impl Store {
    /// Removes calls with their outputs, leaving no trace in the file. Returns how many.
    pub fn forget(&mut self, what: &Forget) -> Result<usize> {
        const CHOSEN: &str = "(?1 IS NULL OR project = ?1) AND (?2 IS NULL OR session = ?2)";
        let before_ms = what.before_ms.unwrap_or(i64::MAX);
        let params = (&what.project, &what.session, before_ms);
        let transaction = self.connection.transaction()?;
        let copies = format!("seq IN (SELECT seq FROM calls WHERE {CHOSEN} AND time_ms < ?3)");
        retention::remove_saved(&transaction, &copies, params)?;
        let removed = run(
            &transaction,
            &format!("DELETE FROM calls WHERE {CHOSEN} AND time_ms < ?3"),
            params,
        )?;
        run(
            &transaction,
            &format!("DELETE FROM sessions WHERE {CHOSEN} AND seen_ms < ?3"),
            params,
        )?;
        let halves = "DELETE FROM halves WHERE (?1 IS NULL OR record ->> '$.origin.project' = ?1)
             AND (?2 IS NULL OR session = ?2) AND time_ms < ?3";
        run(&transaction, halves, params)?;
        let hashes = (
            hash_of(what.project.as_deref()),
            hash_of(what.session.as_deref()),
            before_ms.min(now_ms()),
        );
        run(
            &transaction,
            "INSERT INTO forgotten VALUES (?, ?, ?)",
            hashes,
        )?;
        transaction.commit()?;
        blocks::pack_missing(&self.connection)?;
        // Deleted text stays in free pages and in the log until both are rewritten.
        self.connection
            .execute_batch("VACUUM; PRAGMA wal_checkpoint(TRUNCATE);")?;
        Ok(removed)
    }

    /// The roots of all projects that have calls.
    pub fn projects(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT project FROM calls WHERE project IS NOT NULL ORDER BY 1";
        select(&self.connection, sql, [], |row| row.get(0))
    }
}
