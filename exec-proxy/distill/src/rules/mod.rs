//! Says what each line is, by the rules of the tools seen so far in the output.

mod book;
mod compile;
mod index;
mod pattern;
#[cfg(test)]
mod tests;

use book::{Section, pattern};
use index::Index;
pub(crate) use pattern::Line;
pub use pattern::{Pattern, PatternError};

use crate::Rule;
use crate::marker::Noise;
use crate::purpose::{Call, Purpose};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Verdict {
    Unknown,
    /// Part of a failure, or named by a `keep` rule.
    Protected,
    /// A failed test. The dropped line before it comes back, since the test may have printed it.
    Failure,
    Drop(Noise),
    /// A passed test, unless another test is running, which then printed it.
    Result,
    /// Announces work. It stays if the next line stays, since that line is about it.
    Announces(Noise),
    /// Stays if any line stays before the next heading.
    Heading,
    /// Probably noise: only the inside of a long run of these goes.
    Fold(Noise),
}

pub(crate) struct Judge {
    /// Lines that show a tool to be running, with its place in `tools`.
    signs: Index<usize>,
    tools: Vec<Tool>,
    guards: Index<Guard>,
    noise: Index<Verdict>,
    /// Kept apart so that a tool's own rule wins, whichever came into force first.
    folds: Index<Verdict>,
    /// The second halves of two-line results, which prove nothing by themselves.
    sequels: Index<Verdict>,
    never_folded: Index<()>,
    previous: Verdict,
    follows_blank: bool,
    /// Lines that carry another program's line, with how many words come before it.
    wrappers: Index<usize>,
    block_ends: Vec<Pattern>,
    block: Option<Block>,
}

#[derive(Clone)]
enum Tool {
    BuiltIn(Section),
    User(Box<Rule>),
}

#[derive(Clone, Copy)]
enum Guard {
    Line,
    Nested,
    Opens(Block),
}

/// A stretch in which nothing is dropped, because a failing test's output can look like anything.
#[derive(Clone, Copy)]
enum Block {
    UntilMatch(usize),
    UntilBlankAndMatch(usize),
    WhileDeeperThan(usize),
}

impl Judge {
    pub fn new(call: &Call, user_rules: &[Rule]) -> Judge {
        let mut judge = Judge {
            signs: Index::default(),
            tools: Vec::new(),
            guards: Index::default(),
            noise: Index::default(),
            folds: Index::default(),
            sequels: Index::default(),
            never_folded: Index::default(),
            previous: Verdict::Unknown,
            follows_blank: false,
            wrappers: Index::default(),
            block_ends: Vec::new(),
            block: None,
        };
        for rule in user_rules
            .iter()
            .filter(|rule| rule.command.as_ref().is_none_or(|start| call.runs(start)))
        {
            judge.watch_for(
                Tool::User(Box::new(rule.clone())),
                rule.after.iter().cloned(),
                rule.after.is_none(),
            );
        }
        let mut signs = Vec::new();
        for section in book::sections() {
            let mut in_force = false;
            for directive in section.directives() {
                match (directive.verb, directive.argument) {
                    ("when", "tests") => in_force |= call.purpose == Purpose::Tests,
                    ("when", _) => in_force |= call.purpose >= Purpose::Build,
                    ("command", start) => in_force |= call.runs(&pattern(start)),
                    (verb, sign) if verb == "after" || directive.identifies_tool => {
                        signs.push(pattern(sign))
                    }
                    _ => {}
                }
            }
            judge.watch_for(Tool::BuiltIn(section), signs.drain(..), in_force);
        }
        judge
    }

    fn watch_for(&mut self, tool: Tool, signs: impl Iterator<Item = Pattern>, in_force: bool) {
        let number = self.tools.len();
        self.tools.push(tool);
        if in_force {
            self.bring_into_force(number);
        } else {
            signs.for_each(|sign| self.signs.add(sign, number));
        }
    }

