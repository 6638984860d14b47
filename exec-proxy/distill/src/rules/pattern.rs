//! Line patterns: globs with a few classes. Compiling one takes well under a microsecond, where a
//! regular expression would cost more than the rest of a call.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

/// Matches a whole line, less the blanks at its ends.
///
/// `*` is any text, a space is any run of blanks, `{a|b|}` is a choice, `<n>` a number, `<word>` text
/// without blanks, `<[abc]>` a run of those characters, and `\` takes the next character literally.
/// A leading `<margin>` or `<indent>` asks for no indentation, or for two columns or more.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Pattern {
    source: Cow<'static, str>,
    steps: Vec<Step>,
    indent: Range<usize>,
    pub(super) edges: Edges,
}

#[derive(Debug, thiserror::Error)]
#[error("bad pattern `{pattern}`: {problem}")]
pub struct PatternError {
    pattern: String,
    problem: &'static str,
}

#[derive(Debug, Clone, PartialEq)]
enum Step {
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
/// Backtracking gives up after this many tries, so a hostile line costs little and is kept.
const MOST_TRIES: u32 = 2000;

impl Pattern {
    pub fn new(source: impl Into<Cow<'static, str>>) -> Result<Pattern, PatternError> {
        let source = source.into();
        let text = source.trim_ascii();
        let (indent, prefix) = match text {
            _ if text.starts_with("<margin>") => (0..1, "<margin>".len()),
            _ if text.starts_with("<indent>") => (2..usize::MAX, "<indent>".len()),
            _ => (0..usize::MAX, 0),
        };
        let end = source.trim_ascii_end().len();
        let at = end - text[prefix..].trim_ascii_start().len();
        let mut compiler = Compiler {
            source: &source.as_bytes()[..end],
            at,
            steps: Vec::with_capacity(16),
        };
        match compiler.whole() {
            Ok(edges) => Ok(Pattern {
                steps: compiler.steps,
                source,
                indent,
                edges,
            }),
            Err(problem) => Err(PatternError {
                pattern: source.into_owned(),
                problem,
            }),
        }
    }

    pub fn matches(&self, line: &[u8]) -> bool {
        self.matches_line(Line::new(line))
    }

    /// Whether it matches `command`, or its words up to some space.
    pub(crate) fn matches_first_words(&self, command: &str) -> bool {
        let ends = command
            .match_indices(' ')
            .map(|(end, _)| end)
            .take(32)
            .chain([command.len()]);
        ends.into_iter()
            .any(|end| self.matches(&command.as_bytes()[..end]))
    }

    pub(crate) fn matches_line(&self, line: Line) -> bool {
        let mut tries = MOST_TRIES;
        self.indent.contains(&line.indent) && self.run(0, line.text, &mut tries)
    }

    fn run(&self, mut at: usize, mut text: &[u8], tries: &mut u32) -> bool {
        let Some(left) = tries.checked_sub(1) else {
            return false;
        };
        *tries = left;
        while let Some(step) = self.steps.get(at) {
            at += 1;
            let length = match step {
                Step::Text(range) => {
                    let wanted = &self.source.as_bytes()[range.clone()];
                    let found =
                        text.len() >= wanted.len() && wanted.iter().zip(text).all(|(a, b)| a == b);
                    if found { wanted.len() } else { 0 }
                }
                Step::RunOf(range) => run_length(text, |byte| {
                    self.source.as_bytes()[range.clone()].contains(&byte)
                }),
                Step::Blanks => run_length(text, is_blank),
                Step::Number => number_length(text),
                Step::Word => {
                    let word = memchr::memchr2(b' ', b'\t', text).unwrap_or(text.len());
                    if !matches!(self.steps.get(at), None | Some(Step::Blanks)) {
                        return self.run_from_any(at, text, 1..word + 1, tries);
                    }
                    word
                }
                Step::Anything => {
                    return at == self.steps.len()
                        || self.run_from_any(at, text, 0..text.len() + 1, tries);
                }
                Step::Fork(other) => {
                    if self.run(at, text, tries) {
                        return true;
                    }
                    at = *other;
                    continue;
                }
                Step::Jump(target) => {
                    at = *target;
                    continue;
                }
            };
            if length == 0 {
                return false;
            }
            text = &text[length..];
        }
        text.is_empty()
    }

