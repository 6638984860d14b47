//! Fits text into a limit, in bounded memory. The end and the failures win the space.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io::{self, Write};

use crate::engine::{without_escapes, wording};
use crate::marker;
use crate::severity::{self, Severity};

/// At this size the text gathered so far is thinned out.
const BUFFER: usize = 512 * 1024;
/// Room allowed for each "lines not shown" marker.
const GAP_COST: usize = 36;
/// Later lines with the same wording, such as one error logged in a loop, rank no higher than others.
const MOST_ALIKE: u32 = 4;

pub(crate) struct Digest {
    limit: usize,
    text: Vec<u8>,
    thinned: bool,
}

impl Digest {
    pub fn new(limit: usize) -> Digest {
        Digest {
            limit,
            text: Vec::new(),
            thinned: false,
        }
    }

    /// Whether all the text, and `extra` characters more, is within the limit.
    pub fn fits(&self, extra: usize) -> bool {
        // Clients count UTF-16 units, and show each invalid byte as one.
        let units = |chunk: std::str::Utf8Chunk| {
            chunk.valid().encode_utf16().count() + chunk.invalid().len()
        };
        !self.thinned
            && (self.text.len() + extra <= self.limit
                || self.text.utf8_chunks().map(units).sum::<usize>() + extra <= self.limit)
    }

    /// The text, shortened if need be to leave `extra` characters free.
    pub fn text(&self, extra: usize) -> Vec<u8> {
        if self.fits(extra) {
            self.text.clone()
        } else {
            fit(&self.text, self.limit.saturating_sub(extra))
        }
    }

    /// The text, shortened if need be with the limit taken as bytes.
    pub fn text_within_bytes(&self) -> Vec<u8> {
        if self.text.len() <= self.limit {
            self.text.clone()
        } else {
            fit(&self.text, self.limit)
        }
    }

    pub fn add(&mut self, bytes: &[u8]) {
        for piece in bytes.chunks(BUFFER) {
            self.text.extend_from_slice(piece);
            if self.text.len() > BUFFER.max(self.limit.saturating_mul(8)) {
                self.text = fit(&self.text, self.limit * 3);
                self.thinned = true;
            }
        }
    }
}

impl Write for Digest {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.add(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn fit(text: &[u8], limit: usize) -> Vec<u8> {
    let mut buffer = Vec::new();
    let text = without_escapes(text, &mut buffer);
    let mut choice = Choice::new(text, limit);
    let (count, troubles) = (choice.count(), choice.troubles());
    let lines_of = |wanted| {
        troubles
            .iter()
            .filter(move |(_, severity)| *severity == wanted)
            .map(|(line, _)| *line)
    };
    let around = |line: usize, before, after: usize| {
        (line..count.min(line + after + 1)).chain((line.saturating_sub(before)..line).rev())
    };

    choice.take_while_under(limit / 4, (0..count).rev());
    for line in lines_of(Severity::Cause) {
        choice.take_while_under(limit * 6 / 10, around(line, 4, 8));
    }
    choice.take_while_under(limit * 7 / 10, lines_of(Severity::Cause));
    choice.take_while_under(limit * 8 / 10, lines_of(Severity::Failure));
    for line in lines_of(Severity::Failure).chain(lines_of(Severity::Cause)) {
        choice.take_while_under(limit * 17 / 20, around(line, 12, 24));
    }
    choice.take_while_under(
        limit * 9 / 10,
        lines_of(Severity::Warning).flat_map(|line| around(line, 0, 1)),
    );
    choice.take_while_under(limit.min(choice.used + limit / 20), 0..count);
    choice.take_while_under(limit, (0..count).rev());
    choice.render()
}

/// The lines picked so far.
struct Choice<'a> {
    text: &'a [u8],
    /// Where each line starts, then where the text ends.
    starts: Vec<u32>,
    taken: Vec<bool>,
    /// Bytes in the taken lines and in the markers between them.
    used: usize,
    longest_line: usize,
}

impl<'a> Choice<'a> {
    fn new(text: &'a [u8], limit: usize) -> Self {
        let mut starts = vec![0];
        starts.extend(memchr::memchr_iter(b'\n', text).map(|end| end as u32 + 1));
        if !text.ends_with(b"\n") {
            starts.push(text.len() as u32);
        }
        Choice {
            text,
            taken: vec![false; starts.len() - 1],
            starts,
            used: GAP_COST,
            longest_line: limit / 6,
        }
    }

