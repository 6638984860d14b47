//! The live feed of tool calls, with its filter and the view of one call's output.

pub mod collect;
mod draw;
pub mod output;

use ratatui::crossterm::event::KeyCode;
use reins_telemetry::CallRow;

/// How many calls are fetched for the screen, and how many once the user looks back.
const AT_A_GLANCE: usize = 200;
const LOOKING_BACK: usize = 2000;
const PAGE: usize = 10;

#[derive(Default)]
pub struct Calls {
    /// The newest first. `None` until the store has answered.
    rows: Option<Vec<CallRow>>,
    pub failure: Option<String>,
    filter: String,
    /// Whether letters go to the filter.
    pub typing: bool,
    /// Which of `rows` pass the filter.
    matching: Vec<usize>,
    /// The selected call stays selected as new ones arrive.
    selected: Option<i64>,
}

impl Calls {
    pub fn update(&mut self, rows: Vec<CallRow>) {
        (self.rows, self.failure) = (Some(rows), None);
        self.apply_filter();
    }

    pub fn has_answered(&self) -> bool {
        self.rows.is_some() || self.failure.is_some()
    }

    /// How many calls the collector should fetch.
    pub fn depth(&self) -> usize {
        let looking_back = self.typing || !self.filter.is_empty() || self.selected.is_some();
        if looking_back {
            LOOKING_BACK
        } else {
            AT_A_GLANCE
        }
    }

    /// The selected call, or else the newest that passes the filter.
    pub fn current(&self) -> Option<&CallRow> {
        self.shown().nth(self.position().unwrap_or(0))
    }

    /// Says whether the key was one of this panel's.
    pub fn press(&mut self, key: KeyCode) -> bool {
        match key {
            KeyCode::Char(letter) if self.typing => self.filter.push(letter),
            KeyCode::Backspace if self.typing => self.typing = self.filter.pop().is_some(),
            KeyCode::Enter if self.typing => self.typing = false,
            KeyCode::Char('/' | 'f') => self.typing = true,
            KeyCode::Esc => {
                (self.filter, self.typing, self.selected) = (String::new(), false, None)
            }
            KeyCode::Down | KeyCode::Char('j') => {
                self.select(self.position().map_or(Some(0), |at| Some(at + 1)))
            }
            KeyCode::Up | KeyCode::Char('k') => {
                self.select(self.position().and_then(|at| at.checked_sub(1)))
            }
            KeyCode::PageDown => self.select(Some(self.position().unwrap_or(0) + PAGE)),
            KeyCode::PageUp => self.select(self.position().map(|at| at.saturating_sub(PAGE))),
            KeyCode::Home => self.select(None),
            KeyCode::End => self.select(Some(usize::MAX)),
            _ => return false,
        }
        self.apply_filter();
        true
    }

    fn shown(&self) -> impl Iterator<Item = &CallRow> + Clone {
        let rows = self.rows.as_deref().unwrap_or_default();
        self.matching.iter().map(|&index| &rows[index])
    }

    fn position(&self) -> Option<usize> {
        self.selected
            .and_then(|seq| self.shown().position(|call| call.seq == seq))
    }

    fn select(&mut self, position: Option<usize>) {
        let call = position.and_then(|at| self.shown().take(at.saturating_add(1)).last());
        self.selected = call.map(|call| call.seq);
    }

    /// Every word must occur somewhere in a call, in any case.
    fn apply_filter(&mut self) {
        let filter = self.filter.to_lowercase();
        let passes = |call: &CallRow| {
            let always = [&*call.agent, &call.tool, call.state.name(), subject(call)];
            let project = call.project.as_deref().map(crate::ui::project_name);
            let fields = always
                .into_iter()
                .chain(project)
                .chain(call.branch.as_deref());
            filter.split_whitespace().all(|word| {
                fields
                    .clone()
                    .any(|field| field.to_lowercase().contains(word))
            })
        };
        let rows = self.rows.iter().flatten().enumerate();
        self.matching = rows
            .filter(|(_, call)| passes(call))
            .map(|(index, _)| index)
            .collect();
    }
}

/// What a call was about: its command or file, or a rating's note.
fn subject(call: &CallRow) -> &str {
    call.command
        .as_deref()
        .or(call.note.as_deref())
        .or(call.label.as_deref())
        .unwrap_or_default()
}

/// The bytes that the agent would have seen and those that it saw, if that was fewer.
fn shortened(call: &CallRow) -> Option<(u64, u64)> {
    call.baseline_bytes
        .or(call.raw_bytes)
        .zip(call.distilled_bytes)
        .filter(|(before, after)| after < before)
}
