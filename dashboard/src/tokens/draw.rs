//! The token panel: a graph per agent, and today's costliest projects beside them.

use reins_reports::format::{compact, span_seconds};
use reins_reports::usage::wording::cost;
use reins_usage::{Agent, Snapshot};

use super::Tokens;
use crate::layout::{Height, Panel};
use crate::ui::{Canvas, Frame, plain, project_name, span};

const PROJECTS_WIDTH: u16 = 24;
const NO_USAGE: &str =
    "No tokens in the last day. They show here once Claude Code, Codex or Gemini CLI logs some.";

impl Tokens {
    pub fn height(&self) -> Option<Height> {
        Some(
            match self
                .snapshot
                .as_ref()
                .map_or(0, |snapshot| snapshot.per_minute.len())
            {
                0 => Height::inside(1, 2, 0),
                agents => Height::inside(agents as u16, (4 * agents).max(7), 1),
            },
        )
    }

    pub fn draw(&self, canvas: Canvas<'_>) {
        let theme = canvas.theme;
        let mut frame = Frame::of(Panel::Tokens, canvas);
        if let Some(reason) = &self.failure {
            return frame
                .inside()
                .explain(&format!("cannot read usage: {reason}"), theme.bad);
        }
        let progress = self
            .progress
            .map(|done| format!("reading logs {:.0}%", 100.0 * done));
        let Some(snapshot) = self
            .snapshot
            .as_ref()
            .filter(|snapshot| !snapshot.per_minute.is_empty())
        else {
            let waiting = if self.scanned {
                NO_USAGE
            } else {
                "reading logs…"
            };
            return frame
                .inside()
                .explain(progress.as_deref().unwrap_or(waiting), theme.faint);
        };
        frame.top_right(&[
            span("today ", theme.faint),
            span(cost(&snapshot.today), theme.strong),
            span(" · ", theme.faint),
            plain(compact(snapshot.today.tokens.total())),
        ]);
        if let Some(note) = progress.as_ref().or(self.warning.as_ref()) {
            frame.bottom_right(&[span(note, theme.warning)]);
        }

        let mut inside = frame.inside();
        let mut width = inside.width();
        if width >= 3 * PROJECTS_WIDTH && !snapshot.projects_today.is_empty() {
            draw_projects(
                inside.columns(width - PROJECTS_WIDTH, PROJECTS_WIDTH),
                snapshot,
            );
            width -= PROJECTS_WIDTH + 3;
        }
        width = width.min(300);
        let (agents, rows) = (snapshot.per_minute.len() as u16, inside.height());
        let mut y = 0;
        for (index, (agent, samples)) in (0..).zip(&snapshot.per_minute) {
            let height = (rows - y).div_ceil(agents - index);
            self.draw_agent(inside.part(0, y, width, height), *agent, samples, snapshot);
            y += height;
        }
        if rows >= 2 * agents {
            frame.bottom(&[span(
                format!("last {}", span_seconds(120 * u64::from(width))),
                theme.faint,
            )]);
        }
    }

    /// A heading over a graph, or with one row only, beside it.
    fn draw_agent(
        &self,
        mut strip: Canvas<'_>,
        agent: Agent,
        samples: &[reins_usage::Tokens],
        snapshot: &Snapshot,
    ) {
        let (look, theme) = (strip.look, strip.theme);
        let rate = span(
            format!("{:>5}", compact(self.rate(samples, look.now))),
            theme.strong,
        );
        strip.write(0, &[look.agent(agent.name())]);
        let end = strip.write(9, &[rate, span("/min", theme.faint)]) + 1;
        let (x, y) = if strip.height() > 1 { (0, 1) } else { (end, 0) };

        let minutes = self
            .minutes(samples, look.now)
            .take(2 * usize::from(strip.width().saturating_sub(x)));
        let peak = minutes.clone().max().unwrap_or(0);
        if y > 0 {
            let today = snapshot
                .today_by_agent
                .get(&agent)
                .copied()
                .unwrap_or_default();
            let mut figures = format!("peak {}", compact(peak));
            if strip.width() >= 50 {
                figures += &format!(" · today {}", cost(&today));
            }
            strip
                .columns(end, u16::MAX)
                .write_right(&[span(figures, theme.faint)]);
        }
        let fractions = minutes.map(|tokens| tokens as f64 / peak.max(1) as f64);
        strip
            .part(x, y, u16::MAX, u16::MAX)
            .graph(theme.agent_gradient(agent.name()), fractions);
    }
}

fn draw_projects(mut list: Canvas<'_>, snapshot: &Snapshot) {
    let theme = list.theme;
    list.write(0, &[span("top projects today", theme.faint)]);
    let step = if list.height() >= 7 { 2 } else { 1 };
    let rows = (1..list.height().saturating_sub(step - 1)).step_by(step.into());
    for (y, (root, totals)) in rows.zip(&snapshot.projects_today) {
        list.row(y)
            .write_ends(&[plain(project_name(root))], &[plain(cost(totals))]);
        if step > 1 {
            let share = totals.cost() / snapshot.today.cost().max(f64::MIN_POSITIVE);
            list.row(y + 1).meter_in(theme.agent_gradient(""), share);
        }
    }
}
