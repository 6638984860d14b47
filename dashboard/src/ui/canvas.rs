//! A rectangle to draw in. Nothing lands outside it, and all text is made printable on the way.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Span;
use reins_reports::format::{printable, truncate};
use unicode_width::UnicodeWidthStr;

use super::{Look, Theme};

/// Positions count from its top left corner.
pub struct Canvas<'a> {
    buffer: &'a mut Buffer,
    area: Rect,
    pub look: &'a Look,
    pub theme: &'a Theme,
}

pub fn width_of(spans: &[Span<'_>]) -> u16 {
    let columns: usize = spans
        .iter()
        .map(|span| printable(&span.content).width())
        .sum();
    columns.min(10_000) as u16
}

impl<'a> Canvas<'a> {
    pub fn new(buffer: &'a mut Buffer, look: &'a Look) -> Self {
        Self {
            area: buffer.area,
            buffer,
            look,
            theme: &look.theme,
        }
    }

    pub fn width(&self) -> u16 {
        self.area.width
    }

    pub fn height(&self) -> u16 {
        self.area.height
    }

    /// As much of that rectangle as lies inside this one.
    pub fn part(&mut self, x: u16, y: u16, width: u16, height: u16) -> Canvas<'_> {
        let (x, y) = (x.min(self.width()), y.min(self.height()));
        let area = Rect {
            x: self.area.x + x,
            y: self.area.y + y,
            width: width.min(self.width() - x),
            height: height.min(self.height() - y),
        };
        Canvas {
            buffer: self.buffer,
            area,
            look: self.look,
            theme: self.theme,
        }
    }

    pub fn rows(&mut self, y: u16, height: u16) -> Canvas<'_> {
        self.part(0, y, u16::MAX, height)
    }

    pub fn row(&mut self, y: u16) -> Canvas<'_> {
        self.rows(y, 1)
    }

    pub fn columns(&mut self, x: u16, width: u16) -> Canvas<'_> {
        self.part(x, 0, width, u16::MAX)
    }

    /// Draws one of our own one-column symbols.
    pub fn put(&mut self, x: u16, y: u16, symbol: char, style: Style) {
        if x < self.width() && y < self.height() {
            let cell = &mut self.buffer[(self.area.x + x, self.area.y + y)];
            cell.reset();
            cell.set_char(symbol).set_style(style);
        }
    }

    /// Writes on the first row from `x`, with an ellipsis if cut. Returns where the text ends.
    pub fn write(&mut self, mut x: u16, spans: &[Span<'_>]) -> u16 {
        for span in spans {
            if x >= self.width() || self.height() == 0 {
                break;
            }
            let room = usize::from(self.width() - x);
            // A command can be megabytes long, and only its start is ever shown.
            let start = &span.content[..span.content.floor_char_boundary(8 * room + 8)];
            let text = printable(start);
            let text = truncate(&text, room);
            if text.is_ascii() {
                for symbol in text.chars() {
                    self.put(x, 0, symbol, span.style);
                    x += 1;
                }
            } else {
                let Rect {
                    x: left, y: top, ..
                } = self.area;
                let style = Style::reset().patch(span.style);
                x = self.buffer.set_stringn(left + x, top, text, room, style).0 - left;
            }
        }
        x
    }

    /// Writes against the right edge. Returns where the text starts.
    pub fn write_right(&mut self, spans: &[Span<'_>]) -> u16 {
        let x = self.width().saturating_sub(width_of(spans));
        self.write(x, spans);
        x
    }

    /// Writes `right` against the right edge, and as much of `left` as fits before it.
    pub fn write_ends(&mut self, left: &[Span<'_>], right: &[Span<'_>]) {
        let room = self
            .write_right(right)
            .saturating_sub(u16::from(!right.is_empty()));
        self.columns(0, room).write(0, left);
    }

    /// Says why there is nothing else to show, wrapped at words.
    pub fn explain(&mut self, text: &str, style: Style) {
        let (mut x, mut y) = (0, 0);
        for word in text.split(' ').map(|word| [Span::styled(word, style)]) {
            if x > 0 && x + width_of(&word) > self.width() && y + 1 < self.height() {
                (x, y) = (0, y + 1);
            }
            x = self.row(y).write(x, &word) + 1;
        }
    }

    pub fn tint(&mut self, style: Style) {
        self.buffer.set_style(self.area, style);
    }

    /// Blanks what was drawn before, for an overlay.
    pub fn clear(&mut self) {
        for y in self.area.top()..self.area.bottom() {
            // A wide character just outside would reach in.
            if let Some(left) = self.area.x.checked_sub(1)
                && self.buffer[(left, y)].symbol().width() > 1
            {
                self.buffer[(left, y)].reset();
            }
            (self.area.left()..self.area.right()).for_each(|x| self.buffer[(x, y)].reset());
        }
    }
}
