//! Bytes in, fewer bytes out. It does no I/O and knows no clock.

mod folds;
mod history;
mod lines;
mod logs;
mod progress;
mod routine;
mod scan;
mod tables;

use folds::Shown;
pub(crate) use lines::without_escapes;
use lines::{Piece, Splitter, has_escapes};
use progress::is_status_frame;
use routine::{Novelty, Routine};
pub(crate) use scan::wording;
use tables::Tables;

use crate::marker::Noise;
use crate::purpose::{Authors, Call, Expectation};
use crate::rules::{Judge, Line, Verdict};
use crate::{Rule, severity};

pub(crate) struct Engine {
    splitter: Splitter,
    /// Reused for text less its escapes.
    plain: Vec<u8>,
    sorter: Sorter,
}

impl Engine {
    pub fn new(call: &Call, user_rules: &[Rule]) -> Engine {
        let sorter = Sorter {
            judge: Judge::new(call, user_rules),
            expects_noise: call.expects == Expectation::Noise,
            watches_tables: call.authors != Authors::KnownTools,
            routine: Routine::new(call.expects),
            tables: Tables::default(),
            shown: Shown::new(call.expects),
            results_to_keep: 0,
            heading: Vec::new(),
            latest: Vec::new(),
            latest_role: None,
            running: Vec::new(),
            frame: Vec::new(),
            run: None,
        };
        Engine {
            splitter: Splitter::default(),
            plain: Vec::new(),
            sorter,
        }
    }

    pub fn push(&mut self, bytes: &[u8]) {
        // One search of the chunk is much cheaper than one for each line.
        let is_plain = !has_escapes(bytes) && !has_escapes(self.splitter.partial());
        self.splitter.split(bytes, |piece| match piece {
            Piece::Line(line) if is_plain => self.sorter.line_or_end_of_frame(line),
            _ => self.sorter.take(piece, &mut self.plain),
        });
    }

    /// Shows all that someone could be waiting for: a prompt, a test that hangs, the latest log line.
    pub fn release(&mut self) {
        let partial = self.splitter.partial();
        let is_redrawn = partial.ends_with(b"\r") || !self.sorter.frame.is_empty();
        let text = without_escapes(partial, &mut self.plain).trim_ascii();
        let is_meter =
            is_redrawn && text.iter().any(u8::is_ascii_digit) && is_status_frame(text, false);
        if !is_meter && !text.is_empty() {
            self.splitter
                .release(|piece| self.sorter.take(piece, &mut self.plain));
        }
        if self.sorter.latest_role == Some(Verdict::Announces(Noise::Tests)) {
            self.sorter.restore_context();
        }
        self.sorter.shown.flush();
    }

    /// The last line always stays: after a crash or a timeout it says how far the work got.
    pub fn finish(&mut self) {
        self.splitter
            .finish(|piece| self.sorter.take(piece, &mut self.plain));
        let sorter = &mut self.sorter;
        sorter.keep_frame();
        sorter.want_latest();
        if sorter.latest_role.is_some() {
            sorter.restore_context();
        }
        sorter.shown.flush();
    }

    pub fn shown(&mut self) -> &mut Shown {
        &mut self.sorter.shown
    }

    /// The end of the input, which is still to be judged.
    pub fn unjudged(&self) -> &[u8] {
        self.splitter.partial()
    }

    /// Bytes that count as cut but may yet be shown.
    pub fn held_bytes(&self) -> usize {
        self.sorter.heading.len() + self.sorter.latest.len() + self.sorter.frame.len()
    }

    /// Bytes that may be a script's data, such as tables, CSV or JSON since the last `reset`.
    pub fn table_bytes(&self) -> usize {
        self.sorter.tables.bytes + self.sorter.routine.bytes_in_doubt()
    }

    pub fn stop_watching_tables(&mut self) {
        self.sorter.watches_tables = false;
    }

    /// Forgets the text judged so far, which was shown raw. What it learnt about the tool remains.
    pub fn reset(&mut self) {
        let sorter = &mut self.sorter;
        sorter.forget_context();
        sorter.frame.clear();
        sorter.tables.bytes = 0;
        sorter.shown.reset();
    }
}

/// Sends each line where its verdict says.
struct Sorter {
    judge: Judge,
    expects_noise: bool,
    watches_tables: bool,
    routine: Routine,
    tables: Tables,
    shown: Shown,
    /// Dropped lines that come back if a line that stays needs them.
    heading: Vec<u8>,
    latest: Vec<u8>,
    /// The verdict on the latest line, if it was dropped.
    latest_role: Option<Verdict>,
    /// The line that announced the current test, once it has been shown.
    running: Vec<u8>,
    /// A status that goes once something is drawn over it.
    frame: Vec<u8>,
    /// After a running test has printed something, what looks like a result may be more of its output.
    results_to_keep: u8,
    /// The kind of run that the latest shown line began or continued.
    run: Option<Run>,
}

#[derive(Clone, Copy, PartialEq)]
enum Run {
    ByRule,
    Routine,
}

impl Sorter {
    fn take(&mut self, piece: Piece, plain: &mut Vec<u8>) {
        match piece {
            Piece::Line(raw) => self.line_or_end_of_frame(without_escapes(raw, plain)),
            Piece::Frame(raw) => self.frame(without_escapes(raw, plain)),
            Piece::Fragment(bytes) => {
                self.keep_frame();
                self.restore_context();
                self.run = None;
                self.shown.verbatim(bytes);
            }
        }
    }

    fn frame(&mut self, text: &[u8]) {
        if text.trim_ascii().is_empty() {
            return;
        }
        self.drop_frame();
        self.frame.extend_from_slice(text);
        self.frame.push(b'\n');
        // In a failure, a carriage return may be part of the very value that was wrong.
        if !is_status_frame(
            text.trim_ascii(),
            self.expects_noise && !self.judge.is_in_block(),
        ) {
            self.keep_frame();
        }
    }

