//! A rounded box with labels in its borders.

use std::ops::Range;

use ratatui::style::Style;
use ratatui::text::Span;

use super::{Canvas, span, width_of};
use crate::layout::Panel;

const SUPERSCRIPTS: [&str; 9] = ["¹", "²", "³", "⁴", "⁵", "⁶", "⁷", "⁸", "⁹"];

/// Labels are placed in the order given, and one that does not fit is left out.
pub struct Frame<'a> {
    canvas: Canvas<'a>,
    /// The stretches of the top and bottom borders that have no label yet.
    free: [Range<u16>; 2],
}

impl<'a> Frame<'a> {
    pub fn new(mut canvas: Canvas<'a>, border: Style) -> Self {
        let (right, bottom) = (
            canvas.width().saturating_sub(1),
            canvas.height().saturating_sub(1),
        );
        for (y, corners) in [(bottom, ['╰', '╯']), (0, ['╭', '╮'])] {
            (1..right).for_each(|x| canvas.put(x, y, '─', border));
            canvas.put(0, y, corners[0], border);
            canvas.put(right, y, corners[1], border);
        }
        for y in 1..bottom {
            canvas.put(0, y, '│', border);
            canvas.put(right, y, '│', border);
        }
        let free = 2..right.saturating_sub(1);
        Self {
            canvas,
            free: [free.clone(), free],
        }
    }

    /// A panel's box, titled with its name and the digit that hides it.
    pub fn of(panel: Panel, canvas: Canvas<'a>) -> Self {
        let theme = canvas.theme;
        let mut frame = Self::new(canvas, theme.border(panel));
        frame.top(&[
            span(SUPERSCRIPTS[panel as usize], theme.key),
            span(panel.name(), theme.strong),
        ]);
        frame
    }

    pub fn top(&mut self, label: &[Span<'_>]) {
        self.place(0, false, label);
    }

    pub fn top_right(&mut self, label: &[Span<'_>]) {
        self.place(0, true, label);
    }

    pub fn bottom(&mut self, label: &[Span<'_>]) {
        self.place(1, false, label);
    }

    pub fn bottom_right(&mut self, label: &[Span<'_>]) {
        self.place(1, true, label);
    }

    fn place(&mut self, border: usize, from_right: bool, label: &[Span<'_>]) {
        let (free, width) = (&mut self.free[border], width_of(label) + 2);
        if width == 2 || usize::from(width) > free.len() {
            return;
        }
        let x = if from_right {
            free.end - width
        } else {
            free.start
        };
        *free = if from_right {
            free.start..x - 1
        } else {
            x + width + 1..free.end
        };
        let y = self.canvas.height().saturating_sub(1) * border as u16;
        let mut place = self.canvas.part(x, y, width, 1);
        place.clear();
        place.write(1, label);
    }

    /// The room inside, with a column of air at each side.
    pub fn inside(&mut self) -> Canvas<'_> {
        let (width, height) = (self.canvas.width(), self.canvas.height());
        self.canvas
            .part(2, 1, width.saturating_sub(4), height.saturating_sub(2))
    }
}