    fn count(&self) -> usize {
        self.taken.len()
    }

    fn line(&self, number: usize) -> &'a [u8] {
        &self.text[self.starts[number] as usize..self.starts[number + 1] as usize]
    }

    fn troubles(&self) -> Vec<(usize, Severity)> {
        let mut alike = BTreeMap::new();
        let rank = |number| {
            let line = self.line(number);
            let line = &line[..line.len().min(1000)];
            // pytest marks the lines that explain a failure with `E`.
            let severity = if line.starts_with(b"E   ") {
                Severity::Cause
            } else {
                severity::of(line)?
            };
            let times = alike.entry(wording(line).exact).or_insert(0);
            *times += 1;
            (*times <= MOST_ALIKE).then_some((number, severity))
        };
        (0..self.count()).filter_map(rank).take(4096).collect()
    }

    fn take_while_under(&mut self, budget: usize, lines: impl Iterator<Item = usize>) {
        for number in lines {
            if self.taken[number] {
                continue;
            }
            let neighbours = [number.wrapping_sub(1), number + 1];
            let open_sides = neighbours
                .iter()
                .filter(|&&other| self.taken.get(other) == Some(&false))
                .count();
            // The line's gap vanishes, shrinks or splits in two.
            let used = self.used
                + shortened(self.line(number), self.longest_line).len()
                + open_sides * GAP_COST
                - GAP_COST;
            if used > budget {
                return;
            }
            (self.used, self.taken[number]) = (used, true);
        }
    }

    fn render(&self) -> Vec<u8> {
        let mut out = Vec::with_capacity(self.used);
        let mut skipped = 0;
        for (number, &taken) in self.taken.iter().enumerate() {
            let line = self.line(number);
            let earlier_gap = marker::read_gap(line);
            if !taken || earlier_gap.is_some() {
                skipped += earlier_gap.unwrap_or(1);
                continue;
            }
            if skipped > 0 {
                out.extend_from_slice(marker::gap(std::mem::take(&mut skipped)).as_bytes());
            }
            out.extend_from_slice(&shortened(line, self.longest_line));
        }
        if skipped > 0 {
            out.extend_from_slice(marker::gap(skipped).as_bytes());
        }
        out
    }
}

/// Both ends of a line that is too long, cut between words if it has any and never inside a character.
fn shortened(line: &[u8], longest: usize) -> Cow<'_, [u8]> {
    let side = longest.saturating_sub(2 * GAP_COST) / 2;
    if line.len() <= longest.max(2 * GAP_COST) {
        return Cow::Borrowed(line);
    }
    let starts_character = |&at: &usize| line[at] & 0xc0 != 0x80;
    let is_space = |&at: &usize| line[at] == b' ';
    let (ends, starts) = (
        (side.saturating_sub(200)..=side).rev(),
        (line.len() - side - 1..line.len() - 1).take(200),
    );
    let end = ends
        .clone()
        .find(is_space)
        .or_else(|| ends.clone().find(starts_character))
        .unwrap_or(0);
    let start = starts
        .clone()
        .find(is_space)
        .or_else(|| starts.clone().find(starts_character))
        .unwrap_or(line.len() - 1);
    Cow::Owned(
        [
            &line[..end],
            marker::inside_line(start - end).as_bytes(),
            &line[start..],
        ]
        .concat(),
    )
}