    fn drop_frame(&mut self) {
        if !self.frame.is_empty() {
            self.shown.tally.add(Noise::Progress, 1);
            self.frame.clear();
        }
    }

    fn keep_frame(&mut self) {
        if !self.frame.is_empty() {
            let frame = std::mem::take(&mut self.frame);
            self.line(&frame);
        }
    }

    fn line_or_end_of_frame(&mut self, line: &[u8]) {
        if !self.frame.is_empty() && line.trim_ascii().is_empty() {
            return self.keep_frame();
        }
        if !self.frame.is_empty() && severity::of(line).is_some() {
            // It says how far the work had got.
            self.keep_frame();
        }
        self.drop_frame();
        self.line(line);
    }

    fn line(&mut self, bytes: &[u8]) {
        let line = Line::new(bytes);
        let verdict = match self.judge.judge(line) {
            Verdict::Result if self.is_about_another_test(line.text) => Verdict::Protected,
            verdict => verdict,
        };

        match verdict {
            Verdict::Drop(Noise::Tests) | Verdict::Result if self.results_to_keep > 0 => {
                self.results_to_keep -= 1;
                self.running.clear();
                self.keep(bytes);
            }
            Verdict::Result => self.drop_line(bytes, Verdict::Drop(Noise::Tests), Noise::Tests),
            Verdict::Drop(noise) | Verdict::Announces(noise) => {
                self.drop_line(bytes, verdict, noise)
            }
            Verdict::Failure => {
                self.want_latest();
                self.keep(bytes);
            }
            Verdict::Heading => {
                self.shown.tally.add(Noise::Progress, 1);
                self.forget_context();
                self.heading.extend_from_slice(bytes);
                self.latest_role = Some(verdict);
            }
            _ if line.text.is_empty() && self.latest_role.is_some() => {
                self.shown.tally.add(Noise::Blank, 1)
            }
            Verdict::Protected => self.keep(bytes),
            Verdict::Fold(noise) if self.may_fold(line.text, noise) => {
                self.extend_run(Run::ByRule, bytes)
            }
            Verdict::Fold(_) | Verdict::Unknown => self.unknown(bytes, line.text),
        }
    }

    fn drop_line(&mut self, line: &[u8], role: Verdict, noise: Noise) {
        self.results_to_keep = 0;
        self.shown.tally.add(noise, 1);
        self.running.clear();
        self.latest.clear();
        self.latest.extend_from_slice(line);
        self.latest_role = Some(role);
    }

    /// Makes the latest dropped line come back with the next that stays.
    fn want_latest(&mut self) {
        if let Some(Verdict::Drop(noise)) = self.latest_role {
            self.latest_role = Some(Verdict::Announces(noise));
        }
    }

    /// A `running` line ends in its test's name, with any subtest after a slash.
    fn is_about_another_test(&self, result: &[u8]) -> bool {
        let running = match self.latest_role {
            Some(Verdict::Announces(Noise::Tests)) => self.latest.trim_ascii_end(),
            _ => self.running.trim_ascii_end(),
        };
        let name = &running[memchr::memrchr(b' ', running).unwrap_or(0)..];
        let mut words = (0..result.len()).filter(|&at| result[at] == b' ');
        !name.is_empty()
            && !words.any(|at| {
                let named = &result[at..];
                named.starts_with(name)
                    || memchr::memchr(b'/', name).is_some_and(|end| named.starts_with(&name[..end]))
            })
    }

    fn may_fold(&self, text: &[u8], noise: Noise) -> bool {
        // Passing tests are often named after the errors that they provoke.
        let is_troubled = if noise == Noise::Tests {
            severity::is_announced(text)
        } else {
            severity::is_spoken(text)
        };
        let is_row = self.tables.below_rule
            || tables::is_delimited(text)
            || self.watches_tables && tables::has_cells(text);
        !is_troubled && !is_row
    }

    fn unknown(&mut self, bytes: &[u8], text: &[u8]) {
        if self.latest_role == Some(Verdict::Announces(Noise::Tests)) {
            self.results_to_keep = 2;
        }
        self.tables.see_rule(text);
        match self
            .routine
            .novelty(text)
            .filter(|_| !self.tables.below_rule)
        {
            Some(novelty) => {
                self.run = self.run.filter(|_| novelty == Novelty::MoreOfTheSame);
                self.extend_run(Run::Routine, bytes);
            }
            None => {
                if self.watches_tables {
                    self.tables.see_row(text);
                }
                self.keep(bytes);
            }
        }
    }

    /// A run's first line always stays.
    fn extend_run(&mut self, run: Run, line: &[u8]) {
        if self.run == Some(run) {
            self.forget_context();
            self.shown.similar(line);
        } else {
            self.keep(line);
            self.run = Some(run);
        }
    }

    fn keep(&mut self, line: &[u8]) {
        self.run = None;
        self.restore_context();
        self.shown.line(line);
    }

    fn restore_context(&mut self) {
        if !self.heading.is_empty() {
            self.shown.tally.take_back(Noise::Progress);
            self.shown.line(&self.heading);
        }
        if let Some(Verdict::Announces(noise)) = self.latest_role {
            self.shown.tally.take_back(noise);
            self.shown.line(&self.latest);
            if noise == Noise::Tests {
                std::mem::swap(&mut self.running, &mut self.latest);
            }
        }
        self.forget_context();
    }

    fn forget_context(&mut self) {
        self.heading.clear();
        self.latest.clear();
        self.latest_role = None;
    }
}
