//! The tables of `usage daily`, `weekly`, `monthly`, `session` and `blocks`.

use std::path::Path;

use anstyle::Style;
use reins_usage::Totals;
use reins_usage::report::{BLOCK_LENGTH, Period, Query, Report, Row, Split, Sum, Unit};

use super::View;
use super::wording::{clock, cost, dollars, percent, span};
use crate::format::{bar, compact, printable};
use crate::style::{ACCENT, FAINT, HEADING, PLAIN, WARNING, paint};
use crate::table::Align::{Left, Right};
use crate::table::{Align, Cell, Table};

pub(super) const NO_USAGE: &str = "No token usage found. reins reads the session logs of Claude Code, Codex and Gemini CLI:\n\
    work in one of them, or name their folders under `usage.roots` in the settings.\n";
const FIGURES: [(&str, Align); 7] = [
    ("Input", Right),
    ("Output", Right),
    ("Cache wr", Right),
    ("Cache rd", Right),
    ("Hit", Right),
    ("Total", Right),
    ("Cost", Right),
];
/// The first so many of those are the token classes.
const CLASSES: usize = 4;
/// A narrower terminal gets short bars, and no list of models; sessions and blocks lose the classes.
const WIDE: usize = 116;
/// Enough of a session's id to tell it from others. `--json` has all of it.
const SESSION_CHARS: usize = 13;

pub fn periods(report: &Report, query: &Query, view: &View) -> String {
    if report.rows.is_empty() {
        let is_narrowed = query.since.is_some() || query.until.is_some() || query.agent.is_some();
        return if is_narrowed {
            "No token usage matches. Try it without --since, --until and --agent.\n"
        } else {
            NO_USAGE
        }
        .into();
    }
    let (heading, detail) = match query.unit {
        Unit::Day => ("Day", "Models"),
        Unit::Week => ("Week of", "Models"),
        Unit::Month => ("Month", "Models"),
        Unit::Session => ("Session", "Last used, project"),
        Unit::Block => ("Block", "Burn rate"),
    };
    let has_detail = view.width >= WIDE || matches!(query.unit, Unit::Session | Unit::Block);
    let hidden = if has_detail && view.width < WIDE {
        CLASSES
    } else {
        0
    };
    let figures = |style, label, totals: &Totals| cells(style, label, totals, hidden);
    let mut columns = vec![(heading, Left)];
    columns.extend(
        FIGURES
            .into_iter()
            .skip(hidden)
            .chain([("", Left)])
            .chain(has_detail.then_some((detail, Left))),
    );
    let mut table =
        Table::new(&columns).fit(if has_detail { columns.len() - 1 } else { 0 }, view.width);

    let scale = Scale::of(report.rows.iter().map(|row| &row.sum.totals));
    let bar_width = if view.width >= WIDE { 14 } else { 6 };
    let add_parts = |table: &mut Table, parts: &[(String, Sum)]| {
        for (name, part) in parts {
            let name = if query.split == Some(Split::Project) {
                view.paths.abbreviate(Path::new(name))
            } else {
                name.clone()
            };
            table.row(figures(FAINT, format!("  {name}"), &part.totals));
        }
    };
    for row in &report.rows {
        let extras = [
            Cell::styled(ACCENT, bar(scale.share(&row.sum.totals), bar_width)),
            Cell::styled(FAINT, details(row, view)),
        ];
        table.row(figures(PLAIN, label(row, query.unit, view), &row.sum.totals).chain(extras));
        add_parts(&mut table, &row.parts);
    }
    table.row(figures(HEADING, "Total".into(), &report.sum.totals));
    add_parts(&mut table, &report.parts);

    let open_blocks: String = report
        .rows
        .iter()
        .filter_map(|row| open_block(row, view))
        .collect();
    let gap = if open_blocks.is_empty() { "" } else { "\n" };
    format!("{table}{gap}{open_blocks}{}", unpriced_note(&report.sum))
}

/// Bars show cost, or tokens if any request has no price.
pub(super) struct Scale {
    by_cost: bool,
    largest: u64,
}

impl Scale {
    pub fn of<'a>(all: impl Iterator<Item = &'a Totals> + Clone) -> Self {
        let scale = Self {
            by_cost: all.clone().all(|totals| totals.unpriced_requests == 0),
            largest: 1,
        };
        Self {
            largest: all.map(|totals| scale.size(totals)).fold(1, u64::max),
            ..scale
        }
    }

    fn size(&self, totals: &Totals) -> u64 {
        if self.by_cost {
            totals.nanodollars
        } else {
            totals.tokens.total()
        }
    }

    pub fn share(&self, totals: &Totals) -> f64 {
        self.size(totals) as f64 / self.largest as f64
    }
}

pub(super) fn hit_rate(totals: &Totals) -> String {
    totals
        .tokens
        .cache_hit_rate()
        .map_or_else(|| "-".into(), |rate| percent(rate * 100.0))
}

/// The label, then the [`FIGURES`] past the first `hidden`.
fn cells(
    style: Style,
    label: String,
    totals: &Totals,
    hidden: usize,
) -> impl Iterator<Item = Cell> + use<> {
    let tokens = totals.tokens;
    let [input, output, written, read] = [
        tokens.input,
        tokens.output,
        tokens.cache_creation,
        tokens.cache_read,
    ]
    .map(compact);
    let texts = [
        input,
        output,
        written,
        read,
        hit_rate(totals),
        compact(tokens.total()),
        cost(totals),
    ];
    [label]
        .into_iter()
        .chain(texts.into_iter().skip(hidden))
        .map(move |text| Cell::styled(style, text))
}

