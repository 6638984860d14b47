//! Making one row of the hook's half and the proxy's half of a call.
//!
//! Claude Code tells the proxy no call id, and identical commands overlap and end out of order.
//! So the proxy's half waits until an after-hook claims it by command, exit code and last line.
//! Halves that agree in all three are interchangeable.

use anyhow::Result;
use reins_journal::{Call, Ending, Event, Record, State};
use rusqlite::Connection;

use super::rows::{self, session_of};
use crate::store::{run, select};

/// How long after the client gave a call up its shell may still be exiting.
const EXIT_GRACE_MS: i64 = 5000;
const UNJOINED_OPEN: &str = "state IN ('running', 'waiting', 'background') AND kind = 'hook' AND task IS NULL AND digest = ?3";

/// `reins exec` typed by a hooked agent is that agent's call. Any other is a call of its own.
pub(super) fn proxy_started(connection: &Connection, record: &Record, call: &Call) -> Result<()> {
    let adopted = run(
        connection,
        "UPDATE calls SET exec_id = ?1 WHERE seq = (
             SELECT seq FROM calls WHERE state IN ('running', 'waiting', 'background') AND session = ?2 AND exec_id = ''
             ORDER BY label IS NOT ?3, seq LIMIT 1)",
        (&call.id, session_of(&record.origin), &call.label),
    )?;
    if adopted == 0 {
        rows::insert(connection, "exec", record.time_ms, &record.origin, call)?;
    }
    Ok(())
}

pub(super) fn proxy_ended(
    connection: &Connection,
    record: &Record,
    call: &Call,
    ending: &Ending,
) -> Result<()> {
    let origin = &record.origin;
    if let Some(row) = rows::find(connection, origin, "exec_id = ?3", &call.id)? {
        // The call may do more than this command, so its outcome is left to its own halves.
        return rows::set_measures(connection, row.seq, record.time_ms, ending, false);
    }
    let own_row = rows::find(connection, origin, "id = ?3", &call.id)?.filter(|row| row.is_exec);
    let row = match own_row {
        Some(row) => Some(row),
        None => rows::find(connection, origin, "task = ?3", &call.id)?,
    };
    let Some(row) = row else {
        let half = (
            session_of(origin),
            call.digest,
            record.time_ms,
            serde_json::to_string(record)?,
        );
        return run(connection, "INSERT INTO halves VALUES (?, ?, ?, ?)", half).map(drop);
    };
    let was_stopped = row.state == State::Interrupted && !row.is_exec && ending.state == State::Ok;
    if (row.state.is_open() || row.is_presumed) && !was_stopped {
        rows::set_outcome(connection, row.seq, record.time_ms, ending)?;
    }
    rows::set_measures(connection, row.seq, record.time_ms, ending, true)
}

struct Half {
    rowid: i64,
    record: Record,
    call: Call,
    ending: Ending,
}

fn halves(
    connection: &Connection,
    condition: &str,
    params: impl rusqlite::Params,
) -> Result<Vec<Half>> {
    let sql = format!("SELECT rowid, record FROM halves WHERE {condition} ORDER BY time_ms");
    let stored = select(connection, &sql, params, |row| {
        Ok((row.get(0)?, row.get::<_, String>(1)?))
    })?;
    let parsed = stored.into_iter().filter_map(|(rowid, json)| {
        let record: Record = serde_json::from_str(&json).ok()?;
        let Event::ProxyEnded(call, ending) = record.event.clone() else {
            return None;
        };
        Some(Half {
            rowid,
            record,
            call,
            ending,
        })
    });
    Ok(parsed.collect())
}

fn attach(connection: &Connection, seq: i64, half: &Half) -> Result<()> {
    rows::set_measures(connection, seq, half.record.time_ms, &half.ending, true)?;
    run(
        connection,
        "DELETE FROM halves WHERE rowid = ?",
        [half.rowid],
    )
    .map(drop)
}

/// Gives the row whose hook just reported `hook` the waiting half that fits it best.
pub(super) fn claim_half(
    connection: &Connection,
    seq: i64,
    record: &Record,
    call: &Call,
    hook: &Ending,
) -> Result<()> {
    let condition = "session = ? AND digest = ? AND time_ms >= (SELECT time_ms FROM calls WHERE seq = ? AND NOT proxied)";
    let waiting = halves(
        connection,
        condition,
        (session_of(&record.origin), call.digest, seq),
    )?;
    let fitting = waiting
        .iter()
        .filter(|half| hook.task.as_ref().is_none_or(|task| *task == half.call.id));
    let best = fitting.min_by_key(|half| {
        (
            half.ending.exit_code != hook.exit_code,
            half.ending.tail_digest != hook.tail_digest,
        )
    });
    let Some(half) = best else { return Ok(()) };
    if hook.state == State::Background {
        rows::set_outcome(connection, seq, half.record.time_ms, &half.ending)?;
    } else if hook.state == State::Ok && half.ending.exit_code.is_some() {
        // The client reports no status for what it takes as a success.
        run(
            connection,
            "UPDATE calls SET exit_code = ? WHERE seq = ?",
            (half.ending.exit_code, seq),
        )?;
    }
    attach(connection, seq, half)
}

/// Places the halves that no after-hook will claim: that of an interrupted call joins its row, and
/// a command that the user typed into the client gets a row of its own.
pub(super) fn settle_halves(connection: &Connection, sealed_ms: i64) -> Result<()> {
    for half in halves(connection, "time_ms <= ?", [sealed_ms])? {
        let Half {
            record,
            call,
            ending,
            ..
        } = &half;
        let start_ms = rows::start_of(record.time_ms, ending);
        let could_own = format!("{UNJOINED_OPEN} AND time_ms <= {}", record.time_ms);
        if rows::find(connection, &record.origin, &could_own, call.digest)?.is_some() {
            continue;
        }
        let closed = select(
            connection,
            "SELECT seq FROM calls WHERE time_ms BETWEEN ?1 - 86400000 AND ?1 AND changed_ms >= ?1 - ?2
                 AND session = ?3 AND digest = ?4 AND kind = 'hook' AND state != 'denied' AND NOT proxied AND task IS NULL
             ORDER BY time_ms DESC LIMIT 1",
            (record.time_ms, EXIT_GRACE_MS, session_of(&record.origin), call.digest),
            |row| row.get(0),
        )?;
        if let Some(&seq) = closed.first() {
            run(
                connection,
                "UPDATE calls SET duration_ms = coalesce(duration_ms, ?) WHERE seq = ?",
                (record.time_ms - start_ms, seq),
            )?;
            attach(connection, seq, &half)?;
        } else if let Some(seq) = rows::insert(connection, "shell", start_ms, &record.origin, call)?
        {
            rows::set_outcome(connection, seq, record.time_ms, ending)?;
            attach(connection, seq, &half)?;
        } else {
            run(
                connection,
                "DELETE FROM halves WHERE rowid = ?",
                [half.rowid],
            )?;
        }
    }
    Ok(())
}
