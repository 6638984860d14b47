//! `claude -p /usage`, which answers in text such as
//! `Current week (all models): 12% used · resets Jan 6, 4pm (Europe/Berlin)`.

use std::path::Path;

use jiff::civil::{Date, Time};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};

use super::Failure;
use super::program::Program;
use crate::quota::reading::{DAY, FIVE_HOURS, WEEK};
use crate::quota::{Reading, Source};
use crate::{Account, Agent};

/// The first release with `--safe-mode`, which turns off the user's hooks, plugins and MCP servers.
pub(super) const OLDEST_VERSION: [u32; 3] = [2, 1, 169];

const ARGUMENTS: [&str; 7] = [
    "-p",
    "/usage",
    "--safe-mode",
    "--strict-mcp-config",
    "--no-session-persistence",
    "--output-format",
    "json",
];

pub(super) fn ask(
    program: &Program,
    account: &Account,
    version: &str,
) -> Result<Vec<Reading>, Failure> {
    let (stdout, stderr) = program.output(&ARGUMENTS)?;
    let answer = super::json_in(&stdout, &["result", "usage"]);
    // Whatever figures a model gave are invented, and asking again would cost another turn.
    if answer["usage"]["output_tokens"]
        .as_u64()
        .is_some_and(|tokens| tokens > 0)
    {
        return Err(Failure::CostsATurn {
            version: version.to_owned(),
        });
    }
    let (text, now) = (
        answer["result"].as_str().unwrap_or(&stdout),
        Timestamp::now(),
    );
    let readings: Vec<_> = text
        .lines()
        .filter_map(|line| reading(line, &account.root, now))
        .collect();
    if readings.is_empty() {
        Err(Failure::from_answer(&format!("{text}\n{stderr}")))
    } else {
        Ok(readings)
    }
}

fn reading(line: &str, account: &Path, now: Timestamp) -> Option<Reading> {
    let (title, figures) = line.trim().strip_prefix("Current ")?.split_once(':')?;
    let (percent, rest) = figures.split_once("% used")?;
    let (length, scope) = title
        .split_once(" (")
        .map_or((title, ""), |(length, scope)| {
            (length, scope.trim_end_matches(')'))
        });
    let window_minutes = match length {
        "session" => Some(FIVE_HOURS),
        "day" => Some(DAY),
        "week" => Some(WEEK),
        _ => None,
    };
    let pool = if window_minutes.is_some() {
        scope.trim_end_matches(" only")
    } else {
        title
    };
    Some(Reading {
        pool: (!matches!(pool, "" | "all models")).then(|| pool.to_lowercase()),
        window_minutes,
        resets_at: rest
            .to_ascii_lowercase()
            .find("resets ")
            .and_then(|at| reset_time(&rest[at + "resets ".len()..], now)),
        ..Reading::new(
            Agent::Claude,
            account,
            percent.trim().parse().ok()?,
            now,
            Source::Probe,
        )?
    })
}

/// The moment that `4pm`, `Jan 6, 4:30pm` or `Jan 6, 2027 at 4pm (Europe/Berlin)` next names.
fn reset_time(text: &str, now: Timestamp) -> Option<Timestamp> {
    let (text, zone) = match text.split_once('(') {
        Some((text, zone)) => (text, TimeZone::get(zone.split(')').next()?).ok()?),
        None => (text, TimeZone::system()),
    };
    let words: Vec<_> = text
        .split([' ', ','])
        .filter(|word| !matches!(*word, "" | "at"))
        .collect();
    let (clock, day) = words.split_last()?;
    let time = Time::strptime("%I:%M%p", clock)
        .or_else(|_| Time::strptime("%I%p", clock))
        .ok()?;
    let today = zone.to_datetime(now).date();
    let in_year =
        |year: &str| Date::strptime("%b %d %Y", format!("{} {} {year}", day[0], day[1])).ok();
    let candidates = match day {
        [] => [Some(today), today.tomorrow().ok()],
        [_, _] => [0, 1].map(|ahead| in_year(&(today.year() + ahead).to_string())),
        [_, _, year] => [in_year(year), None],
        _ => return None,
    };
    // The text is rounded, so a reset that is about to happen can lie just behind.
    let earliest = now.checked_sub(1.minute()).ok()?;
    let moments = candidates
        .into_iter()
        .flatten()
        .filter_map(|date| zone.to_timestamp(date.to_datetime(time)).ok());
    moments.into_iter().find(|moment| *moment >= earliest)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Option<(String, f64, Option<String>)> {
        let reading = reading(
            line,
            Path::new("/a"),
            "2026-12-30T20:00:00Z".parse().unwrap(),
        )?;
        Some((
            reading.label(),
            reading.used_percent,
            reading.resets_at.map(|reset| reset.to_string()),
        ))
    }

    #[test]
    fn each_window_is_read_with_its_next_reset() {
        for (line, label, used, reset) in [
            ("Current session: 31% used", "5h", 31.0, None),
            (
                "Current session: 0% used · resets 12:30am (UTC)",
                "5h",
                0.0,
                Some("2026-12-31T00:30:00Z"),
            ),
            (
                "Current week (all models): 12% used · resets Jan 3, 4pm (Asia/Tokyo)",
                "week",
                12.0,
                Some("2027-01-03T07:00:00Z"),
            ),
            (
                "Current week (Sonnet only): 2.5% used · resets Jan 3, 2027 at 4pm (UTC)",
                "week sonnet",
                2.5,
                Some("2027-01-03T16:00:00Z"),
            ),
            (
                "Current week (Fable): 4% used · resets Jan 3 at 12:59am (UTC)",
                "week fable",
                4.0,
                Some("2027-01-03T00:59:00Z"),
            ),
            ("Current session: 7% used · resets soon", "5h", 7.0, None),
        ] {
            assert_eq!(
                read(line),
                Some((label.to_owned(), used, reset.map(str::to_owned))),
                "{line}"
            );
        }
    }

    #[test]
    fn other_lines_are_not_readings() {
        for line in [
            "Usage: 0 input, 0 output",
            "Current session: NaN% used",
            "Current session: unavailable",
        ] {
            assert_eq!(read(line), None);
        }
    }
}
