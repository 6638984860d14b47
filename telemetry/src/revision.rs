//! Telling cheaply whether the store has changed, for readers that poll it.

use anyhow::Result;

use crate::Store;

impl Store {
    /// A value that differs after any write, this process's or another's.
    pub fn revision(&self) -> Result<(i64, u64)> {
        let mut others = self.connection.prepare_cached("PRAGMA data_version")?;
        Ok((
            others.query_row([], |row| row.get(0))?,
            self.connection.total_changes(),
        ))
    }
}
