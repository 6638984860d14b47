//! Agent sessions: what each is doing, and closing the calls that one leaves open.

use anyhow::Result;
use reins_journal::{Event, Process, Record, SessionEvent, State, now_ms};
use rusqlite::{Connection, Row, params};

use crate::calls::state_in;
use crate::store::{Store, run, select};

/// Without a process to look for, silence this long ends a session and its calls.
const MAX_SILENCE_MS: i64 = 7 * 86_400_000;

#[derive(Debug, Clone, PartialEq)]
pub struct LiveSession {
    pub agent: String,
    pub session: String,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    pub context_window: Option<u64>,
    pub tmux_pane: Option<String>,
    pub activity: Activity,
    /// When `activity` began.
    pub since_ms: i64,
    pub seen_ms: i64,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Activity {
    Idle,
    /// The model has the turn.
    Working,
    Running {
        tool: String,
        command: Option<String>,
    },
    AwaitingApproval {
        tool: String,
        command: Option<String>,
    },
}

impl Store {
    /// Sessions whose hooks have fired and whose client still runs, the latest heard from first.
    pub fn live_sessions(&self) -> Result<Vec<LiveSession>> {
        let sessions = select(
            &self.connection,
            "SELECT agent, session, project, branch, model, context_window, tmux_pane, phase = 'working', phase_ms, seen_ms
             FROM sessions WHERE phase != 'closed' ORDER BY seen_ms DESC",
            [],
            |row| {
                Ok(LiveSession {
                    agent: row.get(0)?,
                    session: row.get(1)?,
                    project: row.get(2)?,
                    branch: row.get(3)?,
                    model: row.get(4)?,
                    context_window: row.get(5)?,
                    tmux_pane: row.get(6)?,
                    activity: if row.get(7)? { Activity::Working } else { Activity::Idle },
                    since_ms: row.get(8)?,
                    seen_ms: row.get(9)?,
                })
            },
        )?;
        sessions
            .into_iter()
            .map(|session| self.with_open_call(session))
            .collect()
    }

    fn with_open_call(&self, mut session: LiveSession) -> Result<LiveSession> {
        let open = select(
            &self.connection,
            "SELECT state, changed_ms, tool, command FROM calls
             WHERE state IN ('running', 'waiting', 'background') AND state != 'background' AND session = ? AND agent = ?
             ORDER BY state = 'waiting' DESC, seq DESC LIMIT 1",
            (&session.session, &session.agent),
            |row| Ok((state_in(row, 0)?, row.get(1)?, row.get(2)?, row.get(3)?)),
        )?;
        let Some((state, since_ms, tool, command)) = open.into_iter().next() else {
            return Ok(session);
        };
        session.since_ms = since_ms;
        session.activity = match state {
            State::Waiting => Activity::AwaitingApproval { tool, command },
            _ => Activity::Running { tool, command },
        };
        Ok(session)
    }

    /// The sessions that have ended and were heard from since `since_ms`, with when that last was.
    pub fn closed_sessions(&self, since_ms: i64) -> Result<Vec<(String, i64)>> {
        let sql = "SELECT session, seen_ms FROM sessions WHERE phase = 'closed' AND seen_ms >= ?";
        select(&self.connection, sql, [since_ms], |row| {
            Ok((row.get(0)?, row.get(1)?))
        })
    }

