//! What is known about a machine at one moment. This is the shape of `host` in JSON reports and
//! in the node stream. `None` is a sensor that is missing or did not answer.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Host {
    pub name: Option<String>,
    pub uptime_s: Option<u64>,
    pub cpu: Cpu,
    /// Inside a container with a memory limit, the container's.
    pub memory: Option<Memory>,
    pub swap: Option<Memory>,
    pub gpus: Vec<Gpu>,
}

impl Host {
    /// CPU load, memory, and the load of the busiest card, where known.
    pub fn figures(&self) -> impl Iterator<Item = (&'static str, f64)> {
        let gpu = self
            .gpus
            .iter()
            .filter_map(|gpu| gpu.used_percent)
            .reduce(f64::max);
        let figures = [
            ("cpu", self.cpu.used_percent),
            ("ram", self.memory.map(Memory::percent)),
            ("gpu", gpu),
        ];
        figures
            .into_iter()
            .filter_map(|(label, percent)| Some((label, percent?)))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Cpu {
    pub model: Option<String>,
    /// Load is a difference, so a machine's first reading has none.
    pub used_percent: Option<f64>,
    pub cores_percent: Vec<f64>,
    pub load_average: Option<[f64; 3]>,
    pub temperature_c: Option<f64>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Memory {
    pub used_bytes: u64,
    pub total_bytes: u64,
}

impl Memory {
    /// `None` where there is no such memory.
    pub fn new(used_bytes: u64, total_bytes: u64) -> Option<Self> {
        (total_bytes > 0).then_some(Self {
            used_bytes,
            total_bytes,
        })
    }

    pub fn percent(self) -> f64 {
        100.0 * self.used_bytes as f64 / self.total_bytes.max(1) as f64
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Gpu {
    pub name: String,
    /// A powered-down card is not read, because reading would wake it.
    pub asleep: bool,
    pub used_percent: Option<f64>,
    pub vram: Option<Memory>,
    /// System memory mapped for the card, which is most of what an APU uses.
    pub gtt: Option<Memory>,
    pub temperature_c: Option<f64>,
    pub power_w: Option<f64>,
}

impl Gpu {
    /// A card of which nothing is known but its name.
    pub fn named(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            ..Self::default()
        }
    }
}

/// Sensors give more digits than they know.
pub fn to_tenths(value: impl Into<f64>) -> f64 {
    (value.into() * 10.0).round() / 10.0
}
