//! A moment's listening, for the reports that print once.

use std::fmt;
use std::sync::mpsc;

use serde::Serialize;

use super::capture::{self, Heard};
use super::{decibels, mute};
use crate::host::reading::to_tenths;
use crate::worker::{Control, Worker};

/// A quarter of a second, long enough to catch a syllable.
const WINDOWS: usize = 5;

/// The loudest of what was heard. Digital silence has no level.
#[derive(Default, Serialize)]
pub struct Sample {
    source: Option<&'static str>,
    peak_dbfs: Option<f64>,
    rms_dbfs: Option<f64>,
    muted: Option<bool>,
    error: Option<String>,
}

impl Sample {
    pub fn take() -> Self {
        let mut sample = Self {
            muted: mute::is_muted(&Control::default()),
            ..Self::default()
        };
        let (sender, heard) = mpsc::channel();
        let _recorder = Worker::spawn("mic", move |control| {
            capture::listen(control, |heard| drop(sender.send(heard)))
        });
        let louder = |known: Option<f64>, level_db: f32| {
            known
                .into_iter()
                .chain(level_db.is_finite().then(|| to_tenths(level_db)))
                .reduce(f64::max)
        };
        for heard in heard.iter().take(WINDOWS) {
            match heard {
                Heard::Level { source, level } => {
                    sample.source = Some(source);
                    sample.peak_dbfs = louder(sample.peak_dbfs, level.peak_db);
                    sample.rms_dbfs = louder(sample.rms_dbfs, level.rms_db);
                }
                Heard::Nothing { reason } => {
                    return Self {
                        error: Some(reason),
                        ..sample
                    };
                }
            }
        }
        sample
    }
}

impl fmt::Display for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.error, self.muted) {
            (Some(reason), _) => write!(formatter, "unavailable: {reason}"),
            (None, Some(true)) => write!(formatter, "muted"),
            (None, _) => write!(
                formatter,
                "{} dBFS",
                decibels(self.peak_dbfs.map_or(f32::MIN, |db| db as f32))
            ),
        }
    }
}
