//! Turns a pattern's text into steps.

use std::ops::Range;

use super::pattern::{is_blank, run_length};

/// The steps for `source[start..]`, each with the bytes that a match from there can start with.
pub(super) fn compile(
    source: &[u8],
    start: usize,
) -> Result<(Vec<(Step, u128)>, Edges), &'static str> {
    let mut compiler = Compiler {
        source,
        at: start,
        steps: Vec::with_capacity(32),
    };
    let edges = compiler.whole()?;
    let mut steps = compiler.steps;
    // Forks and jumps only lead forwards.
    for place in (0..steps.len()).rev() {
        let first_at = |place: usize| steps.get(place).map_or(0, |step| step.1);
        steps[place].1 = match steps[place].0 {
            Step::Fork(other) => first_at(place + 1) | first_at(other),
            Step::Jump(target) => first_at(target),
            _ => continue,
        };
    }
    Ok((steps, edges))
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Step {
    /// These bytes of the source.
    Text(Range<usize>),
    RunOf(Range<usize>),
    Blanks,
    Number,
    Word,
    Anything,
    /// Try the next step, and failing that the one given.
    Fork(usize),
    Jump(usize),
}

/// Which bytes a match can start and end with, as bit sets over the low seven bits.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Edges {
    pub first: u128,
    pub last: u128,
    may_be_empty: bool,
}

impl Edges {
    const EMPTY: Edges = Edges {
        first: 0,
        last: 0,
        may_be_empty: true,
    };

    fn of(first: u128, last: u128) -> Edges {
        Edges {
            first,
            last,
            may_be_empty: false,
        }
    }

    fn then(self, next: Edges) -> Edges {
        Edges {
            first: self.first | if self.may_be_empty { next.first } else { 0 },
            last: next.last | if next.may_be_empty { self.last } else { 0 },
            may_be_empty: self.may_be_empty && next.may_be_empty,
        }
    }

    fn or(self, other: Edges) -> Edges {
        Edges {
            first: self.first | other.first,
            last: self.last | other.last,
            may_be_empty: self.may_be_empty || other.may_be_empty,
        }
    }
}

fn bits(bytes: &[u8]) -> u128 {
    bytes.iter().fold(0, |set, byte| set | 1 << (byte & 127))
}

const LONGEST_PATTERN: usize = 1000;
struct Compiler<'a> {
    source: &'a [u8],
    at: usize,
    steps: Vec<(Step, u128)>,
}

impl Compiler<'_> {
    fn whole(&mut self) -> Result<Edges, &'static str> {
        match &self.source[self.at..] {
            [] => Err("it is empty"),
            text if text.len() > LONGEST_PATTERN => Err("it is longer than 1,000 bytes"),
            text if text.contains(&b'\n') => Err("it spans lines, but matches one line at a time"),
            text if text.starts_with(b"^") || has_regex_wildcard(text) => Err(NOT_A_REGEX),
            _ => self.sequence(false),
        }
    }

    fn sequence(&mut self, in_choice: bool) -> Result<Edges, &'static str> {
        let mut edges = Edges::EMPTY;
        while let Some(&byte) = self.source.get(self.at) {
            edges = edges.then(match byte {
                b'|' | b'}' if in_choice => break,
                b'}' => return Err("`}` closes nothing; write `\\}` for the character"),
                b'{' => self.choice()?,
                b'<' => self.class()?,
                b'*' => self.emit(Step::Anything, 1, Edges::of(!0, !0).or(Edges::EMPTY)),
                b' ' | b'\t' => {
                    let length = run_length(&self.source[self.at..], is_blank);
                    self.emit(Step::Blanks, length, Edges::of(bits(b" \t"), bits(b" \t")))
                }
                _ => self.text()?,
            });
        }
        Ok(edges)
    }

    fn emit(&mut self, step: Step, source_length: usize, edges: Edges) -> Edges {
        self.steps.push((step, edges.first));
        self.at += source_length;
        edges
    }

    fn text(&mut self) -> Result<Edges, &'static str> {
        if self.source[self.at] == b'\\' {
            self.at += 1;
            match self.source.get(self.at) {
                None => return Err("it ends in `\\`; write `\\\\` for the character"),
                Some(byte) if byte.is_ascii_alphanumeric() => return Err(NOT_A_REGEX),
                Some(_) => {}
            }
        }
        let is_special = |byte| {
            matches!(
                byte,
                b'{' | b'|' | b'}' | b'<' | b'*' | b' ' | b'\t' | b'\\'
            )
        };
        let length = 1 + run_length(&self.source[self.at + 1..], |byte| !is_special(byte));
        let range = self.at..self.at + length;
        let edges = Edges::of(
            bits(&[self.source[range.start]]),
            bits(&[self.source[range.end - 1]]),
        );
        Ok(self.emit(Step::Text(range), length, edges))
    }

    fn class(&mut self) -> Result<Edges, &'static str> {
        let rest = &self.source[self.at..];
        if rest.starts_with(b"<n>") {
            return Ok(self.emit(
                Step::Number,
                3,
                Edges::of(bits(b"0123456789"), bits(b"0123456789")),
            ));
        }
        if rest.starts_with(b"<word>") {
            return Ok(self.emit(Step::Word, 6, Edges::of(!0, !0)));
        }
        let members = rest
            .strip_prefix(b"<[")
            .and_then(|set| set.windows(2).position(|pair| pair == b"]>"));
        let Some(count @ 1..) = members else {
            return Err(
                "`<` must start `<n>`, `<word>` or `<[characters]>`; write `\\<` for the character",
            );
        };
        let range = self.at + 2..self.at + 2 + count;
        let set = bits(&self.source[range.clone()]);
        Ok(self.emit(Step::RunOf(range), count + 4, Edges::of(set, set)))
    }

    fn choice(&mut self) -> Result<Edges, &'static str> {
        let start = self.steps.len();
        let mut edges = Edges::of(0, 0);
        loop {
            let fork = self.steps.len();
            self.emit(Step::Jump(fork + 1), 1, edges);
            edges = edges.or(self.sequence(true)?);
            match self.source.get(self.at) {
                Some(b'|') => {
                    self.steps.push((Step::Jump(END_OF_CHOICE), 0));
                    self.steps[fork].0 = Step::Fork(self.steps.len());
                }
                Some(_) => break,
                None => return Err("`{` is never closed; write `\\{` for the character"),
            }
        }
        let end = self.steps.len();
        for (step, _) in &mut self.steps[start..] {
            if *step == Step::Jump(END_OF_CHOICE) {
                *step = Step::Jump(end);
            }
        }
        self.at += 1;
        Ok(edges)
    }
}

/// `.*` after a space or at the start, where it can hardly be a file name's extension.
fn has_regex_wildcard(text: &[u8]) -> bool {
    text.starts_with(b".*") || text.array_windows().any(|three| three == b" .*")
}

const END_OF_CHOICE: usize = usize::MAX;
const NOT_A_REGEX: &str = "this is no regular expression: it matches whole lines, with `*` for any text and \
    `<n>` for a number; put `\\` before a literal `^`, `.` or `\\`";
