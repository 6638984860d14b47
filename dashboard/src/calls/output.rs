//! One call in full: its command, and the output as the agent saw it.

use std::cell::Cell;

use ratatui::crossterm::event::KeyCode;
use reins_reports::format::{bytes, printable};
use reins_telemetry::CallRow;
use unicode_width::UnicodeWidthChar;

use super::draw::{result, took};
use super::{shortened, subject};
use crate::ui::{Canvas, Frame, plain, span};

const NOT_KEPT: &str =
    "No output is stored: reins keeps what it saw of recent failed or cut calls.";

pub struct Output {
    pub call: CallRow,
    /// `None` until the store has answered.
    pub text: Option<Result<Option<String>, String>>,
    /// The first row shown, and how many fit. Only drawing knows how the lines wrap.
    scroll: Cell<usize>,
    page: Cell<usize>,
}

impl Output {
    pub fn new(call: CallRow) -> Self {
        Self {
            call,
            text: None,
            scroll: Cell::new(0),
            page: Cell::new(1),
        }
    }

    /// Says whether the view stays open.
    pub fn press(&mut self, key: KeyCode) -> bool {
        let (at, page) = (self.scroll.get(), self.page.get());
        self.scroll.set(match key {
            KeyCode::Esc | KeyCode::Enter | KeyCode::Char('q') => return false,
            KeyCode::Down | KeyCode::Char('j') => at.saturating_add(1),
            KeyCode::Up | KeyCode::Char('k') => at.saturating_sub(1),
            KeyCode::PageDown | KeyCode::Char(' ') => at.saturating_add(page),
            KeyCode::PageUp => at.saturating_sub(page),
            KeyCode::Home | KeyCode::Char('g') => 0,
            KeyCode::End | KeyCode::Char('G') => usize::MAX,
            _ => at,
        });
        true
    }

    pub fn draw(&self, canvas: Canvas<'_>) {
        let (look, theme, call) = (canvas.look, canvas.theme, &self.call);
        let mut frame = Frame::new(canvas, theme.accent);
        frame.top(&[span(&call.tool, theme.strong)]);
        frame.top(&[result(call, theme), plain(format!(" {}", took(call, look)))]);
        if let Some((before, after)) = shortened(call) {
            frame.top_right(&[span(
                format!("{} cut to {}", bytes(before), bytes(after)),
                theme.good,
            )]);
        }
        frame.bottom(&look.key("esc", "back"));
        frame.bottom(&look.key("↑↓", "scroll"));

        let (text, style) = match &self.text {
            None => ("reading…", theme.faint),
            Some(Ok(None)) => (NOT_KEPT, theme.faint),
            Some(Ok(Some(text))) => (text.as_str(), Default::default()),
            Some(Err(reason)) => (reason.as_str(), theme.bad),
        };
        let mut inside = frame.inside();
        let (width, page) = (usize::from(inside.width()), usize::from(inside.height()));
        let mut rows: Vec<_> = wrap(subject(call), width)
            .into_iter()
            .map(|row| span(row, theme.strong))
            .collect();
        rows.push(plain(""));
        rows.extend(wrap(text, width).into_iter().map(|row| span(row, style)));

        let first = self.scroll.get().min(rows.len().saturating_sub(page));
        self.scroll.set(first);
        self.page.set(page);
        for (y, row) in (0..inside.height()).zip(&rows[first..]) {
            inside.row(y).write(0, std::slice::from_ref(row));
        }
        if rows.len() > page {
            frame.bottom_right(&[span(
                format!("{}/{}", first + page, rows.len()),
                theme.faint,
            )]);
        }
    }
}

fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut rows = Vec::new();
    for line in text.lines() {
        let (mut row, mut used) = (String::new(), 0);
        for symbol in printable(&line.replace('\t', "    ")).chars() {
            let columns = symbol.width().unwrap_or(0);
            if used + columns > width && used > 0 {
                rows.push(std::mem::take(&mut row));
                used = 0;
            }
            row.push(symbol);
            used += columns;
        }
        rows.push(row);
    }
    rows
}
