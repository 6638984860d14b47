//! `reins usage`: one frame, or one line of it.

use reins_usage::quota::Reading;
use reins_usage::report::Report;
use reins_usage::{Agent, Overview};

use super::View;
use super::periods::{NO_USAGE, Scale, hit_rate, open_block, unpriced_note};
use super::wording::{clock, cost, level, pace, percent, span};
use crate::format::{bar, compact, printable};
use crate::style::{ACCENT, FAINT, HEADING, PLAIN, paint};
use crate::table::Align::{Left, Right};
use crate::table::{Cell, Table};

const TOP_PROJECTS: usize = 5;

pub fn frame(overview: &Overview, view: &View) -> String {
    let blocks: String = overview
        .open_blocks
        .iter()
        .filter_map(|row| open_block(row, view))
        .collect();
    let sections = [
        (
            "Quotas",
            quotas(overview, view) + &quota_notes(overview, view),
        ),
        ("Tokens", tokens(overview)),
        (
            "Five-hour blocks, estimated from this machine's logs",
            blocks,
        ),
        ("Projects today", projects(&overview.projects_today, view)),
    ];
    let shown = sections.iter().filter(|(_, body)| !body.is_empty());
    let shown: Vec<_> = shown
        .map(|(title, body)| format!("{}\n{body}", paint(HEADING, title)))
        .collect();
    shown.join("\n") + &unpriced_note(&overview.all_time.sum)
}

fn quotas(overview: &Overview, view: &View) -> String {
    if overview.readings.is_empty() {
        return String::new();
    }
    let columns = [
        ("Agent", Left),
        ("Window", Left),
        ("Used", Right),
        ("", Left),
        ("Resets in", Left),
        ("Pace", Left),
        ("Seen", Left),
    ];
    let mut table = Table::new(&columns).fit(0, view.width);
    let bar_width = if view.width >= 100 { 20 } else { 8 };
    for reading in &overview.readings {
        let is_stale = reading.is_stale(view.now);
        let cell = |style, text: String| Cell::styled(if is_stale { FAINT } else { style }, text);
        let used = reading.used_percent;
        let figures = if reading.has_expired(view.now) {
            ["-", "", "", "has reset since"].map(|text| Cell::styled(FAINT, text))
        } else {
            let (style, outlook) = reading
                .pace(view.now)
                .map(|known| pace(known, view.now, view.zone))
                .unwrap_or_default();
            let countdown = reading.resets_in(view.now).map_or_else(|| "?".into(), span);
            let meter = bar(used / 100.0, bar_width).replace(' ', "·");
            [
                cell(level(used), percent(used)),
                cell(level(used), meter),
                cell(PLAIN, countdown),
                cell(style, outlook),
            ]
        };
        let seen = format!(
            "{} ago, {}",
            span(reading.age(view.now)),
            reading.source.name()
        );
        let names = [owner(overview, reading, view), reading.label()].map(Cell::from);
        table.row(
            names
                .into_iter()
                .chain(figures)
                .chain([Cell::styled(FAINT, seen)]),
        );
    }
    table.to_string()
}

/// Why an agent that is in use has no current reading.
fn quota_notes(overview: &Overview, view: &View) -> String {
    let mut notes = Vec::new();
    for (account, attempt) in &overview.failed_probes {
        if let Some(failure) = &attempt.failure {
            let (agent, root) = (account.agent, view.paths.abbreviate(&account.root));
            let next = clock(attempt.next_at().max(view.now), view.now, view.zone);
            notes.push(format!(
                "{agent}: probe of {root} failed: {failure}. Next try after {next}."
            ));
        }
    }
    for &agent in &overview.all_time.sum.agents {
        let is_covered = overview
            .readings
            .iter()
            .any(|reading| reading.agent == agent)
            || overview
                .failed_probes
                .iter()
                .any(|(account, _)| account.agent == agent);
        match agent {
            _ if is_covered => {}
            Agent::Gemini => notes.push(
                "gemini: Gemini CLI has no quota source, so only its tokens are shown.".into(),
            ),
            Agent::Claude => notes.push(
                "claude: no quota reading yet. On a plan, a reply after `reins apply` brings one."
                    .into(),
            ),
            _ => notes.push(format!(
                "{agent}: no recent quota reading. `reins usage --refresh` asks for one."
            )),
        }
    }
    notes
        .iter()
        .map(|note| paint(FAINT, printable(note)) + "\n")
        .collect()
}

