//! Aligned columns. Every cell is made printable, so foreign text may go in as it is.

use std::fmt::{self, Display};

use anstyle::Style;
use unicode_width::UnicodeWidthStr;

use crate::format::{printable, truncate};
use crate::style::{FAINT, PLAIN};

const GAP: &str = "  ";
const NARROWEST_CUT: usize = 20;

#[derive(Clone, Copy, PartialEq)]
pub enum Align {
    Left,
    Right,
}

pub struct Cell {
    text: String,
    style: Style,
}

impl Cell {
    pub fn styled(style: Style, text: impl AsRef<str>) -> Self {
        Self {
            text: printable(text.as_ref()).into_owned(),
            style,
        }
    }
}

impl<T: AsRef<str>> From<T> for Cell {
    fn from(text: T) -> Self {
        Self::styled(PLAIN, text)
    }
}

pub struct Table {
    aligns: Vec<Align>,
    rows: Vec<Vec<Cell>>,
    fit: Option<(usize, usize)>,
}

impl Table {
    pub fn new(columns: &[(&str, Align)]) -> Self {
        Self {
            aligns: columns.iter().map(|column| column.1).collect(),
            rows: vec![
                columns
                    .iter()
                    .map(|column| Cell::styled(FAINT, column.0))
                    .collect(),
            ],
            fit: None,
        }
    }

    /// Cuts the text of `column` so that the table fits in `width`.
    pub fn fit(mut self, column: usize, width: usize) -> Self {
        self.fit = Some((column, width));
        self
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = Cell>) {
        self.rows
            .push(cells.into_iter().take(self.aligns.len()).collect());
    }

    fn widths(&self) -> Vec<usize> {
        let mut widths = vec![0; self.aligns.len()];
        for (column, cell) in self.rows.iter().flat_map(|row| row.iter().enumerate()) {
            widths[column] = cell.text.width().max(widths[column]);
        }
        if let Some((column, available)) = self.fit {
            let total = widths.iter().sum::<usize>() + GAP.len() * (widths.len() - 1);
            let fitting = widths[column].saturating_sub(total.saturating_sub(available));
            widths[column] = fitting.max(NARROWEST_CUT).min(widths[column]);
        }
        widths
    }
}

impl Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let widths = self.widths();
        for row in &self.rows {
            // Padding is written only before more text, so that no line ends in spaces.
            let mut owed = 0;
            for ((Cell { text, style }, &width), &align) in
                row.iter().zip(&widths).zip(&self.aligns)
            {
                let text = truncate(text, width);
                let text = text.trim_end();
                let padding = width.saturating_sub(text.width());
                let (before, after) = if align == Align::Right {
                    (padding, 0)
                } else {
                    (0, padding)
                };
                owed += before;
                if !text.is_empty() {
                    write!(
                        out,
                        "{}{style}{text}{style:#}",
                        " ".repeat(std::mem::take(&mut owed))
                    )?;
                }
                owed += after + GAP.len();
            }
            writeln!(out)?;
        }
        Ok(())
    }
}
