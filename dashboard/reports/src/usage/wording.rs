//! How costs and quotas are put, the same in reports and in the status line.

use anstyle::Style;
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use reins_usage::Totals;
use reins_usage::quota::Pace;

use crate::format::{count, span_seconds};
use crate::style::{BAD, GOOD, WARNING};

/// `$0.42`, `$1,234.50`, `<$0.01`
pub fn dollars(amount: f64) -> String {
    let cents = (amount * 100.0).round() as u64;
    if cents == 0 && amount > 0.0 {
        "<$0.01".into()
    } else {
        format!("${}.{:02}", count(cents / 100), cents % 100)
    }
}

/// `$0.42`; `$0.42+` if some of the requests have no price; `unpriced` if none has.
pub fn cost(totals: &Totals) -> String {
    match totals.unpriced_requests {
        0 => dollars(totals.cost()),
        unpriced if unpriced == totals.requests => "unpriced".into(),
        _ => format!(
            "${}+",
            dollars(totals.cost()).trim_start_matches(['<', '$'])
        ),
    }
}

/// Never `100%` while something is left.
pub fn percent(used: f64) -> String {
    format!(
        "{:.0}%",
        if used < 100.0 {
            used.round().min(99.0)
        } else {
            used.round()
        }
    )
}

pub fn level(used_percent: f64) -> Style {
    match used_percent {
        90.0.. => BAD,
        70.0.. => WARNING,
        _ => GOOD,
    }
}

pub fn span(duration: SignedDuration) -> String {
    span_seconds(duration.as_secs().max(0).unsigned_abs())
}

/// `15:40` today, `Tue 15:40` within the week, `Jan 30 15:40` beyond.
pub fn clock(time: Timestamp, now: Timestamp, zone: &TimeZone) -> String {
    let (local, today) = (zone.to_datetime(time), zone.to_datetime(now).date());
    let layout = match local.date().duration_since(today).as_hours() / 24 {
        0 => "%H:%M",
        1..=6 => "%a %H:%M",
        _ => "%b %-d %H:%M",
    };
    local.strftime(layout).to_string()
}

/// `runs out at 15:40`
pub fn pace(pace: Pace, now: Timestamp, zone: &TimeZone) -> (Style, String) {
    match pace {
        Pace::Exhausted => (BAD, "limit reached".into()),
        Pace::RunsOutAt(time) => (WARNING, format!("runs out at {}", clock(time, now, zone))),
        Pace::Lasts { percent_at_reset } => {
            (GOOD, format!("on pace for {}", percent(percent_at_reset)))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_price_never_reads_as_free() {
        let of = |unpriced_requests, nanodollars| {
            cost(&Totals {
                requests: 2,
                unpriced_requests,
                nanodollars,
                ..Totals::default()
            })
        };
        assert_eq!(
            [
                of(0, 1_234_499_000_000),
                of(0, 1),
                of(1, 420_000_000),
                of(2, 0)
            ],
            ["$1,234.50", "<$0.01", "$0.42+", "unpriced"]
        );
    }

    #[test]
    fn a_time_names_its_day_unless_that_is_today() {
        let (now, zone) = (
            "2027-01-02T10:00Z".parse().unwrap(),
            TimeZone::fixed(jiff::tz::offset(8)),
        );
        let at = |time: &str| clock(time.parse().unwrap(), now, &zone);
        assert_eq!(
            [
                "2027-01-02T15:40Z",
                "2027-01-02T16:30Z",
                "2027-01-09T10:00Z"
            ]
            .map(at),
            ["23:40", "Sun 00:30", "Jan 9 18:00"]
        );
    }
}
