//! Counting calls by name.

use std::collections::HashMap;

use serde::Serialize;

use crate::blocks::{Block, Figures};

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Group {
    pub name: String,
    pub calls: u64,
    pub failures: u64,
    pub avg_score: Option<f64>,
    /// Percentiles are exact, by nearest rank, over the calls whose duration is known.
    pub p50_ms: Option<u32>,
    pub p95_ms: Option<u32>,
    pub max_ms: Option<u32>,
    pub total_ms: u64,
}

/// Numbers for names that hold across blocks, so that no call needs a string compared.
#[derive(Default)]
pub(super) struct Names {
    ids: HashMap<String, usize>,
    texts: Vec<String>,
}

/// The numbers of one block's names.
pub(super) struct Ids(Vec<usize>);

impl Ids {
    pub fn of(&self, name: u16) -> usize {
        self.0[usize::from(name)]
    }
}

impl Names {
    pub fn of_block(&mut self, block: &Block) -> Ids {
        let ids = block.names.iter().map(|name| match self.ids.get(name) {
            Some(&id) => id,
            None => {
                self.ids.insert(name.clone(), self.texts.len());
                self.texts.push(name.clone());
                self.texts.len() - 1
            }
        });
        Ids(ids.collect())
    }

    pub fn text(&self, id: usize) -> String {
        Some(self.texts[id].as_str())
            .filter(|text| !text.is_empty())
            .unwrap_or("unknown")
            .to_owned()
    }
}

/// The entry for a name's number, made on first use.
pub(super) fn slot<T: Default>(slots: &mut Vec<T>, id: usize) -> &mut T {
    if id >= slots.len() {
        slots.resize_with(id + 1, T::default);
    }
    &mut slots[id]
}

#[derive(Default)]
pub(super) struct Groups(Vec<Tally>);

#[derive(Default)]
struct Tally {
    calls: u64,
    failures: u64,
    scored: u64,
    score_sum: u64,
    durations: Vec<u32>,
}

impl Groups {
    pub fn add(&mut self, id: usize, call: &Figures) {
        let tally = slot(&mut self.0, id);
        tally.calls += 1;
        tally.failures += u64::from(call.has(Figures::FAILED));
        tally.scored += u64::from(call.score > 0);
        tally.score_sum += u64::from(call.score);
        tally.durations.extend(call.duration_ms);
    }

    /// The most calls first.
    pub fn finish(self, names: &Names) -> Vec<Group> {
        let used = self
            .0
            .into_iter()
            .enumerate()
            .filter(|(_, tally)| tally.calls > 0);
        let mut groups: Vec<_> = used
            .map(|(id, mut tally)| Group {
                name: names.text(id),
                calls: tally.calls,
                failures: tally.failures,
                avg_score: (tally.scored > 0).then(|| tally.score_sum as f64 / tally.scored as f64),
                p50_ms: percentile(&mut tally.durations, 50),
                p95_ms: percentile(&mut tally.durations, 95),
                max_ms: tally.durations.iter().copied().max(),
                total_ms: tally.durations.iter().copied().map(u64::from).sum(),
            })
            .collect();
        groups.sort_by(|a, b| b.calls.cmp(&a.calls).then_with(|| a.name.cmp(&b.name)));
        groups
    }
}

fn percentile(values: &mut [u32], percent: usize) -> Option<u32> {
    let rank = (values.len() * percent).div_ceil(100).checked_sub(1)?;
    Some(*values.select_nth_unstable(rank).1)
}
