//! A row of `requests`, and which of two copies of a request is kept.

use std::cmp::Reverse;

use rusqlite::{Row, Statement, params};

use crate::Tokens;
use crate::logs::Spend;

const FAST: u8 = 1;
const ASIDE: u8 = 2;
const RECENT: u8 = 4;
const FORGOTTEN: u8 = 8;

pub(super) const COLUMNS: &str = "variant, time_ms, origin, input, output, cache_creation, cache_read, hour_cache, logged_cost, flags, file_born";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Stored {
    pub variant: i64,
    pub time_ms: i64,
    /// `None` on a row that only keeps later copies out.
    pub origin: Option<i64>,
    pub spend: Spend,
    pub aside: bool,
    pub forgotten: bool,
    pub file_born: i64,
}

impl Stored {
    pub fn forgotten(variant: i64) -> Self {
        Self {
            variant,
            forgotten: true,
            ..Self::default()
        }
    }

    /// Reads [`COLUMNS`].
    pub fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let flags: u8 = row.get(9)?;
        let tokens = Tokens {
            input: row.get(3)?,
            output: row.get(4)?,
            cache_creation: row.get(5)?,
            cache_read: row.get(6)?,
        };
        Ok(Self {
            variant: row.get(0)?,
            time_ms: row.get(1)?,
            origin: row.get(2)?,
            spend: Spend {
                tokens,
                hour_cache: row.get(7)?,
                fast: flags & FAST != 0,
                logged_nanodollars: row.get(8)?,
            },
            aside: flags & ASIDE != 0,
            forgotten: flags & FORGOTTEN != 0,
            file_born: row.get(10)?,
        })
    }

    /// Runs a statement that takes the key and then [`COLUMNS`], and says whether it wrote.
    pub fn write(
        &self,
        statement: &mut Statement,
        key: i64,
        recent_since_ms: i64,
    ) -> rusqlite::Result<bool> {
        let Spend {
            tokens,
            hour_cache,
            fast,
            logged_nanodollars,
        } = self.spend;
        let recent = self.origin.is_some() && self.time_ms >= recent_since_ms;
        let flags = [
            (fast, FAST),
            (self.aside, ASIDE),
            (recent, RECENT),
            (self.forgotten, FORGOTTEN),
        ];
        let flags: u8 = flags
            .into_iter()
            .map(|(set, flag)| u8::from(set) * flag)
            .sum();
        let Tokens {
            input,
            output,
            cache_creation,
            cache_read,
        } = tokens;
        let (variant, time, origin, born) =
            (self.variant, self.time_ms, self.origin, self.file_born);
        let values = params![
            key,
            variant,
            time,
            origin,
            input,
            output,
            cache_creation,
            cache_read,
            hour_cache,
            logged_nanodollars,
            flags,
            born
        ];
        Ok(statement.execute(values)? > 0)
    }

    /// Whether these are two requests that share a message id, not two copies of one.
    /// A sidechain that replays a message under a new request id is a copy.
    pub fn is_distinct_from(&self, other: &Self) -> bool {
        self.variant != other.variant
            && !(self.aside || other.aside || self.forgotten || other.forgotten)
    }

    /// The request as two copies of it tell it, whichever is read first.
    pub fn merged(self, other: Self) -> Self {
        if self.origin.is_none() || other.origin.is_none() {
            return if self.forgotten || other.origin.is_none() {
                self
            } else {
                other
            };
        }
        if self.variant != other.variant && self.aside != other.aside {
            return if self.aside { other } else { self };
        }
        // The earliest line in the oldest file says whose it is; the fullest says what it used.
        let first = std::cmp::min_by_key(self, other, |copy| {
            (copy.time_ms, copy.aside, copy.file_born)
        });
        let fullest = std::cmp::min_by_key(self, other, |copy| {
            let Spend {
                tokens,
                hour_cache,
                fast,
                logged_nanodollars,
            } = copy.spend;
            Reverse((tokens.total(), tokens, hour_cache, fast, logged_nanodollars))
        });
        Self {
            spend: fullest.spend,
            ..first
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn merging_ignores_order_and_repeats() {
        for seed in 0..500 {
            let mut rng = fastrand::Rng::with_seed(seed);
            let mut copies: Vec<_> = (0..5)
                .map(|file_born| {
                    let tokens = Tokens {
                        input: rng.u64(..3),
                        output: rng.u64(1..4),
                        ..Tokens::default()
                    };
                    let spend = Spend {
                        tokens,
                        fast: rng.bool(),
                        ..Spend::default()
                    };
                    let (time_ms, aside) = (rng.i64(0..3), rng.bool());
                    Stored {
                        time_ms,
                        origin: Some(file_born),
                        spend,
                        aside,
                        file_born,
                        ..Stored::default()
                    }
                })
                .collect();
            let expected = copies.iter().copied().reduce(Stored::merged).unwrap();
            assert_eq!(
                Some(expected.spend.tokens.total()),
                copies.iter().map(|copy| copy.spend.tokens.total()).max()
            );
            copies.extend_from_within(..3);
            rng.shuffle(&mut copies);
            assert_eq!(
                copies.into_iter().reduce(Stored::merged),
                Some(expected),
                "seed {seed}"
            );
        }
    }
}
