//! The top row: a sign for each provider and the microphone, the global keys and the clock.

use ratatui::text::Span;

use crate::ui::{Canvas, Theme, agent_sign, plain, span, width_of};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Health {
    Good,
    Bad,
    Unknown,
}

pub struct Status<'a> {
    pub sources: Vec<(&'static str, Health)>,
    /// The latest alert or problem, which takes the place of the keys.
    pub notice: Option<&'a str>,
    pub layout: &'static str,
    pub interval: crate::settings::Interval,
}

impl Status<'_> {
    pub fn draw(&self, mut row: Canvas<'_>) {
        let (look, theme) = (row.look, row.theme);
        let mut x = row.write(1, &[span("reins", theme.accent.bold())]);
        for (name, health) in &self.sources {
            x = row.write(x + 2, &badge(name, *health, theme));
        }
        let mut rest = row.columns(x + 2, row.width().saturating_sub(x + 3));
        if let Some(notice) = self.notice {
            rest.write_right(&[span(notice, theme.warning.bold())]);
            return;
        }
        let clock = look
            .zone
            .to_datetime(look.now)
            .strftime("%H:%M:%S")
            .to_string();
        let interval = [
            span("-", theme.key),
            plain(format!(" {}s ", self.interval)),
            span("+", theme.key),
        ];
        // In the order in which they stay as the screen narrows, with their places from the left.
        let controls: [(u8, &[Span<'_>]); 7] = [
            (4, &look.key("?", "help")),
            (5, &look.key("q", "quit")),
            (6, &[span(clock, theme.strong)]),
            (0, &look.key("p", self.layout)),
            (2, &look.key("m", "mic")),
            (1, &look.key("t", "theme")),
            (3, &interval),
        ];
        let mut used = 0;
        let fits = |(_, control): &(u8, &[Span<'_>])| {
            used += width_of(control) + 2;
            used <= rest.width() + 2
        };
        let mut shown: Vec<_> = controls.into_iter().take_while(fits).collect();
        shown.sort_by_key(|(place, _)| *place);
        let spans: Vec<_> = shown.into_iter().map(|(_, control)| control).collect();
        rest.write_right(&spans.join(&plain("  ")));
    }
}

/// A failure has its own sign, so that it shows without colours too.
fn badge(name: &'static str, health: Health, theme: &Theme) -> [Span<'static>; 2] {
    match health {
        Health::Good => [
            span(format!("{} ", agent_sign(name)), theme.good),
            plain(name),
        ],
        Health::Bad => [
            span(format!("{} {name}", agent_sign(name)), theme.bad),
            span(" ✗", theme.bad),
        ],
        Health::Unknown => [span("○ ", theme.faint), span(name, theme.faint)],
    }
}
