//! Splits bytes into lines in bounded memory, and removes escape sequences.

use memchr::{memchr, memchr2};

/// A longer line is no tool's chatter, and passes through as it is.
pub(crate) const LONGEST_LINE: usize = 16 * 1024;
const ESCAPE: u8 = 0x1b;

pub(super) enum Piece<'a> {
    /// With its `\n` or `\r\n`, unless it ends the output.
    Line(&'a [u8]),
    /// Text ended by a lone `\r`, which is left out: a terminal would draw over it.
    Frame(&'a [u8]),
    /// Part of a line that is too long to judge, or whose start was already shown.
    Fragment(&'a [u8]),
}

#[derive(Default)]
pub(super) struct Splitter {
    /// An unfinished line. If it ends in `\r`, the next byte says whether it is a frame.
    partial: Vec<u8>,
    in_fragment: bool,
}

impl Splitter {
    pub fn partial(&self) -> &[u8] {
        &self.partial
    }

    pub fn split(&mut self, mut bytes: &[u8], mut take: impl FnMut(Piece)) {
        while !bytes.is_empty() {
            if self.in_fragment {
                let end = memchr2(b'\n', b'\r', bytes);
                let (fragment, rest) = bytes.split_at(end.map_or(bytes.len(), |end| end + 1));
                take(Piece::Fragment(fragment));
                self.in_fragment = end.is_none();
                bytes = rest;
            } else if self.partial.last() == Some(&b'\r') {
                if bytes[0] == b'\n' {
                    self.partial.push(b'\n');
                    bytes = &bytes[1..];
                }
                self.finish(&mut take);
            } else {
                bytes = self.split_one(bytes, &mut take);
            }
        }
    }

    fn split_one<'a>(&mut self, bytes: &'a [u8], take: &mut impl FnMut(Piece)) -> &'a [u8] {
        let end = memchr2(b'\n', b'\r', bytes).unwrap_or(bytes.len());
        if self.partial.len() + end > LONGEST_LINE {
            take(Piece::Fragment(&self.partial));
            self.partial.clear();
            self.in_fragment = true;
            return bytes;
        }
        let (length, is_complete) = match bytes[end..] {
            [] | [b'\r'] => (bytes.len(), false),
            [b'\r', b'\n', ..] => (end + 2, true),
            _ => (end + 1, true),
        };
        let (line, rest) = bytes.split_at(length);
        if is_complete && self.partial.is_empty() {
            take(piece(line));
        } else {
            self.partial.extend_from_slice(line);
            if is_complete {
                self.finish(take);
            }
        }
        rest
    }

    /// Hands over the unfinished line as it stands, such as a prompt. Its rest will follow unjudged.
    pub fn release(&mut self, mut take: impl FnMut(Piece)) {
        if !self.partial.is_empty() {
            take(Piece::Fragment(&self.partial));
            self.in_fragment = !self.partial.ends_with(b"\r");
            self.partial.clear();
        }
    }

    pub fn finish(&mut self, mut take: impl FnMut(Piece)) {
        if !self.partial.is_empty() {
            take(piece(&self.partial));
            self.partial.clear();
        }
    }
}

fn piece(line: &[u8]) -> Piece<'_> {
    line.strip_suffix(b"\r")
        .map_or(Piece::Line(line), Piece::Frame)
}

pub(super) fn has_escapes(text: &[u8]) -> bool {
    memchr(ESCAPE, text).is_some()
}

/// `text` less its complete escape sequences. A broken one stays, so that it cannot swallow text.
pub(crate) fn without_escapes<'a>(text: &'a [u8], buffer: &'a mut Vec<u8>) -> &'a [u8] {
    if !has_escapes(text) {
        return text;
    }
    buffer.clear();
    let mut rest = text;
    while let Some(start) = memchr(ESCAPE, rest) {
        let length = escape_length(&rest[start..]);
        buffer.extend_from_slice(&rest[..start + usize::from(length.is_none())]);
        rest = &rest[start + length.unwrap_or(1)..];
    }
    buffer.extend_from_slice(rest);
    buffer
}

fn escape_length(text: &[u8]) -> Option<usize> {
    match text {
        [_, b'[', rest @ ..] => {
            let end = rest.iter().position(|byte| !(b' '..=b'?').contains(byte))?;
            (b'@'..=b'~').contains(&rest[end]).then_some(end + 3)
        }
        [_, b']', rest @ ..] => {
            let end = memchr::memchr3(0x07, ESCAPE, b'\n', rest)?;
            match rest[end..] {
                [0x07, ..] => Some(end + 3),
                [ESCAPE, b'\\', ..] => Some(end + 4),
                _ => None,
            }
        }
        [_, b'(' | b')', b'0'..=b'9' | b'A'..=b'Z', ..] => Some(3),
        [_, b'7' | b'8' | b'=' | b'>', ..] => Some(2),
        _ => None,
    }
}
