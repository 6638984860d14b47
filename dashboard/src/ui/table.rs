//! Columns that give way, the least needed first, as the screen narrows.

use super::{Canvas, span};

const GAP: u16 = 2;

#[derive(Clone, Copy)]
pub struct Column {
    pub title: &'static str,
    pub width: u16,
    /// The column with the highest is dropped first.
    pub rank: u8,
}

pub const fn column(title: &'static str, width: u16, rank: u8) -> Column {
    Column { title, width, rank }
}

pub struct Table<const N: usize> {
    columns: [Column; N],
}

impl<const N: usize> Table<N> {
    /// The column at `stretchy` takes what is left over. Columns without width take no room.
    pub fn fit(mut columns: [Column; N], stretchy: usize, width: u16) -> Self {
        let needed = |columns: &[Column]| {
            let shown = columns.iter().filter(|column| column.width > 0);
            shown
                .map(|column| column.width + GAP)
                .sum::<u16>()
                .saturating_sub(GAP)
        };
        while needed(&columns) > width {
            let spare = columns
                .iter_mut()
                .filter(|column| column.width > 0 && column.rank > 0);
            let Some(dropped) = spare.max_by_key(|column| column.rank) else {
                break;
            };
            dropped.width = 0;
        }
        columns[stretchy].width =
            (columns[stretchy].width + width).saturating_sub(needed(&columns));
        Self { columns }
    }

    pub fn cell<'a>(&self, canvas: &'a mut Canvas<'_>, column: usize, y: u16) -> Canvas<'a> {
        let before = self.columns[..column]
            .iter()
            .filter(|column| column.width > 0);
        canvas.part(
            before.map(|column| column.width + GAP).sum(),
            y,
            self.columns[column].width,
            1,
        )
    }

    /// Titles the first row. Titles that start with a space go to the right.
    pub fn head(&self, canvas: &mut Canvas<'_>) {
        for (index, column) in self.columns.iter().enumerate() {
            let title = [span(column.title.trim_start(), canvas.theme.faint)];
            let mut cell = self.cell(canvas, index, 0);
            if column.title.starts_with(' ') {
                cell.write_right(&title)
            } else {
                cell.write(0, &title)
            };
        }
    }
}

/// The width of the widest text, and of `title` unless all are empty, up to `limit`.
pub fn widest<'a>(title: &str, texts: impl Iterator<Item = &'a str>, limit: u16) -> u16 {
    match texts.map(unicode_width::UnicodeWidthStr::width).max() {
        None | Some(0) => 0,
        Some(width) => width.max(title.len()).min(limit.into()) as u16,
    }
}
