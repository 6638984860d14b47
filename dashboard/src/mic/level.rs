//! From samples to decibels, and how the meter moves.

use std::time::Duration;

/// The stretch of sound that makes one level.
pub const WINDOW: Duration = Duration::from_millis(50);
/// The left end of the meter.
pub const FLOOR_DB: f32 = -60.0;
const FALL_DB_PER_WINDOW: f32 = 2.5;
const HOLD_WINDOWS: u32 = 30;

/// In dB below full scale. Digital silence is minus infinity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Level {
    pub peak_db: f32,
    pub rms_db: f32,
}

/// Sums up samples that range from -1 to 1.
#[derive(Default)]
pub struct Levels {
    peak: f32,
    energy: f64,
    samples: u64,
}

impl Levels {
    pub fn add(&mut self, sample: f32) {
        self.peak = self.peak.max(sample.abs());
        self.energy += f64::from(sample * sample);
        self.samples += 1;
    }

    #[cfg(any(feature = "cpal", target_os = "macos"))]
    pub fn is_empty(&self) -> bool {
        self.samples == 0
    }

    pub fn level(&self) -> Level {
        let power = self.energy / self.samples.max(1) as f64;
        Level {
            peak_db: 20.0 * self.peak.log10(),
            rms_db: 10.0 * power.log10() as f32,
        }
    }
}

/// The bar jumps up at once and falls at a steady rate. The marker waits before it follows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Ballistics {
    pub bar_db: f32,
    pub hold_db: f32,
    held_for: u32,
}

impl Default for Ballistics {
    fn default() -> Self {
        Self {
            bar_db: FLOOR_DB,
            hold_db: FLOOR_DB,
            held_for: 0,
        }
    }
}

impl Ballistics {
    /// Moves on by one [`WINDOW`].
    pub fn step(&mut self, peak_db: f32) {
        self.bar_db = peak_db.max(self.bar_db - FALL_DB_PER_WINDOW).max(FLOOR_DB);
        self.held_for += 1;
        if self.bar_db >= self.hold_db {
            (self.hold_db, self.held_for) = (self.bar_db, 0);
        } else if self.held_for > HOLD_WINDOWS {
            self.hold_db = self.bar_db.max(self.hold_db - FALL_DB_PER_WINDOW);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sine_reads_its_amplitude_and_3_db_less_as_rms() {
        let mut levels = Levels::default();
        assert_eq!(levels.level().peak_db, f32::NEG_INFINITY);
        (0..800).for_each(|n| levels.add(0.1 * (n as f32 * std::f32::consts::TAU / 16.0).sin()));
        let Level { peak_db, rms_db } = levels.level();
        assert_eq!(format!("{peak_db:.2} {rms_db:.2}"), "-20.00 -23.01");
    }

    #[test]
    fn the_bar_attacks_at_once_and_the_marker_holds() {
        let mut meter = Ballistics::default();
        meter.step(-10.0);
        assert_eq!((meter.bar_db, meter.hold_db), (-10.0, -10.0));
        meter.step(f32::NEG_INFINITY);
        assert_eq!((meter.bar_db, meter.hold_db), (-12.5, -10.0));
        (1..HOLD_WINDOWS).for_each(|_| meter.step(f32::NEG_INFINITY));
        assert_eq!((meter.bar_db, meter.hold_db), (FLOOR_DB, -10.0));
        (0..HOLD_WINDOWS).for_each(|_| meter.step(f32::NEG_INFINITY));
        assert_eq!(meter, Ballistics::default());
    }
}