    /// When a hook of `agent` last fired.
    pub fn last_hook_ms(&self, agent: &str) -> Result<Option<i64>> {
        let sql = "SELECT max(seen_ms) FROM sessions WHERE agent = ?";
        Ok(self.connection.query_row(sql, [agent], |row| row.get(0))?)
    }
}

fn owner_in(row: &Row, column: usize) -> rusqlite::Result<Option<Process>> {
    let (pid, scope): (Option<i32>, Option<i64>) = (row.get(column)?, row.get(column + 1)?);
    Ok(pid.zip(scope).map(|(pid, scope)| Process { pid, scope }))
}

/// Takes in what a hook's record says about its session.
pub(crate) fn note(connection: &Connection, record: &Record) -> Result<()> {
    let Record {
        time_ms,
        origin,
        event,
    } = record;
    let Some(session) = &origin.session else {
        return Ok(());
    };
    let is_main = origin.subagent.is_none();
    let phase = match event {
        Event::Session(SessionEvent::Closed) => Some("closed"),
        Event::Session(SessionEvent::Opened | SessionEvent::Stopped) if is_main => Some("idle"),
        Event::Session(SessionEvent::Prompted) | Event::Started(_) | Event::Ended(..)
            if is_main =>
        {
            Some("working")
        }
        _ => None,
    };
    run(
        connection,
        "INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, coalesce(?10, 'working'), ?11, ?11)
         ON CONFLICT DO UPDATE SET seen_ms = ?11, phase = coalesce(?10, phase), phase_ms = iif(?10 IS NULL, phase_ms, ?11),
             project = iif(?12, ?3, project), branch = iif(?12, ?4, branch), model = iif(?12, coalesce(?5, model), model),
             context_window = iif(?12, coalesce(?6, context_window), context_window),
             tmux_pane = ?7, owner_pid = ?8, owner_scope = ?9",
        params![
            origin.agent, session, origin.project, origin.branch, origin.model,
            origin.context_window.and_then(|size| u32::try_from(size).ok()), origin.tmux_pane,
            origin.owner.map(|owner| owner.pid), origin.owner.map(|owner| owner.scope), phase, time_ms, is_main,
        ],
    )?;
    // Subagents and background commands outlive the main agent's turn, but not the session.
    if let Event::Session(
        event @ (SessionEvent::Prompted | SessionEvent::Stopped | SessionEvent::Closed),
    ) = event
    {
        run(
            connection,
            "UPDATE calls SET state = 'interrupted', changed_ms = ?1
             WHERE state IN ('running', 'waiting', 'background') AND session = ?2 AND agent = ?3 AND kind = 'hook'
                 AND (?4 OR (state != 'background' AND subagent IS ?5))",
            (time_ms, session, &origin.agent, *event == SessionEvent::Closed, &origin.subagent),
        )?;
    }
    Ok(())
}

/// Closes the calls and sessions of processes that have died. Says whether there were any.
pub(crate) fn close_abandoned(connection: &Connection) -> Result<bool> {
    let now = now_ms();
    let is_abandoned = |row: &Row| -> rusqlite::Result<bool> {
        let heard_ms: i64 = row.get(0)?;
        Ok(owner_in(row, 1)?.is_some_and(Process::is_known_dead)
            || now.saturating_sub(heard_ms) > MAX_SILENCE_MS)
    };
    let open_calls = "SELECT changed_ms, owner_pid, owner_scope, seq FROM calls WHERE state IN ('running', 'waiting', 'background')";
    let calls = select(connection, open_calls, [], |row| {
        Ok(is_abandoned(row)?.then_some(row.get::<_, i64>(3)?))
    })?;
    let open_sessions =
        "SELECT seen_ms, owner_pid, owner_scope, session FROM sessions WHERE phase != 'closed'";
    let sessions = select(connection, open_sessions, [], |row| {
        Ok(is_abandoned(row)?.then_some((row.get::<_, String>(3)?, row.get::<_, i64>(0)?)))
    })?;
    let mut closed = 0;
    for seq in calls.into_iter().flatten() {
        let close = "UPDATE calls SET state = 'interrupted', changed_ms = ? WHERE seq = ? AND state IN ('running', 'waiting', 'background')";
        closed += run(connection, close, (now, seq))?;
    }
    for session in sessions.into_iter().flatten() {
        closed += run(
            connection,
            "UPDATE sessions SET phase = 'closed' WHERE session = ? AND seen_ms = ?",
            session,
        )?;
    }
    Ok(closed > 0)
}
