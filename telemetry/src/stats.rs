//! Reports over many calls. Each is one pass over the packed blocks.

mod groups;
mod loops;
mod savings;

use anyhow::Result;
use jiff::Timestamp;
use serde::Serialize;

pub use self::groups::Group;
use self::groups::{Groups, Names};
pub use self::loops::{Loop, LoopKind};
pub use self::savings::{CommandSavings, CostlyCommand, Savings};
use crate::blocks::{self, Figures};
use crate::{Filter, Store};

#[derive(Debug, Serialize)]
pub struct Report {
    pub calls: u64,
    pub failures: u64,
    pub by_tool: Vec<Group>,
    pub by_agent: Vec<Group>,
    pub by_project: Vec<Group>,
    pub savings: Savings,
    pub trend: Vec<Period>,
    pub heartbeat: Heartbeat,
    pub overhead: Overhead,
}

#[derive(Debug, Clone, Serialize)]
pub struct Period {
    pub start: Timestamp,
    pub calls: u64,
    pub failures: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Heartbeat {
    pub count: u64,
    pub last: Option<Timestamp>,
    pub calls_since: u64,
}

/// What `reins rate` cost the agent: the bytes of its command lines.
#[derive(Debug, Default, Serialize)]
pub struct Overhead {
    pub calls: u64,
    pub bytes: u64,
}

impl Store {
    /// The trend has a period for each of `period_starts`, which ascend.
    pub fn report(&self, filter: &Filter, period_starts: &[Timestamp]) -> Result<Report> {
        let mut names = Names::default();
        let [mut by_tool, mut by_agent, mut by_project] = [(); 3].map(|()| Groups::default());
        let mut savings = savings::Tally::default();
        let starts_ms: Vec<_> = period_starts
            .iter()
            .map(|start| start.as_millisecond())
            .collect();
        let mut trend: Vec<_> = period_starts
            .iter()
            .map(|&start| Period {
                start,
                calls: 0,
                failures: 0,
            })
            .collect();
        let (mut heartbeat, mut overhead) = (Heartbeat::default(), Overhead::default());
        blocks::scan(&self.connection, filter, |block| {
            let ids = names.of_block(block);
            for call in &block.calls {
                by_tool.add(ids.of(call.tool), call);
                by_agent.add(ids.of(call.agent), call);
                by_project.add(ids.of(call.project), call);
                savings.add(&ids, call);
                if let Some(period) = starts_ms
                    .partition_point(|&start| start <= call.time_ms)
                    .checked_sub(1)
                {
                    trend[period].calls += 1;
                    trend[period].failures += u64::from(call.has(Figures::FAILED));
                }
                if !call.has(Figures::RATING) {
                    heartbeat.calls_since += u64::from(heartbeat.count > 0);
                    continue;
                }
                overhead = Overhead {
                    calls: overhead.calls + 1,
                    bytes: overhead.bytes + call.raw_bytes,
                };
                if call.score == 0 {
                    let last = Timestamp::from_millisecond(call.time_ms).ok();
                    heartbeat = Heartbeat {
                        count: heartbeat.count + 1,
                        last,
                        calls_since: 0,
                    };
                }
            }
        })?;
        let by_agent = by_agent.finish(&names);
        Ok(Report {
            calls: by_agent.iter().map(|group| group.calls).sum(),
            failures: by_agent.iter().map(|group| group.failures).sum(),
            by_tool: by_tool.finish(&names),
            by_agent,
            by_project: by_project.finish(&names),
            savings: savings.finish(&names),
            trend,
            heartbeat,
            overhead,
        })
    }

    /// Where the time went: shell calls by program, other calls by tool, the most time first.
    pub fn slow(&self, filter: &Filter) -> Result<Vec<Group>> {
        let (mut names, mut groups) = (Names::default(), Groups::default());
        blocks::scan(&self.connection, filter, |block| {
            let ids = names.of_block(block);
            for call in block.calls.iter().filter(|call| call.duration_ms.is_some()) {
                let has_own_label = call.label != 0 && !call.has(Figures::RECALL);
                groups.add(
                    ids.of(if has_own_label { call.label } else { call.tool }),
                    call,
                );
            }
        })?;
        let mut groups = groups.finish(&names);
        groups.sort_by_key(|group| std::cmp::Reverse(group.total_ms));
        Ok(groups)
    }
}

#[cfg(test)]
mod tests;