    /// Tries the rest of the pattern at each of `starts`, skipping those where its next step must fail.
    fn run_from_any(
        &self,
        at: usize,
        text: &[u8],
        mut starts: Range<usize>,
        tries: &mut u32,
    ) -> bool {
        let (one, other) = match &self.steps[at] {
            Step::Text(range) => (
                self.source.as_bytes()[range.start],
                self.source.as_bytes()[range.start],
            ),
            Step::Blanks => (b' ', b'\t'),
            _ => return starts.any(|start| self.run(at, &text[start..], tries)),
        };
        let end = starts.end.min(text.len());
        let mut start = starts.start;
        while let Some(skipped) = text
            .get(start..end)
            .and_then(|rest| memchr::memchr2(one, other, rest))
        {
            start += skipped;
            if self.run(at, &text[start..], tries) {
                return true;
            }
            start += run_length(&text[start..], is_blank).max(1);
        }
        false
    }
}

/// A line split into its indentation and the rest, less trailing blanks.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub indent: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn new(line: &'a [u8]) -> Self {
        let line = line.trim_ascii_end();
        let text = line.trim_ascii_start();
        let tab_width = if line.first() == Some(&b'\t') { 7 } else { 0 };
        Line {
            indent: line.len() - text.len() + tab_width,
            text,
        }
    }
}

fn is_blank(byte: u8) -> bool {
    byte == b' ' || byte == b'\t'
}

fn run_length(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter()
        .position(|&byte| !belongs(byte))
        .unwrap_or(text.len())
}

fn number_length(text: &[u8]) -> usize {
    let mut length = run_length(text, |byte| byte.is_ascii_digit());
    while let (1.., [b'.' | b',', b'0'..=b'9', ..]) = (length, &text[length..]) {
        length += 1 + run_length(&text[length + 1..], |byte| byte.is_ascii_digit());
    }
    length
}

struct Compiler<'a> {
    source: &'a [u8],
    at: usize,
    steps: Vec<Step>,
}

impl Compiler<'_> {
    fn whole(&mut self) -> Result<Edges, &'static str> {
        match &self.source[self.at..] {
            [] => Err("it is empty"),
            text if text.len() > LONGEST_PATTERN => Err("it is longer than 1,000 bytes"),
            text if text.contains(&b'\n') => Err("it spans lines, but matches one line at a time"),
            [b'^', ..] => Err(NOT_A_REGEX),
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
        self.steps.push(step);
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
                    self.steps.push(Step::Jump(END_OF_CHOICE));
                    self.steps[fork] = Step::Fork(self.steps.len());
                }
                Some(_) => break,
                None => return Err("`{` is never closed; write `\\{` for the character"),
            }
        }
        let end = self.steps.len();
        for step in self.steps[start..]
            .iter_mut()
            .filter(|step| **step == Step::Jump(END_OF_CHOICE))
        {
            *step = Step::Jump(end);
        }
        self.at += 1;
        Ok(edges)
    }
}

const END_OF_CHOICE: usize = usize::MAX;
const NOT_A_REGEX: &str = "this is no regular expression: it matches whole lines, with `*` for any text and \
    `<n>` for a number; put `\\` before a literal `^` or `\\`";

impl fmt::Display for Pattern {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.source)
    }
}

impl TryFrom<String> for Pattern {
    type Error = PatternError;

    fn try_from(source: String) -> Result<Self, PatternError> {
        Pattern::new(source)
    }
}

impl From<Pattern> for String {
    fn from(pattern: Pattern) -> String {
        pattern.source.into_owned()
    }
}
