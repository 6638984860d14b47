//! The ways in: a live stream, a finished file, and an excerpt for the record.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::panic::catch_unwind;
use std::path::Path;
use std::time::{Duration, Instant};

use crate::digest::Digest;
use crate::engine::{Engine, without_escapes};
use crate::purpose::{Call, Purpose};
use crate::saved::{self, Saved, Spool};
use crate::stream::Stream;
use crate::{Settings, marker};

const EXCERPT_BYTES: usize = 8 * 1024;
/// A server that never pauses still gets its first lines shown after this long.
const LONGEST_HOLD: Duration = Duration::from_secs(2);

/// One call's output, to be distilled.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    /// Shell text. Without it, the output is judged alone.
    pub command: Option<&'a str>,
    pub project: Option<&'a Path>,
    pub settings: &'a Settings,
    /// Where the full text goes.
    pub save_dir: &'a Path,
    /// Where [`saved::note_fetch`] keeps its notes.
    pub fetch_dir: &'a Path,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    pub raw_bytes: u64,
    pub shown_bytes: u64,
    /// Present exactly when something was cut.
    pub saved: Option<Saved>,
    /// Up to 8 KB of the result, not redacted, if something was cut or the command failed.
    pub excerpt: Option<String>,
}

/// Distils output as it arrives.
pub struct Filter {
    stream: Stream,
    record: Record,
    held_since: Option<Instant>,
}

impl Filter {
    /// `None` means that the output must pass through untouched.
    pub fn new(request: Request) -> Option<Filter> {
        let (stream, _) = start(request)?;
        let record = Record {
            excerpt: Digest::new(EXCERPT_BYTES),
            bytes: 0,
            ends_mid_line: false,
        };
        Some(Filter {
            stream,
            record,
            held_since: None,
        })
    }

    /// Fails only if `out` does.
    pub fn push(&mut self, bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
        self.stream.push(bytes, &mut Tee(out, &mut self.record))?;
        if self.stream.is_holding()
            && self.held_since.get_or_insert_with(Instant::now).elapsed() > LONGEST_HOLD
        {
            self.held_since = None;
            self.stream.release_lines(&mut Tee(out, &mut self.record))?;
        }
        Ok(())
    }

    /// Call when the command has gone quiet: shows whatever it may be waiting for someone to read.
    pub fn idle(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.held_since = None;
        self.stream.release(&mut Tee(out, &mut self.record))
    }

    pub fn finish(mut self, exit_code: Option<i32>, out: &mut impl Write) -> io::Result<Outcome> {
        self.stream.finish(&mut Tee(out, &mut self.record))?;
        let closed = self
            .stream
            .has_cut
            .then(|| self.stream.close(false))
            .flatten();
        let wants_excerpt = closed.is_some() || exit_code != Some(0);
        let excerpt = wants_excerpt
            .then(|| excerpt(&self.record.excerpt))
            .flatten();
        if let Some((_, closing)) = &closed {
            let newline = if self.record.ends_mid_line { "\n" } else { "" };
            Tee(out, &mut self.record).write_all(format!("{newline}{closing}").as_bytes())?;
        }
        let saved = closed.map(|(saved, _)| saved);
        Ok(Outcome {
            raw_bytes: self.stream.raw_bytes,
            shown_bytes: self.record.bytes,
            saved,
            excerpt,
        })
    }
}

/// Distils a finished command's output file into at most `limit` characters.
///
/// `None` means that the file is best left as it is. It is read from its start, and never changed.
pub fn distil_file(
    request: Request,
    file: &File,
    exit_code: Option<i32>,
    limit: usize,
) -> Option<(Vec<u8>, Outcome)> {
    let size = file.metadata().ok()?.len();
    if size < Stream::SMALL_OUTPUT && size <= limit as u64 {
        return None;
    }
    let (mut stream, purpose) = start(request)?;
    stream.spool.expect(size);
    // A script's long, successful output may be data, which the client itself keeps whole.
    let may_shorten = exit_code != Some(0) || purpose >= Purpose::Build;
    let result = replacement(&mut stream, file, size, limit, may_shorten);
    if result.is_none() {
        stream.spool.discard();
    }
    result
}

