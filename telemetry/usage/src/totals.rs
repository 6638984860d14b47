use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

pub(crate) const NANODOLLARS_PER_DOLLAR: f64 = 1e9;

/// Token counts in four disjoint classes. Output includes reasoning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
    pub cache_creation: u64,
    pub cache_read: u64,
}

impl Tokens {
    /// Everything that the model was sent.
    pub fn prompt(&self) -> u64 {
        self.input + self.cache_creation + self.cache_read
    }

    pub fn total(&self) -> u64 {
        self.prompt() + self.output
    }

    /// The share of the prompt that was read from the cache, from 0 to 1.
    pub fn cache_hit_rate(&self) -> Option<f64> {
        (self.prompt() > 0).then(|| self.cache_read as f64 / self.prompt() as f64)
    }
}

impl AddAssign for Tokens {
    fn add_assign(&mut self, other: Self) {
        self.input += other.input;
        self.output += other.output;
        self.cache_creation += other.cache_creation;
        self.cache_read += other.cache_read;
    }
}

/// The sum of some requests.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Totals {
    pub tokens: Tokens,
    pub requests: u64,
    /// Requests to a model without a price. Their tokens count; their cost is unknown.
    pub unpriced_requests: u64,
    /// Whole units, so that a sum does not depend on the order of its terms.
    pub nanodollars: u64,
}

impl Totals {
    /// The cost of the priced requests, in US dollars.
    pub fn cost(&self) -> f64 {
        self.nanodollars as f64 / NANODOLLARS_PER_DOLLAR
    }
}

impl AddAssign for Totals {
    fn add_assign(&mut self, other: Self) {
        self.tokens += other.tokens;
        self.requests += other.requests;
        self.unpriced_requests += other.unpriced_requests;
        self.nanodollars = self.nanodollars.saturating_add(other.nanodollars);
    }
}
