//! Recognises any program's log lines.

use memchr::memmem;

use super::scan::{clock_time, contains, numbers, words};
use super::tables::is_message;

const METHODS: [&[u8]; 6] = [b"GET", b"POST", b"PUT", b"PATCH", b"DELETE", b"HEAD"];

/// Whether this is a timestamped log line below warning level.
pub(super) fn is_quiet(text: &[u8], expects_noise: bool) -> bool {
    if text.starts_with(b"{\"") {
        return expects_noise && is_quiet_json(text);
    }
    let head = &text[..text.len().min(120)];
    let clock = clock_time(head).filter(|&start| start <= 64);
    if clock.is_none() && !starts_with_unix_time(text) {
        return expects_noise && is_request(text);
    }
    for word in words(head) {
        match word {
            b"INFO" | b"DEBUG" | b"TRACE" | b"Info" | b"Debug" | b"info" | b"debug" | b"trace"
            | b"INF" | b"DBG" | b"FINE" | b"VERBOSE" | b"Information" | b"LOG" | b"NOTICE" => {
                return expects_noise || !is_field(text, word);
            }
            b"ERR" | b"WRN" | b"FTL" | b"CRIT" | b"SEVERE" | b"ALERT" | b"EMERG" | b"crit"
            | b"alert" | b"emerg" | b"E" | b"W" | b"err" | b"wrn" | b"DETAIL" | b"HINT"
            | b"STATEMENT" => return false,
            [level @ (b'I' | b'W' | b'E' | b'F'), date @ ..]
                if date.len() == 4 && date.iter().all(u8::is_ascii_digit) =>
            {
                return *level == b'I';
            }
            _ => {}
        }
    }
    // With no level, only the command or a request in it tells a log from a list of readings.
    let Some(time) = clock else {
        return false;
    };
    let message = text[time..]
        .splitn(2, |&byte| byte == b' ')
        .nth(1)
        .unwrap_or_default();
    // Redis gives its level as a sign.
    match message {
        [b'#', b' ', ..] => return false,
        [b'.' | b'-' | b'*', b' ', b'A'..=b'Z', ..] if expects_noise => return true,
        _ => {}
    }
    // Fields after the opening words do not make a row of it.
    expects_noise && is_message(&message[..message.len().min(40)])
        || (expects_noise || is_message(message) || contains(text, b" HTTP/"))
            && http_status(text).is_some()
}

/// A development server's access log, which has no time: `GET /cart 200 5 ms`.
fn is_request(text: &[u8]) -> bool {
    METHODS.iter().any(|method| {
        text.strip_prefix(*method)
            .is_some_and(|rest| rest.starts_with(b" /"))
    }) && http_status(text).is_some()
}

/// Whether the time is written as loggers write it and data seldom does: `[10:00:00]` or `2027/01/02 10:00:00`.
pub(super) fn has_loggers_prefix(text: &[u8]) -> bool {
    matches!(
        text,
        [b'[', b'0'..=b'9', ..] | [b'2', _, _, _, b'/', _, _, b'/', _, _, b' ', ..]
    )
}

/// Seconds or milliseconds since 1970, as in `[1798900000.5]` or `ts=1798900000`.
fn starts_with_unix_time(text: &[u8]) -> bool {
    let starts: [&[u8]; 5] = [
        b"[",
        b"ts=",
        b"time=",
        b"level=info ts=",
        b"level=debug ts=",
    ];
    let time = starts
        .iter()
        .find_map(|start| text.strip_prefix(*start))
        .unwrap_or(text);
    matches!(time, [b'1' | b'2', ..])
        && matches!(
            time.iter().position(|byte| !byte.is_ascii_digit()),
            Some(10 | 13)
        )
}

/// java.util.logging gives the time and source a line of their own: `Jan 02, 2027 4:37:16 PM app.Main run`.
pub(super) fn is_header(text: &[u8]) -> bool {
    matches!(
        text,
        [b'A'..=b'Z', _, _, b' ', _, b'0'..=b'9', b',', b' ', ..]
    ) && clock_time(text).is_some()
        && matches!(
            text.split(|&byte| byte == b' ').collect::<Vec<_>>()[..],
            [_, _, _, _, b"AM" | b"PM", _, _]
        )
}

