//! What every panel draws with.

pub mod ascii;
mod canvas;
mod charts;
mod frame;
pub mod table;
pub mod theme;

use std::borrow::Cow;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use ratatui::style::Style;
use ratatui::text::Span;
use reins_reports::usage::wording;

pub use canvas::{Canvas, width_of};
pub use charts::History;
pub use frame::Frame;
pub use theme::Theme;

/// What one frame is drawn in.
pub struct Look {
    pub theme: Theme,
    pub zone: TimeZone,
    pub now: Timestamp,
}

impl Look {
    /// How long ago `time` was, as `12s` or `1h20m`.
    pub fn since(&self, time: Timestamp) -> String {
        wording::span(self.now.duration_since(time))
    }

    /// An agent's sign and name, in its colour.
    pub fn agent(&self, agent: &str) -> Span<'static> {
        span(
            format!("{} {agent}", agent_sign(agent)),
            self.theme.agent(agent),
        )
    }

    /// A key and what it does, for a border.
    pub fn key(&self, key: &'static str, action: &'static str) -> [Span<'static>; 3] {
        [span(key, self.theme.key), plain(" "), plain(action)]
    }
}

pub fn agent_sign(agent: &str) -> char {
    match agent {
        "claude" => '✱',
        "gemini" => '✦',
        "agy" => 'Λ',
        _ => '●',
    }
}

pub fn span<'a>(text: impl Into<Cow<'a, str>>, style: Style) -> Span<'a> {
    Span::styled(text, style)
}

pub fn plain<'a>(text: impl Into<Cow<'a, str>>) -> Span<'a> {
    Span::raw(text)
}

/// A project goes by the last part of its root.
pub fn project_name(root: &str) -> &str {
    root.rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(root)
}
