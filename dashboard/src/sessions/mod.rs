//! Live agent sessions, and which of them needs the user.

mod draw;

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use reins_telemetry::{Activity, LiveSession};

/// Without hooks, nothing says that a session has ended, so this much silence does.
const QUIET_LIMIT: SignedDuration = SignedDuration::from_mins(30);
/// A hook fires within this long of a reply being logged.
const HOOK_LAG_MS: i64 = 60_000;

/// What hooks have said. The collector of tool calls reads it from the same store.
#[derive(Clone, Default, PartialEq)]
pub struct Hooked {
    pub sessions: Vec<LiveSession>,
    /// When each agent's hooks last fired.
    pub last_hook_ms: BTreeMap<&'static str, i64>,
    pub watched_since_ms: i64,
    /// The sessions listed since then, closed ones too, and when each was last heard from.
    pub listed: BTreeMap<String, i64>,
}

impl Hooked {
    /// Takes the sessions that are live now, and remembers the others while their logs are recent.
    pub fn list(&mut self, sessions: Vec<LiveSession>, now: Timestamp) {
        let oldest_ms = now.as_millisecond() - 2 * QUIET_LIMIT.as_millis() as i64;
        self.listed.retain(|_, seen_ms| *seen_ms > oldest_ms);
        self.listed.extend(
            sessions
                .iter()
                .map(|live| (live.session.clone(), live.seen_ms)),
        );
        self.sessions = sessions;
    }

    /// Whether a session that only a log tells of has ended. Otherwise it runs without hooks,
    /// having begun before `apply` or in another account.
    fn has_ended(&self, log: &reins_usage::LiveSession) -> bool {
        let spoke_ms = log.last_activity.as_millisecond();
        // It may have closed before anyone watched, if the agent's hooks were working then.
        let closed_unseen =
            |hook_ms: &i64| spoke_ms <= self.watched_since_ms && hook_ms + HOOK_LAG_MS >= spoke_ms;
        self.listed.contains_key(&log.id)
            || self
                .last_hook_ms
                .get(log.agent.name())
                .is_some_and(closed_unseen)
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
        let mut hooked = Hooked {
            last_hook_ms: [("claude", at(20).as_millisecond())].into(),
            watched_since_ms: at(0).as_millisecond(),
            ..Hooked::default()
        };
        let closing = LiveSession {
            agent: "claude".into(),
            session: "closed".into(),
            project: None,
            branch: None,
            model: None,
            context_window: None,
            tmux_pane: None,
            activity: Activity::Idle,
            since_ms: 0,
            seen_ms: at(10).as_millisecond(),
        };
        hooked.list(vec![closing], at(10));
        hooked.list(Vec::new(), at(20));
        let logged =
            [("closed", 10), ("closed earlier", -10), ("unhooked", 10)].map(|(id, last)| {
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
            ["unhooked"]
        );
    }
}
