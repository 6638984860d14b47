//! Decides whether cutting pays, and holds the promise that output never grows.
//!
//! Until a stretch of output has saved more than the closing marker will cost, it is shown raw.

use std::cell::LazyCell;
use std::io::{self, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::engine::Engine;
use crate::marker::{self, Noise, Tally};
use crate::purpose::{Authors, Call, Expectation};
use crate::saved::Spool;
use crate::{Rule, Saved};

/// The decision is taken at multiples of this, so it does not depend on how the input was chunked.
const WINDOW: u64 = 64 * 1024;

#[derive(Clone, Copy, PartialEq)]
enum State {
    /// Too little has come to be worth cutting, so the engine has not seen it.
    Small,
    Undecided,
    Cutting,
    /// The copy cannot be written or the engine broke, so the rest passes through.
    Raw,
}

pub(crate) struct Stream {
    /// Built on first use, which small outputs never get to.
    engine: LazyCell<Engine, Box<dyn FnOnce() -> Engine + Send>>,
    authors: Authors,
    expects: Expectation,
    pub spool: Spool,
    state: State,
    pub has_cut: bool,
    /// Input that has not been shown while undecided.
    held: Vec<u8>,
    pub raw_bytes: u64,
}

impl Stream {
    /// Less output than this passes untouched.
    pub const SMALL_OUTPUT: u64 = 1000;

    pub fn new(call: Call, user_rules: Vec<Rule>, spool: Spool) -> Stream {
        Stream {
            authors: call.authors,
            expects: call.expects,
            engine: LazyCell::new(Box::new(move || Engine::new(&call, &user_rules))),
            spool,
            state: State::Small,
            has_cut: false,
            held: Vec::new(),
            raw_bytes: 0,
        }
    }

    pub fn is_holding(&self) -> bool {
        matches!(self.state, State::Small | State::Undecided)
    }

    fn is_undecided(&self) -> bool {
        self.state == State::Undecided
    }

    pub fn push(&mut self, mut bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
        while !bytes.is_empty() {
            let room = (WINDOW - self.raw_bytes % WINDOW) as usize;
            let (piece, rest) = bytes.split_at(room.min(bytes.len()));
            self.push_within_window(piece, out)?;
            if piece.len() == room && self.is_undecided() {
                self.settle(|engine| engine.shown().flush(), out)?;
            }
            bytes = rest;
        }
        Ok(())
    }

    fn push_within_window(&mut self, piece: &[u8], out: &mut impl Write) -> io::Result<()> {
        self.raw_bytes += piece.len() as u64;
        if !self.spool.append(piece) && self.state == State::Cutting {
            self.run(Engine::finish, out)?;
            self.state = State::Raw;
        }
        match self.state {
            State::Raw => return out.write_all(piece),
            State::Small => {
                self.held.extend_from_slice(piece);
                return if self.raw_bytes < Self::SMALL_OUTPUT {
                    Ok(())
                } else {
                    self.start_engine(out)
                };
            }
            State::Undecided => self.held.extend_from_slice(piece),
            // Only needed if the engine breaks on this piece.
            State::Cutting => self.held.extend_from_slice(self.engine.unjudged()),
        }
        let was_cutting = self.state == State::Cutting;
        self.run(|engine| engine.push(piece), out)?;
        if was_cutting && self.state == State::Raw {
            out.write_all(piece)?;
        }
        Ok(())
    }

    fn start_engine(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.state != State::Small || self.held.is_empty() {
            return Ok(());
        }
        self.state = State::Undecided;
        let opening = self.held.clone();
        self.run(|engine| engine.push(&opening), out)
    }

    /// Runs the engine and shows its result if cutting has begun. A panic shows the held input instead.
    fn run(&mut self, work: impl FnOnce(&mut Engine), out: &mut impl Write) -> io::Result<()> {
        if matches!(self.state, State::Small | State::Raw) {
            return Ok(());
        }
        if catch_unwind(AssertUnwindSafe(|| work(&mut self.engine))).is_err() {
            self.state = State::Raw;
            return out.write_all(&std::mem::take(&mut self.held));
        }
        if self.state == State::Cutting {
            self.held.clear();
            let text = &mut self.engine.shown().text;
            out.write_all(text)?;
            text.clear();
        }
        Ok(())
    }

    pub fn release(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.start_engine(out)?;
        self.run(Engine::release, out)?;
        self.release_lines(out)
    }

    /// Shows the complete lines that stay, but no unfinished one.
    pub fn release_lines(&mut self, out: &mut impl Write) -> io::Result<()> {
        self.start_engine(out)?;
        self.run(|engine| engine.shown().flush(), out)?;
        // While only noise is held nobody waits for it, and more may follow.
        if self.is_undecided() && !self.engine.shown().text.is_empty() {
            self.decide(out)?;
        }
        Ok(())
    }

    pub fn finish(&mut self, out: &mut impl Write) -> io::Result<()> {
        if self.state == State::Small {
            return out.write_all(&self.held);
        }
        self.settle(Engine::finish, out)
    }

    fn settle(&mut self, work: impl FnOnce(&mut Engine), out: &mut impl Write) -> io::Result<()> {
        self.run(work, out)?;
        if self.is_undecided() {
            self.decide(out)?;
        }
        Ok(())
    }

    fn decide(&mut self, out: &mut impl Write) -> io::Result<()> {
        let judged = self.held.len() - self.engine.unjudged().len();
        if !self.pays(judged) {
            self.engine.reset();
            out.write_all(&self.held[..judged])?;
            self.held.drain(..judged);
            return Ok(());
        }
        if self.spool.open() {
            (self.state, self.has_cut) = (State::Cutting, true);
            return self.run(Engine::stop_watching_tables, out);
        }
        self.state = State::Raw;
        out.write_all(&std::mem::take(&mut self.held))
    }

    fn pays(&mut self, judged: usize) -> bool {
        let (held, tables) = (self.engine.held_bytes(), self.engine.table_bytes());
        let shown = self.engine.shown();
        let gain = judged.saturating_sub(shown.text.len() + held);
        let knows_the_tool = shown.tally.of(Noise::Tests) + shown.tally.of(Noise::UserRule) > 0;
        let may_be_data = match self.authors {
            Authors::KnownTools => false,
            // Where only colour would go, the least sign of data is enough.
            _ if shown.tally.total() == 0 => tables > 0 || self.expects == Expectation::Report,
            Authors::Scripts => !knows_the_tool && tables * 5 >= judged,
            Authors::ToolsThenScripts => tables > 0,
        };
        let marker_cost = marker::LONGEST_CLOSING + self.spool.path_length();
        self.raw_bytes >= Self::SMALL_OUTPUT && !may_be_data && gain >= marker_cost.max(judged / 10)
    }

    /// Completes the saved copy, creating it if need be. Returns it with the closing marker.
    pub fn close(&mut self, shortened_to_fit: bool) -> Option<(Saved, String)> {
        let saved = self.spool.close()?;
        // An engine that panicked while it was being built has cut nothing, and is not touched again.
        let tally = if self.has_cut {
            &self.engine.shown().tally
        } else {
            &Tally::default()
        };
        let closing = marker::closing(tally, shortened_to_fit, &saved.path, self.spool.is_whole());
        Some((saved, closing))
    }
}