pub(super) fn period_name(period: &Period, unit: Unit) -> String {
    match period {
        Period::From(day) if unit == Unit::Month => day.strftime("%Y-%m").to_string(),
        Period::From(day) => day.to_string(),
        Period::Session(id, _) => id.clone(),
        Period::Block(start, _) => start.to_string(),
    }
}

fn label(row: &Row, unit: Unit, view: &View) -> String {
    match &row.period {
        Period::From(_) => period_name(&row.period, unit),
        Period::Session(id, agent) => format!(
            "{agent:6} {}",
            id.chars().take(SESSION_CHARS).collect::<String>()
        ),
        Period::Block(start, agent) => format!(
            "{} {agent}",
            view.zone.to_datetime(*start).strftime("%Y-%m-%d %H:%M")
        ),
    }
}

fn details(row: &Row, view: &View) -> String {
    match row.period {
        Period::From(_) => row
            .sum
            .models
            .keys()
            .map(|model| model.trim_start_matches("claude-"))
            .collect::<Vec<_>>()
            .join(", "),
        Period::Session(..) => {
            let project = Path::new(&row.project).file_name().unwrap_or_default();
            format!(
                "{} {}",
                view.zone.to_datetime(row.last_request).date(),
                project.display()
            )
        }
        Period::Block(..) => row
            .burn_rate()
            .map(|rate| format!("{}/min", compact(rate.tokens_per_minute as u64)))
            .unwrap_or_default(),
    }
}

/// A line on the block, if it is open.
pub(super) fn open_block(row: &Row, view: &View) -> Option<String> {
    let (Period::Block(start, agent), remaining) = (&row.period, row.remaining(view.now)?) else {
        return None;
    };
    let end = clock(start.checked_add(BLOCK_LENGTH).ok()?, view.now, view.zone);
    let totals = &row.sum.totals;
    let mut line = format!(
        "{agent} block until {end} ({} left): {} tokens, {}\n",
        span(remaining),
        compact(totals.tokens.total()),
        cost(totals)
    );
    if let Some((rate, projection)) = row.burn_rate().zip(row.projection(view.now)) {
        let priced = |text: String| {
            if totals.unpriced_requests == 0 {
                text
            } else {
                String::new()
            }
        };
        let outlook = format!(
            "  burning {}/min{}; projected {} tokens{}",
            compact(rate.tokens_per_minute as u64),
            priced(format!(", {}/h", dollars(rate.cost_per_hour))),
            compact(projection.tokens),
            priced(format!(", {}", dollars(projection.cost))),
        );
        line += &(paint(FAINT, outlook) + "\n");
    }
    Some(line)
}

pub(super) fn unpriced_note(sum: &Sum) -> String {
    let models = sum.unpriced_models().collect::<Vec<_>>().join(", ");
    if models.is_empty() {
        return models;
    }
    format!(
        "\n{} {}. Add a price under `usage.prices`.\n",
        paint(WARNING, "Unpriced, so left out of the cost:"),
        printable(&models)
    )
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::TimeZone;
    use reins_config::Paths;
    use reins_usage::{Agent, Tokens};

    use super::*;

    #[test]
    fn every_table_fits_a_narrow_terminal() {
        let tokens = Tokens {
            input: 12_300,
            output: 45_600,
            cache_creation: 78_900,
            cache_read: 12_300_000,
        };
        let totals = Totals {
            tokens,
            requests: 1,
            unpriced_requests: 0,
            nanodollars: 1_234_000_000_000,
        };
        let (sum, start) = (
            Sum {
                totals,
                ..Sum::default()
            },
            Timestamp::UNIX_EPOCH,
        );
        let paths = Paths::under(Path::new("/home"));
        for (unit, period) in [
            (Unit::Day, Period::From(jiff::civil::date(2027, 1, 2))),
            (
                Unit::Session,
                Period::Session("s".repeat(36), Agent::Claude),
            ),
            (Unit::Block, Period::Block(start, Agent::Claude)),
        ] {
            let row = Row {
                period,
                sum: sum.clone(),
                parts: Vec::new(),
                project: "p".repeat(90),
                first_request: start,
                last_request: start,
            };
            let report = Report {
                rows: vec![row],
                sum: sum.clone(),
                parts: Vec::new(),
            };
            let query = Query {
                unit,
                since: None,
                until: None,
                zone: TimeZone::UTC,
                agent: None,
                split: None,
            };
            for width in [80, WIDE] {
                let table = periods(
                    &report,
                    &query,
                    &View {
                        now: Timestamp::MAX,
                        zone: &query.zone,
                        paths: &paths,
                        width,
                    },
                );
                let plain = [ACCENT, FAINT, HEADING]
                    .iter()
                    .fold(table, |text, style| text.replace(&style.to_string(), ""));
                let widest = plain
                    .replace("\x1b[0m", "")
                    .lines()
                    .map(|line| line.chars().count())
                    .max();
                assert!(
                    plain.contains("$1,234.00") && widest <= Some(width),
                    "{plain}"
                );
            }
        }
    }
}
