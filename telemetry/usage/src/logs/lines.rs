//! Splitting a log into records, in constant memory apart from the longest line.

use std::io::{self, Read};

use memchr::{memchr, memmem};
use serde::de::IgnoredAny;

use super::Damaged;
use super::json::{repair_unicode, without_bom};

/// Small enough to stay in the processor's cache between the read and the scan.
const BUFFER_BYTES: usize = 128 * 1024;
/// Bounds the work spent on one damaged line.
const MAX_SALVAGE_ATTEMPTS: usize = 256;

pub(crate) struct Lines<R> {
    source: R,
    buffer: Vec<u8>,
    start: usize,
    end: usize,
}

impl<R: Read> Lines<R> {
    pub fn new(source: R) -> Self {
        Self {
            source,
            buffer: vec![0; BUFFER_BYTES],
            start: 0,
            end: 0,
        }
    }

    /// The next line with its newline. The last one may lack it.
    pub fn next(&mut self) -> io::Result<Option<&[u8]>> {
        let mut searched = 0;
        let length = loop {
            if let Some(at) = memchr(b'\n', &self.buffer[self.start + searched..self.end]) {
                break searched + at + 1;
            }
            searched = self.end - self.start;
            if self.fill()? == 0 {
                break searched;
            }
        };
        self.start += length;
        Ok((length > 0).then(|| &self.buffer[self.start - length..self.start]))
    }

    fn fill(&mut self) -> io::Result<usize> {
        if self.start > 0 {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if self.buffer.len() - self.end < BUFFER_BYTES / 2 {
            self.buffer.resize(self.end + BUFFER_BYTES, 0);
        }
        let limit = self.buffer.len().min(self.end + BUFFER_BYTES);
        loop {
            match self.source.read(&mut self.buffer[self.end..limit]) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.inspect(|count| self.end += count),
            }
        }
    }
}

/// Gives `read` the record on a line, or whatever whole records a damaged line still holds.
/// A blank line yields `None`.
pub(crate) fn with_records<T>(
    line: &[u8],
    mut read: impl FnMut(&[u8]) -> Result<T, Damaged>,
) -> Result<Option<T>, Damaged> {
    let line = without_bom(line).trim_ascii();
    if line.is_empty() {
        return Ok(None);
    }
    let mut read_record = |record: &[u8]| {
        if !(record.starts_with(b"{") && record.ends_with(b"}")) {
            return Err(Damaged);
        }
        read(record).or_else(|_| read(&repair_unicode(record).ok_or(Damaged)?))
    };
    if let Ok(value) = read_record(line) {
        return Ok(Some(value));
    }
    // A writer that died mid-line leaves a stump, and the next record is appended right after it.
    let mut values = serde_json::Deserializer::from_slice(line).into_iter::<IgnoredAny>();
    let mut done = 0;
    loop {
        match values.next() {
            Some(Ok(_)) => {
                let _ = read_record(line[done..values.byte_offset()].trim_ascii());
                done = values.byte_offset();
            }
            Some(Err(error)) if !error.is_eof() => break,
            // Merely cut short: an object at its end is a part of it, not a record.
            _ => return Err(Damaged),
        }
    }
    let rest = &line[done..];
    let mut tails = memmem::find_iter(rest, b"{\"")
        .take(MAX_SALVAGE_ATTEMPTS)
        .map(|at| &rest[at..]);
    if let Some(record) = tails.find(|tail| serde_json::from_slice::<IgnoredAny>(tail).is_ok()) {
        let _ = read_record(record);
    }
    Err(Damaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Trickle<'a>(&'a [u8], fastrand::Rng);

    impl Read for Trickle<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            let limit = self.1.usize(1..=buffer.len());
            self.0.read(&mut buffer[..limit])
        }
    }

    #[test]
    fn lines_do_not_depend_on_how_reads_are_cut() {
        for seed in 0..20 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut text = Vec::new();
            for _ in 0..12 {
                let scale = rng.choice([2, 500, 3 * BUFFER_BYTES]).unwrap();
                text.resize(text.len() + rng.usize(..scale), b'x');
                text.extend(rng.bool().then_some(b'\n'));
            }
            let mut lines = Lines::new(Trickle(&text, rng));
            for expected in text.split_inclusive(|&byte| byte == b'\n') {
                assert!(lines.next().unwrap() == Some(expected), "seed {seed}");
            }
            assert_eq!(lines.next().unwrap(), None);
        }
    }

    #[test]
    fn whole_records_are_salvaged_from_a_damaged_line() {
        for (line, expected) in [
            (r#"{"a":{"cut":"he{"n":2}"#, vec![2]),
            (r#"{"n":1}{"n":2}"#, vec![1, 2]),
            ("\0\0\0{\"n\":2}", vec![2]),
            (r#"{"n":1"#, vec![]),
            (r#"{"input":{"n":1}"#, vec![]),
        ] {
            let mut found = Vec::new();
            let result = with_records(line.as_bytes(), |record| {
                let value: serde_json::Value = super::super::json::parse(record)?;
                found.extend(value["n"].as_u64());
                Ok(())
            });
            assert_eq!((result, found), (Err(Damaged), expected), "{line}");
        }
    }
}
