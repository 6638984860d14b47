//! CPU load from Linux's `/proc/stat`, for when the earlier sample is not in sysinfo's hands.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::Duration;

use reins_config::files::open_private;
use sysinfo::MINIMUM_CPU_UPDATE_INTERVAL;

use super::reading::{Cpu, to_tenths};

/// A kept sample is replaced at this age, and is of no use beyond the second.
const RENEW_AFTER: Duration = Duration::from_secs(5);
const TOO_OLD: Duration = Duration::from_secs(60);

/// Busy and total ticks of each CPU, in the file's order.
#[derive(Default)]
pub struct Ticks(Vec<(String, f64, f64)>);

impl Ticks {
    pub fn parse<'a>(lines: impl Iterator<Item = &'a str>) -> Self {
        let cpus = lines
            .filter(|line| line.starts_with("cpu"))
            .filter_map(|line| {
                let (name, fields) = line.split_once(' ')?;
                let numbers = || {
                    fields
                        .split_whitespace()
                        .map_while(|field| field.parse::<u64>().ok())
                        .map(|ticks| ticks as f64)
                };
                // The fields after the eighth count guests, whose time is in the first two already.
                let total: f64 = numbers().take(8).sum();
                Some((
                    name.to_owned(),
                    total - numbers().skip(3).take(2).sum::<f64>(),
                    total,
                ))
            });
        Self(cpus.collect())
    }

    pub fn load_since(&self, earlier: &Self) -> Cpu {
        let earlier: BTreeMap<_, _> = earlier
            .0
            .iter()
            .map(|(name, busy, total)| (name, (busy, total)))
            .collect();
        let mut cpu = Cpu::default();
        for (name, busy, total) in &self.0 {
            let Some(&(was_busy, was_total)) = earlier.get(name) else {
                continue;
            };
            let share = (busy - was_busy) / (total - was_total);
            let percent = if share.is_finite() {
                to_tenths(100.0 * share.clamp(0.0, 1.0))
            } else {
                0.0
            };
            match name.as_str() {
                "cpu" => cpu.used_percent = Some(percent),
                _ => cpu.cores_percent.push(percent),
            }
        }
        cpu
    }
}

/// The load since the sample that an earlier call kept in `file`, which spares this one the wait.
pub fn load_since_kept(file: &Path) -> Option<Cpu> {
    let now = fs::read_to_string("/proc/stat").ok()?;
    let kept = fs::read_to_string(file).unwrap_or_default();
    let age = fs::metadata(file)
        .and_then(|metadata| metadata.modified())
        .ok()
        .and_then(|time| time.elapsed().ok());
    if age.is_none_or(|age| age > RENEW_AFTER) {
        let opened = open_private(
            file,
            File::options().write(true).create(true).truncate(true),
        );
        let _ = opened.and_then(|mut file| file.write_all(now.as_bytes()));
    }
    // The boot time tells a whole sample of this machine from half of one, or from another's.
    let boot = now.lines().find(|line| line.starts_with("btime"))?;
    let is_usable = (MINIMUM_CPU_UPDATE_INTERVAL..TOO_OLD).contains(&age?) && kept.contains(boot);
    is_usable.then(|| Ticks::parse(now.lines()).load_since(&Ticks::parse(kept.lines())))
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    #[test]
    fn only_a_recent_sample_gives_a_load() {
        let dir = tempfile::tempdir().unwrap();
        let file = dir.path().join("ticks");
        assert!(load_since_kept(&file).is_none());
        for (seconds, is_usable) in [(2, true), (600, false)] {
            let written = std::time::SystemTime::now() - Duration::from_secs(seconds);
            File::options()
                .write(true)
                .open(&file)
                .unwrap()
                .set_modified(written)
                .unwrap();
            assert_eq!(
                load_since_kept(&file)
                    .and_then(|cpu| cpu.used_percent)
                    .is_some(),
                is_usable
            );
        }
    }
}
