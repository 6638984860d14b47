//! Reading this machine.

use std::path::Path;
use std::time::{Duration, Instant};

use sysinfo::{Components, MINIMUM_CPU_UPDATE_INTERVAL, System};

use super::amd;
use super::nvidia::Nvidia;
use super::reading::{Cpu, Gpu, Host, Memory, to_tenths};
use super::sensor::{Answer, Sensor};
use crate::worker::{Control, until_tick};

/// Parts of the names of CPU temperature sensors, best first.
pub const CPU_SENSORS: [&str; 9] = [
    "tdie",
    "tctl",
    "package id",
    "k10temp",
    "zenpower",
    "coretemp",
    "x86_pkg",
    "cpu",
    "soc",
];

/// How long a live reading waits for sensors. A slower answer is used in the next reading.
const LIVE_PATIENCE: Duration = Duration::from_millis(25);
/// NVIDIA's library can take seconds to start on a machine with many cards.
const ONE_SHOT_PATIENCE: Duration = Duration::from_secs(3);
/// How long a sensor's last value stands in for it.
const GRACE: Duration = Duration::from_secs(5);

/// One full reading. CPU load is a difference, so it takes 200 ms unless `data_dir` has a recent sample.
pub fn read_once(data_dir: &Path) -> Host {
    let mut sampler = Sampler::new();
    if let Some(load) = super::ticks::load_since_kept(&data_dir.join("cpu-ticks")) {
        let mut host = sampler.read(ONE_SHOT_PATIENCE);
        (host.cpu.used_percent, host.cpu.cores_percent) = (load.used_percent, load.cores_percent);
        return host;
    }
    sampler.read(Duration::ZERO);
    std::thread::sleep(MINIMUM_CPU_UPDATE_INTERVAL);
    sampler.read(ONE_SHOT_PATIENCE)
}

/// Reports at once, again as soon as CPU load is known, and then at every tick of `interval`,
/// for as long as `report` asks for more.
pub fn watch(control: &Control, interval: Duration, mut report: impl FnMut(Host) -> bool) {
    let mut sampler = Sampler::new();
    if !(report(sampler.read(Duration::ZERO)) && control.sleep(MINIMUM_CPU_UPDATE_INTERVAL)) {
        return;
    }
    while report(sampler.read(LIVE_PATIENCE)) && control.sleep(until_tick(interval)) {}
}

struct Sampler {
    system: Option<System>,
    name: Option<String>,
    has_baseline: bool,
    /// Whether a container allows less memory than the machine has. `None` until first read.
    confined: Option<bool>,
    temperature: Sensor<Option<f64>>,
    vendors: [Sensor<Vec<Gpu>>; 2],
}

impl Sampler {
    fn new() -> Self {
        let sys = Path::new("/sys");
        let nvidia = Sensor::spawn("nvidia", || {
            let mut nvidia = Nvidia::find(sys)?;
            Some(move || nvidia.read())
        });
        let amd = Sensor::spawn("amd", || {
            let cards = Some(amd::find_cards(sys)).filter(|cards| !cards.is_empty())?;
            Some(move || {
                cards
                    .iter()
                    .filter_map(|card| amd::read_card(card))
                    .collect()
            })
        });
        Self {
            system: System::new().ok(),
            name: System::host_name().ok(),
            has_baseline: false,
            confined: None,
            temperature: Sensor::spawn("temperature", open_thermometer),
            vendors: [nvidia, amd],
        }
    }

    fn read(&mut self, patience: Duration) -> Host {
        let deadline = Instant::now() + patience;
        self.temperature.ask();
        self.vendors.iter_mut().for_each(Sensor::ask);

        let mut host = Host {
            name: self.name.clone(),
            uptime_s: System::uptime().ok(),
            ..Host::default()
        };
        if let Some(system) = &mut self.system {
            host.cpu = read_cpu(system, std::mem::replace(&mut self.has_baseline, true));
            host.memory = read_memory(system, &mut self.confined);
            host.swap = Memory::new(system.used_swap(), system.total_swap());
        }
        if let Answer::Fresh(degrees) = self.temperature.answer(deadline, GRACE) {
            host.cpu.temperature_c = *degrees;
        }
        for vendor in &mut self.vendors {
            match vendor.answer(deadline, GRACE) {
                Answer::Fresh(cards) => host.gpus.extend_from_slice(cards),
                Answer::Stale(cards) => host.gpus.extend(cards.iter().map(|c| Gpu::named(&c.name))),
                Answer::Missing => {}
            }
        }
        host
    }
}

fn read_cpu(system: &mut System, has_baseline: bool) -> Cpu {
    system.refresh_cpu_usage();
    let cores = system.cpus();
    let measured = has_baseline && !cores.is_empty();
    let model = cores.first().map(|core| core.brand().trim().to_owned());
    Cpu {
        model: model.filter(|model| !model.is_empty()),
        used_percent: measured.then(|| to_tenths(system.global_cpu_usage())),
        cores_percent: cores
            .iter()
            .filter(|_| measured)
            .map(|c| to_tenths(c.usage()))
            .collect(),
        load_average: System::load_average()
            .ok()
            .map(|load| [load.one, load.five, load.fifteen]),
        temperature_c: None,
    }
}

fn read_memory(system: &mut System, confined: &mut Option<bool>) -> Option<Memory> {
    system.refresh_memory();
    let limits = (*confined != Some(false))
        .then(|| system.cgroup_limits())
        .flatten();
    let container = limits.filter(|limits| limits.total_memory < system.total_memory());
    confined.get_or_insert(container.is_some());
    match container {
        // The cgroup's own total counts the page cache, and so is nearly always full.
        Some(limits) => Memory::new(limits.rss, limits.total_memory),
        None => Memory::new(system.used_memory(), system.total_memory()),
    }
}

/// Picks one sensor, since reading them all wakes disks and cards.
fn open_thermometer() -> Option<impl FnMut() -> Option<f64>> {
    let mut sensors = Components::new_with_refreshed_list().ok()?;
    let chosen = CPU_SENSORS.iter().find_map(|name| {
        sensors
            .iter()
            .position(|sensor| sensor.label().to_lowercase().contains(name))
    })?;
    Some(move || {
        let sensor = &mut sensors[chosen];
        sensor.refresh();
        sensor
            .temperature()
            .filter(|degrees| degrees.is_finite())
            .map(to_tenths)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn load_is_unknown_until_the_second_reading() {
        let mut readings = Vec::new();
        watch(&Control::default(), Duration::from_secs(1), |host| {
            readings.push(host);
            readings.len() < 2
        });
        assert_eq!(readings[0].cpu.used_percent, None);
        assert!((0.0..=100.0).contains(&readings[1].cpu.used_percent.unwrap()));
        assert!(!readings[1].cpu.cores_percent.is_empty());
        assert!((0.0..=100.0).contains(&readings[0].memory.unwrap().percent()));
    }
}
