//! Reading and writing single rows of `calls`.

use anyhow::Result;
use reins_journal::{Call, Ending, Origin, State};
use rusqlite::{Connection, params};

use crate::calls::state_in;
use crate::store::{run, select};

/// What a record needs to know about the row that it belongs to.
pub struct Known {
    pub seq: i64,
    pub state: State,
    pub digest: i64,
    pub is_exec: bool,

    /// The row was closed for want of news, and any real outcome replaces that.
    pub is_presumed: bool,
}

/// The newest row of the origin's session that meets `condition`, in which `?3` is `key`.
pub fn find(
    connection: &Connection,
    origin: &Origin,
    condition: &str,
    key: impl rusqlite::ToSql,
) -> Result<Option<Known>> {
    let sql = format!(
        "SELECT seq, state, digest, kind = 'exec', state = 'interrupted' AND exit_code IS NULL
         FROM calls WHERE agent = ?1 AND session = ?2 AND {condition}"
    );
    let rows = select(
        connection,
        &sql,
        (&origin.agent, session_of(origin), key),
        |row| {
            Ok(Known {
                seq: row.get(0)?,
                state: state_in(row, 1)?,
                digest: row.get(2)?,
                is_exec: row.get(3)?,
                is_presumed: row.get(4)?,
            })
        },
    )?;
    Ok(rows.into_iter().max_by_key(|row| row.seq))
}

pub fn session_of(origin: &Origin) -> &str {
    origin.session.as_deref().unwrap_or_default()
}

/// Adds a running call, unless its id is taken.
pub fn insert(
    connection: &Connection,
    kind: &str,
    time_ms: i64,
    origin: &Origin,
    call: &Call,
) -> Result<Option<i64>> {
    let added = run(
        connection,
        "INSERT OR IGNORE INTO calls (id, time_ms, changed_ms, kind, agent, session, subagent, project, branch, tool,
             command, label, digest, is_shell, may_edit, recalls, owner_pid, owner_scope, exec_id, state)
         VALUES (?1, ?2, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, 'running')",
        params![
            call.id, time_ms, kind, origin.agent, session_of(origin), origin.subagent, origin.project, origin.branch,
            call.tool, call.command, call.label, call.digest, call.is_shell, call.may_edit, call.recalls,
            origin.owner.map(|owner| owner.pid), origin.owner.map(|owner| owner.scope), call.runs_exec.then_some(""),
        ],
    )?;
    Ok((added > 0).then(|| connection.last_insert_rowid()))
}

/// When a call that ended at `time_ms` began.
pub fn start_of(time_ms: i64, ending: &Ending) -> i64 {
    time_ms
        .saturating_sub(storable(ending.duration_ms).unwrap_or(0))
        .max(0)
}

pub fn set_outcome(connection: &Connection, seq: i64, time_ms: i64, ending: &Ending) -> Result<()> {
    run(
        connection,
        "UPDATE calls SET state = ?, changed_ms = ?, exit_code = ?, signal = ?, score = ?,
             duration_ms = coalesce(?, duration_ms), task = coalesce(task, ?) WHERE seq = ?",
        params![
            ending.state.name(),
            time_ms,
            ending.exit_code,
            ending.signal,
            ending.score.filter(|score| (1..=5).contains(score)),
            storable(ending.duration_ms),
            ending.task,
            seq,
        ],
    )
    .map(drop)
}

/// Sizes, resources and output. The first to distil has the true figures, and the proxy's beat a
/// hook's: each sees only what the one before it left.
pub fn set_measures(
    connection: &Connection,
    seq: i64,
    time_ms: i64,
    ending: &Ending,
    from_proxy: bool,
) -> Result<()> {
    let distilled = ending.distilled.as_ref();
    let copies = distilled.map_or(&[][..], |distilled| &distilled.copies);
    let saved_id = copies.first().map(|(id, _)| id);
    let changed = run(
        connection,
        "UPDATE calls SET cpu_ms = coalesce(?1, cpu_ms), peak_memory_bytes = coalesce(?2, peak_memory_bytes),
             raw_bytes = coalesce(?3, raw_bytes), baseline_bytes = coalesce(?4, baseline_bytes), distilled_bytes = ?5, saved_id = ?6
         WHERE seq = ?8 AND (?7 OR NOT proxied) AND distilled_bytes IS NULL",
        params![
            storable(ending.cpu_ms), storable(ending.peak_memory_bytes), storable(ending.raw_bytes),
            storable(ending.baseline_bytes.or(ending.raw_bytes)), storable(distilled.map(|distilled| distilled.bytes)),
            saved_id, from_proxy, seq,
        ],
    )?;
    if from_proxy {
        run(
            connection,
            "UPDATE calls SET proxied = 1 WHERE seq = ?",
            [seq],
        )?;
    }
    if let Some(excerpt) = ending.excerpt.as_ref().filter(|_| changed > 0) {
        run(
            connection,
            "REPLACE INTO outputs VALUES (?, ?)",
            (seq, excerpt),
        )?;
    }
    for (id, path) in copies {
        // The path may come from a sandbox, and is later read and removed.
        let is_copy = ["reins", "saved"]
            .iter()
            .any(|folder| path.ends_with(format!("{folder}/{id}.log")));
        if is_copy && path.is_absolute() && id.bytes().all(|byte| byte.is_ascii_alphanumeric()) {
            run(
                connection,
                "INSERT OR IGNORE INTO saved VALUES (?, ?, ?, ?)",
                (id, seq, path.to_string_lossy(), time_ms),
            )?;
        }
    }
    Ok(())
}

/// No true figure is this large, and sums of such figures stay in range.
fn storable(figure: Option<u64>) -> Option<i64> {
    figure
        .filter(|&figure| figure < 1 << 42)
        .map(|figure| figure as i64)
}
