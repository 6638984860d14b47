//! Turns a pattern's text into steps. They are kept small: a call's first cost is touching memory.

use std::ops::Range;

use super::pattern::run_length;

const LONGEST_PATTERN: usize = 1000;
const END_OF_CHOICE: u16 = u16::MAX;
const NOT_A_REGEX: &str = "this is no regular expression: it matches whole lines, with `*` for any text and \
    `<n>` for a number; put `\\` before a literal `^`, `.` or `\\`";

#[derive(Debug, Clone, PartialEq)]
pub(super) struct Step {
    pub action: Action,
    /// The bytes that a match from here can start with.
    pub first: ByteSet,
}

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Action {
    /// These bytes of the source, where a space stands for any run of blanks.
    Text(Range<u16>),
    RunOf(Range<u16>),
    Number,
    Word,
    Anything,
    /// Try the next step, and failing that the one given.
    Fork(u16),
    Jump(u16),
}

/// Bytes sorted into 64 buckets, so it can hold more than was put in but never less.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct ByteSet(pub u64);

impl ByteSet {
    const NONE: ByteSet = ByteSet(0);
    const ALL: ByteSet = ByteSet(!0);

    pub fn bucket(byte: u8) -> usize {
        /// The low six bits, but for lower-case letters, which would meet the digits and signs.
        static BUCKETS: [u8; 256] = {
            let mut buckets = [0; 256];
            let mut byte = 0;
            while byte < 256 {
                buckets[byte] = match byte as u8 {
                    b'\t' => b' ',
                    letter @ b'a'..=b'z' => letter & 31,
                    other => other & 63,
                };
                byte += 1;
            }
            buckets
        };
        usize::from(BUCKETS[usize::from(byte)] & 63)
    }

    fn of(bytes: &[u8]) -> ByteSet {
        ByteSet(
            bytes
                .iter()
                .fold(0, |set, &byte| set | 1 << Self::bucket(byte)),
        )
    }

    fn with(self, other: ByteSet) -> ByteSet {
        ByteSet(self.0 | other.0)
    }

    pub fn may_start(self, text: &[u8]) -> bool {
        text.first()
            .is_none_or(|&byte| self.0 >> Self::bucket(byte) & 1 == 1)
    }
}

/// Which bytes a match can start and end with.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) struct Edges {
    pub first: ByteSet,
    pub last: ByteSet,
    may_be_empty: bool,
}

impl Edges {
    const EMPTY: Edges = Edges {
        may_be_empty: true,
        ..Edges::both(ByteSet::NONE)
    };

    const fn both(set: ByteSet) -> Edges {
        Edges {
            first: set,
            last: set,
            may_be_empty: false,
        }
    }

    fn then(self, next: Edges) -> Edges {
        Edges {
            first: if self.may_be_empty {
                self.first.with(next.first)
            } else {
                self.first
            },
            last: if next.may_be_empty {
                next.last.with(self.last)
            } else {
                next.last
            },
            may_be_empty: self.may_be_empty && next.may_be_empty,
        }
    }

    fn or(self, other: Edges) -> Edges {
        Edges {
            first: self.first.with(other.first),
            last: self.last.with(other.last),
            may_be_empty: self.may_be_empty || other.may_be_empty,
        }
    }
}

/// The steps for `source[start..]`.
pub(super) fn compile(source: &[u8], start: usize) -> Result<(Vec<Step>, Edges), &'static str> {
    match &source[start..] {
        [] => return Err("it is empty"),
        _ if source.len() > LONGEST_PATTERN => return Err("it is longer than 1,000 bytes"),
        [b'^', ..] | [b'.', b'*', ..] => return Err(NOT_A_REGEX),
        _ => {}
    }
    let mut compiler = Compiler {
        source,
        at: start,
        steps: Vec::with_capacity(source.len() / 4),
    };
    let edges = compiler.sequence(false)?;
    let mut steps = compiler.steps;
    // Forks and jumps only lead forwards.
    for place in (0..steps.len()).rev() {
        let first_at = |place: usize| steps.get(place).map_or(ByteSet::NONE, |step| step.first);
        steps[place].first = match steps[place].action {
            Action::Fork(other) => first_at(place + 1).with(first_at(other.into())),
            Action::Jump(target) => first_at(target.into()),
            _ => continue,
        };
    }
    Ok((steps, edges))
}

