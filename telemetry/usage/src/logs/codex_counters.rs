//! Telling new Codex requests from repeats.
//!
//! Every release writes `token_count` events with cumulative counters, often twice. Recent ones
//! also write a `token_usage_record` per response, and a resumed thread can hold both kinds.

use serde::{Deserialize, Serialize};

use super::json::Count;
use crate::Tokens;
use crate::digest::Digest;

/// Compactions leave records that no event ever matches.
const MAX_UNMATCHED_RECORDS: usize = 8;

/// Usage as Codex reports it: input includes the cache, and output includes reasoning.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
pub(super) struct Usage {
    input_tokens: Count,
    #[serde(alias = "cache_read_input_tokens")]
    cached_input_tokens: Count,
    cache_write_input_tokens: Count,
    output_tokens: Count,
}

/// Input, cached input, cache writes and output.
type Figures = [u64; 4];

impl Usage {
    fn figures(self) -> Figures {
        [
            self.input_tokens,
            self.cached_input_tokens,
            self.cache_write_input_tokens,
            self.output_tokens,
        ]
        .map(|count| count.0)
    }
}

fn disjoint([input, cached, written, output]: Figures) -> Tokens {
    let cache_read = cached.min(input);
    let cache_creation = written.min(input - cache_read);
    Tokens {
        input: input - cache_read - cache_creation,
        output,
        cache_creation,
        cache_read,
    }
}

/// A movement of the counters.
pub(super) struct Step {
    /// Their position, which is the same in a fork's replay.
    pub counters: i64,
    /// Zero if a record has already accounted for it.
    pub tokens: Tokens,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Counters {
    total: Figures,
    /// How often the totals began anew, after which they may pass the same values again.
    restarts: i64,
    /// Records whose event may be still to come.
    unmatched_records: Vec<Figures>,
    /// The latest event, if it was counted for want of a record.
    unmatched_event: Option<Figures>,
    has_records: bool,
}

impl Counters {
    /// The tokens of a `token_usage_record`, unless its event came first.
    pub fn record(&mut self, usage: Usage) -> Option<Tokens> {
        self.has_records = true;
        if self.unmatched_event.take() == Some(usage.figures()) {
            return None;
        }
        if self.unmatched_records.len() == MAX_UNMATCHED_RECORDS {
            self.unmatched_records.remove(0);
        }
        self.unmatched_records.push(usage.figures());
        Some(disjoint(usage.figures()))
    }

    pub fn event(&mut self, total: Option<Usage>, last: Option<Usage>) -> Option<Step> {
        let before = self.total;
        let last = last.map(Usage::figures);
        let total = match total {
            Some(total) => total.figures(),
            None => last.map(|last| std::array::from_fn(|class| before[class] + last[class]))?,
        };
        self.total = total;
        if total == before {
            return None;
        }
        let restarted = total[0] < before[0] || total[3] < before[3];
        self.restarts += i64::from(restarted);
        let rise = if restarted {
            total
        } else {
            std::array::from_fn(|class| total[class].saturating_sub(before[class]))
        };
        let used = last.unwrap_or(rise);

        // Some providers' events leave reasoning out of the output, so the prompt alone may have to do.
        let records = || self.unmatched_records.iter();
        let recorded = records()
            .position(|record| *record == used)
            .or_else(|| records().rposition(|record| record[0] == used[0]));
        if let Some(place) = recorded {
            self.unmatched_records.drain(..=place);
        }
        // Where records are written, an event without one is a request only if its figures add up.
        let restated = self.has_records && (restarted || rise != used);
        self.unmatched_event = (recorded.is_none() && !restated).then_some(used);

        let position = total
            .iter()
            .fold(Digest::of(self.restarts.to_le_bytes()), |digest, figure| {
                digest.and(figure.to_le_bytes())
            });
        Some(Step {
            counters: position.finish(),
            tokens: self.unmatched_event.map(disjoint).unwrap_or_default(),
        })
    }
}
