//! Finding commands that an agent is stuck on, and commands whose result cannot be trusted.

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

use super::groups::{Names, slot};
use crate::blocks::{self, Figures};
use crate::{Filter, Store};

const FAILURES_THAT_MAKE_A_LOOP: u64 = 3;
/// Runs further apart belong to different attempts, with unseen edits between them.
const MAX_GAP_MS: i64 = 3_600_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum LoopKind {
    /// Failed again and again, with no pass between.
    Failing,
    /// Changed between pass and fail with no edit between.
    Flaky,
}

#[derive(Debug, Clone, Serialize)]
pub struct Loop {
    pub kind: LoopKind,
    pub command: Option<String>,
    pub project: Option<String>,
    pub session: Option<String>,
    /// The longest series of failures, or the number of flips.
    pub count: u64,
    /// The time that those runs took.
    pub total_ms: u64,
    pub last: Timestamp,
    pub still_failing: bool,
}

/// One run of a command. Sorting brings a command's runs in one session together, in order.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Run {
    digest: i64,
    session: u32,
    project: u32,
    time_ms: i64,
    seq: u32,
    duration_ms: u32,
    failed: bool,
}

impl Store {
    /// The latest first.
    pub fn loops(&self, filter: &Filter, limit: usize) -> Result<Vec<Loop>> {
        let mut names = Names::default();
        let mut runs = Vec::new();
        let mut edits_by_project: Vec<Vec<(i64, u32)>> = Vec::new();
        // An edit counts whoever made it, so the filter applies to the runs alone.
        let period = Filter {
            since_ms: filter.since_ms,
            ..Filter::default()
        };
        blocks::scan(&self.connection, &period, |block| {
            let (ids, is_wanted) = (names.of_block(block), filter.for_block(block));
            for call in &block.calls {
                if call.has(Figures::EDITS) {
                    slot(&mut edits_by_project, ids.of(call.project))
                        .push((call.time_ms, call.seq));
                }
                if call.has(Figures::SHELL)
                    && call.has(Figures::FAILED | Figures::PASSED)
                    && is_wanted(call)
                {
                    runs.push(Run {
                        digest: call.digest,
                        session: ids.of(call.session) as u32,
                        project: ids.of(call.project) as u32,
                        time_ms: call.time_ms,
                        seq: call.seq,
                        duration_ms: call.duration_ms.unwrap_or(0),
                        failed: call.has(Figures::FAILED),
                    });
                }
            }
        })?;
        runs.sort_unstable();
        edits_by_project.iter_mut().for_each(|edits| edits.sort());

        let mut found = Vec::new();
        let continues = |a: &Run, b: &Run| {
            (a.digest, a.session, a.project) == (b.digest, b.session, b.project)
                && b.time_ms - a.time_ms < MAX_GAP_MS
        };
        for attempt in runs.chunk_by(continues).filter(|attempt| attempt.len() > 1) {
            let edits = slot(&mut edits_by_project, attempt[0].project as usize);
            let edits_before =
                |run: &Run| edits.partition_point(|&edit| edit < (run.time_ms, run.seq));
            let still_failing = attempt.last().is_some_and(|run| run.failed);
            let series = attempt
                .split(|run| !run.failed)
                .max_by_key(|series| series.len())
                .unwrap_or_default();
            if series.len() as u64 >= FAILURES_THAT_MAKE_A_LOOP {
                found.push((
                    LoopKind::Failing,
                    series.iter().collect::<Vec<_>>(),
                    still_failing,
                ));
            }
            let flips = attempt.windows(2).filter(|pair| {
                pair[0].failed != pair[1].failed && edits_before(&pair[0]) == edits_before(&pair[1])
            });
            let flips: Vec<_> = flips.map(|pair| &pair[1]).collect();
            if !flips.is_empty() {
                found.push((LoopKind::Flaky, flips, still_failing));
            }
        }
        found.sort_by_key(|(_, runs, _)| std::cmp::Reverse(runs.last().map(|run| run.time_ms)));

        let mut loops = Vec::new();
        for (kind, runs, still_failing) in
            found
                .into_iter()
                .take(if limit == 0 { usize::MAX } else { limit })
        {
            let Some(call) = self.call(runs[runs.len() - 1].seq.into())? else {
                continue;
            };
            loops.push(Loop {
                kind,
                command: call.command,
                project: call.project,
                session: call.session,
                count: runs.len() as u64,
                total_ms: runs.iter().map(|run| u64::from(run.duration_ms)).sum(),
                last: call.time,
                still_failing,
            });
        }
        Ok(loops)
    }
}
