//! Reads a saved copy back, whole or in part.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;
use std::str::FromStr;

use super::LIFETIME;
use crate::engine::without_escapes;

#[derive(Debug, thiserror::Error)]
pub enum RecallError {
    #[error(
        "no saved output has the id {0}. Copies are deleted after a day; run the command again with REINS_RAW=1"
    )]
    Expired(String),
    #[error("the saved output has only {0} lines")]
    PastTheEnd(u64),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Line numbers from 1, both ends included. Written `A-B`, `A-`, `-B` or `A`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LineRange {
    first: u64,
    last: u64,
}

impl FromStr for LineRange {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (first, last) = text.split_once('-').unwrap_or((text, text));
        let number = |part: &str, default| {
            if part.is_empty() {
                Some(default)
            } else {
                part.trim().parse().ok()
            }
        };
        match (number(first, 1), number(last, u64::MAX)) {
            (Some(first @ 1..), Some(last)) if first <= last && !text.is_empty() => {
                Ok(LineRange { first, last })
            }
            _ => Err("write a range of line numbers from 1 up, such as 120-180, 120- or 120"),
        }
    }
}

/// Writes the chosen lines of the copy at `path` and returns how many there were.
///
/// Lines come byte for byte. With `wanted`, only those that it accepts come, numbered and less their escapes.
pub fn recall(
    path: &Path,
    lines: Option<LineRange>,
    wanted: Option<impl Fn(&[u8]) -> bool>,
    out: &mut impl Write,
) -> Result<u64, RecallError> {
    let mut reader = BufReader::new(open_unexpired(path)?);
    let range = lines.unwrap_or(LineRange {
        first: 1,
        last: u64::MAX,
    });
    let (mut line, mut plain, mut number, mut written) = (Vec::new(), Vec::new(), 0, 0);
    while number < range.last && reader.read_until(b'\n', &mut line)? > 0 {
        number += 1;
        match &wanted {
            _ if number < range.first => {}
            None => {
                out.write_all(&line)?;
                written += 1;
            }
            Some(accepts) => {
                let text = without_escapes(&line, &mut plain).trim_ascii_end();
                if accepts(text) {
                    out.write_all(&[format!("{number}:").as_bytes(), text, b"\n"].concat())?;
                    written += 1;
                }
            }
        }
        line.clear();
    }
    if lines.is_some() && number < range.first {
        Err(RecallError::PastTheEnd(number))
    } else {
        Ok(written)
    }
}

fn open_unexpired(path: &Path) -> Result<File, RecallError> {
    let expired = || {
        RecallError::Expired(
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned(),
        )
    };
    let file = File::open(path).map_err(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            expired()
        } else {
            error.into()
        }
    })?;
    if file
        .metadata()?
        .modified()?
        .elapsed()
        .is_ok_and(|age| age >= LIFETIME)
    {
        Err(expired())
    } else {
        Ok(file)
    }
}
