//! The last day of usage, cheap enough to ask for every second.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use rusqlite::OptionalExtension;
use serde::{Deserialize, Serialize};

use crate::index::{Origin, Slice};
use crate::{Agent, Index, Tokens, Totals, quota};

const MINUTE_MS: i64 = 60_000;
/// How far back single requests can be found by time. The longest day has 25 hours.
pub(crate) const RECENT_MS: i64 = 26 * 60 * MINUTE_MS;
const SESSIONS_MS: i64 = 24 * 60 * MINUTE_MS;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    /// For each agent used in the last day, its tokens in each minute; the current one is last.
    pub per_minute: BTreeMap<Agent, Vec<Tokens>>,
    pub today: Totals,
    pub today_by_agent: BTreeMap<Agent, Totals>,
    /// Project roots, the costliest first. Excluded folders are left out.
    pub projects_today: Vec<(String, Totals)>,
    /// Those active in the last 24 hours, the latest first.
    pub sessions: Vec<LiveSession>,
}

/// Its names come from logs: escape them before they reach a terminal.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LiveSession {
    pub agent: Agent,
    /// The client's session id, as in hook events.
    pub id: String,
    pub project: Option<String>,
    pub branch: Option<String>,
    pub model: Option<String>,
    /// Its subagents' requests count too.
    pub last_activity: Timestamp,
    /// The size of its own latest request, reply included.
    pub context_tokens: Option<u64>,
    /// As Codex logs it, or as Claude Code told the status line.
    pub context_window: Option<u64>,
    /// What it used in the last 24 hours.
    pub totals: Totals,
}

/// An [`Index`] with a remembered [`Snapshot`].
pub struct Live {
    /// Refresh this to bring the snapshot up to date.
    pub index: Index,
    zone: TimeZone,
    snapshot: Snapshot,
    taken: Option<Moment>,
}

/// Everything that a snapshot depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Moment {
    others_writes: i64,
    own_writes: u64,
    minute: i64,
    minutes: usize,
}

impl Live {
    /// `zone` says when today began.
    pub fn new(index: Index, zone: TimeZone) -> Self {
        Self {
            index,
            zone,
            snapshot: Snapshot::default(),
            taken: None,
        }
    }

    /// The index as it stands, with `minutes` of history, at most a day. It reads no log, and costs
    /// a few microseconds unless the index or the minute has changed.
    pub fn snapshot(&mut self, now: Timestamp, minutes: usize) -> Result<&Snapshot> {
        let connection = &self.index.connection;
        let moment = Moment {
            others_writes: connection
                .prepare_cached("PRAGMA data_version")?
                .query_row([], |row| row.get(0))?,
            own_writes: connection.total_changes(),
            minute: now.as_millisecond() / MINUTE_MS,
            minutes: minutes.min((SESSIONS_MS / MINUTE_MS) as usize),
        };
        if self.taken != Some(moment) {
            self.snapshot = self.take(now, moment)?;
            self.taken = Some(moment);
        }
        Ok(&self.snapshot)
    }

