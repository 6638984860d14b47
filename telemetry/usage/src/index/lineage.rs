//! Which Codex threads may hold copies of each other's requests.
//!
//! A fork replays its ancestors' counters under new timestamps. Their logs can be read in any
//! order, so a step is checked against the thread's elders and taken away from its descendants.

use anyhow::Result;
use rusqlite::{Connection, params};

use crate::logs::Thread;

pub(super) struct Kin {
    pub thread: Thread,
    /// Threads whose steps this one may replay.
    pub ancestors: Vec<i64>,
    /// Other forks of a parent whose own log was never seen. What they share is the parent's.
    pub siblings: Vec<i64>,
    pub descendants: Vec<i64>,
}

impl Kin {
    /// Notes the thread, and looks up its relatives.
    pub fn of(connection: &Connection, thread: Thread) -> Result<Self> {
        let note = "INSERT INTO threads VALUES (?1, ?2, ?3)
            ON CONFLICT DO UPDATE SET parent = ?2, forked = ?3 WHERE parent IS NULL AND ?2 IS NOT NULL";
        connection.prepare_cached(note)?.execute(params![
            thread.id,
            thread.parent,
            thread.forked
        ])?;
        let related = |sql| -> Result<Vec<i64>> {
            let mut statement = connection.prepare_cached(sql)?;
            Ok(statement
                .query_map([thread.id], |row| row.get(0))?
                .collect::<Result<_, _>>()?)
        };
        let ancestors = related(
            "WITH RECURSIVE line(id) AS (VALUES (?1) UNION SELECT parent FROM threads JOIN line USING (id))
             SELECT id FROM line WHERE id != ?1",
        )?;
        let siblings = related(
            "SELECT other.id FROM threads AS own JOIN threads AS other USING (parent)
             WHERE own.id = ?1 AND other.id != ?1 AND own.forked AND other.forked
                 AND NOT EXISTS (SELECT 1 FROM threads WHERE id = own.parent)",
        )?;
        let mut descendants = related(
            "WITH RECURSIVE line(id) AS (VALUES (?1) UNION SELECT threads.id FROM threads JOIN line ON parent = line.id)
             SELECT id FROM line WHERE id != ?1",
        )?;
        // Damaged ids could form a circle, in which every copy would cancel the others.
        descendants.retain(|descendant| !ancestors.contains(descendant));
        Ok(Self {
            thread,
            ancestors,
            siblings,
            descendants,
        })
    }
}

/// The key of a thread's step. Both halves are digests already.
pub(super) fn step_key(thread: i64, counters: i64) -> i64 {
    thread.wrapping_add(counters)
}
