//! Following a call past its approval prompt. No hook reports the user's yes, no or Esc, but the
//! transcript does.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use anyhow::Result;
use memchr::memmem;
use reins_journal::{State, now_ms};
use rusqlite::Connection;

use crate::calls::state_in;
use crate::store::{run, select};

/// The client writes little until the call ends, so the news is near the end.
const TAIL_BYTES: u64 = 128 * 1024;

/// Says whether any row changed. If a call has ended normally, its after-hook sets the row right.
pub(super) fn follow(connection: &Connection) -> Result<bool> {
    let asked = select(
        connection,
        "SELECT seq, id, transcript, state FROM calls
         WHERE state IN ('running', 'waiting', 'background') AND state != 'background' AND transcript IS NOT NULL",
        [],
        |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?, row.get::<_, String>(2)?, state_in(row, 3)?)),
    )?;
    let mut changed = 0;
    for (seq, id, transcript, state) in asked {
        let tail = tail(&transcript).unwrap_or_default();
        // The first key is that of a `call-started` line, the second that of a result.
        let [has_started, has_result] = ["toolUseId", "tool_use_id"]
            .map(|key| memmem::find(&tail, format!(r#""{key}":"{id}""#).as_bytes()).is_some());
        let next = match (has_started || state == State::Running, has_result) {
            (false, false) => State::Waiting,
            (false, true) => State::Denied,
            (true, false) => State::Running,
            (true, true) => State::Interrupted,
        };
        if next != state {
            let update = "UPDATE calls SET state = ?, changed_ms = ? WHERE seq = ? AND state = ?";
            changed += run(
                connection,
                update,
                (next.name(), now_ms(), seq, state.name()),
            )?;
        }
    }
    Ok(changed > 0)
}

fn tail(path: &str) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
