//! Numbers, sizes, times and foreign text, as people read them.

use std::borrow::Cow;

use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

/// `text` on one line, with nothing in it that a terminal would act on.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.chars().any(is_unsafe) {
        return text.into();
    }
    let visible = text.chars().map(|character| match character {
        '\n' => '↵',
        '\t' => ' ',
        // The Control Pictures block has a symbol for each of these.
        '\0'..='\x1f' => char::from_u32(0x2400 + character as u32).unwrap_or('�'),
        _ if is_unsafe(character) => '�',
        _ => character,
    });
    visible.collect::<String>().into()
}

/// Control characters, and those that reorder the text around them.
fn is_unsafe(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` cut to at most `width` columns, with an ellipsis if it was longer.
pub fn truncate(text: &str, width: usize) -> Cow<'_, str> {
    if text.width() <= width {
        return text.into();
    }
    let mut used = 1;
    let fitting = text.chars().take_while(|character| {
        used += character.width().unwrap_or(0);
        used <= width
    });
    fitting
        .chain((width > 0).then_some('…'))
        .collect::<String>()
        .into()
}

/// `1,234,567`
pub fn count(number: u64) -> String {
    let digits = number.to_string();
    let mut grouped = String::new();
    for (index, digit) in digits.chars().enumerate() {
        if index > 0 && (digits.len() - index).is_multiple_of(3) {
            grouped.push(',');
        }
        grouped.push(digit);
    }
    grouped
}

/// `1 call`, `2,048 calls`
pub fn counted(number: u64, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count(number),
        if number == 1 { "" } else { "s" }
    )
}

/// `950`, `12.3k`, `4.6M`
pub fn compact(number: u64) -> String {
    scaled(number, &["", "k", "M", "B", "T"])
}

/// `950 B`, `12.3 kB`, `4.6 MB`
pub fn bytes(size: u64) -> String {
    scaled(size, &[" B", " kB", " MB", " GB", " TB"])
}

fn scaled(number: u64, units: &[&str]) -> String {
    let (mut value, mut unit) = (number as f64, 0);
    while value >= 999.5 && unit + 1 < units.len() {
        value /= 1000.0;
        unit += 1;
    }
    let decimals = usize::from(unit > 0 && value < 99.95);
    format!("{value:.decimals$}{}", units[unit])
}

/// `12ms`, `3.4s`, `2m05s`, `1h20m`, `3d4h`
pub fn duration_ms(ms: u64) -> String {
    let seconds = ms.saturating_add(50) / 1000;
    match seconds {
        _ if ms < 1000 => format!("{ms}ms"),
        ..60 => format!("{:.1}s", ms as f64 / 1000.0),
        60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        3600..86400 => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
        _ => format!("{}d{}h", seconds / 86400, seconds / 3600 % 24),
    }
}

/// A span in whole units, for ages and countdowns: `12s`, `5m`, `1h20m`, `3d4h`.
pub fn span_seconds(seconds: u64) -> String {
    match seconds {
        ..60 => format!("{seconds}s"),
        60..3600 => format!("{}m", seconds / 60),
        _ => duration_ms(seconds.saturating_mul(1000)),
    }
}

/// A bar of exactly `width` columns, filled to `fraction` in eighths of a column.
pub fn bar(fraction: f64, width: usize) -> String {
    const PARTS: [&str; 8] = ["", "▏", "▎", "▍", "▌", "▋", "▊", "▉"];
    let eighths = (fraction.clamp(0.0, 1.0) * width as f64 * 8.0).ceil() as usize;
    format!("{:width$}", "█".repeat(eighths / 8) + PARTS[eighths % 8])
}

/// One column per value, scaled to the largest. Zero is a dot.
pub fn sparkline(values: &[u64]) -> String {
    const LEVELS: [char; 9] = ['·', '▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
    let largest = values.iter().copied().max().unwrap_or(0).max(1) as f64;
    values
        .iter()
        .map(|&value| LEVELS[(value as f64 / largest * 8.0).ceil() as usize])
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn foreign_text_cannot_drive_the_terminal() {
        assert_eq!(printable("a\x1b[2J\nb\u{9b}\u{202e}"), "a␛[2J↵b��");
    }

    #[test]
    fn cutting_counts_columns() {
        assert_eq!(truncate("日本語です", 6), "日本…");
        assert_eq!(truncate("abc", 3), "abc");
        assert_eq!(truncate("abc", 0), "");
    }

    #[test]
    fn units_change_before_a_figure_overflows() {
        assert_eq!(
            [999, 1000, 99_960, 999_600].map(compact),
            ["999", "1.0k", "100k", "1.0M"]
        );
        assert_eq!(
            [999, 59_990, 3_600_000].map(duration_ms),
            ["999ms", "1m00s", "1h00m"]
        );
        assert_eq!([0, 999, 1_234_567].map(count), ["0", "999", "1,234,567"]);
    }

    #[test]
    fn bars_keep_their_width() {
        assert_eq!(
            [0.0, 0.3, 9.0, f64::NAN].map(|part| bar(part, 2)),
            ["  ", "▋ ", "██", "  "]
        );
        assert_eq!(sparkline(&[0, 1, 100]), "·▁█");
    }
}
