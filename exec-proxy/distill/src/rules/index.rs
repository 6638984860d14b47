//! Many patterns at once. A line's indentation and its first and last byte rule out nearly all of them.

use super::compile::ByteSet;
use super::pattern::{Line, Pattern};

pub(super) struct Index<T> {
    entries: Vec<(Pattern, T)>,
    banks: Vec<Bank>,
}

/// For 64 entries, which of them can match given a first or last byte.
struct Bank {
    by_first: [u64; 64],
    by_last: [u64; 64],
    /// Which are enabled, for an indentation of 0, 1 and more.
    by_indent: [u64; 3],
}

impl<T> Default for Index<T> {
    fn default() -> Self {
        Index {
            entries: Vec::new(),
            banks: Vec::new(),
        }
    }
}

impl<T> Index<T> {
    pub fn add(&mut self, pattern: Pattern, value: T) {
        let (number, bit) = (self.entries.len() / 64, 1 << (self.entries.len() % 64));
        if number == self.banks.len() {
            self.banks.push(Bank {
                by_first: [0; 64],
                by_last: [0; 64],
                by_indent: [0; 3],
            });
        }
        let bank = &mut self.banks[number];
        for (table, mut bytes) in [
            (&mut bank.by_first, pattern.edges.first.0),
            (&mut bank.by_last, pattern.edges.last.0),
        ] {
            while bytes != 0 {
                table[bytes.trailing_zeros() as usize] |= bit;
                bytes &= bytes - 1;
            }
        }
        for (indent, enabled) in bank.by_indent.iter_mut().enumerate() {
            if pattern.indent.contains(&indent) {
                *enabled |= bit;
            }
        }
        self.entries.push((pattern, value));
    }

    pub fn disable(&mut self, unwanted: impl Fn(&T) -> bool) {
        for (place, _) in self
            .entries
            .iter()
            .enumerate()
            .filter(|(_, (_, value))| unwanted(value))
        {
            for enabled in &mut self.banks[place / 64].by_indent {
                *enabled &= !(1 << (place % 64));
            }
        }
    }

    /// The value of the earliest pattern that matches.
    #[inline(always)]
    pub fn find(&self, line: Line) -> Option<&T> {
        if self.banks.is_empty() {
            return None;
        }
        let (first, last) = (
            ByteSet::bucket(*line.text.first()?),
            ByteSet::bucket(*line.text.last()?),
        );
        for (number, bank) in self.banks.iter().enumerate() {
            let mut candidates =
                bank.by_first[first] & bank.by_last[last] & bank.by_indent[line.indent.min(2)];
            while candidates != 0 {
                let (pattern, value) =
                    &self.entries[number * 64 + candidates.trailing_zeros() as usize];
                if pattern.matches_line(line) {
                    return Some(value);
                }
                candidates &= candidates - 1;
            }
        }
        None
    }
}
