//! When the user is called.

use reins_telemetry::Activity;
use reins_usage::Agent;

use super::scene::*;
use crate::Settings;
use crate::alerts::{Alert, Kind};
use crate::app::dashboard::{Dashboard, Update};
use crate::settings::{Alerts, Threshold};

fn alerts_after(dashboard: &mut Dashboard, update: Update, seconds: i64) -> Vec<String> {
    dashboard.update(update, at(seconds));
    dashboard.check_quotas(at(seconds));
    dashboard.alerts.drain(..).map(|alert| alert.text).collect()
}

#[test]
fn a_quota_alerts_once_at_its_threshold_and_once_at_its_reset() {
    let alerts = Alerts {
        quota_percent: Some(Threshold(90)),
        ..Alerts::default()
    };
    let mut dashboard = dashboard(
        Settings {
            alerts,
            ..Settings::default()
        },
        [],
    );
    let mut see = |used, seconds| {
        alerts_after(
            &mut dashboard,
            quotas(vec![reading(Agent::Claude, 300, used, 600)]),
            seconds,
        )
    };
    assert!(see(89.0, 0).is_empty());
    assert_eq!(see(90.0, 1), ["claude 5h is at 90%"]);
    assert!([see(89.6, 2), see(95.0, 3)].concat().is_empty());
    assert_eq!(see(95.0, 600), ["claude 5h has reset"]);
    assert!(see(95.0, 601).is_empty());
}

#[test]
fn a_session_alerts_when_it_waits_and_when_it_finishes() {
    let mut dashboard = dashboard(Settings::default(), [sessions(Vec::new())]);
    press(&mut dashboard, "a");
    let mut see = |activity, since| {
        alerts_after(
            &mut dashboard,
            sessions(vec![session("api", activity, since)]),
            0,
        )
    };
    assert!(
        [see(Activity::Idle, 0), see(Activity::Working, 1)]
            .concat()
            .is_empty()
    );
    assert_eq!(
        see(approval("rm"), 2),
        ["claude in api needs approval (pane %3)"]
    );
    assert!(see(approval("rm"), 2).is_empty());
    assert_eq!(see(approval("mv"), 3).len(), 1);
    assert_eq!(
        see(Activity::Idle, 4),
        ["claude in api has finished (pane %3)"]
    );
    assert!(see(Activity::Idle, 4).is_empty());
}

#[test]
fn nothing_alerts_unless_asked() {
    let mut dashboard = busy(Settings::default());
    assert!(
        alerts_after(
            &mut dashboard,
            sessions(vec![session("api", approval("rm"), 5)]),
            5
        )
        .is_empty()
    );
}

#[test]
fn the_command_gets_the_text_as_data() {
    let alert = Alert {
        kind: Kind::Waiting,
        text: "$(exit 1) \x1b".into(),
    };
    assert_eq!(
        alert.run(r#"[ "$ALERT_KIND $ALERT_TEXT" = 'waiting $(exit 1) ␛' ]"#),
        Ok(())
    );
    assert_eq!(
        alert.run("exit 3"),
        Err("the alert command failed (exit status: 3)".into())
    );
}
