//! The line under an agent's prompt: `Sonnet 4.6 · context 12% · $0.42 · 5h 24% ↻1h20m`.

use jiff::Timestamp;
use jiff::tz::TimeZone;
use reins_usage::quota::{Pace, Reading, StatusInput};

use crate::format::{printable, truncate};
use crate::style::{FAINT, WARNING, paint};
use crate::usage::wording::{dollars, level, pace, percent, span};

const MAX_NAME_COLUMNS: usize = 40;

/// `zone` is asked only if a time of day is shown, because finding it costs more than all else here.
pub fn render(
    input: &StatusInput,
    readings: &[Reading],
    notice: Option<&str>,
    now: Timestamp,
    zone: impl Fn() -> TimeZone,
) -> String {
    let name = |text: &str| truncate(&printable(text), MAX_NAME_COLUMNS).into_owned();
    let mut parts = Vec::from_iter(input.model().map(name));
    parts.extend(
        input
            .context_percent()
            .map(|used| format!("context {}", paint(level(used), percent(used)))),
    );
    parts.extend(input.cost().map(dollars));
    for reading in readings {
        let mut words = vec![
            name(&reading.label()),
            paint(level(reading.used_percent), percent(reading.used_percent)),
        ];
        words.extend(
            reading
                .resets_in(now)
                .map(|left| paint(FAINT, format!("↻{}", span(left)))),
        );
        if let Some(warning) = reading
            .pace(now)
            .filter(|pace| !matches!(pace, Pace::Lasts { .. }))
        {
            let (style, text) = pace(warning, now, &zone());
            words.push(paint(style, text));
        }
        if reading.is_stale(now) {
            words.push(paint(FAINT, format!("({} ago)", span(reading.age(now)))));
        }
        parts.push(words.join(" "));
    }
    parts.extend(notice.map(|notice| paint(WARNING, notice)));
    parts.join(&paint(FAINT, " · ")) + "\n"
}
