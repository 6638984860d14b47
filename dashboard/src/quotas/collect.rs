//! Reading the shared quota cache, and starting probes when it is stale.

use std::time::Duration;

use jiff::Timestamp;
use reins_usage::quota::{self, probe::Prober};

use super::Quotas;
use crate::sources::Sources;
use crate::worker::{Control, until_tick};

const PERIOD: Duration = Duration::from_secs(2);

/// Reports at once, and then on each change.
pub fn watch(control: &Control, sources: &Sources, report: impl Fn(Quotas)) {
    let mut cache = quota::Quotas::new(&sources.paths);
    let mut prober =
        Prober::new(&sources.paths, &sources.usage, &sources.accounts).only(sources.agent);
    let mut reported = None;
    loop {
        let now = Timestamp::now();
        let mut readings = cache.readings(now);
        readings.retain(|reading| sources.shows(reading.agent.name()));
        let found = sources
            .accounts
            .iter()
            .filter(|account| account.root.is_dir());
        let mut present: Vec<_> = found.map(|account| account.agent).collect();
        present.retain(|agent| sources.shows(agent.name()));
        present.extend(readings.iter().map(|reading| reading.agent));
        present.sort();
        present.dedup();
        let failures = prober.failures().into_iter();
        let failures = failures
            .filter_map(|(account, tried)| Some((account.agent, tried.failure?.to_string())));

        let quotas = Quotas {
            present,
            readings,
            failures: failures.collect(),
        };
        if reported.as_ref() != Some(&quotas) {
            report(reported.insert(quotas).clone());
        }
        if !sources.offline {
            prober.start_stale(now);
        }
        if !control.sleep(until_tick(PERIOD)) {
            return;
        }
    }
}