    fn bring_into_force(&mut self, number: usize) {
        self.signs.disable(|&tool| tool == number);
        match self.tools[number].clone() {
            Tool::User(rule) => {
                rule.keep
                    .into_iter()
                    .for_each(|keep| self.guards.add(keep, Guard::Line));
                rule.drop
                    .into_iter()
                    .for_each(|drop| self.noise.add(drop, Verdict::Drop(Noise::UserRule)));
            }
            Tool::BuiltIn(section) => section
                .directives()
                .for_each(|directive| self.add(directive.verb, directive.argument)),
        }
    }

    fn add(&mut self, verb: &str, argument: &'static str) {
        let verdict = match verb {
            "test" => Verdict::Drop(Noise::Tests),
            "result" => Verdict::Result,
            "failure" => Verdict::Failure,
            "progress" => Verdict::Drop(Noise::Progress),
            "running" => Verdict::Announces(Noise::Tests),
            "step" => Verdict::Announces(Noise::Progress),
            "heading" => Verdict::Heading,
            "except" => Verdict::Unknown,
            "unless" => return self.never_folded.add(pattern(argument), ()),
            "fold" => {
                return self
                    .folds
                    .add(pattern(argument), Verdict::Fold(Noise::Progress));
            }
            "fold-test" => {
                return self
                    .folds
                    .add(pattern(argument), Verdict::Fold(Noise::Tests));
            }
            "then" => {
                return self
                    .sequels
                    .add(pattern(argument), Verdict::Drop(Noise::Tests));
            }
            "wraps" => {
                return self
                    .wrappers
                    .add(pattern(argument), argument.matches(' ').count());
            }
            "keep" => return self.guards.add(pattern(argument), Guard::Line),
            "nested" => return self.guards.add(pattern(argument), Guard::Nested),
            "paragraph" => {
                return self.guards.add(
                    pattern(argument),
                    Guard::Opens(Block::UntilBlankAndMatch(self.block_ends.len())),
                );
            }
            "until" => return self.block_ends.push(pattern(argument)),
            "block" => {
                return self.guards.add(
                    pattern(argument),
                    Guard::Opens(Block::UntilMatch(self.block_ends.len())),
                );
            }
            _ => return,
        };
        self.noise.add(pattern(argument), verdict);
    }

    pub fn is_in_block(&self) -> bool {
        self.block.is_some()
    }

    pub fn judge(&mut self, line: Line) -> Verdict {
        let line = self
            .wrappers
            .find(line)
            .map_or(line, |&words| line.after_words(words));
        self.previous = self.verdict(line);
        self.follows_blank = line.text.is_empty();
        self.previous
    }

    fn verdict(&mut self, line: Line) -> Verdict {
        if self.block.is_some_and(|block| self.continues(block, line)) {
            return Verdict::Protected;
        }
        self.block = None;
        loop {
            if let Some(&guard) = self.guards.find(line) {
                self.block = match guard {
                    Guard::Line => None,
                    Guard::Nested => Some(Block::WhileDeeperThan(line.indent)),
                    Guard::Opens(block) => Some(block),
                };
                return Verdict::Protected;
            }
            if let Some(&verdict) = self.noise.find(line) {
                return verdict;
            }
            // Looking for other tools comes last because most lines of a long log never get here.
            match self.signs.find(line) {
                Some(&tool) => self.bring_into_force(tool),
                None => return self.weak_verdict(line).unwrap_or(Verdict::Unknown),
            }
        }
    }

    fn weak_verdict(&self, line: Line) -> Option<Verdict> {
        let follows_running = self.previous == Verdict::Announces(Noise::Tests);
        let sequel = follows_running.then(|| self.sequels.find(line)).flatten();
        sequel
            .or_else(|| {
                self.folds
                    .find(line)
                    .filter(|_| self.never_folded.find(line).is_none())
            })
            .copied()
    }

    fn continues(&self, block: Block, line: Line) -> bool {
        match block {
            Block::UntilMatch(end) => !self.block_ends[end].matches_line(line),
            Block::UntilBlankAndMatch(end) => {
                !self.follows_blank || !self.block_ends[end].matches_line(line)
            }
            Block::WhileDeeperThan(indent) => line.text.is_empty() || line.indent > indent,
        }
    }
}
