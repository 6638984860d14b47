//! The quota panel: a bar per window, with two rows for each where there is room.

use ratatui::text::Span;
use reins_reports::usage::wording;
use reins_usage::Agent;
use reins_usage::quota::{Pace, Reading};

use super::Quotas;
use crate::layout::{Height, Panel};
use crate::status::Health;
use crate::ui::table::{Table, column, widest};
use crate::ui::{Canvas, Frame, Look, plain, span};

/// From this width, one row holds everything about a window.
const ONE_ROW_WIDTH: u16 = 76;

impl Quotas {
    pub fn height(&self, width: u16) -> Option<Height> {
        let rows = self.readings.len() * if width < ONE_ROW_WIDTH { 2 } else { 1 };
        let rows = rows + self.notes().count();
        (rows > 0).then(|| Height::inside(rows.min(2) as u16, rows, 0))
    }

    /// Why an agent has no figures, or none that are fresh, and whether that is a failure.
    fn notes(&self) -> impl Iterator<Item = (Agent, &str, bool)> {
        let failed = self
            .failures
            .iter()
            .map(|(agent, reason)| (*agent, reason.as_str(), true));
        let unread = self
            .present
            .iter()
            .filter(|agent| self.health(**agent) == Health::Unknown);
        failed.chain(unread.map(|&agent| match agent {
            Agent::Gemini => (agent, "Gemini CLI reports no quota", false),
            _ => (agent, "no reading yet", false),
        }))
    }

    pub fn draw(&self, canvas: Canvas<'_>) {
        let (look, theme, width) = (canvas.look, canvas.theme, canvas.width());
        let mut frame = Frame::of(Panel::Quotas, canvas);
        let (rows, notes) = (usize::from(frame.inside().height()), self.notes().count());
        let two_rows = width < ONE_ROW_WIDTH && rows >= 2 * self.readings.len();

        // When some must be left out, the fullest stay.
        let mut shown: Vec<_> = self.readings.iter().collect();
        while shown.len() > rows {
            let used = |index: &usize| {
                (
                    !shown[*index].has_expired(look.now),
                    shown[*index].used_percent as u32,
                )
            };
            let Some(emptiest) = (0..shown.len()).min_by_key(used) else {
                break;
            };
            shown.remove(emptiest);
        }
        if shown.len() < self.readings.len() {
            frame.bottom_right(&[span(
                format!("{} more", self.readings.len() - shown.len()),
                theme.faint,
            )]);
        } else if !shown.is_empty() {
            frame.bottom_right(&[span("│", theme.strong), span(" time gone", theme.faint)]);
        }

        let mut inside = frame.inside();
        let names: Vec<_> = shown
            .iter()
            .map(|reading| self.window_name(reading))
            .collect();
        let outlooks: Vec<_> = shown.iter().map(|reading| outlook(reading, look)).collect();
        let beside = |part: usize| {
            let texts = outlooks.iter().map(|outlook| &*outlook[part].content);
            widest("", texts, if two_rows { 0 } else { 24 })
        };
        let columns = [
            column("", 8, 0),
            column("", widest("", names.iter().map(String::as_str), 20), 0),
            column("", 8, 0),
            column("", 4, 0),
            column("", beside(0), 1),
            column("", beside(1), 2),
            column("", beside(2).max(if two_rows { 0 } else { 7 }), 3),
        ];
        let table = Table::fit(columns, 2, inside.width());
        let step = 1 + u16::from(two_rows);
        // Air between agents, if there is room for it between all of them.
        let agents = shown
            .chunk_by(|one, other| one.agent == other.agent)
            .count();
        let air = u16::from(two_rows && rows + 1 >= 2 * shown.len() + agents + notes);
        let mut previous = None;
        let mut y = 0;
        for ((reading, name), [reset, pace, age]) in shown.iter().zip(&names).zip(outlooks) {
            if previous
                .replace(reading.agent)
                .is_some_and(|agent| agent != reading.agent)
            {
                y += air;
            }
            table
                .cell(&mut inside, 0, y)
                .write(0, &[look.agent(reading.agent.name())]);
            table.cell(&mut inside, 1, y).write(0, &[plain(name)]);
            draw_bar(table.cell(&mut inside, 2, y), reading);
            table
                .cell(&mut inside, 3, y)
                .write_right(&[used(reading, look)]);

            if two_rows {
                let dot = if pace.content.is_empty() || reset.content.is_empty() {
                    ""
                } else {
                    " · "
                };
                let verb = if width >= 56 && reading.resets_in(look.now).is_some() {
                    "resets "
                } else {
                    ""
                };
                let left = [span(verb, theme.faint), reset, span(dot, theme.faint), pace];
                inside.part(2, y + 1, u16::MAX, 1).write_ends(&left, &[age]);
            } else {
                table.cell(&mut inside, 4, y).write(0, &[reset]);
                table.cell(&mut inside, 5, y).write(0, &[pace]);
                table.cell(&mut inside, 6, y).write_right(&[age]);
            }
            y += step;
        }
        for (y, (agent, note, failed)) in (y..).zip(self.notes()) {
            inside.row(y).write(0, &[look.agent(agent.name())]);
            inside.row(y).write(
                10,
                &[span(note, if failed { theme.bad } else { theme.faint })],
            );
        }
    }
}

fn draw_bar(mut bar: Canvas<'_>, reading: &Reading) {
    let now = bar.look.now;
    bar.meter(if reading.has_expired(now) {
        0.0
    } else {
        reading.used_percent / 100.0
    });
    if let Some((left, minutes)) = reading.resets_in(now).zip(reading.window_minutes) {
        bar.mark(1.0 - left.as_secs_f64() / (60.0 * f64::from(minutes)));
    }
}

fn used(reading: &Reading, look: &Look) -> Span<'static> {
    let (theme, percent) = (&look.theme, wording::percent(reading.used_percent));
    match reading {
        _ if reading.has_expired(look.now) => span("n/a", theme.faint),
        _ if reading.is_stale(look.now) => span(percent, theme.faint),
        _ => span(percent, theme.percent(reading.used_percent).bold()),
    }
}

/// The countdown, the pace and the age.
fn outlook(reading: &Reading, look: &Look) -> [Span<'static>; 3] {
    let (theme, now) = (&look.theme, look.now);
    let reset = match reading.resets_in(now) {
        Some(left) => format!("in {}", wording::span(left)),
        None if reading.has_expired(now) => "has reset".into(),
        None => String::new(),
    };
    let pace = reading.pace(now).map_or_else(Span::default, |pace| {
        let style = match pace {
            Pace::Exhausted => theme.bad,
            Pace::RunsOutAt(_) => theme.warning,
            Pace::Lasts { .. } => theme.faint,
        };
        span(wording::pace(pace, now, &look.zone).1, style)
    });
    // One unit is enough for an age, and keeps its column narrow.
    let age = look.since(reading.seen_at);
    let age = age
        .split_inclusive(char::is_alphabetic)
        .next()
        .unwrap_or_default();
    let age = span(
        format!("{age} ago"),
        if reading.is_stale(now) {
            theme.warning
        } else {
            theme.faint
        },
    );
    [span(reset, theme.faint), pace, age]
}
