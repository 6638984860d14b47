//! Noticing that the user has answered an approval prompt with no, for which no hook fires.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

use anyhow::Result;
use reins_journal::now_ms;
use rusqlite::Connection;

use super::join;
use crate::store::{run, select};

/// The client writes nothing more until the next prompt, so the answer is near the end.
const TAIL_BYTES: u64 = 128 * 1024;

/// Closes the waiting calls whose result is in their transcript. Says whether there were any.
/// Should one have run after all, its after-hook sets the row right.
pub(super) fn close(connection: &Connection) -> Result<bool> {
    let waiting = select(
        connection,
        "SELECT seq, id, transcript FROM calls
         WHERE state IN ('running', 'waiting', 'background') AND state = 'waiting' AND transcript IS NOT NULL",
        [],
        |row| Ok((row.get::<_, i64>(0)?, row.get::<_, String>(1)?, row.get::<_, String>(2)?)),
    )?;
    let mut closed = 0;
    for (seq, id, transcript) in waiting {
        let result = format!(r#""tool_use_id":"{id}""#);
        if tail(&transcript)
            .is_ok_and(|tail| memchr::memmem::find(&tail, result.as_bytes()).is_some())
        {
            let state = join::refused_or_interrupted(connection, seq)?.name();
            let close =
                "UPDATE calls SET state = ?, changed_ms = ? WHERE seq = ? AND state = 'waiting'";
            closed += run(connection, close, (state, now_ms(), seq))?;
        }
    }
    Ok(closed > 0)
}

fn tail(path: &str) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, Vec::new());
    file.seek(SeekFrom::Start(
        file.metadata()?.len().saturating_sub(TAIL_BYTES),
    ))?;
    file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}
