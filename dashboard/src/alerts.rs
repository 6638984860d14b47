//! Noticing what the user asked to be told of: each event once, when it happens.

use std::collections::{BTreeMap, BTreeSet};
use std::process::{Command, Stdio};

use jiff::Timestamp;
use reins_reports::format::printable;
use reins_reports::usage::wording::percent;
use reins_telemetry::{Activity, LiveSession};

use crate::quotas::Quotas;
use crate::ui::project_name;

#[derive(Debug, PartialEq)]
pub struct Alert {
    pub kind: Kind,
    pub text: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Quota,
    Reset,
    Waiting,
    Finished,
}

impl Alert {
    /// Runs the user's command and waits for it. The text goes in a variable, never in the code.
    pub fn run(&self, command: &str) -> Result<(), String> {
        let status = Command::new("/bin/sh")
            .args(["-c", command])
            .env(
                "ALERT_KIND",
                ["quota", "reset", "waiting", "finished"][self.kind as usize],
            )
            .env("ALERT_TEXT", &*printable(&self.text))
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .status();
        match status {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => Err(format!("the alert command failed ({status})")),
            Err(error) => Err(format!("cannot run the alert command: {error}")),
        }
    }
}

/// The windows that have reached the threshold and not reset since.
#[derive(Default)]
pub struct QuotaWatch(BTreeSet<(std::path::PathBuf, String)>);

impl QuotaWatch {
    pub fn check(&mut self, quotas: &Quotas, threshold: f64, now: Timestamp) -> Vec<Alert> {
        let mut alerts = Vec::new();
        for reading in &quotas.readings {
            let key = (
                reading.account.clone(),
                format!("{} {}", reading.agent, reading.label()),
            );
            let name = format!("{} {}", reading.agent, quotas.window_name(reading));
            let used = if reading.has_expired(now) {
                0.0
            } else {
                reading.used_percent
            };
            if used >= threshold && self.0.insert(key.clone()) {
                alerts.push(Alert {
                    kind: Kind::Quota,
                    text: format!("{name} is at {}", percent(used)),
                });
            // Sources round differently, so a small step back is no reset.
            } else if used < threshold / 2.0 && self.0.remove(&key) {
                alerts.push(Alert {
                    kind: Kind::Reset,
                    text: format!("{name} has reset"),
                });
            }
        }
        alerts
    }
}

/// What each session was last seen doing, and since when. `None` before the first look.
#[derive(Default)]
pub struct SessionWatch(Option<BTreeMap<String, (Option<Kind>, i64)>>);

impl SessionWatch {
    pub fn check(&mut self, sessions: &[LiveSession]) -> Vec<Alert> {
        let state = |session: &LiveSession| match session.activity {
            Activity::AwaitingApproval { .. } => (Some(Kind::Waiting), session.since_ms),
            Activity::Idle => (Some(Kind::Finished), session.since_ms),
            Activity::Working | Activity::Running { .. } => (None, 0),
        };
        let states = sessions
            .iter()
            .map(|session| (session.session.clone(), state(session)));
        let Some(before) = self.0.replace(states.collect()) else {
            return Vec::new();
        };
        let alert = |session: &LiveSession| {
            let (now, earlier) = (state(session), before.get(&session.session));
            let (kind, verb) = match now.0.filter(|_| earlier != Some(&now))? {
                Kind::Waiting => (Kind::Waiting, "needs approval"),
                // A session starts out idle, which is not the end of a turn.
                _ => earlier.map(|_| (Kind::Finished, "has finished"))?,
            };
            let project = session
                .project
                .as_deref()
                .map(|root| format!(" in {}", project_name(root)));
            let pane = session
                .tmux_pane
                .as_ref()
                .map(|pane| format!(" (pane {pane})"));
            let text = format!(
                "{}{} {verb}{}",
                session.agent,
                project.unwrap_or_default(),
                pane.unwrap_or_default()
            );
            Some(Alert { kind, text })
        };
        sessions.iter().filter_map(alert).collect()
    }
}
