//! What distilling saved, against what the client would have shown and net of what it cost.

use serde::Serialize;

use super::groups::{Ids, Names, slot};
use crate::blocks::Figures;

/// A repeat this soon, with no edit between, is taken as a request for what was cut.
const RERUN_WINDOW_MS: i64 = 60_000;
const LISTED_COSTLY: usize = 10;

#[derive(Debug, Default, Serialize)]
pub struct Savings {
    #[serde(flatten)]
    pub total: CommandSavings,
    pub by_command: Vec<CommandSavings>,
    /// The commands that put the most undistilled output before the model.
    pub not_distilled: Vec<CostlyCommand>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct CommandSavings {
    #[serde(skip_serializing_if = "String::is_empty")]
    pub name: String,
    /// Distilled calls, reruns aside.
    pub calls: u64,
    pub raw_bytes: u64,
    pub baseline_bytes: u64,
    /// Markers included.
    pub distilled_bytes: u64,
    pub recalls: u64,
    pub recall_bytes: u64,
    pub reruns: u64,
    pub rerun_bytes: u64,
    /// Negative where distilling cost more than it saved.
    pub saved_bytes: i64,
    pub saved_percent: Option<f64>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize)]
pub struct CostlyCommand {
    pub name: String,
    pub calls: u64,
    pub shown_bytes: u64,
}

#[derive(Default)]
pub(super) struct Tally {
    total: CommandSavings,
    by_label: Vec<CommandSavings>,
    costly: Vec<CostlyCommand>,
    /// By session: its latest distilled call, until something is edited.
    last_distilled: Vec<Option<Figures>>,
    /// By project.
    last_edit_ms: Vec<i64>,
}

impl Tally {
    pub fn add(&mut self, ids: &Ids, call: &Figures) {
        let label = ids.of(call.label);
        let shown = call.distilled_bytes.unwrap_or(call.baseline_bytes);
        if call.has(Figures::RECALL) {
            self.count(label, |savings| {
                savings.recalls += 1;
                savings.recall_bytes += shown;
            });
        } else if call.has(Figures::SHELL) && self.is_rerun(ids, call) {
            self.count(label, |savings| {
                savings.reruns += 1;
                savings.rerun_bytes += shown;
            });
        } else if call.distilled_bytes.is_some() {
            self.count(label, |savings| {
                savings.calls += 1;
                savings.raw_bytes += call.raw_bytes;
                savings.baseline_bytes += call.baseline_bytes;
                savings.distilled_bytes += shown;
            });
        } else if call.has(Figures::SHELL) && shown > 0 {
            let costly = slot(&mut self.costly, label);
            costly.calls += 1;
            costly.shown_bytes += shown;
        }
        if call.has(Figures::EDITS) {
            *slot(&mut self.last_edit_ms, ids.of(call.project)) = call.time_ms;
        }
        // Outside a session no agent asked, so a repeat says nothing.
        if call.distilled_bytes.is_some() && call.session != 0 {
            *slot(&mut self.last_distilled, ids.of(call.session)) = Some(*call);
        }
    }

    fn is_rerun(&mut self, ids: &Ids, call: &Figures) -> bool {
        let Some(earlier) = *slot(&mut self.last_distilled, ids.of(call.session)) else {
            return false;
        };
        let waited_ms =
            call.time_ms - earlier.time_ms - i64::from(earlier.duration_ms.unwrap_or(0));
        earlier.digest == call.digest
            && (0..RERUN_WINDOW_MS).contains(&waited_ms)
            && *slot(&mut self.last_edit_ms, ids.of(call.project)) < earlier.time_ms
    }

    fn count(&mut self, label: usize, add: impl Fn(&mut CommandSavings)) {
        add(&mut self.total);
        add(slot(&mut self.by_label, label));
    }

    pub fn finish(self, names: &Names) -> Savings {
        let used = self
            .by_label
            .into_iter()
            .enumerate()
            .filter(|(_, savings)| *savings != CommandSavings::default());
        let mut by_command: Vec<_> = used
            .map(|(id, savings)| net(names.text(id), savings))
            .collect();
        by_command.sort_by_key(|savings| std::cmp::Reverse(savings.saved_bytes));
        let costly = self
            .costly
            .into_iter()
            .enumerate()
            .filter(|(_, command)| command.calls > 0);
        let mut not_distilled: Vec<_> = costly
            .map(|(id, command)| CostlyCommand {
                name: names.text(id),
                ..command
            })
            .collect();
        not_distilled.sort_by_key(|command| std::cmp::Reverse(command.shown_bytes));
        not_distilled.truncate(LISTED_COSTLY);
        Savings {
            total: net(String::new(), self.total),
            by_command,
            not_distilled,
        }
    }
}

fn net(name: String, savings: CommandSavings) -> CommandSavings {
    let spent = savings.distilled_bytes + savings.recall_bytes + savings.rerun_bytes;
    let saved_bytes = savings.baseline_bytes as i64 - spent as i64;
    let saved_percent = (savings.baseline_bytes > 0)
        .then(|| 100.0 * saved_bytes as f64 / savings.baseline_bytes as f64);
    CommandSavings {
        name,
        saved_bytes,
        saved_percent,
        ..savings
    }
}
