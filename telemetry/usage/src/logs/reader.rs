//! Reading one log from where the last reading stopped.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::mem;
use std::os::unix::fs::{FileExt, MetadataExt};

use serde::{Deserialize, Serialize};

use super::claude::Claude;
use super::codex::Codex;
use super::files::LogFile;
use super::gemini::Gemini;
use super::lines::{Lines, with_records};
use super::{Findings, Format, Line};
use crate::Agent;
use crate::digest::Digest;

/// A huge log is handed over in parts of this many requests, to keep memory flat.
const REQUESTS_PER_PART: usize = 2048;
/// How much of each end of the text already read must be unchanged in order to resume.
const WITNESS_BYTES: u64 = 1024;

/// Where reading stopped: always at the end of a whole line.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Bookmark {
    offset: u64,
    /// The file's size then, a half-written last line included.
    pub size: u64,
    witness: i64,
    header_offset: Option<u64>,
    format_state: Vec<u8>,
    pub skipped_lines: u64,
}

/// Reads what is new since `bookmark`, or all of it if the file has not simply grown.
/// Whatever `deliver` gets must be stored before the returned bookmark is.
pub(crate) fn read(
    log: &LogFile,
    bookmark: Option<Bookmark>,
    mut deliver: impl FnMut(Findings),
) -> io::Result<Bookmark> {
    let mut file = File::open(&log.path)?;
    let mut findings = Findings::default();
    if log.is_document() {
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        let damaged = Gemini::new(log).read_document(&text, &mut findings);
        deliver(findings);
        return Ok(Bookmark {
            skipped_lines: damaged,
            ..Bookmark::default()
        });
    }

    let resumed = bookmark.and_then(|bookmark| Some((resume(log, &file, &bookmark)?, bookmark)));
    let (mut format, mut bookmark) =
        resumed.unwrap_or_else(|| (format_of(log), Bookmark::default()));
    file.seek(SeekFrom::Start(bookmark.offset))?;
    let mut lines = Lines::new(log.text(&file)?);
    let unfinished = loop {
        let line = match lines.next() {
            Ok(Some(line)) if line.ends_with(b"\n") => line,
            Ok(unfinished) => break unfinished,
            Err(error) if log.is_compressed() => {
                tracing::debug!(path = %log.path.display(), %error, "a compressed log is cut short");
                bookmark.skipped_lines += 1;
                break None;
            }
            Err(error) => return Err(error),
        };
        match with_records(line, |record| format.read_line(record, &mut findings)) {
            Ok(Some(Line::Header)) => bookmark.header_offset = Some(bookmark.offset),
            Ok(_) => {}
            Err(_) => bookmark.skipped_lines += 1,
        }
        bookmark.offset += line.len() as u64;
        if findings.requests.len() >= REQUESTS_PER_PART {
            deliver(mem::take(&mut findings));
        }
    };
    bookmark.format_state = format.save();
    // A last line without its newline counts if it is whole. Either way it is read again later.
    if let Some(line) = unfinished {
        let _ = with_records(line, |record| format.read_line(record, &mut findings));
    }
    deliver(findings);
    bookmark.size = log.size;
    // Without a witness, the next change reads the file from its start.
    bookmark.witness = witness(log, &file, bookmark.offset).unwrap_or_default();
    Ok(bookmark)
}

fn format_of(log: &LogFile) -> Box<dyn Format> {
    match log.agent() {
        Agent::Claude => Box::new(Claude::new(log)),
        Agent::Codex => Box::new(Codex::new(log)),
        Agent::Gemini | Agent::Agy => Box::new(Gemini::new(log)),
    }
}

/// The format as it stood at the bookmark, if the file has only grown since.
fn resume(log: &LogFile, mut file: &File, bookmark: &Bookmark) -> Option<Box<dyn Format>> {
    if log.size <= bookmark.size || witness(log, file, bookmark.offset)? != bookmark.witness {
        return None;
    }
    let mut format = format_of(log);
    if let Some(offset) = bookmark.header_offset {
        file.seek(SeekFrom::Start(offset)).ok()?;
        let mut lines = Lines::new(file);
        with_records(lines.next().ok()??, |header| {
            format.read_line(header, &mut Findings::default())
        })
        .ok()?;
    }
    format.restore(&bookmark.format_state).ok()?;
    Some(format)
}

/// A digest of the file's identity and of both ends of its first `length` bytes.
fn witness(log: &LogFile, file: &File, length: u64) -> Option<i64> {
    if log.is_compressed() {
        return None;
    }
    let mut digest = Digest::of(file.metadata().ok()?.ino().to_le_bytes());
    let mut sample = vec![0; length.min(WITNESS_BYTES) as usize];
    for offset in [0, length - sample.len() as u64] {
        file.read_exact_at(&mut sample, offset).ok()?;
        digest = digest.and(&sample);
    }
    Some(digest.finish())
}
