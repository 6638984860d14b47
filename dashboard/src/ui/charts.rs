//! Meters and braille graphs.

use std::collections::VecDeque;

use super::Canvas;
use super::theme::Gradient;

/// The dots of a braille cell's left and right halves, filled from below to each height.
const DOTS: [[u32; 5]; 2] = [[0, 0x40, 0x44, 0x46, 0x47], [0, 0x80, 0xa0, 0xb0, 0xb8]];
const HISTORY_LENGTH: usize = 800;

/// The latest percentages of something, for a graph.
#[derive(Default)]
pub struct History(VecDeque<f32>);

impl History {
    pub fn push(&mut self, percent: f64) {
        if self.0.len() == HISTORY_LENGTH {
            self.0.pop_back();
        }
        self.0.push_front(percent as f32);
    }

    /// Fractions, the newest first.
    pub fn fractions(&self) -> impl Iterator<Item = f64> {
        self.0.iter().map(|&percent| f64::from(percent) / 100.0)
    }
}

impl Canvas<'_> {
    /// Fills the first row to `fraction`, from good to bad.
    pub fn meter(&mut self, fraction: f64) {
        self.meter_in(&self.theme.level, fraction);
    }

    /// Anything above nothing lights one cell, and only the whole lights them all.
    pub fn meter_in(&mut self, gradient: &Gradient, fraction: f64) {
        let width = self.width();
        let lit = ((fraction * f64::from(width)).round() as u16).max((fraction > 0.0).into());
        let lit = if fraction < 1.0 {
            lit.min(width.saturating_sub(1))
        } else {
            width
        };
        let unlit = if self.theme.shapes_only { '·' } else { '■' };
        for x in 0..width {
            match x < lit {
                true => self.put(x, 0, '■', gradient.at(f64::from(x + 1) / f64::from(width))),
                false => self.put(x, 0, unlit, self.theme.track),
            }
        }
    }

    /// Marks a point on a meter.
    pub fn mark(&mut self, fraction: f64) {
        let x = (fraction.clamp(0.0, 1.0) * f64::from(self.width())) as u16;
        self.put(
            x.min(self.width().saturating_sub(1)),
            0,
            '│',
            self.theme.strong,
        );
    }

    /// A filled graph that scrolls left, two samples to a cell. `fractions` come newest first.
    pub fn graph(&mut self, gradient: &Gradient, mut fractions: impl Iterator<Item = f64>) {
        let rows = self.height();
        let dots = |fraction: f64| (fraction.min(1.0) * f64::from(rows) * 4.0).ceil() as u16;
        for x in (0..self.width()).rev() {
            let [right, left] = [(); 2].map(|()| fractions.next().unwrap_or(0.0));
            for row in 0..rows {
                let filled = |side: usize, fraction| {
                    DOTS[side][usize::from(dots(fraction).saturating_sub(4 * row).min(4))]
                };
                let (cell, style) = match filled(0, left) | filled(1, right) {
                    0 if row == 0 => (DOTS[0][1] | DOTS[1][1], self.theme.track),
                    0 => break,
                    cell if rows == 1 => (cell, gradient.at(left.max(right))),
                    cell => (cell, gradient.at(f64::from(row) / f64::from(rows - 1))),
                };
                self.put(
                    x,
                    rows - 1 - row,
                    char::from_u32(0x2800 + cell).unwrap_or(' '),
                    style,
                );
            }
        }
    }
}