fn replacement(
    stream: &mut Stream,
    file: &File,
    size: u64,
    limit: usize,
    may_shorten: bool,
) -> Option<(Vec<u8>, Outcome)> {
    let mut digest = Digest::new(limit);
    read_into(file, size, stream, &mut digest).ok()?;
    let room = marker::LONGEST_CLOSING + stream.spool.path_length();
    let is_worthwhile = stream.has_cut || may_shorten && !digest.fits(0);
    if !is_worthwhile || limit < 2 * room {
        return None;
    }
    let (saved, closing) = stream.close(!digest.fits(room))?;
    let mut text = digest.text(room);
    let excerpt = excerpt_from(&text);
    if !text.ends_with(b"\n") {
        text.push(b'\n');
    }
    text.extend_from_slice(closing.as_bytes());
    let outcome = Outcome {
        raw_bytes: size,
        shown_bytes: text.len() as u64,
        saved: Some(saved),
        excerpt,
    };
    (outcome.shown_bytes < size && !stream.spool.has_failed()).then_some((text, outcome))
}

fn read_into(file: &File, size: u64, stream: &mut Stream, digest: &mut Digest) -> io::Result<()> {
    let mut buffer = vec![0; size.min(64 * 1024) as usize];
    while stream.raw_bytes < size {
        let length = buffer.len().min((size - stream.raw_bytes) as usize);
        file.read_exact_at(&mut buffer[..length], stream.raw_bytes)?;
        stream.push(&buffer[..length], digest)?;
    }
    stream.finish(digest)
}

/// What to record of a failed call that was not distilled. Data is never recorded.
pub fn excerpt_of(command: Option<&str>, output: &[u8]) -> Option<String> {
    let call = Call::read(command).filter(|call| call.purpose != Purpose::Data)?;
    let distilled = catch_unwind(|| {
        let (mut engine, mut digest) = (Engine::new(&call, &[]), Digest::new(EXCERPT_BYTES));
        for chunk in output.chunks(64 * 1024) {
            engine.push(chunk);
            digest.add(&std::mem::take(&mut engine.shown().text));
        }
        engine.finish();
        digest.add(&engine.shown().text);
        digest
    });
    excerpt(&distilled.ok()?)
}

fn start(request: Request) -> Option<(Stream, Purpose)> {
    let settings = request.settings;
    if !settings.enabled {
        return None;
    }
    let call = Call::read(request.command)?;
    let wants_raw = call
        .raw_switch
        .clone()
        .or_else(|| std::env::var("REINS_RAW").ok());
    if call.purpose == Purpose::Data
        || wants_raw.is_some_and(|value| !matches!(value.as_str(), "" | "0" | "false"))
        || settings.exclude.iter().any(|start| call.runs(start))
    {
        return None;
    }
    let key = saved::command_key(request.project, &call.invocations);
    // Without a command, unrelated outputs would share one key.
    if request.command.is_some() && saved::is_fetched_often(request.fetch_dir, key) {
        return None;
    }
    let purpose = call.purpose;
    Some((
        Stream::new(
            call,
            settings.rules.clone(),
            Spool::new(request.save_dir, key),
        ),
        purpose,
    ))
}

fn excerpt_from(text: &[u8]) -> Option<String> {
    let mut digest = Digest::new(EXCERPT_BYTES);
    digest.add(text);
    excerpt(&digest)
}

fn excerpt(digest: &Digest) -> Option<String> {
    let (bytes, mut buffer) = (digest.text_within_bytes(), Vec::new());
    // One byte for each invalid one, so that the text cannot outgrow its bound.
    let chunks = without_escapes(&bytes, &mut buffer).utf8_chunks();
    let text: String = chunks
        .flat_map(|chunk| {
            [
                chunk.valid(),
                if chunk.invalid().is_empty() { "" } else { "?" },
            ]
        })
        .collect();
    (!text.trim().is_empty()).then_some(text)
}

/// What has been shown so far.
struct Record {
    excerpt: Digest,
    bytes: u64,
    ends_mid_line: bool,
}

struct Tee<'a, W>(&'a mut W, &'a mut Record);

impl<W: Write> Write for Tee<'_, W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let Tee(out, record) = self;
        out.write_all(bytes)?;
        record.excerpt.add(bytes);
        record.bytes += bytes.len() as u64;
        record.ends_mid_line = bytes
            .last()
            .map_or(record.ends_mid_line, |&last| last != b'\n');
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
