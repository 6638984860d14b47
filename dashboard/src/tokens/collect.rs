//! Keeping the usage index up to date while the logs grow.

use std::time::{Duration, Instant};

use anyhow::Result;
use jiff::Timestamp;

use reins_usage::{Index, Live, Progress, Snapshot};

use super::changes::Changes;
use crate::sources::Sources;
use crate::worker::{Control, until_tick};

/// Enough for a graph 300 columns wide.
const MINUTES: usize = 600;
const PERIOD: Duration = Duration::from_secs(1);
/// For changes that raise no event: those on network disks, and on macOS those to an open file.
const RESCAN: Duration = Duration::from_secs(if cfg!(target_os = "macos") { 2 } else { 30 });
const PROGRESS_EVERY: Duration = Duration::from_millis(200);

pub enum Indexed {
    Snapshot {
        snapshot: Box<Snapshot>,
        at: Timestamp,
    },
    Progress(f64),
    /// Every log has been looked at.
    Finished {
        warning: Option<String>,
    },
    Failed(String),
}

/// Reports the index as it stands before reading any log, and then on each change.
pub fn watch(control: &Control, sources: &Sources, report: impl Fn(Indexed)) {
    control.persist(
        || follow(control, sources, &report),
        |reason| report(Indexed::Failed(reason)),
    );
}

/// Ends when stopped, or when the settings change: they may exclude a folder from now on.
fn follow(control: &Control, sources: &Sources, report: &impl Fn(Indexed)) -> Result<()> {
    let configured = sources.settings_time();
    let mut live = Live::new(sources.open_index()?, sources.zone.clone());
    let mut reported = None;
    let mut report_changes = |live: &mut Live| -> Result<()> {
        let at = Timestamp::now();
        let snapshot = live.snapshot(at, MINUTES)?;
        let minute = super::minute_of(at);
        if reported
            .as_ref()
            .is_none_or(|(then, last)| (*then, last) != (minute, snapshot))
        {
            reported = Some((minute, snapshot.clone()));
            report(Indexed::Snapshot {
                snapshot: Box::new(narrowed(snapshot.clone(), sources)),
                at,
            });
        }
        Ok(())
    };
    // A damaged index fails here, and is repaired by the refresh.
    if let Err(error) = report_changes(&mut live) {
        tracing::debug!(%error, "no usage before the first refresh");
    }
    let mut changes = Changes::new(live.index.watch_roots());
    let mut scanned: Option<Instant> = None;
    loop {
        let changed = changes.take();
        let mut finished = None;
        if changed.unknown || scanned.is_none_or(|at| at.elapsed() >= RESCAN) {
            finished = Some(live.index.repairing(|index| scan(index, report))?);
            scanned = Some(Instant::now());
        } else if !changed.paths.is_empty() {
            let paths = Vec::from_iter(changed.paths);
            live.index.repairing(|index| index.refresh_paths(&paths))?;
        }
        report_changes(&mut live)?;
        finished.into_iter().for_each(report);
        if !control.sleep(until_tick(PERIOD)) || sources.settings_time() != configured {
            return Ok(());
        }
    }
}

fn scan(index: &mut Index, report: &impl Fn(Indexed)) -> Result<Indexed> {
    let mut told = Instant::now();
    let refreshed = index.refresh(&mut |Progress {
                                             done_bytes,
                                             total_bytes,
                                         }| {
        if told.elapsed() >= PROGRESS_EVERY {
            told = Instant::now();
            report(Indexed::Progress(
                done_bytes as f64 / total_bytes.max(1) as f64,
            ));
        }
    })?;
    let logs = reins_reports::format::counted(refreshed.problems.len() as u64, "log");
    Ok(Indexed::Finished {
        warning: (!refreshed.problems.is_empty()).then(|| format!("{logs} not read whole")),
    })
}

/// Only the agent of `--agent`. Projects are sums over all agents, so they go too.
fn narrowed(mut snapshot: Snapshot, sources: &Sources) -> Snapshot {
    if let Some(only) = sources.agent {
        snapshot.per_minute.retain(|agent, _| *agent == only);
        snapshot.sessions.retain(|session| session.agent == only);
        snapshot.today = snapshot
            .today_by_agent
            .get(&only)
            .copied()
            .unwrap_or_default();
        snapshot.projects_today.clear();
    }
    snapshot
}