/// The line after such a header.
pub(super) fn is_quiet_body(text: &[u8]) -> bool {
    text.starts_with(b"INFO: ") || text.starts_with(b"FINE")
}

/// Whether the level is a cell of CSV or TSV.
fn is_field(text: &[u8], level: &[u8]) -> bool {
    let before = memmem::find(text, level).map_or(&[][..], |start| &text[..start]);
    matches!(before, [.., b',' | b';' | b'\t'] | [.., b',', b'"'])
}

/// A JSON record with a time, a message and a level below warning.
pub(super) fn is_quiet_json(text: &[u8]) -> bool {
    if !text.starts_with(b"{\"") {
        return false;
    }
    let value_of = |keys: &[&str]| {
        keys.iter().find_map(|key| {
            Some(text[memmem::find(text, key.as_bytes())? + key.len()..].trim_ascii_start())
        })
    };
    let level = value_of(&[
        "\"level\":",
        "\"severity\":",
        "\"levelname\":",
        "\"lvl\":",
        "\"log.level\":",
    ])
    .and_then(|value| words(value).next());
    let is_quiet = |level: &[u8]| {
        ["info", "debug", "trace", "10", "20", "30"]
            .iter()
            .any(|quiet| level.eq_ignore_ascii_case(quiet.as_bytes()))
    };
    level.is_some_and(is_quiet)
        && value_of(&[
            "\"time\":",
            "\"ts\":",
            "\"timestamp\":",
            "\"@timestamp\":",
            "\"asctime\":",
        ])
        .is_some()
        && value_of(&["\"msg\":", "\"message\":", "\"event\":"]).is_some()
}

/// The number after a `status` key, or else the first that can be a status in a line about a request.
pub(super) fn http_status(text: &[u8]) -> Option<u16> {
    let mut unnamed = None;
    for (before, value, after) in numbers(text).filter(|(_, value, _)| {
        (100.0..600.0).contains(value) && f64::from(*value as u16) == *value
    }) {
        let stands_alone = matches!(
            after,
            [] | [b' ' | b',' | b'}' | b'"' | b')' | b']' | b'\t', ..]
        ) && !after.starts_with(b" ms");
        let key_length = before
            .iter()
            .rposition(|byte| !b" =:\"".contains(byte))
            .map_or(0, |last| last + 1);
        let key = &before[..key_length];
        if stands_alone
            && [&b"tatus"[..], b"code", b"Code"]
                .iter()
                .any(|name| key.ends_with(name))
        {
            return Some(value as u16);
        }
        if stands_alone && matches!(before.last(), Some(b' ' | b'\t' | b'(' | b'[')) {
            unnamed = unnamed.or(Some(value as u16));
        }
    }
    unnamed.filter(|_| METHODS.iter().any(|method| contains(text, method)))
}

/// The quantities after the timestamp, last first. Seconds count as milliseconds, since loggers switch unit.
pub(super) fn quantities(text: &[u8]) -> impl Iterator<Item = f64> {
    let message = &text[clock_time(text)
        .filter(|&start| start <= 64)
        .map_or(0, |start| start + 7)..];
    let mut values = [0.0; 16];
    let mut count = 0;
    for (before, value, after) in numbers(message) {
        let unit = after.strip_prefix(b" ").unwrap_or(after);
        let unit = &unit[..unit
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric())
            .count()];
        let is_in_id = before.last().is_some_and(|byte| {
            byte.is_ascii_alphabetic() || b"/-#:.,_".contains(byte) && !before.ends_with(b"\":")
        }) || !after.starts_with(b" ")
            && (unit.len() > 3
                || unit.iter().any(u8::is_ascii_digit)
                || after[unit.len()..].starts_with(b"-"));
        if !is_in_id && count < values.len() {
            values[count] = if matches!(unit, b"s" | b"sec" | b"seconds") {
                value * 1000.0
            } else {
                value
            };
            count += 1;
        }
    }
    values.into_iter().take(count).rev()
}
