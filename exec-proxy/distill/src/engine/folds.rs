//! Replaces the inside of a run with a count: runs of similar lines, and exact repeats.

use std::collections::VecDeque;

use super::progress::speaks_of_work;
use super::tables::{is_message, is_text};
use crate::marker::{self, Noise, Tally};
use crate::purpose::Expectation;
use crate::severity;

/// A shorter run is not worth a marker, and is likelier to matter.
const FEWEST_FOLDED: u64 = 3;
const FEWEST_FOLDED_BYTES: u64 = 120;
/// The longest group of lines whose repetition is noticed.
const LONGEST_CYCLE: usize = 8;
/// So many repeats fold even if they could be a column of words.
const MANY_REPEATS: u64 = 64;

/// The output, and what was cut from it.
#[derive(Default)]
pub(crate) struct Shown {
    expects: Expectation,
    pub text: Vec<u8>,
    pub tally: Tally,
    similar: SimilarRun,
    /// The latest lines, newest first.
    recent: VecDeque<Vec<u8>>,
    cycle: Option<Cycle>,
}

#[derive(Default)]
struct SimilarRun {
    /// The lines before `last`, kept only while there are too few to fold.
    inside: Vec<u8>,
    count: u64,
    last: Vec<u8>,
}

impl SimilarRun {
    fn is_worth_folding(&self) -> bool {
        self.count >= FEWEST_FOLDED && self.inside.len() as u64 >= FEWEST_FOLDED_BYTES
    }
}

/// The last `period` lines have come again for `lines` lines.
#[derive(Clone, Copy)]
struct Cycle {
    period: usize,
    lines: u64,
}

impl Cycle {
    /// The place in `recent` of the cycle's line number `line`.
    fn place(self, line: u64) -> usize {
        self.period - 1 - (line % self.period as u64) as usize
    }
}

impl Shown {
    pub fn new(expects: Expectation) -> Shown {
        Shown {
            expects,
            ..Shown::default()
        }
    }

    /// Adds a line that may go if more like it follow.
    pub fn similar(&mut self, line: &[u8]) {
        let run = &mut self.similar;
        if !run.last.is_empty() {
            if !run.is_worth_folding() {
                run.inside.extend_from_slice(&run.last);
            }
            run.count += 1;
            run.last.clear();
        }
        run.last.extend_from_slice(line);
    }

    pub fn line(&mut self, line: &[u8]) {
        self.end_similar_run();
        self.unless_repeated(line);
    }

    pub fn verbatim(&mut self, bytes: &[u8]) {
        self.flush();
        self.recent.clear();
        self.text.extend_from_slice(bytes);
    }

    /// Ends the open runs, so that `text` is up to date.
    pub fn flush(&mut self) {
        self.end_similar_run();
        self.end_cycle();
    }

    /// Starts afresh, because the raw text was shown in place of `text`.
    pub fn reset(&mut self) {
        self.text.clear();
        self.tally = Tally::default();
        self.recent.clear();
    }

    fn end_similar_run(&mut self) {
        if self.similar.last.is_empty() {
            return;
        }
        let run = std::mem::take(&mut self.similar);
        if run.is_worth_folding() {
            self.tally.add(Noise::Repeats, run.count);
            self.verbatim(marker::similar(run.count).as_bytes());
        } else {
            run.inside
                .split_inclusive(|&byte| byte == b'\n')
                .for_each(|line| self.unless_repeated(line));
        }
        self.unless_repeated(&run.last);
    }

    fn unless_repeated(&mut self, line: &[u8]) {
        if let Some(cycle) = &mut self.cycle {
            if self.recent[cycle.place(cycle.lines)] == line {
                cycle.lines += 1;
                // Lines that may not fold must all be written, so few may pile up.
                let cycle = *cycle;
                if cycle.lines == MANY_REPEATS && !self.may_fold(cycle) {
                    self.end_cycle();
                }
                return;
            }
            self.end_cycle();
        }
        match self.recent.iter().position(|earlier| earlier == line) {
            Some(place) => {
                self.cycle = Some(Cycle {
                    period: place + 1,
                    lines: 1,
                })
            }
            None => self.write(line),
        }
    }

    fn write(&mut self, line: &[u8]) {
        self.text.extend_from_slice(line);
        let reused = if self.recent.len() == LONGEST_CYCLE {
            self.recent.pop_back()
        } else {
            None
        };
        let mut copy = reused.unwrap_or_default();
        copy.clear();
        copy.extend_from_slice(line);
        self.recent.push_front(copy);
    }

    fn end_cycle(&mut self) {
        let Some(cycle) = self.cycle.take() else {
            return;
        };
        let (times, mut unfolded) = (cycle.lines / cycle.period as u64, cycle.lines);
        let group_bytes: u64 = self
            .recent
            .iter()
            .take(cycle.period)
            .map(|line| line.len() as u64)
            .sum();
        let folds =
            times >= 2 && times * group_bytes >= FEWEST_FOLDED_BYTES && self.may_fold(cycle);
        if folds {
            unfolded %= cycle.period as u64;
            self.tally.add(Noise::Repeats, cycle.lines - unfolded);
            self.text
                .extend_from_slice(marker::repeated(cycle.period, times).as_bytes());
        }
        for _ in 0..unfolded {
            let line = self.recent[cycle.period - 1].clone();
            self.write(&line);
        }
        if folds {
            // A later marker's "last lines" must not reach back over this one.
            self.recent.truncate(unfolded as usize);
        }
    }

    /// Equal rows of data or of a diff stay: their number and place are the information.
    fn may_fold(&self, cycle: Cycle) -> bool {
        let is_flood =
            cycle.period == 1 && cycle.lines >= MANY_REPEATS && self.expects != Expectation::Report;
        self.recent
            .iter()
            .take(cycle.period)
            .map(|line| line.trim_ascii())
            .any(|text| {
                let is_noise = is_flood && is_text(text)
                    || is_message(text) && (self.expects == Expectation::Noise || is_remark(text));
                is_noise && !matches!(text, [b'-' | b'+', ..]) || is_logged_trouble(text)
            })
    }
}

/// Tells `Waiting for the lock` from `New York City`, which a script may print as a column of data.
fn is_remark(text: &[u8]) -> bool {
    text.ends_with(b"...")
        || text
            .array_windows()
            .any(|pair| matches!(pair, b": " | b"] "))
        || speaks_of_work(text)
        || severity::of(text).is_some()
}

/// Such as `WARNING  retry in 5s`, whose padding would pass for a column.
fn is_logged_trouble(text: &[u8]) -> bool {
    severity::of(&text[..text.len().min(8)]).is_some()
        && !text.contains(&b',')
        && !text.contains(&b'\t')
}
