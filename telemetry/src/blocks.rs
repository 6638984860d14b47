//! The figures of all calls, packed for reports.
//!
//! SQLite needs about a second to step through a million rows, and totals kept ahead of time could
//! give neither exact percentiles nor every filter. So each 2,048 rows are also kept as one blob.

use std::collections::HashMap;

use anyhow::Result;
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior};
use serde::{Deserialize, Serialize};

use crate::Filter;
use crate::store::{run, select};

/// The schema's triggers shift by the same amount.
const SHIFT: u32 = 11;

/// Changing this layout needs a migration that empties `blocks`.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Block {
    /// What the names in `calls` stand for. The first is empty, for what is unknown.
    pub names: Vec<String>,
    pub calls: Vec<Figures>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Figures {
    pub seq: u32,
    #[serde(with = "postcard::fixint::le")]
    pub time_ms: i64,
    #[serde(with = "postcard::fixint::le")]
    pub digest: i64,
    pub agent: u16,
    pub session: u16,
    pub project: u16,
    pub tool: u16,
    /// For a recall, the label of the call whose output it reads.
    pub label: u16,
    pub flags: u8,
    /// 0 if there is none.
    pub score: u8,
    pub duration_ms: Option<u32>,
    pub raw_bytes: u64,
    pub baseline_bytes: u64,
    pub distilled_bytes: Option<u64>,
}

impl Figures {
    pub const FAILED: u8 = 1;
    pub const PASSED: u8 = 2;
    pub const SHELL: u8 = 4;
    pub const EDITS: u8 = 8;
    pub const RATING: u8 = 16;
    pub const RECALL: u8 = 32;

    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }
}

/// Gives `visit` each block in the order of recording, holding only the calls that pass `filter`.
pub(crate) fn scan(
    connection: &Connection,
    filter: &Filter,
    mut visit: impl FnMut(&Block),
) -> Result<()> {
    let snapshot = Transaction::new_unchecked(connection, TransactionBehavior::Deferred)?;
    let mut stored = snapshot.prepare_cached(
        "SELECT newest_ms, iif(newest_ms >= ?, packed, x'') FROM blocks WHERE number = ?",
    )?;
    let since_ms = filter.since_ms.unwrap_or(i64::MIN);
    for number in numbers(connection)? {
        let unpacked = stored.query_row((since_ms, number), |row| {
            let is_older = row.get::<_, i64>(0)? < since_ms;
            Ok(if is_older {
                Some(Block::default())
            } else {
                postcard::from_bytes(row.get_ref(1)?.as_blob()?).ok()
            })
        });
        let mut block = match unpacked.optional()?.flatten().filter(Block::is_sound) {
            Some(block) => block,
            None => build(connection, number)?,
        };
        if *filter != Filter::default() {
            block.calls.retain(filter.for_block(&block));
        }
        if !block.calls.is_empty() {
            visit(&block);
        }
    }
    Ok(())
}

impl Block {
    fn is_sound(&self) -> bool {
        let highest = |call: &Figures| {
            call.agent
                .max(call.session)
                .max(call.project)
                .max(call.tool)
                .max(call.label)
        };
        self.calls
            .iter()
            .all(|call| usize::from(highest(call)) < self.names.len())
    }
}

/// Packs each block that lacks its blob, but for the last, which is still growing.
pub(crate) fn pack_missing(connection: &Connection) -> Result<()> {
    let packed = select(
        connection,
        "SELECT number FROM blocks ORDER BY 1",
        [],
        |row| row.get::<_, i64>(0),
    )?;
    for number in numbers(connection)?
        .rev()
        .skip(1)
        .filter(|number| packed.binary_search(number).is_err())
    {
        let transaction = connection.unchecked_transaction()?;
        let block = build(connection, number)?;
        let newest_ms = block
            .calls
            .iter()
            .map(|call| call.time_ms)
            .max()
            .unwrap_or(0);
        run(
            connection,
            "REPLACE INTO blocks VALUES (?, ?, ?)",
            (number, newest_ms, postcard::to_stdvec(&block)?),
        )?;
        transaction.commit()?;
    }
    Ok(())
}

fn numbers(connection: &Connection) -> Result<std::ops::Range<i64>> {
    let sql = "SELECT coalesce((SELECT min(seq) FROM calls), 0), coalesce((SELECT max(seq) FROM calls), -1)";
    let (first, last): (i64, i64) = connection
        .prepare_cached(sql)?
        .query_row([], |row| Ok((row.get(0)?, row.get(1)?)))?;
    Ok(first >> SHIFT..(last >> SHIFT) + 1)
}

fn build(connection: &Connection, number: i64) -> Result<Block> {
    let mut names = vec![String::new()];
    let mut known = HashMap::from([(String::new(), 0)]);
    let calls = select(
        connection,
        "SELECT seq, time_ms, digest, agent, session, project, tool,
             iif(recalls IS NULL, label, (SELECT label FROM calls AS saved WHERE saved.saved_id = calls.recalls)),
             state, coalesce(score, 0), min(duration_ms, 4294967295),
             coalesce(raw_bytes, 0), coalesce(baseline_bytes, 0), distilled_bytes,
             is_shell, may_edit AND state != 'denied', kind = 'rating', recalls IS NOT NULL
         FROM calls WHERE seq >= ? AND seq < ?",
        (number << SHIFT, (number + 1) << SHIFT),
        |row| {
            let mut name = |column| -> rusqlite::Result<u16> {
                let name = row.get_ref(column)?.as_str_or_null()?.unwrap_or_default();
                if let Some(&index) = known.get(name) {
                    return Ok(index);
                }
                known.insert(name.to_owned(), names.len() as u16);
                names.push(name.to_owned());
                Ok(names.len() as u16 - 1)
            };
            let mut flags = match row.get_ref(8)?.as_str()? {
                "failed" => Figures::FAILED,
                "ok" => Figures::PASSED,
                _ => 0,
            };
            for (column, flag) in (14..).zip([Figures::SHELL, Figures::EDITS, Figures::RATING, Figures::RECALL]) {
                flags |= if row.get(column)? { flag } else { 0 };
            }
            Ok(Figures {
                seq: row.get(0)?,
                time_ms: row.get(1)?,
                digest: row.get(2)?,
                agent: name(3)?,
                session: name(4)?,
                project: name(5)?,
                tool: name(6)?,
                label: name(7)?,
                flags,
                score: row.get(9)?,
                duration_ms: row.get(10)?,
                raw_bytes: row.get(11)?,
                baseline_bytes: row.get(12)?,
                distilled_bytes: row.get(13)?,
            })
        },
    )?;
    Ok(Block { names, calls })
}
