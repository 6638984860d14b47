//! AMD cards, from the files of the `amdgpu` driver.

use std::fs;
use std::path::{Path, PathBuf};

use super::reading::{Gpu, Memory, to_tenths};

const VENDOR: &str = "0x1002";

/// APUs have no `product_name`, so they go by their PCI device id.
const APUS: [(&str, &str); 12] = [
    ("0x13c0", "Granite Ridge"),
    ("0x150e", "Strix"),
    ("0x1586", "Strix Halo"),
    ("0x15bf", "Phoenix"),
    ("0x15c8", "Phoenix 2"),
    ("0x15d8", "Picasso"),
    ("0x15e7", "Barcelo"),
    ("0x1636", "Renoir"),
    ("0x1638", "Cezanne"),
    ("0x164c", "Lucienne"),
    ("0x164e", "Raphael"),
    ("0x1681", "Rembrandt"),
];

/// The device folders of the AMD cards under `sys`, in the kernel's order.
pub fn find_cards(sys: &Path) -> Vec<PathBuf> {
    let mut cards: Vec<_> = entries(&sys.join("class/drm"))
        .filter_map(|card| {
            Some((
                card_number(card.file_name()?.to_str()?)?,
                card.join("device"),
            ))
        })
        .filter(|(_, device)| read_line(&device.join("vendor")).as_deref() == Some(VENDOR))
        .collect();
    cards.sort();
    cards.into_iter().map(|(_, device)| device).collect()
}

/// 1 for `card1`. Its connectors, such as `card1-DP-1`, are not cards.
pub fn card_number(name: &str) -> Option<u32> {
    name.strip_prefix("card")?.parse().ok()
}

pub fn read_card(device: &Path) -> Option<Gpu> {
    let hwmon = entries(&device.join("hwmon")).next();
    describe(|file| match file.strip_prefix("hwmon/") {
        Some(sensor) => read_line(&hwmon.as_ref()?.join(sensor)),
        None => read_line(&device.join(file)),
    })
}

/// Reads a card through `file`, which gives a file of its device folder. Sensors are asked for
/// as `hwmon/NAME`. `None` for another vendor's card.
pub fn describe(file: impl Fn(&str) -> Option<String>) -> Option<Gpu> {
    if file("vendor")? != VENDOR {
        return None;
    }
    let id = file("device").unwrap_or_default();
    let by_id = match APUS.iter().find(|(apu, _)| *apu == id) {
        Some((_, name)) => format!("AMD {name}"),
        None => format!("AMD {id}"),
    };
    if file("power/runtime_status").as_deref() == Some("suspended") {
        return Some(Gpu {
            asleep: true,
            ..Gpu::named(by_id)
        });
    }
    let number = |name: &str| file(name)?.parse::<u64>().ok();
    let memory = |kind: &str| {
        let amount = |of: &str| number(&format!("mem_info_{kind}_{of}"));
        Memory::new(amount("used")?, amount("total")?)
    };
    let microwatts = number("hwmon/power1_average").or_else(|| number("hwmon/power1_input"));
    Some(Gpu {
        name: file("product_name")
            .filter(|name| !name.is_empty())
            .unwrap_or(by_id),
        asleep: false,
        used_percent: number("gpu_busy_percent").map(|percent| percent as f64),
        vram: memory("vram"),
        gtt: memory("gtt"),
        temperature_c: number("hwmon/temp1_input").map(|milli| to_tenths(milli as f64 / 1e3)),
        power_w: microwatts.map(|micro| to_tenths(micro as f64 / 1e6)),
    })
}

pub(super) fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .map(|entry| entry.path())
}

pub(super) fn read_line(file: &Path) -> Option<String> {
    Some(fs::read_to_string(file).ok()?.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read_tree(files: &[(&str, &str)]) -> Vec<Gpu> {
        let sys = tempfile::tempdir().unwrap();
        for (path, text) in files {
            let path = sys.path().join("class/drm").join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, format!("{text}\n")).unwrap();
        }
        find_cards(sys.path())
            .iter()
            .filter_map(|card| read_card(card))
            .collect()
    }

    #[test]
    fn reads_every_amd_card_once_and_in_order() {
        let cards = read_tree(&[
            ("card10/device/vendor", VENDOR),
            ("card10/device/product_name", "Radeon RX 7900 XTX"),
            ("card10/device/gpu_busy_percent", "busy"),
            ("card10/device/hwmon/hwmon7/power1_input", "301000000"),
            ("card2/device/vendor", VENDOR),
            ("card2/device/device", "0x1638"),
            ("card2/device/gpu_busy_percent", "37"),
            ("card2/device/mem_info_vram_used", "100"),
            ("card2/device/mem_info_vram_total", "512"),
            ("card2/device/mem_info_gtt_used", "2000"),
            ("card2/device/mem_info_gtt_total", "8000"),
            ("card2/device/hwmon/hwmon3/temp1_input", "48500"),
            ("card2/device/hwmon/hwmon3/power1_average", "12340000"),
            ("card2-DP-1/device/vendor", VENDOR),
            ("card0/device/vendor", "0x8086"),
        ]);
        let apu = Gpu {
            used_percent: Some(37.0),
            vram: Memory::new(100, 512),
            gtt: Memory::new(2000, 8000),
            temperature_c: Some(48.5),
            power_w: Some(12.3),
            ..Gpu::named("AMD Cezanne")
        };
        let discrete = Gpu {
            power_w: Some(301.0),
            ..Gpu::named("Radeon RX 7900 XTX")
        };
        assert_eq!(cards, [apu, discrete]);
    }

    #[test]
    fn a_sleeping_card_is_not_touched() {
        let card = describe(|file| match file {
            "vendor" => Some(VENDOR.into()),
            "device" => Some("0x73ff".into()),
            "power/runtime_status" => Some("suspended".into()),
            _ => panic!("reading {file} wakes the card"),
        });
        assert_eq!(
            card,
            Some(Gpu {
                asleep: true,
                ..Gpu::named("AMD 0x73ff")
            })
        );
    }
}
