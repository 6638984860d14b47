//! Remembers the progress and log lines seen so far, to tell which of them say nothing new.

use std::collections::BTreeMap;

use super::scan::wording;
use super::{logs, progress};
use crate::severity;

/// Two, so that a second port, worker or input file is still named.
const ALWAYS_SHOWN: u32 = 2;
/// A value with more variants than this is a name, such as a user or a path, and no longer news.
const MOST_VARIANTS: usize = 8;
const MOST_TEMPLATES: usize = 4096;

#[derive(Default)]
pub(super) struct Routine {
    templates: BTreeMap<u64, Seen>,
}

#[derive(Default)]
struct Seen {
    times: u32,
    variants: Vec<u64>,
    last_counter: f64,
    /// The highest usual value of each quantity in the line.
    usual: Vec<f64>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Novelty {
    New,
    MoreOfTheSame,
}

impl Routine {
    /// `None` unless the line is an untroubled progress report or log line.
    /// `expects_noise` says that the command is known to chatter, which lowers the bar.
    pub fn novelty(&mut self, text: &[u8], expects_noise: bool) -> Option<Novelty> {
        let counter = if logs::is_quiet(text, expects_noise) {
            None
        } else {
            Some(progress::counter(text, expects_noise)?)
        };
        if severity::of(text).is_some()
            || logs::http_status(text).is_some_and(|status| status >= 400)
        {
            return None;
        }
        if self.templates.len() > MOST_TEMPLATES {
            self.templates.clear();
        }
        let wording = wording(text);
        let seen = self.templates.entry(wording.template).or_default();
        seen.times = seen.times.saturating_add(1);
        let is_variant =
            seen.variants.len() < MOST_VARIANTS && !seen.variants.contains(&wording.exact);
        if is_variant {
            seen.variants.push(wording.exact);
        }
        let stands_out = match counter {
            // A figure that goes down is a measurement, or a new task.
            Some(counter) => counter < std::mem::replace(&mut seen.last_counter, counter),
            None => seen.has_outlier(logs::quantities(text)),
        };
        Some(if seen.times <= ALWAYS_SHOWN || is_variant || stands_out {
            Novelty::New
        } else {
            Novelty::MoreOfTheSame
        })
    }
}

impl Seen {
    /// Whether a duration, size or count is several times what it has been.
    fn has_outlier(&mut self, quantities: impl Iterator<Item = f64>) -> bool {
        let mut found = false;
        for (place, value) in quantities.enumerate() {
            let Some(usual) = self.usual.get_mut(place) else {
                self.usual.push(value);
                continue;
            };
            found |= value > *usual * 5.0 + 50.0;
            // The bar rises slowly, so that one outlier does not hide the next.
            *usual = usual.max(value.min(*usual * 2.0 + 50.0));
        }
        found
    }
}
