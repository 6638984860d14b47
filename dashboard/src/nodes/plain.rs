//! Reading a node that has no reins, from the `source:line` pairs that `node.sh` prints.

use std::collections::BTreeMap;

use crate::host::amd;
use crate::host::reading::{Cpu, Gpu, Host, Memory, to_tenths};
use crate::host::ticks::Ticks;

/// A sample of a machine with a thousand cores is a tenth of this.
const MAX_SAMPLE_BYTES: usize = 1 << 20;
const MIB: f64 = 1024.0 * 1024.0;

#[derive(Default)]
pub struct Plain {
    lines: Vec<(String, String)>,
    bytes: usize,
    /// Of the last sample.
    ticks: Ticks,
}

impl Plain {
    /// Takes one line, and gives a reading when that line completes a sample.
    pub fn push(&mut self, line: &str) -> Option<Host> {
        let (source, text) = line.split_once(':')?;
        if source != "end" {
            self.bytes = self.bytes.saturating_add(line.len());
            if self.bytes <= MAX_SAMPLE_BYTES {
                self.lines.push((source.into(), text.trim().into()));
            }
            return None;
        }
        self.bytes = 0;
        let sample = Sample(std::mem::take(&mut self.lines));
        sample.first("/proc/stat")?;
        Some(Host {
            name: sample.first("/proc/sys/kernel/hostname").map(Into::into),
            uptime_s: sample
                .numbers("/proc/uptime")
                .next()
                .map(|seconds| seconds as u64),
            cpu: self.cpu(&sample),
            memory: sample.memory(),
            swap: sample.meminfo("SwapFree:", "SwapTotal:"),
            gpus: sample
                .lines("nvidia-smi")
                .filter_map(nvidia_card)
                .chain(sample.amd())
                .collect(),
        })
    }

    fn cpu(&mut self, sample: &Sample) -> Cpu {
        let earlier = std::mem::replace(&mut self.ticks, Ticks::parse(sample.lines("/proc/stat")));
        let cpu = self.ticks.load_since(&earlier);
        let thermometer = sample
            .0
            .iter()
            .find(|(path, _)| path.starts_with("/sys/class/hwmon/"));
        let load: Vec<_> = sample.numbers("/proc/loadavg").take(3).collect();
        Cpu {
            model: sample
                .first("model")
                .filter(|model| !model.is_empty())
                .map(Into::into),
            load_average: load.try_into().ok(),
            temperature_c: thermometer.and_then(|(_, milli)| Some(to_tenths(number(milli)? / 1e3))),
            ..cpu
        }
    }
}

struct Sample(Vec<(String, String)>);

impl Sample {
    fn lines(&self, source: &str) -> impl Iterator<Item = &str> {
        self.0
            .iter()
            .filter(move |(from, _)| from == source)
            .map(|(_, text)| text.as_str())
    }

    fn first(&self, source: &str) -> Option<&str> {
        self.lines(source).next()
    }

    fn numbers(&self, source: &str) -> impl Iterator<Item = f64> {
        numbers(self.first(source).unwrap_or_default())
    }

    fn field(&self, source: &str, key: &str) -> Option<f64> {
        numbers(self.lines(source).find_map(|line| line.strip_prefix(key))?).next()
    }

    fn meminfo(&self, free: &str, total: &str) -> Option<Memory> {
        let bytes = |key| {
            self.field("/proc/meminfo", key)
                .map(|kib| (kib * 1024.0) as u64)
        };
        Memory::new(bytes(total)?.saturating_sub(bytes(free)?), bytes(total)?)
    }

    fn memory(&self) -> Option<Memory> {
        let machine = self.meminfo("MemAvailable:", "MemTotal:")?;
        let cgroup = |folder: &str, limit: &str, used: &str| {
            let limit = self.numbers(&format!("{folder}/{limit}")).next()?;
            Memory::new(
                self.field(&format!("{folder}/memory.stat"), used)? as u64,
                limit as u64,
            )
        };
        let container = cgroup("/sys/fs/cgroup", "memory.max", "anon ").or_else(|| {
            cgroup(
                "/sys/fs/cgroup/memory",
                "memory.limit_in_bytes",
                "total_rss ",
            )
        });
        container
            .filter(|memory| memory.total_bytes < machine.total_bytes)
            .or(Some(machine))
    }

    fn amd(&self) -> Vec<Gpu> {
        let mut cards = BTreeMap::<u32, BTreeMap<String, &String>>::new();
        for (path, text) in &self.0 {
            let in_card = path
                .strip_prefix("/sys/class/drm/")
                .and_then(|p| p.split_once("/device/"));
            let Some((card, file)) = in_card else {
                continue;
            };
            let Some(card) = amd::card_number(card) else {
                continue;
            };
            let file = match file
                .strip_prefix("hwmon/")
                .and_then(|rest| rest.split_once('/'))
            {
                Some((_, sensor)) => format!("hwmon/{sensor}"),
                None => file.into(),
            };
            cards.entry(card).or_default().insert(file, text);
        }
        let describe =
            |files: &BTreeMap<_, &String>| amd::describe(|f| files.get(f).copied().cloned());
        cards.values().filter_map(describe).collect()
    }
}

