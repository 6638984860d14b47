//! The node panel: a heading for each node, and below it as much as there is room for.

use jiff::SignedDuration;
use ratatui::text::Span;
use reins_reports::format::compact;
use reins_reports::usage::wording;

use super::{Nodes, Remote};
use crate::host::draw::{draw_gauges, gauges};
use crate::layout::{Height, Panel};
use crate::settings::Interval;
use crate::ui::{Canvas, Frame, Look, agent_sign, plain, span, width_of};

/// How long past its interval a reading still counts as live.
const SLACK: SignedDuration = SignedDuration::from_secs(4);

impl Nodes {
    pub fn height(&self) -> Option<Height> {
        let rows = self.0.iter().map(Remote::rows).sum();
        (rows > 0).then(|| Height::inside(self.0.len().min(3) as u16, rows, 0))
    }

    pub fn draw(&self, canvas: Canvas<'_>, interval: Interval) {
        let theme = canvas.theme;
        let mut frame = Frame::of(Panel::Nodes, canvas);
        let height = usize::from(frame.inside().height());
        if self.0.len() > height {
            frame.bottom_right(&[span(format!("{} more", self.0.len() - height), theme.faint)]);
        }
        // The same cap for all, as high as fits.
        let total = |cap: usize| {
            self.0
                .iter()
                .map(|node| node.rows().min(cap))
                .sum::<usize>()
        };
        let cap = (1..=height).rfind(|&cap| total(cap) <= height).unwrap_or(1);
        let mut inside = frame.inside();
        let mut y = 0;
        for node in self.0.iter().take(height) {
            let rows = node.rows().min(cap) as u16;
            node.draw(inside.rows(y, rows), interval);
            y += rows;
        }
    }
}

impl Remote {
    fn rows(&self) -> usize {
        match (&self.lost, self.heard_at) {
            (Some(_), _) => 2,
            (None, None) => 1,
            (None, Some(_)) => {
                1 + gauges(&self.machine.host, usize::MAX).len() + usize::from(self.has_usage())
            }
        }
    }

    fn has_usage(&self) -> bool {
        let usage = self.usage.as_ref();
        usage.is_some_and(|usage| {
            !usage.quotas.is_empty() || usage.tokens.as_ref().is_some_and(|t| t.today > 0)
        })
    }

    fn draw(&self, mut canvas: Canvas<'_>, interval: Interval) {
        let (look, theme) = (canvas.look, canvas.theme);
        let name = |sign, style| [span(sign, style), span(self.address.as_str(), theme.strong)];
        let seen = self
            .heard_at
            .map(|time| format!("seen {} ago", look.since(time)));
        if let Some((reason, retry_at)) = &self.lost {
            let retry = match retry_at.duration_since(look.now) {
                left if left.as_secs() > 0 => format!("retry in {}", wording::span(left)),
                _ => "retrying".into(),
            };
            let state = seen.map_or(format!("down · {retry}"), |seen| {
                format!("down · {seen} · {retry}")
            });
            let end = canvas.write(0, &name("✗ ", theme.bad)) + 2;
            let end = canvas.write(end, &[span(state, theme.bad)]) + 2;
            let (x, y) = if canvas.height() > 1 {
                (2, 1)
            } else {
                (end, 0)
            };
            canvas.row(y).write(x, &[span(reason, theme.faint)]);
            return;
        }
        let Some((heard_at, seen)) = self.heard_at.zip(seen) else {
            return canvas.write_ends(
                &name("○ ", theme.faint),
                &[span("connecting…", theme.faint)],
            );
        };

        let is_late = (look.now.duration_since(heard_at) - SLACK).as_secs_f64()
            > interval.duration().as_secs_f64();
        let is_brief = canvas.height() < 3;
        let state = match &self.usage {
            _ if is_late => vec![span(seen, theme.warning)],
            _ if is_brief => self.in_brief(look),
            Some(_) => vec![span("reins", theme.faint)],
            None => vec![span("without reins", theme.faint)],
        };
        let start = canvas.write(
            0,
            &name("● ", if is_late { theme.warning } else { theme.good }),
        ) + 2;
        let mut rest = canvas.part(start, 0, u16::MAX, 1);
        let room = rest.write_right(&state).saturating_sub(2);
        rest.columns(0, room)
            .graph(&theme.level, self.machine.load.fractions());

        let mut below = canvas.part(2, 1, u16::MAX, u16::MAX);
        let with_usage = self.has_usage() && (is_brief || below.height() > 2);
        let gauges = gauges(
            &self.machine.host,
            usize::from(below.height()).saturating_sub(with_usage.into()),
        );
        draw_gauges(below.rows(0, u16::MAX), &gauges);
        if with_usage {
            self.draw_usage(below.row(gauges.len() as u16));
        }
    }

    fn in_brief(&self, look: &Look) -> Vec<Span<'static>> {
        let figure = |(label, percent)| {
            [
                span(format!(" {label} "), look.theme.faint),
                span(format!("{percent:2.0}%"), look.theme.percent(percent)),
            ]
        };
        self.machine.host.figures().flat_map(figure).collect()
    }

    fn draw_usage(&self, mut row: Canvas<'_>) {
        let Some(usage) = &self.usage else { return };
        let (look, theme) = (row.look, row.theme);
        let mut x = 0;
        if let Some(tokens) = &usage.tokens {
            let rate = compact(tokens.per_minute);
            x = row.write(
                0,
                &[
                    plain(rate),
                    span("/min ", theme.faint),
                    plain(tokens.cost()),
                    span(" today", theme.faint),
                ],
            ) + 2;
        }
        for quota in usage
            .quotas
            .iter()
            .filter(|quota| quota.resets_at.is_none_or(|reset| reset > look.now))
        {
            let age = quota.stale_age(look.now);
            let window = [
                span(
                    format!("{} {} ", agent_sign(&quota.agent), quota.window),
                    theme.agent(&quota.agent),
                ),
                span(
                    wording::percent(quota.used_percent),
                    age.as_ref()
                        .map_or(theme.percent(quota.used_percent), |_| theme.faint),
                ),
                span(
                    age.map(|age| format!(" ({age})")).unwrap_or_default(),
                    theme.faint,
                ),
            ];
            if x + width_of(&window) <= row.width() {
                x = row.write(x, &window) + 2;
            }
        }
    }
}
