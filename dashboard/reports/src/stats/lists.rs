//! `reins stats calls`, `slow` and `loops`.

use reins_journal::State;
use reins_telemetry::CallRow;
use reins_telemetry::stats::{Group, Loop, LoopKind};

use super::{Page, last_part, optional_duration};
use crate::format::{bar, bytes, count, counted, duration_ms, printable, truncate};
use crate::style::{ACCENT, BAD, FAINT, GOOD, PLAIN, WARNING, paint};
use crate::table::Align::{Left, Right};
use crate::table::{Cell, Table};

/// How much of a failed call's output shows unasked.
const LAST_LINES: usize = 3;
const WIDEST_COMMAND: usize = 300;

impl Page {
    /// Each call comes with its stored output, if it has any.
    pub fn calls(&self, calls: &[(CallRow, Option<String>)], whole_output: bool) -> String {
        if calls.is_empty() {
            return self.empty();
        }
        let columns = [
            ("Time", Left),
            ("Project", Left),
            ("Tool", Left),
            ("Result", Left),
            ("Took", Right),
            ("Output", Right),
            ("Command", Left),
        ];
        let mut table = Table::new(&columns).fit(6, self.width);
        for (call, _) in calls {
            let size = match (call.raw_bytes, call.distilled_bytes) {
                (Some(raw), Some(distilled)) => format!("{} → {}", bytes(raw), bytes(distilled)),
                (raw, _) => raw.map_or_else(|| "-".to_owned(), bytes),
            };
            table.row([
                Cell::styled(FAINT, self.local_time(call.time)),
                truncate(last_part(call.project.as_deref().unwrap_or("-")), 20).into(),
                truncate(&call.tool, 28).into(),
                result(call),
                optional_duration(call.duration_ms).into(),
                size.into(),
                truncate(
                    call.command
                        .as_deref()
                        .or(call.note.as_deref())
                        .unwrap_or_default(),
                    WIDEST_COMMAND,
                )
                .into(),
            ]);
        }
        let table = table.to_string();
        let outputs = calls.iter().map(|(call, output)| match output {
            Some(text) if whole_output => self.quoted(text.lines()),
            Some(text) if call.state == State::Failed => self.quoted(last_lines(text)),
            _ => String::new(),
        });
        let rows = table
            .split_inclusive('\n')
            .zip([String::new()].into_iter().chain(outputs));
        rows.map(|(row, output)| row.to_owned() + &output).collect()
    }

    fn quoted<'a>(&self, lines: impl IntoIterator<Item = &'a str>) -> String {
        let quote = |line| {
            paint(
                FAINT,
                truncate(&format!("  │ {}", printable(line)), self.width),
            ) + "\n"
        };
        lines.into_iter().map(quote).collect()
    }

    pub fn slow(&self, groups: &[Group], total_ms: u64) -> String {
        if groups.is_empty() {
            return self.empty();
        }
        let columns = [
            ("Command", Left),
            ("Total", Right),
            ("", Left),
            ("Share", Right),
            ("Calls", Right),
            ("p50", Right),
            ("p95", Right),
            ("Max", Right),
        ];
        let mut table = Table::new(&columns).fit(0, self.width);
        for group in groups {
            let timing = [group.p50_ms, group.p95_ms, group.max_ms]
                .map(|ms| Cell::from(optional_duration(ms)));
            let cells = [
                Cell::from(&group.name),
                duration_ms(group.total_ms).into(),
                Cell::styled(
                    ACCENT,
                    bar(group.total_ms as f64 / groups[0].total_ms as f64, 12),
                ),
                format!(
                    "{:.0}%",
                    100.0 * group.total_ms as f64 / total_ms.max(1) as f64
                )
                .into(),
                count(group.calls).into(),
            ];
            table.row(cells.into_iter().chain(timing));
        }
        table.to_string()
    }

    pub fn loops(&self, loops: &[Loop]) -> String {
        if loops.is_empty() {
            return "No loops: nothing failed three times in a row, or changed its result with no edit between.\n".to_owned();
        }
        let columns = [
            ("Last", Left),
            ("Project", Left),
            ("Pattern", Left),
            ("Now", Left),
            ("Spent", Right),
            ("Command", Left),
        ];
        let mut table = Table::new(&columns).fit(5, self.width);
        for found in loops {
            table.row([
                Cell::styled(FAINT, self.local_time(found.last)),
                truncate(last_part(found.project.as_deref().unwrap_or("-")), 20).into(),
                match found.kind {
                    LoopKind::Failing => {
                        Cell::styled(BAD, format!("{} in a row", counted(found.count, "failure")))
                    }
                    LoopKind::Flaky => {
                        Cell::styled(WARNING, format!("flaky: {}", counted(found.count, "flip")))
                    }
                },
                if found.still_failing {
                    "failing"
                } else {
                    "passing"
                }
                .into(),
                duration_ms(found.total_ms).into(),
                truncate(found.command.as_deref().unwrap_or_default(), WIDEST_COMMAND).into(),
            ]);
        }
        table.to_string()
    }
}

fn result(call: &CallRow) -> Cell {
    let style = match call.state {
        State::Ok => GOOD,
        State::Failed => BAD,
        State::Denied | State::Interrupted | State::Waiting => WARNING,
        State::Running | State::Background => ACCENT,
        State::Expected => PLAIN,
    };
    let detail = match (call.signal, call.exit_code) {
        (Some(signal), _) => format!(" (signal {signal})"),
        (None, Some(code @ 1..)) => format!(" ({code})"),
        _ => String::new(),
    };
    Cell::styled(style, call.state.name().to_owned() + &detail)
}

/// Tools end with their verdict. Our own marker says nothing about why a call failed.
fn last_lines(text: &str) -> Vec<&str> {
    let telling = text
        .lines()
        .rev()
        .filter(|line| !line.trim().is_empty() && !line.starts_with("[reins"));
    let mut lines: Vec<_> = telling.take(LAST_LINES).collect();
    lines.reverse();
    lines
}