/// A field that the card does not support reads `[N/A]`. An error message has too few fields.
fn nvidia_card(line: &str) -> Option<Gpu> {
    let fields: Vec<_> = line.splitn(6, ',').map(str::trim).collect();
    let [load, used, total, temperature, power, name] = fields[..] else {
        return None;
    };
    let bytes = |mib| number(mib).map(|mib| (mib * MIB) as u64);
    Some(Gpu {
        used_percent: number(load),
        vram: bytes(used)
            .zip(bytes(total))
            .and_then(|(used, total)| Memory::new(used, total)),
        temperature_c: number(temperature),
        power_w: number(power).map(to_tenths),
        ..Gpu::named(name)
    })
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.abs() < 1e20)
}

fn numbers(text: &str) -> impl Iterator<Item = f64> {
    text.split_whitespace().map_while(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    const FIRST: &str = "Welcome to the node
/proc/stat:cpu  100 0 100 700 100 0 0 0 50 0
/proc/stat:cpu0 50 0 50 350 50 0 0 0 50 0
/proc/stat:cpu1 50 0 50 350 50 0 0 0 0 0
end:";
    const SECOND: &str = "/proc/stat:cpu  200 0 125 750 125 0 0 0 150 0
/proc/stat:cpu0 150 0 50 350 50 0 0 0 150 0
/proc/stat:cpu1 50 0 75 400 75 0 0 0 0 0
/proc/meminfo:MemTotal:        8000 kB
/proc/meminfo:MemFree:          100 kB
/proc/meminfo:MemAvailable:    6000 kB
/proc/meminfo:SwapTotal:          0 kB
/proc/meminfo:SwapFree:           0 kB
/sys/fs/cgroup/memory.stat:anon 1000
/sys/fs/cgroup/memory.max:max
/proc/loadavg:0.50 1.00 1.50 2/300 4000
/proc/uptime:3600.55 7000.00
/proc/sys/kernel/hostname:x600
/sys/class/hwmon/hwmon2/temp1_input:61250
/sys/class/drm/card1/device/vendor:0x1002
/sys/class/drm/card1/device/device:0x15bf
/sys/class/drm/card1/device/gpu_busy_percent:7
/sys/class/drm/card1/device/hwmon/hwmon4/temp1_input:44000
/sys/class/drm/card0/device/vendor:0x10de
nvidia-smi:93, 1024, 2048, 71, [N/A], Big, Card
nvidia-smi:Failed to initialize NVML: Driver/library version mismatch
model:Ryzen
end:";

    fn read(text: &str) -> Vec<Host> {
        let mut plain = Plain::default();
        text.lines().filter_map(|line| plain.push(line)).collect()
    }

    #[test]
    fn two_samples_give_a_whole_reading() {
        let hosts = read(&format!("{FIRST}\n{SECOND}"));
        let nvidia = Gpu {
            used_percent: Some(93.0),
            vram: Memory::new(1 << 30, 2 << 30),
            temperature_c: Some(71.0),
            ..Gpu::named("Big, Card")
        };
        let amd = Gpu {
            used_percent: Some(7.0),
            temperature_c: Some(44.0),
            ..Gpu::named("AMD Phoenix")
        };
        let whole = Host {
            name: Some("x600".into()),
            uptime_s: Some(3600),
            cpu: Cpu {
                model: Some("Ryzen".into()),
                used_percent: Some(62.5),
                cores_percent: vec![100.0, 25.0],
                load_average: Some([0.5, 1.0, 1.5]),
                temperature_c: Some(61.3),
            },
            memory: Memory::new(2000 * 1024, 8000 * 1024),
            swap: None,
            gpus: vec![nvidia, amd],
        };
        assert_eq!(hosts, [Host::default(), whole]);
    }

    #[test]
    fn a_container_shows_its_own_limit() {
        let hosts = read(&SECOND.replace("memory.max:max", "memory.max:4000"));
        assert_eq!(hosts[0].memory, Memory::new(1000, 4000));
    }

    #[test]
    fn damaged_samples_never_give_an_impossible_load() {
        let mut random = fastrand::Rng::with_seed(5);
        let junk = [
            "",
            "-1",
            "nan",
            "inf",
            "1e308",
            ":",
            "\n",
            "\nend:\n",
            "99999999999999999999",
        ];
        for _ in 0..500 {
            let mut text = format!("{FIRST}\n{SECOND}\n{FIRST}");
            for _ in 0..8 {
                let at = random.usize(..text.len() - 4);
                text.replace_range(at..at + random.usize(..4), junk[random.usize(..junk.len())]);
            }
            for cpu in read(&text).into_iter().map(|host| host.cpu) {
                let mut loads = cpu.cores_percent.iter().chain(&cpu.used_percent);
                assert!(loads.all(|load| (0.0..=100.0).contains(load)), "{text}");
            }
        }
    }
}
