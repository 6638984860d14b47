//! The present at a glance, as `reins usage` shows it once.

use anyhow::Result;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use crate::quota::Reading;
use crate::quota::probe::Attempt;
use crate::report::{Query, Report, Row, Split, Unit};
use crate::{Account, Agent, Index};

#[derive(Default)]
pub struct Overview {
    pub readings: Vec<Reading>,
    pub failed_probes: Vec<(Account, Attempt)>,
    /// Today, the last 7 days, the last 30 and all time, each split by agent.
    pub today: Report,
    pub week: Report,
    pub month: Report,
    pub all_time: Report,
    pub projects_today: Report,
    pub open_blocks: Vec<Row>,
}

impl Overview {
    /// The token half. The caller adds the quotas.
    pub fn of_tokens(
        index: &Index,
        agent: Option<Agent>,
        now: Timestamp,
        zone: &TimeZone,
    ) -> Result<Self> {
        let today = zone.to_datetime(now).date();
        let report = |unit, days: Option<i64>, split| {
            let since = days
                .map(|days| today.checked_sub((days - 1).days()))
                .transpose()?;
            index.report(&Query {
                unit,
                since,
                until: days.map(|_| today),
                zone: zone.clone(),
                agent,
                split,
            })
        };
        let mut open_blocks = report(Unit::Block, Some(1), None)?.rows;
        open_blocks.retain(|block| block.remaining(now).is_some());
        Ok(Self {
            today: report(Unit::Month, Some(1), Some(Split::Agent))?,
            week: report(Unit::Month, Some(7), Some(Split::Agent))?,
            month: report(Unit::Month, Some(30), Some(Split::Agent))?,
            all_time: report(Unit::Month, None, Some(Split::Agent))?,
            projects_today: report(Unit::Month, Some(1), Some(Split::Project))?,
            open_blocks,
            ..Self::default()
        })
    }
}
