//! Single calls, for lists and the live feed.

use anyhow::Result;
use jiff::Timestamp;
use reins_journal::State;
use rusqlite::Row;
use serde::Serialize;

use crate::store::{Store, select};
use crate::{Filter, blocks};

const COLUMNS: &str = "seq, id, time_ms, agent, nullif(session, ''), subagent, project, branch, tool, command, label, state,
    exit_code, signal, duration_ms, cpu_ms, peak_memory_bytes, raw_bytes, baseline_bytes, distilled_bytes, score, note, saved_id";

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct CallRow {
    /// The key for [`Store::call_output`].
    #[serde(skip)]
    pub seq: i64,
    pub id: String,
    pub time: Timestamp,
    pub agent: String,
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub tool: String,
    pub command: Option<String>,
    pub label: Option<String>,
    pub state: State,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub duration_ms: Option<u64>,
    pub cpu_ms: Option<u64>,
    pub peak_memory_bytes: Option<u64>,
    pub raw_bytes: Option<u64>,
    /// What the client would have shown without reins.
    pub baseline_bytes: Option<u64>,
    pub distilled_bytes: Option<u64>,
    pub score: Option<u8>,
    pub note: Option<String>,
    /// For `reins recall`.
    pub recall_id: Option<String>,
}

/// How many of an agent's latest shell calls the proxy did not see, counted back from the newest.
#[derive(Debug, Clone, Copy, PartialEq, Serialize)]
pub struct Wrapping {
    pub looked_at: usize,
    pub unwrapped_in_a_row: usize,
}

impl Store {
    /// The newest `limit` calls, newest first, running ones included. A limit of 0 means all.
    pub fn calls(&self, filter: &Filter, limit: usize) -> Result<Vec<CallRow>> {
        let mut calls = Vec::new();
        self.each_call(filter, limit, |call| {
            calls.push(call);
            Ok(())
        })?;
        Ok(calls)
    }

    /// As [`calls`](Self::calls), without holding them all.
    pub fn each_call(
        &self,
        filter: &Filter,
        limit: usize,
        mut take: impl FnMut(CallRow) -> Result<()>,
    ) -> Result<()> {
        let limit = if limit == 0 { usize::MAX } else { limit };
        if *filter == Filter::default() {
            let sql = format!("SELECT {COLUMNS} FROM calls ORDER BY time_ms DESC, seq DESC");
            let mut statement = self.connection.prepare_cached(&sql)?;
            return statement
                .query_map([], read)?
                .take(limit)
                .try_for_each(|call| take(call?));
        }
        let mut chosen = Vec::new();
        blocks::scan(&self.connection, filter, |block| {
            chosen.extend(block.calls.iter().map(|call| (call.time_ms, call.seq)));
        })?;
        chosen.sort();
        for (_, seq) in chosen.into_iter().rev().take(limit) {
            self.call(seq.into())?.map(&mut take).transpose()?;
        }
        Ok(())
    }

    pub(crate) fn call(&self, seq: i64) -> Result<Option<CallRow>> {
        Ok(select(
            &self.connection,
            &format!("SELECT {COLUMNS} FROM calls WHERE seq = ?"),
            [seq],
            read,
        )?
        .pop())
    }

    /// The stored text of a noisy or failed call: distilled, redacted and bounded.
    pub fn call_output(&self, seq: i64) -> Result<Option<String>> {
        Ok(select(
            &self.connection,
            "SELECT text FROM outputs WHERE seq = ?",
            [seq],
            |row| row.get(0),
        )?
        .pop())
    }

    pub fn wrapping(&self, agent: &str) -> Result<Wrapping> {
        let proxied = select(
            &self.connection,
            "SELECT proxied FROM (SELECT * FROM calls ORDER BY seq DESC LIMIT 2000)
             WHERE agent = ? AND kind = 'hook' AND is_shell AND exit_code IS NOT NULL ORDER BY seq DESC LIMIT 50",
            [agent],
            |row| row.get::<_, bool>(0),
        )?;
        let unwrapped_in_a_row = proxied.iter().take_while(|&&proxied| !proxied).count();
        Ok(Wrapping {
            looked_at: proxied.len(),
            unwrapped_in_a_row,
        })
    }
}

pub(crate) fn state_in(row: &Row, column: usize) -> rusqlite::Result<State> {
    let name = row.get_ref(column)?.as_str()?;
    Ok(State::ALL
        .into_iter()
        .find(|state| state.name() == name)
        .unwrap_or(State::Interrupted))
}

fn read(row: &Row) -> rusqlite::Result<CallRow> {
    Ok(CallRow {
        seq: row.get(0)?,
        id: row.get(1)?,
        time: Timestamp::from_millisecond(row.get(2)?).unwrap_or_default(),
        agent: row.get(3)?,
        session: row.get(4)?,
        subagent: row.get(5)?,
        project: row.get(6)?,
        branch: row.get(7)?,
        tool: row.get(8)?,
        command: row.get(9)?,
        label: row.get(10)?,
        state: state_in(row, 11)?,
        exit_code: row.get(12)?,
        signal: row.get(13)?,
        duration_ms: row.get(14)?,
        cpu_ms: row.get(15)?,
        peak_memory_bytes: row.get(16)?,
        raw_bytes: row.get(17)?,
        baseline_bytes: row.get(18)?,
        distilled_bytes: row.get(19)?,
        score: row.get(20)?,
        note: row.get(21)?,
        recall_id: row.get(22)?,
    })
}
