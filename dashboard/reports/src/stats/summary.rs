//! `reins stats`: totals, the trend, a table for each grouping, and savings.

use reins_telemetry::stats::{CommandSavings, Group, Report, Savings};

use super::{Page, last_part, optional_duration};
use crate::format::{bar, bytes, count, counted, sparkline};
use crate::style::{ACCENT, BAD, FAINT, HEADING, PLAIN, paint};
use crate::table::Align::{Left, Right};
use crate::table::{Cell, Table};

const LISTED_GROUPS: usize = 20;
const LISTED_COMMANDS: usize = 8;
const BYTES_PER_TOKEN: u64 = 4;

impl Page {
    pub fn summary(&self, report: &Report, with_overhead: bool) -> String {
        if report.calls == 0 {
            return self.empty();
        }
        let totals = format!(
            "{}, {} failed ({})",
            counted(report.calls, "call"),
            count(report.failures),
            rate(report.failures, report.calls)
        );
        let mut sections = vec![format!(
            "{}\n{}",
            paint(HEADING, totals),
            self.trend(report)
        )];
        let groupings = [
            ("Tool", &report.by_tool),
            ("Agent", &report.by_agent),
            ("Project", &report.by_project),
        ];
        sections.extend(groupings.map(|(title, groups)| self.groups(title, groups)));
        sections.extend(self.savings(&report.savings));
        if let Some(last) = report.heartbeat.last {
            let (beats, since) = (
                count(report.heartbeat.count),
                counted(report.heartbeat.calls_since, "call"),
            );
            sections.push(format!(
                "Heartbeats (`reins rate --ok`): {beats}, the last at {}, {since} since\n",
                self.local_time(last)
            ));
        }
        if with_overhead {
            let (calls, size) = (report.overhead.calls, report.overhead.bytes);
            sections.push(format!(
                "Feedback overhead: {} in {}, {:.1} bytes each, an estimated {}\n",
                bytes(size),
                counted(calls, "rating"),
                size as f64 / calls.max(1) as f64,
                counted(size.div_ceil(BYTES_PER_TOKEN), "token"),
            ));
        }
        sections.join("\n")
    }

    fn trend(&self, report: &Report) -> String {
        let is_hourly = matches!(&report.trend[..], [first, second, ..] if second.start.as_second() - first.start.as_second() <= 3600);
        let span = counted(
            report.trend.len() as u64,
            if is_hourly { "hour" } else { "day" },
        );
        let (calls, failures): (Vec<_>, Vec<_>) = report
            .trend
            .iter()
            .map(|period| (period.calls, period.failures))
            .unzip();
        let line = |style, name, values: &[u64]| {
            let legend = format!(
                "{name}, last {span}, at most {}",
                count(values.iter().copied().max().unwrap_or(0))
            );
            format!(
                "{}  {}\n",
                paint(style, sparkline(values)),
                paint(FAINT, legend)
            )
        };
        line(ACCENT, "calls", &calls) + &line(BAD, "failures", &failures)
    }

    fn groups(&self, title: &str, groups: &[Group]) -> String {
        let columns = [
            (title, Left),
            ("Calls", Right),
            ("", Left),
            ("Failed", Right),
            ("Score", Right),
            ("p50", Right),
            ("p95", Right),
        ];
        let mut table = Table::new(&columns).fit(0, self.width);
        for group in groups.iter().take(LISTED_GROUPS) {
            let short = last_part(&group.name);
            let is_unique = groups
                .iter()
                .filter(|other| last_part(&other.name) == short)
                .count()
                == 1;
            table.row([
                format!(
                    "{:<12}",
                    if is_unique && group.name.starts_with('/') {
                        short
                    } else {
                        &group.name
                    }
                )
                .into(),
                count(group.calls).into(),
                Cell::styled(ACCENT, bar(group.calls as f64 / groups[0].calls as f64, 16)),
                Cell::styled(
                    if group.failures > 0 { BAD } else { PLAIN },
                    rate(group.failures, group.calls),
                ),
                group
                    .avg_score
                    .map_or_else(|| "-".to_owned(), |score| format!("{score:.2}"))
                    .into(),
                format!("{:>6}", optional_duration(group.p50_ms)).into(),
                format!("{:>6}", optional_duration(group.p95_ms)).into(),
            ]);
        }
        match groups.len().saturating_sub(LISTED_GROUPS) {
            0 => table.to_string(),
            more => format!(
                "{table}{}\n",
                paint(FAINT, format!("and {more} more, which --json lists"))
            ),
        }
    }

    fn savings(&self, savings: &Savings) -> Vec<String> {
        let mut sections = Vec::new();
        if !savings.by_command.is_empty() {
            let total = &savings.total;
            let headline = format!(
                "Distillation savings: {} of the {} that would have been shown",
                net(total),
                bytes(total.baseline_bytes)
            );
            let columns = [
                ("Command", Left),
                ("Calls", Right),
                ("Before", Right),
                ("After", Right),
                ("Recalls", Right),
                ("Reruns", Right),
                ("Net saving", Right),
            ];
            let mut table = Table::new(&columns).fit(0, self.width);
            for command in savings.by_command.iter().take(LISTED_COMMANDS) {
                let sizes = [
                    command.baseline_bytes,
                    command.distilled_bytes,
                    command.recall_bytes,
                    command.rerun_bytes,
                ]
                .map(bytes);
                let cells = [command.name.clone(), count(command.calls)]
                    .into_iter()
                    .chain(sizes)
                    .chain([net(command)]);
                table.row(cells.map(Cell::from));
            }
            sections.push(format!("{}\n{table}", paint(HEADING, headline)));
        }
        if !savings.not_distilled.is_empty() {
            let mut table = Table::new(&[
                ("Largest output not distilled", Left),
                ("Calls", Right),
                ("Shown", Right),
            ])
            .fit(0, self.width);
            for command in savings.not_distilled.iter().take(LISTED_COMMANDS) {
                table.row(
                    [
                        command.name.clone(),
                        count(command.calls),
                        bytes(command.shown_bytes),
                    ]
                    .map(Cell::from),
                );
            }
            sections.push(table.to_string());
        }
        sections
    }
}

fn rate(part: u64, whole: u64) -> String {
    format!("{:.1}%", 100.0 * part as f64 / whole as f64)
}

fn net(savings: &CommandSavings) -> String {
    let sign = if savings.saved_bytes < 0 { "-" } else { "" };
    let share = savings
        .saved_percent
        .map(|percent| format!(" ({percent:.0}%)"))
        .unwrap_or_default();
    format!("{sign}{}{share}", bytes(savings.saved_bytes.unsigned_abs()))
}
