//! The microphone meter. Nothing here runs until the user asks for it.

pub mod capture;
mod level;
pub mod mute;
#[cfg(any(feature = "cpal", target_os = "macos"))]
mod native;
pub mod once;

use self::capture::Heard;
#[cfg(test)]
pub use self::level::Level;
use self::level::{Ballistics, FLOOR_DB};
use crate::layout::{Height, Panel};
use crate::status::Health;
use crate::ui::{Canvas, Frame, plain, span};

#[derive(Clone, Default, PartialEq)]
pub struct Mic {
    pub muted: Option<bool>,
    source: Option<&'static str>,
    failure: Option<String>,
    meter: Ballistics,
    rms_db: f32,
}

impl Mic {
    /// Says whether the screen would change. A quiet room then costs no frames.
    pub fn update(&mut self, heard: Heard) -> bool {
        let before = self.clone();
        match heard {
            Heard::Level { source, level } => {
                (self.source, self.failure) = (Some(source), None);
                self.meter.step(level.peak_db);
                self.rms_db = level.rms_db.max(FLOOR_DB);
            }
            Heard::Nothing { reason } => {
                *self = Self {
                    muted: self.muted,
                    failure: Some(reason),
                    ..Self::default()
                };
            }
        }
        *self != before
    }

    pub fn health(&self) -> Health {
        match self.source {
            _ if self.failure.is_some() || self.muted == Some(true) => Health::Bad,
            Some(_) => Health::Good,
            None => Health::Unknown,
        }
    }

    pub fn height(&self) -> Option<Height> {
        Some(Height::inside(
            1,
            1 + usize::from(self.failure.is_some()),
            0,
        ))
    }

    pub fn draw(&self, canvas: Canvas<'_>) {
        let theme = canvas.theme;
        let mut frame = Frame::of(Panel::Mic, canvas);
        frame.top_right(&[match self.muted {
            Some(true) => span("muted", theme.bad.bold()),
            Some(false) => span("live", theme.good),
            None => span("mute n/a", theme.faint),
        }]);
        if let Some(reason) = &self.failure {
            return frame
                .inside()
                .explain(&format!("no microphone: {reason}"), theme.bad);
        }
        let Some(source) = self.source else {
            return frame
                .inside()
                .explain("opening the microphone…", theme.faint);
        };
        let Ballistics {
            bar_db, hold_db, ..
        } = self.meter;
        frame.top(&[span(source, theme.faint)]);
        let figures = format!("peak {} · rms {}", decibels(hold_db), decibels(self.rms_db));
        frame.bottom_right(&[span(figures, theme.faint)]);

        let mut inside = frame.inside();
        let end = inside.write_right(&[plain(format!(" {:>5} dBFS", decibels(bar_db)))]);
        let mut meter = inside.columns(0, end);
        meter.meter(along(bar_db));
        if hold_db > FLOOR_DB {
            meter.mark(along(hold_db));
        }
    }
}

fn along(level_db: f32) -> f64 {
    f64::from(1.0 - level_db / FLOOR_DB)
}

fn decibels(level_db: f32) -> String {
    if level_db > FLOOR_DB {
        format!("{level_db:.1}")
    } else {
        format!("<{FLOOR_DB}")
    }
}
