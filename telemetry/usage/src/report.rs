//! Usage summed by day, week, month, session or five-hour block.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::str::FromStr;

use anyhow::Result;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp, ToSpan};

use crate::index::{Origin, Slice};
use crate::{Agent, Index, Totals};

const HOUR_MS: i64 = 3_600_000;
pub const BLOCK_LENGTH: SignedDuration = SignedDuration::from_hours(5);
/// Stands for a name that the logs do not give, or that `telemetry.exclude` withholds.
pub const UNKNOWN: &str = "unknown";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Day,
    /// From Monday.
    Week,
    Month,
    Session,
    /// Five hours from the whole UTC hour of an agent's first request after its previous block.
    Block,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Split {
    Project,
    Branch,
    Model,
    Agent,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub unit: Unit,
    /// The first and last day, both included.
    pub since: Option<Date>,
    pub until: Option<Date>,
    /// Of the range and of the periods alike.
    pub zone: TimeZone,
    pub agent: Option<Agent>,
    pub split: Option<Split>,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Period {
    /// A day, or the first day of a week or month.
    From(Date),
    Session(String, Agent),
    Block(Timestamp, Agent),
}

/// Totals with their parts.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Sum {
    pub totals: Totals,
    pub models: BTreeMap<String, Totals>,
    pub agents: BTreeSet<Agent>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub period: Period,
    pub sum: Sum,
    /// By the query's [`Split`], the costliest first.
    pub parts: Vec<(String, Sum)>,
    /// The project of its first request.
    pub project: String,
    pub first_request: Timestamp,
    pub last_request: Timestamp,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Report {
    /// The oldest first; sessions by their last request.
    pub rows: Vec<Row>,
    pub sum: Sum,
    /// The whole range by the query's [`Split`], the costliest first.
    pub parts: Vec<(String, Sum)>,
}

/// How fast a block was used, from its first request to its last.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct BurnRate {
    pub tokens_per_minute: f64,
    pub cost_per_hour: f64,
}

/// Where a block will end up if its burn rate holds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Projection {
    pub tokens: u64,
    pub cost: f64,
    pub remaining: SignedDuration,
}

impl Sum {
    fn add(&mut self, slice: &Slice) {
        self.totals += slice.totals;
        self.agents.insert(slice.origin.agent);
        *entry(&mut self.models, or_unknown(&slice.origin.model)) += slice.totals;
    }

    pub fn unpriced_models(&self) -> impl Iterator<Item = &str> {
        self.models
            .iter()
            .filter(|(_, totals)| totals.unpriced_requests > 0)
            .map(|(model, _)| model.as_str())
    }
}

impl Row {
    /// `None` within the first minute, where any rate would be noise.
    pub fn burn_rate(&self) -> Option<BurnRate> {
        let minutes = self
            .last_request
            .duration_since(self.first_request)
            .as_secs_f64()
            / 60.0;
        let totals = self.sum.totals;
        (minutes >= 1.0).then(|| BurnRate {
            tokens_per_minute: totals.tokens.total() as f64 / minutes,
            cost_per_hour: totals.cost() / minutes * 60.0,
        })
    }

    /// The time left, if this is a block that is open at `now`.
    pub fn remaining(&self, now: Timestamp) -> Option<SignedDuration> {
        let Period::Block(start, _) = self.period else {
            return None;
        };
        let elapsed = now.duration_since(start);
        (SignedDuration::ZERO..BLOCK_LENGTH)
            .contains(&elapsed)
            .then(|| BLOCK_LENGTH - elapsed)
    }

    pub fn projection(&self, now: Timestamp) -> Option<Projection> {
        let (remaining, rate) = (self.remaining(now)?, self.burn_rate()?);
        let minutes = remaining.as_secs_f64() / 60.0;
        Some(Projection {
            tokens: self.sum.totals.tokens.total()
                + (rate.tokens_per_minute * minutes).round() as u64,
            cost: self.sum.totals.cost() + rate.cost_per_hour * minutes / 60.0,
            remaining,
        })
    }
}

impl Index {
    /// Sums the index as it stands. A block that reaches into the range is given whole.
    pub fn report(&self, query: &Query) -> Result<Report> {
        let start_ms = query
            .since
            .map_or(Ok(0), |day| day_start_ms(day, &query.zone))?;
        // The calendar's last day has no end to compute, and needs none.
        let end_ms = query
            .until
            .and_then(|day| day_start_ms(day.tomorrow().ok()?, &query.zone).ok())
            .unwrap_or(i64::MAX);
        let block_ms = BLOCK_LENGTH.as_hours() * HOUR_MS;
        // Where a block starts depends on all those before it.
        let read = if query.unit == Unit::Block {
            0..end_ms.saturating_add(block_ms)
        } else {
            start_ms..end_ms
        };

        let mut periods = Periods {
            query,
            day: None,
            blocks: BTreeMap::new(),
        };
        let mut rows = BTreeMap::<Period, Gathered>::new();
        let mut whole = Gathered::default();
        self.each_slice(read, |slice| {
            if query.agent.is_none_or(|agent| agent == slice.origin.agent) {
                let period = periods.of(&slice)?;
                let outside = matches!(period, Period::Block(start, _)
                    if start.as_millisecond() + block_ms <= start_ms || start.as_millisecond() >= end_ms);
                if !outside {
                    rows.entry(period).or_default().add(&slice, query.split);
                    whole.add(&slice, query.split);
                }
            }
            Ok(())
        })?;
        let mut rows = rows
            .into_iter()
            .map(|(period, row)| row.into_row(period))
            .collect::<Result<Vec<_>>>()?;
        if query.unit == Unit::Session {
            rows.sort_by_key(|row| row.last_request);
        }
        Ok(Report {
            rows,
            sum: whole.sum,
            parts: costliest_first(whole.parts),
        })
    }
}

