//! Tokens per minute, and what today has cost.

mod changes;
pub mod collect;
mod draw;

use jiff::Timestamp;
use reins_usage::Snapshot;

use self::collect::Indexed;

#[derive(Default)]
pub struct Tokens {
    /// `None` until the index has answered.
    pub snapshot: Option<Snapshot>,
    /// The minute of the snapshot's last sample.
    minute: i64,
    /// How far a long read of the logs has come.
    progress: Option<f64>,
    /// Whether every log has been looked at since the start.
    scanned: bool,
    failure: Option<String>,
    warning: Option<String>,
}

impl Tokens {
    pub fn update(&mut self, indexed: Indexed) {
        match indexed {
            Indexed::Snapshot { snapshot, at } => {
                (self.snapshot, self.minute, self.failure) = (Some(*snapshot), minute_of(at), None);
            }
            Indexed::Progress(fraction) => self.progress = Some(fraction),
            Indexed::Finished { warning } => {
                (self.progress, self.warning, self.scanned) = (None, warning, true)
            }
            Indexed::Failed(reason) => (self.progress, self.failure) = (None, Some(reason)),
        }
    }

    /// The snapshot, once it is known to be up to date.
    pub fn settled(&self) -> Option<&Snapshot> {
        self.snapshot
            .as_ref()
            .filter(|_| self.scanned && self.failure.is_none())
    }

    /// Tokens in each minute, back from the one that `now` is in.
    fn minutes<'a>(
        &self,
        samples: &'a [reins_usage::Tokens],
        now: Timestamp,
    ) -> impl Iterator<Item = u64> + Clone + 'a {
        let missed = (minute_of(now) - self.minute).max(0) as usize;
        std::iter::repeat_n(0, missed).chain(samples.iter().rev().map(reins_usage::Tokens::total))
    }

    /// Tokens in the last 60 seconds, taking the previous minute's as evenly spread.
    fn rate(&self, samples: &[reins_usage::Tokens], now: Timestamp) -> u64 {
        let still_inside = 60 - now.as_second().rem_euclid(60) as u64;
        let weighted = self.minutes(samples, now).zip([60, still_inside]);
        weighted
            .map(|(tokens, seconds)| tokens.saturating_mul(seconds) / 60)
            .sum()
    }

    pub fn total_rate(&self, now: Timestamp) -> u64 {
        let agents = self
            .snapshot
            .iter()
            .flat_map(|snapshot| snapshot.per_minute.values());
        agents.map(|samples| self.rate(samples, now)).sum()
    }
}

fn minute_of(time: Timestamp) -> i64 {
    time.as_second().div_euclid(60)
}
