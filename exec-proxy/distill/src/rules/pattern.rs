//! Line patterns: globs with a few classes. Compiling one takes well under a microsecond, where a
//! regular expression would cost more than the rest of a call.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::compile::{Action, Edges, Step, compile};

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
    pub(super) indent: Range<usize>,
    pub(super) edges: Edges,
}

#[derive(Debug, thiserror::Error)]
#[error("bad pattern `{pattern}`: {problem}")]
pub struct PatternError {
    pattern: String,
    problem: &'static str,
}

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
        match compile(&source.as_bytes()[..end], at) {
            Ok((steps, edges)) => Ok(Pattern {
                source,
                steps,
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
            let length = match &step.action {
                Action::Text(range) => text_length(self.part(range), text),
                Action::RunOf(range) => run_length(text, |byte| self.part(range).contains(&byte)),
                Action::Number => number_length(text),
                Action::Word => {
                    let word = memchr::memchr2(b' ', b'\t', text).unwrap_or(text.len());
                    if at < self.steps.len() && !self.first_byte(at).is_some_and(is_blank) {
                        return self.run_from_any(at, text, 1..word + 1, tries);
                    }
                    word
                }
                Action::Anything => {
                    return at == self.steps.len()
                        || self.run_from_any(at, text, 0..text.len() + 1, tries);
                }
                Action::Fork(other) => {
                    if !step.first.may_start(text) {
                        return false;
                    }
                    if self.steps[at].first.may_start(text) {
                        // The other choices need remembering only if one of them could match too.
                        if !self.steps[usize::from(*other)].first.may_start(text) {
                            continue;
                        }
                        if self.run(at, text, tries) {
                            return true;
                        }
                    }
                    at = usize::from(*other);
                    continue;
                }
                Action::Jump(target) => {
                    at = usize::from(*target);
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
        let (one, other) = match self.first_byte(at) {
            Some(b' ' | b'\t') => (b' ', b'\t'),
            Some(byte) => (byte, byte),
            None => {
                let first = self.steps[at].first;
                return starts.any(|start| {
                    first.may_start(&text[start..]) && self.run(at, &text[start..], tries)
                });
            }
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

    fn part(&self, range: &Range<u16>) -> &[u8] {
        &self.source.as_bytes()[range.start.into()..range.end.into()]
    }

    fn first_byte(&self, at: usize) -> Option<u8> {
        match &self.steps[at].action {
            Action::Text(range) => Some(self.source.as_bytes()[usize::from(range.start)]),
            _ => None,
        }
    }
}

/// How much of `text` matches `wanted`, or 0.
fn text_length(wanted: &[u8], text: &[u8]) -> usize {
    let same = wanted.iter().zip(text).take_while(|(a, b)| a == b).count();
    if same == wanted.len() && !text.get(same).is_some_and(|&next| is_blank(next)) {
        return same;
    }
    let mut length = same;
    for &byte in &wanted[same..] {
        let blanks = run_length(&text[length..], is_blank);
        let follows_blank = text[..length].last().is_some_and(|&last| is_blank(last));
        if is_blank(byte) && (blanks > 0 || follows_blank) {
            length += blanks;
        } else if (blanks == 0 || follows_blank) && text.get(length + blanks) == Some(&byte) {
            length += blanks + 1;
        } else {
            return 0;
        }
    }
    if wanted.last().is_some_and(|&last| is_blank(last)) {
        length += run_length(&text[length..], is_blank);
    }
    length
}

/// A line split into its indentation and the rest, less trailing blanks.
#[derive(Clone, Copy)]
pub(crate) struct Line<'a> {
    pub indent: usize,
    pub text: &'a [u8],
}

impl<'a> Line<'a> {
    pub fn after_words(self, words: usize) -> Self {
        Line::new(
            self.text
                .splitn(words + 1, |&byte| byte == b' ')
                .nth(words)
                .unwrap_or_default(),
        )
    }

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

pub(super) fn run_length(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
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
