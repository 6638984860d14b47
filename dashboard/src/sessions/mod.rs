//! Live agent sessions, and which of them needs the user.

mod draw;

use std::collections::BTreeMap;

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use reins_telemetry::{Activity, LiveSession, Store};

/// Without hooks, nothing says that a session has ended, so this much silence does.
const QUIET_LIMIT: SignedDuration = SignedDuration::from_mins(30);
/// A hook fires within this long of a reply being logged.
const HOOK_LAG_MS: i64 = 60_000;

/// What hooks have said. The collector of tool calls reads it from the same store.
#[derive(Clone, Default, PartialEq)]
pub struct Hooked {
    pub sessions: Vec<LiveSession>,
    /// The sessions that have lately ended, and when each was last heard from.
    pub closed: BTreeMap<String, i64>,
}

impl Hooked {
    pub fn read(store: &Store) -> Result<Self> {
        let since_ms = (Timestamp::now() - QUIET_LIMIT).as_millisecond() - HOOK_LAG_MS;
        Ok(Self {
            sessions: store.live_sessions()?,
            closed: store.closed_sessions(since_ms)?.into_iter().collect(),
        })
    }

    /// Whether a session that only a log tells of has ended. Otherwise it runs without hooks,
    /// having begun before `apply` or in another account.
    fn has_ended(&self, log: &reins_usage::LiveSession) -> bool {
        self.closed
            .get(&log.id)
            .is_some_and(|heard_ms| heard_ms + HOOK_LAG_MS >= log.last_activity.as_millisecond())
    }
}

/// What hooks and logs together know of one session.
pub struct Session<'a> {
    agent: &'a str,
    id: &'a str,
    project: Option<&'a str>,
    branch: Option<&'a str>,
    model: Option<&'a str>,
    context_tokens: Option<u64>,
    context_window: Option<u64>,
    pane: Option<&'a str>,
    /// `None` without hooks. Then `since` is its last request.
    activity: Option<&'a Activity>,
    since: Timestamp,
}

pub struct Sessions<'a>(Vec<Session<'a>>);

impl<'a> Sessions<'a> {
    /// Those that wait for the user come first. The rest keep their places from frame to frame.
    pub fn join(
        hooked: &'a Hooked,
        logged: &'a [reins_usage::LiveSession],
        now: Timestamp,
    ) -> Self {
        let mut sessions: Vec<_> = hooked.sessions.iter().map(Session::from_hooks).collect();
        for log in logged {
            let known = sessions
                .iter_mut()
                .find(|known| known.id == log.id && known.agent == log.agent.name());
            if let Some(known) = known {
                known.add(log);
            } else if now.duration_since(log.last_activity) < QUIET_LIMIT && !hooked.has_ended(log)
            {
                sessions.push(Session::from_log(log));
            }
        }
        sessions.sort_by_key(|session| {
            (
                !session.is_waiting(),
                session.activity.is_none(),
                session.project,
                session.id,
            )
        });
        Self(sessions)
    }
}

impl<'a> Session<'a> {
    fn from_hooks(hooked: &'a LiveSession) -> Self {
        Self {
            agent: &hooked.agent,
            id: &hooked.session,
            project: hooked.project.as_deref(),
            branch: hooked.branch.as_deref(),
            model: hooked.model.as_deref(),
            context_tokens: None,
            context_window: hooked.context_window,
            pane: hooked.tmux_pane.as_deref(),
            activity: Some(&hooked.activity),
            since: Timestamp::from_millisecond(hooked.since_ms).unwrap_or_default(),
        }
    }

    fn from_log(log: &'a reins_usage::LiveSession) -> Self {
        Self {
            agent: log.agent.name(),
            id: &log.id,
            project: log.project.as_deref(),
            branch: log.branch.as_deref(),
            model: log.model.as_deref(),
            context_tokens: log.context_tokens,
            context_window: log.context_window,
            pane: None,
            activity: None,
            since: log.last_activity,
        }
    }

    /// The log has the model that answered last, where hooks may have only the one it began with.
    fn add(&mut self, log: &'a reins_usage::LiveSession) {
        self.model = log.model.as_deref().or(self.model);
        self.context_tokens = log.context_tokens;
        self.context_window = log.context_window.or(self.context_window);
    }

    fn is_waiting(&self) -> bool {
        matches!(self.activity, Some(Activity::AwaitingApproval { .. }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_session_without_hooks_shows_beside_hooked_ones_and_a_closed_one_does_not() {
        let at = |second: i64| Timestamp::from_second(1_800_000_000 + second).unwrap();
        let closed = [("closed", 10), ("resumed", -100)]
            .map(|(id, heard)| (id.to_owned(), at(heard).as_millisecond()));
        let hooked = Hooked {
            sessions: Vec::new(),
            closed: closed.into(),
        };
        let logged = [("closed", 10), ("resumed", 10), ("unhooked", 10)].map(|(id, last)| {
            reins_usage::LiveSession {
                agent: reins_usage::Agent::Claude,
                id: id.into(),
                project: None,
                branch: None,
                model: None,
                last_activity: at(last),
                context_tokens: None,
                context_window: None,
                totals: reins_usage::Totals::default(),
            }
        });
        let Sessions(shown) = Sessions::join(&hooked, &logged, at(30));
        assert_eq!(
            Vec::from_iter(shown.iter().map(|session| session.id)),
            ["resumed", "unhooked"]
        );
    }
}
