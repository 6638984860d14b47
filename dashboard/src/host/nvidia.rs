//! NVIDIA cards, through the driver's own library, which is loaded at run time.

use std::path::{Path, PathBuf};

use nvml_wrapper::enum_wrappers::device::TemperatureSensor;
use nvml_wrapper::{Device, Nvml};

use super::amd::{entries, read_line};
use super::reading::{Gpu, Memory, to_tenths};

const UNNAMED: &str = "NVIDIA GPU";

pub struct Nvidia {
    /// Each card's power state. Containers and WSL have the library but none of these files.
    power_files: Vec<PathBuf>,
    library: Option<Nvml>,
}

impl Nvidia {
    /// `None` on a machine with neither a card nor the library.
    pub fn find(sys: &Path) -> Option<Self> {
        let power_files = entries(&sys.join("bus/pci/drivers/nvidia"))
            .map(|device| device.join("power/runtime_status"))
            .filter(|file| file.exists())
            .collect();
        let mut nvidia = Self {
            power_files,
            library: None,
        };
        (nvidia.asleep() || nvidia.library().is_some()).then_some(nvidia)
    }

    pub fn read(&mut self) -> Vec<Gpu> {
        let on_the_bus = self.power_files.len();
        if self.asleep() {
            return vec![
                Gpu {
                    asleep: true,
                    ..Gpu::named(UNNAMED)
                };
                on_the_bus
            ];
        }
        let cards = self.library().and_then(|library| {
            let read = |index| library.device_by_index(index).map(|card| read_card(&card));
            let indexes = 0..library.device_count().ok()?;
            Some(
                indexes
                    .map(|index| read(index).unwrap_or(Gpu::named(UNNAMED)))
                    .collect(),
            )
        });
        cards.unwrap_or_else(|| vec![Gpu::named(UNNAMED); on_the_bus])
    }

    /// Loading the library powers the cards up, so this is asked first.
    fn asleep(&self) -> bool {
        let suspended = |file: &PathBuf| read_line(file).as_deref() == Some("suspended");
        !self.power_files.is_empty() && self.power_files.iter().all(suspended)
    }

    fn library(&mut self) -> Option<&Nvml> {
        if self.library.is_none() {
            let loaded = Nvml::init().inspect_err(|error| tracing::debug!(%error, "no NVML"));
            self.library = loaded.ok();
        }
        self.library.as_ref()
    }
}

fn read_card(card: &Device<'_>) -> Gpu {
    Gpu {
        used_percent: card.utilization_rates().ok().map(|rates| rates.gpu.into()),
        vram: card
            .memory_info()
            .ok()
            .and_then(|memory| Memory::new(memory.used, memory.total)),
        temperature_c: card.temperature(TemperatureSensor::Gpu).ok().map(f64::from),
        power_w: card
            .power_usage()
            .ok()
            .map(|milli| to_tenths(f64::from(milli) / 1e3)),
        ..Gpu::named(card.name().unwrap_or_else(|_| UNNAMED.into()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_library_is_not_loaded_for_a_sleeping_card() {
        let sys = tempfile::tempdir().unwrap();
        let power = sys.path().join("bus/pci/drivers/nvidia/0000:01:00.0/power");
        std::fs::create_dir_all(&power).unwrap();
        std::fs::write(power.join("runtime_status"), "suspended\n").unwrap();

        let mut nvidia = Nvidia::find(sys.path()).unwrap();
        assert_eq!(
            nvidia.read(),
            [Gpu {
                asleep: true,
                ..Gpu::named(UNNAMED)
            }]
        );
        assert!(nvidia.library.is_none());
    }
}