pub(crate) fn day_start_ms(day: Date, zone: &TimeZone) -> Result<i64> {
    Ok(day
        .to_zoned_datetime(zone.clone())?
        .timestamp()
        .as_millisecond())
}

/// Assigns slices, which come in order of time, to their periods.
struct Periods<'a> {
    query: &'a Query,
    /// The latest day's extent and its period, because most slices share the one before's.
    day: Option<(Range<i64>, Date)>,
    blocks: BTreeMap<Agent, Timestamp>,
}

impl Periods<'_> {
    fn of(&mut self, slice: &Slice) -> Result<Period> {
        let (agent, time) = (
            slice.origin.agent,
            Timestamp::from_millisecond(slice.first_ms)?,
        );
        match (self.query.unit, &self.day) {
            (Unit::Session, _) => Ok(Period::Session(
                or_unknown(&slice.origin.session).to_owned(),
                agent,
            )),
            (Unit::Block, _) => {
                let hour = Timestamp::from_millisecond(slice.first_ms - slice.first_ms % HOUR_MS)?;
                let start = self.blocks.entry(agent).or_insert(hour);
                if time.duration_since(*start) >= BLOCK_LENGTH {
                    *start = hour;
                }
                Ok(Period::Block(*start, agent))
            }
            (_, Some((extent, first))) if extent.contains(&slice.first_ms) => {
                Ok(Period::From(*first))
            }
            (unit, _) => {
                let zone = &self.query.zone;
                let day = zone.to_datetime(time).date();
                let first = match unit {
                    Unit::Week => day.checked_sub(day.weekday().to_monday_zero_offset().days())?,
                    Unit::Month => day.first_of_month(),
                    _ => day,
                };
                self.day = Some((
                    day_start_ms(day, zone)?..day_start_ms(day.tomorrow()?, zone)?,
                    first,
                ));
                Ok(Period::From(first))
            }
        }
    }
}

#[derive(Default)]
struct Gathered {
    sum: Sum,
    parts: BTreeMap<String, Sum>,
    first: Option<Slice>,
    last_ms: i64,
}

impl Gathered {
    fn add(&mut self, slice: &Slice, split: Option<Split>) {
        self.sum.add(slice);
        if let Some(split) = split {
            entry(&mut self.parts, or_unknown(split.name_of(&slice.origin))).add(slice);
        }
        if self
            .first
            .as_ref()
            .is_none_or(|first| slice.first_ms < first.first_ms)
        {
            self.first = Some(slice.clone());
        }
        self.last_ms = self.last_ms.max(slice.last_ms);
    }

    fn into_row(self, period: Period) -> Result<Row> {
        let first = self.first.as_ref();
        Ok(Row {
            period,
            project: or_unknown(first.map_or("", |first| &first.origin.project)).to_owned(),
            first_request: Timestamp::from_millisecond(first.map_or(0, |first| first.first_ms))?,
            last_request: Timestamp::from_millisecond(self.last_ms)?,
            sum: self.sum,
            parts: costliest_first(self.parts),
        })
    }
}

impl FromStr for Split {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "project" => Ok(Self::Project),
            "branch" => Ok(Self::Branch),
            "model" => Ok(Self::Model),
            "agent" => Ok(Self::Agent),
            _ => Err("expected project, branch, model or agent"),
        }
    }
}

impl Split {
    fn name_of(self, origin: &Origin) -> &str {
        match self {
            Self::Project => &origin.project,
            Self::Branch => &origin.branch,
            Self::Model => &origin.model,
            Self::Agent => origin.agent.name(),
        }
    }
}

fn or_unknown(name: &str) -> &str {
    if name.is_empty() { UNKNOWN } else { name }
}

/// Copies `name` only if it is new.
fn entry<'a, T: Default>(map: &'a mut BTreeMap<String, T>, name: &str) -> &'a mut T {
    if !map.contains_key(name) {
        map.insert(name.to_owned(), T::default());
    }
    map.get_mut(name).expect("just inserted")
}

fn costliest_first(parts: BTreeMap<String, Sum>) -> Vec<(String, Sum)> {
    let mut parts: Vec<_> = parts.into_iter().collect();
    parts.sort_by_key(|(_, sum)| Reverse((sum.totals.nanodollars, sum.totals.tokens.total())));
    parts
}
