//! The reports of `reins stats`.

mod lists;
mod summary;

use jiff::{Span, Timestamp, ZonedDateTime};

use crate::format::duration_ms;

const TREND_DAYS: i64 = 30;

/// What all views need to know about where they are shown.
pub struct Page {
    pub now: ZonedDateTime,
    pub width: usize,
    pub is_filtered: bool,
}

impl Page {
    fn empty(&self) -> String {
        let advice = match self.is_filtered {
            true => "No calls match. `reins stats` alone shows all that were recorded.\n",
            false => {
                "No calls yet. Run `reins apply` and restart Claude Code, or try `reins exec -- ls`.\n\
                 `reins stats import` fills in the calls of your past sessions.\n"
            }
        };
        advice.to_owned()
    }

    /// The time of day if it is today's, else the date too.
    fn local_time(&self, time: Timestamp) -> String {
        let time = time.to_zoned_datetime(self.now.time_zone().clone());
        time.strftime(if time.date() == self.now.date() {
            "%H:%M:%S"
        } else {
            "%Y-%m-%d %H:%M"
        })
        .to_string()
    }
}

/// The periods of the trend: hours for a report on the last two days, else the last 30 local days.
pub fn trend_starts(now: &ZonedDateTime, since: Option<Timestamp>) -> Vec<Timestamp> {
    let hours =
        since.map(|since| (now.timestamp().as_second() - since.as_second()).max(0) / 3600 + 1);
    let (last, step, count) = match hours {
        Some(hours @ ..=49) => (
            now.with().minute(0).second(0).subsec_nanosecond(0).build(),
            Span::new().hours(1),
            hours + 1,
        ),
        _ => (
            now.start_of_day(),
            Span::new().days(1),
            hours.map_or(TREND_DAYS, |hours| (hours / 24 + 1).min(TREND_DAYS)),
        ),
    };
    let starts = (0..count)
        .rev()
        .filter_map(|back| last.as_ref().ok()?.checked_sub(step * back).ok());
    starts.map(|start| start.timestamp()).collect()
}

fn optional_duration(ms: Option<impl Into<u64>>) -> String {
    ms.map_or_else(|| "-".to_owned(), |ms| duration_ms(ms.into()))
}

fn last_part(path: &str) -> &str {
    path.rsplit('/')
        .find(|part| !part.is_empty())
        .unwrap_or(path)
}