fn tokens(overview: &Overview) -> String {
    if overview.all_time.rows.is_empty() {
        return NO_USAGE.into();
    }
    let spans = [
        ("Today", &overview.today),
        ("7 days", &overview.week),
        ("30 days", &overview.month),
        ("All", &overview.all_time),
    ];
    let mut columns = vec![("Agent", Left)];
    columns.extend(
        spans
            .iter()
            .flat_map(|(title, _)| [(*title, Right), ("", Right)]),
    );
    let mut table = Table::new(&columns);
    let agents = &overview.all_time.sum.agents;
    for agent in agents
        .iter()
        .map(Some)
        .chain((agents.len() > 1).then_some(None))
    {
        let style = if agent.is_some() { PLAIN } else { HEADING };
        let figures = spans.iter().flat_map(|(_, report)| {
            let part = |agent: &Agent| {
                report
                    .parts
                    .iter()
                    .find(|(name, _)| name == agent.name())
                    .map(|(_, sum)| sum.totals)
            };
            let totals = agent
                .map_or(Some(report.sum.totals), part)
                .filter(|totals| totals.requests > 0);
            totals.map_or_else(
                || ["-".into(), String::new()],
                |totals| [compact(totals.tokens.total()), cost(&totals)],
            )
        });
        let name = agent.map_or("Total", |agent| agent.name()).to_owned();
        table.row(
            [name]
                .into_iter()
                .chain(figures)
                .map(|text| Cell::styled(style, text)),
        );
    }
    table.to_string()
}

fn projects(today: &Report, view: &View) -> String {
    if today.parts.is_empty() {
        return String::new();
    }
    let columns = [
        ("Project", Left),
        ("Tokens", Right),
        ("Cache hit", Right),
        ("Cost", Right),
        ("", Left),
    ];
    let mut table = Table::new(&columns).fit(0, view.width);
    let scale = Scale::of(today.parts.iter().map(|(_, sum)| &sum.totals));
    for (project, sum) in today.parts.iter().take(TOP_PROJECTS) {
        let totals = &sum.totals;
        let texts = [
            view.paths.abbreviate(project.as_ref()),
            compact(totals.tokens.total()),
            hit_rate(totals),
            cost(totals),
        ];
        table.row(
            texts
                .map(Cell::from)
                .into_iter()
                .chain([Cell::styled(ACCENT, bar(scale.share(totals), 14))]),
        );
    }
    table.to_string()
}

/// `claude 5h 24% week 41% | codex 5h 12% (3h ago) | today 4.1M $3.20`, without colours.
pub fn summary(overview: &Overview, view: &View) -> String {
    let current: Vec<_> = overview
        .readings
        .iter()
        .filter(|reading| !reading.has_expired(view.now))
        .collect();
    let accounts =
        current.chunk_by(|one, other| (one.agent, &one.account) == (other.agent, &other.account));
    let mut parts: Vec<_> = accounts
        .map(|readings| {
            let windows: String = readings
                .iter()
                .map(|reading| format!(" {} {}", reading.label(), percent(reading.used_percent)))
                .collect();
            let stale = readings.iter().filter(|reading| reading.is_stale(view.now));
            let age = stale
                .map(|reading| reading.age(view.now))
                .max()
                .map(|age| format!(" ({} ago)", span(age)));
            owner(overview, readings[0], view) + &windows + &age.unwrap_or_default()
        })
        .collect();
    let today = &overview.today.sum.totals;
    parts.push(format!(
        "today {} {}",
        compact(today.tokens.total()),
        cost(today)
    ));
    format!("{}\n", printable(&parts.join(" | ")))
}

/// The agent's name, with the account's folder if it has several.
fn owner(overview: &Overview, reading: &Reading, view: &View) -> String {
    let has_others = overview
        .readings
        .iter()
        .any(|other| other.agent == reading.agent && other.account != reading.account);
    if has_others {
        format!(
            "{} {}",
            reading.agent,
            view.paths.abbreviate(&reading.account)
        )
    } else {
        reading.agent.to_string()
    }
}
