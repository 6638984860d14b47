//! The call panel: one row each, the newest on top.

use ratatui::text::Span;
use reins_journal::State;
use reins_reports::format::{bytes, counted, duration_ms};
use reins_telemetry::CallRow;

use super::{Calls, shortened, subject};
use crate::layout::{Height, Panel};
use crate::ui::table::{Table, column, widest};
use crate::ui::{Canvas, Frame, Look, Theme, agent_sign, plain, project_name, span};

const NO_CALLS: &str =
    "No tool calls yet. Run `reins apply` and restart your agent, or try `reins exec -- ls`.";

impl Calls {
    pub fn height(&self) -> Option<Height> {
        Some(Height::inside(2, 8, 3))
    }

    pub fn draw(&self, canvas: Canvas<'_>) {
        let (look, theme) = (canvas.look, canvas.theme);
        let mut frame = Frame::of(Panel::Calls, canvas);
        if self.typing || !self.filter.is_empty() {
            let cursor = span(if self.typing { "█" } else { "" }, theme.accent);
            let end = &self.filter[self
                .filter
                .floor_char_boundary(self.filter.len().saturating_sub(24))..];
            frame.top(&[span("/", theme.key), span(end, theme.strong), cursor]);
            frame.bottom(&look.key("esc", "clear"));
        } else {
            frame.bottom(&look.key("/", "filter"));
        }
        frame.bottom(&look.key("↑↓", "select"));
        frame.bottom(&look.key("enter", if self.typing { "done" } else { "output" }));
        if let Some(reason) = &self.failure {
            return frame
                .inside()
                .explain(&format!("cannot read tool calls: {reason}"), theme.bad);
        }
        if self.matching.is_empty() {
            let why = match self.rows.as_deref() {
                None => "reading…",
                Some([]) => NO_CALLS,
                Some(_) => "No recent call matches.",
            };
            return frame.inside().explain(why, theme.faint);
        }
        frame.top_right(&self.summary(theme));
        if let Some(position) = self.position() {
            frame.bottom_right(&[span(
                format!("{}/{}", position + 1, self.matching.len()),
                theme.faint,
            )]);
        }
        self.draw_rows(frame.inside());
    }

    fn summary(&self, theme: &Theme) -> Vec<Span<'static>> {
        let mut summary = vec![span(
            format!("last {}", counted(self.matching.len() as u64, "call")),
            theme.faint,
        )];
        let failed = self
            .shown()
            .filter(|call| call.state == State::Failed)
            .count();
        if failed > 0 {
            summary.extend([
                span(" · ", theme.faint),
                span(format!("{failed} failed"), theme.bad),
            ]);
        }
        let cut = self
            .shown()
            .filter_map(shortened)
            .fold(0, |sum: u64, (before, after)| {
                sum.saturating_add(before - after)
            });
        if cut > 0 {
            summary.extend([
                span(" · ", theme.faint),
                span(format!("{} cut", bytes(cut)), theme.good),
            ]);
        }
        summary
    }

    fn draw_rows(&self, mut inside: Canvas<'_>) {
        let (look, theme) = (inside.look, inside.theme);
        let top = u16::from(inside.height() > 6);
        let rows = usize::from(inside.height() - top);
        let position = self.position();
        let first = position
            .map_or(0, |at| at.saturating_sub(rows / 2))
            .min(self.matching.len().saturating_sub(rows));
        let calls = self.shown().skip(first).take(rows);
        let projects = calls
            .clone()
            .filter_map(|call| call.project.as_deref().map(project_name));
        let columns = [
            column("time", 8, 5),
            column("project", 2 + widest("project", projects, 14).max(5), 4),
            column(
                "tool",
                widest("tool", calls.clone().map(|call| &*call.tool), 12),
                2,
            ),
            column("command", (inside.width() / 3).max(20), 0),
            column("result", 10, 0),
            column(" took", 6, 1),
            column(" cut", 4, 3),
        ];
        let table = Table::fit(columns, 3, inside.width());
        if top > 0 {
            table.head(&mut inside);
        }
        for (y, call) in (top..).zip(calls) {
            let sign = span(
                format!("{} ", agent_sign(&call.agent)),
                theme.agent(&call.agent),
            );
            let project = plain(
                call.project
                    .as_deref()
                    .map(project_name)
                    .unwrap_or_default(),
            );
            let command = if call.state == State::Failed {
                span(subject(call), theme.bad)
            } else {
                plain(subject(call))
            };
            table
                .cell(&mut inside, 0, y)
                .write(0, &[span(time_of(call, look), theme.faint)]);
            table.cell(&mut inside, 1, y).write(0, &[sign, project]);
            table
                .cell(&mut inside, 2, y)
                .write(0, &[span(&call.tool, theme.accent)]);
            table.cell(&mut inside, 3, y).write(0, &[command]);
            table
                .cell(&mut inside, 4, y)
                .write(0, &[result(call, theme)]);
            table
                .cell(&mut inside, 5, y)
                .write_right(&[span(took(call, look), theme.faint)]);
            if let Some((before, after)) = shortened(call) {
                let percent = (100.0 * (before - after) as f64 / before as f64).floor();
                table
                    .cell(&mut inside, 6, y)
                    .write_right(&[span(format!("{percent}%"), theme.good)]);
            }
            if position == Some(first + usize::from(y - top)) {
                inside.row(y).tint(theme.selected);
            }
        }
    }
}

fn time_of(call: &CallRow, look: &Look) -> String {
    let time = look.zone.to_datetime(call.time);
    let is_today = time.date() == look.zone.to_datetime(look.now).date();
    time.strftime(if is_today { "%H:%M:%S" } else { "%b %-d" })
        .to_string()
}

pub fn took(call: &CallRow, look: &Look) -> String {
    match call.duration_ms {
        _ if call.state.is_open() => look.since(call.time),
        Some(ms) => duration_ms(ms),
        None => String::new(),
    }
}

/// A sign as well as a colour, so that a failure shows without colours too.
pub fn result(call: &CallRow, theme: &Theme) -> Span<'static> {
    match (call.state, call.exit_code) {
        (State::Ok, _) => span("✓", theme.good),
        (State::Failed, Some(code)) => span(format!("✗ exit {code}"), theme.bad.bold()),
        (State::Failed, None) => span("✗ failed", theme.bad.bold()),
        (State::Running, _) => span("▶ running", theme.accent),
        (State::Background, _) => span("▶ detached", theme.accent),
        (State::Waiting, _) => span("◆ waiting", theme.warning.bold()),
        (State::Expected, _) => span("expected", theme.faint),
        (State::Denied, _) => span("denied", theme.warning),
        (State::Interrupted, _) => span("stopped", theme.faint),
    }
}
