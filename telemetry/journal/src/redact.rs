//! Removing secrets from text before it is stored.
//!
//! This runs in every hook, where compiling a table of regular expressions would cost more than
//! all else together. So each kind of secret has a small scanner that reports the ranges to hide.

mod arguments;
mod named;
mod names;
mod shapes;

use std::borrow::Cow;
use std::ops::Range;

const MASK: &str = "[redacted]";

/// Byte ranges to hide, in any order. They start and end beside ASCII bytes.
type Found = Vec<Range<usize>>;

pub fn redact(text: &str) -> Cow<'_, str> {
    let mut found = Found::new();
    shapes::find(text, &mut found);
    named::find(text, &mut found);
    arguments::find(text, &mut found);
    found.retain(|range| !range.is_empty());
    if found.is_empty() {
        return text.into();
    }
    found.sort_unstable_by_key(|range| range.start);
    let mut redacted = String::with_capacity(text.len());
    let mut copied = 0;
    for (index, range) in found.into_iter().enumerate() {
        if range.start > copied || index == 0 {
            redacted.push_str(&text[copied..range.start]);
            redacted.push_str(MASK);
        }
        copied = copied.max(range.end);
    }
    redacted.push_str(&text[copied..]);
    redacted.into()
}

/// Redacts first and cuts second, so that a cut never leaves half of a secret unrecognised.
pub fn redact_bounded(text: &str, limit: usize) -> String {
    let redacted = redact(text);
    if redacted.len() <= limit {
        return redacted.into_owned();
    }
    let end = redacted.floor_char_boundary(limit.saturating_sub('…'.len_utf8()));
    format!("{}…", &redacted[..end])
}

/// Where the run of bytes from `start` that satisfy `belongs` ends.
fn run_end(bytes: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start
        + bytes[start..]
            .iter()
            .take_while(|&&byte| belongs(byte))
            .count()
}

fn skip_blanks(bytes: &[u8], start: usize) -> usize {
    run_end(bytes, start, |byte| matches!(byte, b' ' | b'\t'))
}

/// The maximal runs of bytes that satisfy `belongs`.
fn runs(bytes: &[u8], belongs: impl Fn(u8) -> bool + Copy) -> impl Iterator<Item = Range<usize>> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let start = run_end(bytes, next, |byte| !belongs(byte));
        next = run_end(bytes, start, belongs);
        (start < next).then_some(start..next)
    })
}

/// The value that starts at `start`, read as a shell word: quoted parts, escapes and all.
/// The quotes around a wholly quoted value are left out.
fn value_at(bytes: &[u8], start: usize) -> Range<usize> {
    // JSON inside a double-quoted argument.
    if bytes[start..].starts_with(b"\\\"") {
        let inner = start + 2;
        let length = memchr::memmem::find(&bytes[inner..], b"\\\"");
        return inner..length.map_or(bytes.len(), |length| inner + length);
    }
    let mut at = start;
    while let Some(&byte) = bytes.get(at) {
        match byte {
            b'"' | b'\'' => {
                let opens = at == start || bytes.get(at + 1).is_some_and(|&next| !ends_value(next));
                match closing_quote(bytes, at).filter(|_| opens) {
                    Some(close)
                        if at == start
                            && bytes
                                .get(close + 1)
                                .is_none_or(|&next| ends_quoted(bytes, close + 1, next)) =>
                    {
                        return start + 1..close;
                    }
                    Some(close) => at = close + 1,
                    None if at == start => return start + 1..bytes.len(),
                    None if opens => at += 1,
                    // The quote closes a string that the value is inside of.
                    None => break,
                }
            }
            b'\\' if bytes.get(at + 1).is_some_and(u8::is_ascii) => at += 2,
            _ if ends_value(byte) => break,
            _ => at += 1,
        }
    }
    start..at
}

fn ends_value(byte: u8) -> bool {
    byte.is_ascii_whitespace() || matches!(byte, b';' | b'&' | b'|')
}

fn ends_quoted(bytes: &[u8], at: usize, byte: u8) -> bool {
    let closes_outer =
        matches!(byte, b'"' | b'\'') && bytes.get(at + 1).is_none_or(|&next| ends_value(next));
    ends_value(byte) || closes_outer || matches!(byte, b',' | b'}' | b']' | b')')
}

fn closing_quote(bytes: &[u8], open: usize) -> Option<usize> {
    let quote = bytes[open];
    let mut at = open + 1;
    while *bytes.get(at)? != quote {
        at += if quote == b'"' && bytes[at] == b'\\' {
            2
        } else {
            1
        };
    }
    Some(at)
}

/// Whether a value looks like a password or a key rather than a word, a number or a path.
fn looks_made_up(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_path = value.starts_with(['/', '.', '~'])
        || value.ends_with('/')
        || value
            .rsplit_once('.')
            .is_some_and(|(_, ending)| ending.len() <= 4);
    let is_mixed = has(u8::is_ascii_digit) && has(u8::is_ascii_alphabetic);
    !is_path
        && ((is_mixed && value.len() >= 6)
            || (value.len() >= 16 && !value.contains(['/', '_', '(', ' '])))
}

/// `$TOKEN` and `${TOKEN}` name a secret without holding it.
fn is_variable(value: &[u8]) -> bool {
    let name = match value {
        [b'$', b'{', name @ .., b'}'] | [b'$', name @ ..] => name,
        _ => return false,
    };
    name.first().is_some_and(u8::is_ascii_uppercase)
        && name
            .iter()
            .all(|&byte| byte.is_ascii_uppercase() || byte.is_ascii_digit() || byte == b'_')
}

#[cfg(test)]
mod tests;
