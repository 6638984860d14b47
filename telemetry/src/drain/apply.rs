//! What each record means for the rows.

use anyhow::Result;
use reins_journal::{Call, Ending, Event, Rating, Record, State};
use rusqlite::Connection;

use super::{join, rows};
use crate::sessions;
use crate::store::run;

pub(super) fn record(connection: &Connection, record: &Record) -> Result<()> {
    let Record {
        time_ms,
        origin,
        event,
    } = record;
    match event {
        Event::ProxyStarted(call) => return join::proxy_started(connection, record, call),
        Event::ProxyEnded(call, ending) => {
            return join::proxy_ended(connection, record, call, ending);
        }
        Event::Rated(rating) => return rated(connection, record, rating),
        Event::Started(call) => started(connection, record, call)?,
        Event::Ended(call, ending) => ended(connection, record, call, ending)?,
        Event::Settled(call, state) => settled(connection, record, call, *state)?,
        Event::AwaitingApproval { digest, transcript } => {
            let running = "state IN ('running', 'waiting', 'background') AND state = 'running' AND digest = ?3";
            if let Some(row) = rows::find(connection, origin, running, digest)? {
                let transcript = transcript.as_ref().map(|path| path.to_string_lossy());
                run(
                    connection,
                    "UPDATE calls SET state = 'waiting', changed_ms = ?, transcript = ? WHERE seq = ?",
                    (time_ms, transcript, row.seq),
                )?;
            }
        }
        Event::TaskEnded { task, ending } => {
            if let Some(row) = rows::find(connection, origin, "task = ?3", task)? {
                // The proxy's verdict is the better one, but it takes a killed shell for a success.
                if row.state.is_open() || row.is_presumed || ending.state == State::Interrupted {
                    rows::set_outcome(connection, row.seq, *time_ms, ending)?;
                }
            }
        }
        Event::Withdrawn { id } => {
            run(
                connection,
                "DELETE FROM calls WHERE id = ? AND agent = ? AND session = ?",
                (id, &origin.agent, rows::session_of(origin)),
            )?;
        }
        Event::Session(_) => {}
    }
    sessions::note(connection, record)
}

fn started(connection: &Connection, record: &Record, call: &Call) -> Result<()> {
    // Some gateways number calls afresh in each turn. An id of Anthropic's never comes twice.
    let earlier = rows::find(connection, &record.origin, "id = ?3", &call.id)?;
    if let Some(earlier) = earlier.filter(|row| {
        !row.state.is_open() && (row.digest != call.digest || !call.id.starts_with("toolu_"))
    }) {
        run(
            connection,
            "UPDATE calls SET id = id || '#' || seq WHERE seq = ?",
            [earlier.seq],
        )?;
    }
    rows::insert(connection, "hook", record.time_ms, &record.origin, call).map(drop)
}

fn ended(connection: &Connection, record: &Record, call: &Call, ending: &Ending) -> Result<()> {
    rows::insert(
        connection,
        "hook",
        rows::start_of(record.time_ms, ending),
        &record.origin,
        call,
    )?;
    let Some(row) = rows::find(connection, &record.origin, "id = ?3", &call.id)? else {
        return Ok(());
    };
    rows::set_outcome(connection, row.seq, record.time_ms, ending)?;
    rows::set_measures(connection, row.seq, record.time_ms, ending, false)?;
    if call.is_shell {
        join::claim_half(connection, row.seq, record, call, ending)?;
    }
    Ok(())
}

fn settled(
    connection: &Connection,
    record: &Record,
    call: &Call,
    state: Option<State>,
) -> Result<()> {
    if state.is_some() {
        rows::insert(connection, "hook", record.time_ms, &record.origin, call)?;
    }
    let row = rows::find(connection, &record.origin, "id = ?3", &call.id)?;
    if let Some(row) =
        row.filter(|row| matches!(row.state, State::Running | State::Waiting) || row.is_presumed)
    {
        let state = state.unwrap_or(State::Denied);
        let ending = Ending {
            state,
            score: (state == State::Failed).then_some(2),
            ..Ending::default()
        };
        rows::set_outcome(connection, row.seq, record.time_ms, &ending)?;
    }
    Ok(())
}

fn rated(connection: &Connection, record: &Record, rating: &Rating) -> Result<()> {
    let call = Call {
        id: rating.id.clone(),
        tool: rating.tool.clone(),
        ..Call::default()
    };
    let Some(seq) = rows::insert(connection, "rating", record.time_ms, &record.origin, &call)?
    else {
        return Ok(());
    };
    let state = if matches!(rating.score, Some(..=2)) {
        State::Failed
    } else {
        State::Ok
    };
    let ending = Ending {
        state,
        score: rating.score,
        raw_bytes: Some(rating.command_bytes),
        ..Ending::default()
    };
    rows::set_outcome(connection, seq, record.time_ms, &ending)?;
    rows::set_measures(connection, seq, record.time_ms, &ending, false)?;
    run(
        connection,
        "UPDATE calls SET note = ? WHERE seq = ?",
        (&rating.note, seq),
    )
    .map(drop)
}
