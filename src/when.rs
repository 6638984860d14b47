//! Points in time, as people type them for `--since` and `--before`.

use jiff::civil::DateTime;
use jiff::{Span, Timestamp, ZonedDateTime};

/// A date or time in the local zone, an RFC 3339 time, `today`, `yesterday`, or a span ago (`90m`, `7d`).
pub fn parse(text: &str) -> Result<Timestamp, String> {
    relative_to(&ZonedDateTime::now(), text).ok_or_else(|| {
        "give a span such as 90m, 12h, 7d or 6mo, a date such as 2027-01-31, a time, or today"
            .to_owned()
    })
}

pub fn relative_to(now: &ZonedDateTime, text: &str) -> Option<Timestamp> {
    // `6M` may be meant as months, and `forget` would then delete far too much.
    if text.trim().ends_with('M') && !text.starts_with('P') {
        return None;
    }
    let text = text.trim().to_lowercase();
    let local = match text.as_str() {
        "now" => Ok(now.clone()),
        "today" => now.start_of_day(),
        "yesterday" => now.yesterday().and_then(|day| day.start_of_day()),
        clock if clock.len() <= 8 && clock.contains(':') => {
            now.with().time(clock.parse().ok()?).build()
        }
        _ => match (
            text.parse::<Timestamp>(),
            text.parse::<DateTime>(),
            text.parse::<Span>(),
        ) {
            (Ok(instant), ..) => return Some(instant),
            (_, Ok(civil), _) => now.time_zone().to_zoned_datetime(civil),
            (_, _, span) => now.checked_sub(span.ok()?.abs()),
        },
    };
    local.ok().map(|time| time.timestamp())
}
