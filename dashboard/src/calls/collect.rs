//! Following the store of tool calls, which also knows the sessions.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use anyhow::Result;
use reins_telemetry::{CallRow, Filter};

use crate::sessions::Hooked;
use crate::sources::Sources;
use crate::worker::{Control, until_tick};

const PERIOD: Duration = Duration::from_millis(500);

pub enum Recorded {
    Calls(Vec<CallRow>),
    Sessions(Hooked),
    Failed(String),
}

/// Reports at once, and then on each change. `depth` is how many calls are wanted.
pub fn watch(control: &Control, sources: &Sources, depth: &AtomicUsize, report: impl Fn(Recorded)) {
    control.persist(
        || follow(control, sources, depth, &report),
        |reason| report(Recorded::Failed(reason)),
    );
}

/// Ends when stopped, or when the settings change: draining deletes old calls, and must never go
/// by a retention that has since been raised.
fn follow(
    control: &Control,
    sources: &Sources,
    depth: &AtomicUsize,
    report: &impl Fn(Recorded),
) -> Result<()> {
    let configured = sources.settings_time();
    let mut store = sources.open_store()?;
    let mut seen = None;
    loop {
        let limit = depth.load(Ordering::Relaxed);
        let state = Some((store.revision()?, limit));
        if state != seen {
            let mut hooked = store.recovering(|store| Hooked::read(store))?;
            hooked
                .sessions
                .retain(|session| sources.shows(&session.agent));
            report(Recorded::Sessions(hooked));
            let mut calls = store.recovering(|store| store.calls(&Filter::default(), limit))?;
            calls.retain(|call| sources.shows(&call.agent));
            report(Recorded::Calls(calls));
            seen = state;
        }
        if !control.sleep(until_tick(PERIOD)) || sources.settings_time() != configured {
            return Ok(());
        }
        store.drain()?;
    }
}

/// A call's stored output, or why it cannot be read.
pub fn read_output(sources: &Sources, seq: i64) -> Result<Option<String>, String> {
    sources
        .open_store()
        .and_then(|store| store.call_output(seq))
        .map_err(|error| format!("{error:#}"))
}
