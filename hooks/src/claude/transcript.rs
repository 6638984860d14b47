//! Finding the calls that got no after-hook: those denied, and those refused before the permission
//! check, such as an edit whose text is not in the file.
//!
//! The PostToolBatch hook would report most of them, but starting it costs the client as much as
//! the rest of reins does on every call. So the next hook reads what the transcript has gained.

use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use jiff::Timestamp;
use memchr::memmem;
use reins_config::files::open_lock;
use reins_config::{Paths, name_for_path};
use reins_journal::{Event, State, now_ms};

use super::tools::settled;
use crate::payload::Object;

const MAX_READ_BYTES: u64 = 8 << 20;
/// How far before its result a call's own line is looked for.
const LOOKBACK_BYTES: u64 = 1 << 20;
const STALE: Duration = Duration::from_secs(30 * 86_400);

/// The transcript of the agent that an event is from: the main one, or a subagent.
pub fn path(hook: &Object) -> Option<PathBuf> {
    let main = PathBuf::from(hook.text("transcript_path")?);
    Some(match hook.text("agent_id") {
        Some(id) => main
            .with_extension("")
            .join(format!("subagents/agent-{id}.jsonl")),
        None => main,
    })
}

/// The refusals since the last look, each with its time. The first look at a main transcript only
/// notes its end, because a resumed session brings its history.
pub fn refusals(paths: &Paths, hook: &Object) -> Option<Vec<(i64, Event)>> {
    let path = path(hook)?;
    let size = fs::metadata(&path).map_or(0, |metadata| metadata.len());
    let cursor = open_lock(&cursor_dir(paths).join(name_for_path(&path))).ok()?;
    let mut stored = [[0; 8]; 2];
    let (offset, since_ms) = match cursor.read_exact_at(stored.as_flattened_mut(), 0) {
        Ok(()) => (
            u64::from_le_bytes(stored[0]).min(size),
            i64::from_le_bytes(stored[1]),
        ),
        Err(_) if hook.has("agent_id") => (0, 0),
        // A fork copies old lines after this moment, so the time is kept too.
        Err(_) => (size, now_ms()),
    };
    let start = offset.max(size.saturating_sub(MAX_READ_BYTES));
    let mut new = read(&path, start, size);
    new.truncate(memchr::memrchr(b'\n', &new).map_or(0, |newline| newline + 1));
    let end = start + new.len() as u64;
    cursor
        .write_all_at(
            [end.to_le_bytes(), since_ms.to_le_bytes()].as_flattened(),
            0,
        )
        .ok()?;

    let mut found = Vec::new();
    let mut window = None;
    for line in lines_with(&new, r#""is_error":true"#) {
        let line = Object::parse(&line).unwrap_or_default();
        // Lines of other types, such as copies of API requests, repeat old results.
        let Some(time) = line
            .get::<Timestamp>("timestamp")
            .filter(|_| line.get("type") == Some("user"))
        else {
            continue;
        };
        let time_ms = time.as_millisecond();
        for result in line.object("message").objects("content") {
            let answer = result.text("content").unwrap_or_default();
            let Some(id) = result
                .text("tool_use_id")
                .filter(|_| result.is_true("is_error"))
            else {
                continue;
            };
            if time_ms < since_ms || answer.starts_with("Exit code") {
                continue;
            }
            let describe = || {
                let window = window
                    .get_or_insert_with(|| read(&path, start.saturating_sub(LOOKBACK_BYTES), end));
                call_in(window, &id)
            };
            let mut event = settled(&id, &answer, describe);
            // Esc during a call is worded like a refusal.
            if let Event::Settled(_, state) = &mut event
                && line.text("toolCallEnded").as_deref() == Some("stopped_during_run")
            {
                *state = Some(State::Interrupted);
            }
            found.push((time_ms, event));
        }
    }
    Some(found)
}

fn call_in(transcript: &[u8], id: &str) -> Option<reins_journal::Call> {
    lines_with(transcript, &format!(r#""id":"{id}""#)).find_map(|line| {
        let blocks = Object::parse(&line)
            .ok()?
            .object("message")
            .objects("content");
        let block = blocks
            .into_iter()
            .find(|block| block.text("id").as_deref() == Some(id))?;
        Some(super::tools::describe(
            id.to_owned(),
            block.text("name")?,
            &block.object("input"),
        ))
    })
}

fn lines_with<'a>(mut text: &'a [u8], needle: &'a str) -> impl Iterator<Item = String> + 'a {
    std::iter::from_fn(move || {
        let at = memmem::find(text, needle.as_bytes())?;
        let start = memchr::memrchr(b'\n', &text[..at]).map_or(0, |newline| newline + 1);
        let end = memchr::memchr(b'\n', &text[at..]).map_or(text.len(), |length| at + length);
        let line = String::from_utf8_lossy(&text[start..end]).into_owned();
        text = &text[end..];
        Some(line)
    })
}

fn read(path: &Path, start: u64, end: u64) -> Vec<u8> {
    let mut bytes = vec![0; (end - start) as usize];
    let was_read = start < end
        && File::open(path)
            .and_then(|file| file.read_exact_at(&mut bytes, start))
            .is_ok();
    if was_read { bytes } else { Vec::new() }
}

fn cursor_dir(paths: &Paths) -> PathBuf {
    paths.data_dir.join("cursors")
}

pub fn prune_cursors(paths: &Paths) {
    reins_config::files::remove_older_than(&cursor_dir(paths), "", STALE);
}