    fn take(&self, now: Timestamp, moment: Moment) -> Result<Snapshot> {
        let today = now.to_zoned_datetime(self.zone.clone()).date();
        let today = crate::report::day_start_ms(today, &self.zone)?
            ..crate::report::day_start_ms(today.tomorrow()?, &self.zone)?;
        let sessions_since_ms = now.as_millisecond() - SESSIONS_MS;

        let mut snapshot = Snapshot::default();
        let mut projects = BTreeMap::<String, Totals>::new();
        let mut sessions = HashMap::<(Agent, String), Slice>::new();
        // A little past midnight, for a log whose clock runs ahead.
        let end_ms = today.end.max(now.as_millisecond() + 5 * MINUTE_MS);
        self.index
            .each_slice(now.as_millisecond() - RECENT_MS..end_ms, |slice| {
                let origin = &slice.origin;
                snapshot
                    .per_minute
                    .entry(origin.agent)
                    .or_insert_with(|| vec![Tokens::default(); moment.minutes]);
                if today.contains(&slice.first_ms) {
                    snapshot.today += slice.totals;
                    *snapshot.today_by_agent.entry(origin.agent).or_default() += slice.totals;
                    *projects.entry(origin.project.clone()).or_default() += slice.totals;
                }
                if slice.last_ms >= sessions_since_ms && !origin.session.is_empty() {
                    let session = sessions.entry((origin.agent, origin.session.clone()));
                    let session = session.or_insert_with(|| Slice {
                        totals: Totals::default(),
                        ..slice.clone()
                    });
                    session.totals += slice.totals;
                    session.last_ms = session.last_ms.max(slice.last_ms);
                }
                Ok(())
            })?;
        projects.remove("");
        snapshot.projects_today = projects.into_iter().collect();
        snapshot
            .projects_today
            .sort_by_key(|(_, totals)| Reverse((totals.nanodollars, totals.tokens.total())));

        let windows = quota::Store::new(&self.index.paths).load().state;
        for sum in sessions.into_values() {
            let mut session = self.session(&sum)?;
            session.context_window = session
                .context_window
                .or_else(|| windows.context_window(&session.id));
            snapshot.sessions.push(session);
        }
        snapshot.sessions.sort_by(|one, other| {
            (other.last_activity, &one.id).cmp(&(one.last_activity, &other.id))
        });
        self.fill_minutes(&mut snapshot.per_minute, moment)?;
        Ok(snapshot)
    }

    fn session(&self, sum: &Slice) -> Result<LiveSession> {
        let (agent, id) = (sum.origin.agent, &sum.origin.session);
        let last_activity = Timestamp::from_millisecond(sum.last_ms)?;
        let connection = &self.index.connection;
        let mut latest = connection.prepare_cached(
            "SELECT origin, input + output + cache_creation + cache_read FROM requests INDEXED BY recent_requests
             WHERE flags & 4 AND NOT flags & 2 AND time_ms <= ?
                 AND origin IN (SELECT id FROM origins WHERE session = ? AND agent = ?)
             ORDER BY time_ms DESC LIMIT 1",
        )?;
        let latest: Option<(i64, u64)> = latest
            .query_row((sum.last_ms, id, agent.name()), |row| row.try_into())
            .optional()?;
        let origin = latest.map_or_else(
            || Ok(Origin::clone(&sum.origin)),
            |(origin, _)| Origin::load(connection, origin),
        )?;
        let known = |name: String| Some(name).filter(|name| !name.is_empty());
        Ok(LiveSession {
            agent,
            id: origin.session,
            project: known(origin.project),
            branch: known(origin.branch),
            model: known(origin.model),
            last_activity,
            context_tokens: latest.map(|(_, tokens)| tokens),
            context_window: Some(origin.context_window).filter(|&size| size > 0),
            totals: sum.totals,
        })
    }

    fn fill_minutes(
        &self,
        per_minute: &mut BTreeMap<Agent, Vec<Tokens>>,
        moment: Moment,
    ) -> Result<()> {
        let end_ms = (moment.minute + 1) * MINUTE_MS;
        let start_ms = end_ms - moment.minutes as i64 * MINUTE_MS;
        let mut statement = self.index.connection.prepare_cached(
            "SELECT origin, time_ms, input, output, cache_creation, cache_read FROM requests INDEXED BY recent_requests
             WHERE flags & 4 AND time_ms >= ? AND time_ms < ?",
        )?;
        let mut agents = BTreeMap::new();
        let mut rows = statement.query([start_ms, end_ms])?;
        while let Some(row) = rows.next()? {
            let (origin, time_ms, input, output, cache_creation, cache_read): (
                i64,
                i64,
                _,
                _,
                _,
                _,
            ) = row.try_into()?;
            let agent = match agents.get(&origin) {
                Some(&agent) => agent,
                None => *agents
                    .entry(origin)
                    .or_insert(Origin::load(&self.index.connection, origin)?.agent),
            };
            let minutes = per_minute
                .entry(agent)
                .or_insert_with(|| vec![Tokens::default(); moment.minutes]);
            minutes[((time_ms - start_ms) / MINUTE_MS) as usize] += Tokens {
                input,
                output,
                cache_creation,
                cache_read,
            };
        }
        Ok(())
    }
}