struct Compiler<'a> {
    source: &'a [u8],
    at: usize,
    steps: Vec<Step>,
}

impl Compiler<'_> {
    fn sequence(&mut self, in_choice: bool) -> Result<Edges, &'static str> {
        let mut edges = Edges::EMPTY;
        while let Some(&byte) = self.source.get(self.at) {
            edges = edges.then(match byte {
                b'|' | b'}' if in_choice => break,
                b'}' => return Err("`}` closes nothing; write `\\}` for the character"),
                b'\n' => return Err("it spans lines, but matches one line at a time"),
                b'{' => self.choice()?,
                b'<' => self.class()?,
                // After a space, `.*` can hardly be a file name's extension.
                b'*' if self.source[..self.at].ends_with(b" .") => return Err(NOT_A_REGEX),
                b'*' => self.emit(
                    Action::Anything,
                    1,
                    Edges::both(ByteSet::ALL).or(Edges::EMPTY),
                ),
                _ => self.text()?,
            });
        }
        Ok(edges)
    }

    fn emit(&mut self, action: Action, source_length: usize, edges: Edges) -> Edges {
        self.steps.push(Step {
            action,
            first: edges.first,
        });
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
        let is_special = |byte| matches!(byte, b'{' | b'|' | b'}' | b'<' | b'*' | b'\n' | b'\\');
        let length = 1 + run_length(&self.source[self.at + 1..], |byte| !is_special(byte));
        let text = &self.source[self.at..self.at + length];
        let edges = Edges {
            last: ByteSet::of(&text[length - 1..]),
            ..Edges::both(ByteSet::of(&text[..1]))
        };
        Ok(self.emit(
            Action::Text(self.at as u16..(self.at + length) as u16),
            length,
            edges,
        ))
    }

    fn class(&mut self) -> Result<Edges, &'static str> {
        let rest = &self.source[self.at..];
        if rest.starts_with(b"<n>") {
            return Ok(self.emit(Action::Number, 3, Edges::both(ByteSet::of(b"0123456789"))));
        }
        if rest.starts_with(b"<word>") {
            return Ok(self.emit(Action::Word, 6, Edges::both(ByteSet::ALL)));
        }
        let members = rest
            .strip_prefix(b"<[")
            .and_then(|set| set.windows(2).position(|pair| pair == b"]>"));
        let Some(count @ 1..) = members else {
            return Err(
                "`<` must start `<n>`, `<word>` or `<[characters]>`; write `\\<` for the character",
            );
        };
        let start = self.at as u16 + 2;
        let edges = Edges::both(ByteSet::of(&rest[2..2 + count]));
        Ok(self.emit(Action::RunOf(start..start + count as u16), count + 4, edges))
    }

    fn choice(&mut self) -> Result<Edges, &'static str> {
        let start = self.steps.len();
        let mut edges = Edges::both(ByteSet::NONE);
        loop {
            let fork = self.steps.len();
            self.emit(Action::Jump(fork as u16 + 1), 1, edges);
            edges = edges.or(self.sequence(true)?);
            match self.source.get(self.at) {
                Some(b'|') => {
                    self.emit(Action::Jump(END_OF_CHOICE), 0, edges);
                    self.steps[fork].action = Action::Fork(self.steps.len() as u16);
                }
                Some(_) => break,
                None => return Err("`{` is never closed; write `\\{` for the character"),
            }
        }
        let end = Action::Jump(self.steps.len() as u16);
        for step in self.steps[start..]
            .iter_mut()
            .filter(|step| step.action == Action::Jump(END_OF_CHOICE))
        {
            step.action = end.clone();
        }
        self.at += 1;
        Ok(edges)
    }
}
