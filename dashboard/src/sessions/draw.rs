//! The session panel: one row each.

use ratatui::text::Span;
use reins_reports::format::compact;
use reins_telemetry::Activity;

use super::{Session, Sessions};
use crate::layout::{Height, Panel};
use crate::ui::table::{Table, column, widest};
use crate::ui::{Canvas, Frame, Theme, plain, project_name, span};

impl Sessions<'_> {
    pub fn height(&self) -> Option<Height> {
        (!self.0.is_empty()).then(|| Height::inside(1, self.0.len() + 1, 0))
    }

    pub fn draw(&self, canvas: Canvas<'_>, alerting: bool) {
        let (look, theme) = (canvas.look, canvas.theme);
        let mut frame = Frame::of(Panel::Sessions, canvas);
        match self.0.iter().filter(|session| session.is_waiting()).count() {
            0 => {}
            waiting => frame.top(&[span(
                format!("{waiting} waiting for you"),
                theme.warning.bold(),
            )]),
        }
        frame.top_right(&look.key("a", if alerting { "alerts on" } else { "alerts off" }));
        let rows = usize::from(frame.inside().height());
        if self.0.len() > rows {
            frame.bottom_right(&[span(format!("{} more", self.0.len() - rows), theme.faint)]);
        }

        let mut inside = frame.inside();
        let sized = |title, text: for<'a> fn(&'a Session<'_>) -> Option<&'a str>, limit, rank| {
            column(
                title,
                widest(title, self.0.iter().filter_map(text), limit),
                rank,
            )
        };
        let columns = [
            column("agent", 8, 0),
            sized(
                "project",
                |session| session.project.map(project_name),
                20,
                1,
            ),
            sized("branch", |session| session.branch, 22, 5),
            sized("model", |session| session.model.map(model_name), 20, 6),
            column("context", if inside.width() >= 110 { 21 } else { 7 }, 4),
            sized("pane", |session| session.pane, 8, 2),
            column(" for", 6, 3),
            column("doing", (inside.width() / 3).clamp(18, 36), 0),
        ];
        let table = Table::fit(columns, 7, inside.width());
        let headed = rows > self.0.len();
        if headed {
            table.head(&mut inside);
        }
        for (y, session) in (u16::from(headed)..inside.height()).zip(&self.0) {
            let mut write = |column, text: Option<&str>, style| {
                table
                    .cell(&mut inside, column, y)
                    .write(0, &[span(text.unwrap_or_default(), style)]);
            };
            write(1, session.project.map(project_name), theme.strong);
            write(2, session.branch, theme.faint);
            write(3, session.model.map(model_name), theme.faint);
            write(5, session.pane, theme.accent);
            table
                .cell(&mut inside, 0, y)
                .write(0, &[look.agent(session.agent)]);
            draw_context(table.cell(&mut inside, 4, y), session);
            table
                .cell(&mut inside, 6, y)
                .write_right(&[plain(look.since(session.since))]);
            table
                .cell(&mut inside, 7, y)
                .write(0, &doing(session.activity, theme));
        }
    }
}

/// `opus-4-6` for `claude-opus-4-6`, as the agent has its own column.
fn model_name(model: &str) -> &str {
    model.strip_prefix("claude-").unwrap_or(model)
}

/// A share only of a window that the client reported: a guess would be five times off.
fn draw_context(mut cell: Canvas<'_>, session: &Session<'_>) {
    let theme = cell.theme;
    let Some(tokens) = session.context_tokens else {
        cell.write(0, &[span("n/a", theme.faint)]);
        return;
    };
    let Some(window) = session.context_window.filter(|&window| window > 0) else {
        cell.write(0, &[plain(compact(tokens))]);
        return;
    };
    let percent = 100.0 * tokens as f64 / window as f64;
    let share = span(format!("{percent:3.0}%"), theme.percent(percent));
    if cell.width() > 10 {
        cell.columns(0, 10).meter(percent / 100.0);
        cell.write(
            11,
            &[share, span(format!(" {}", compact(tokens)), theme.faint)],
        );
    } else {
        cell.write(0, &[share]);
    }
}

fn doing<'a>(activity: Option<&'a Activity>, theme: &Theme) -> [Span<'a>; 2] {
    let what =
        |tool: &'a String, command: &'a Option<String>| plain(command.as_ref().unwrap_or(tool));
    match activity {
        Some(Activity::AwaitingApproval { tool, command }) => [
            span("◆ needs approval ", theme.warning.bold()),
            what(tool, command),
        ],
        Some(Activity::Running { tool, command }) => {
            [span("▶ running ", theme.accent), what(tool, command)]
        }
        Some(Activity::Working) => [span("● working", theme.good), Span::default()],
        Some(Activity::Idle) => [span("○ idle", theme.faint), Span::default()],
        None => [span("· since its last reply", theme.faint), Span::default()],
    }
}
