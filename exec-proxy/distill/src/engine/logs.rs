//! Recognises any program's log lines.

use memchr::memmem;

use super::scan::{clock_time, contains, numbers, words};
use super::tables::is_message;

/// Whether this is a timestamped log line below warning level.
pub(super) fn is_quiet(text: &[u8], expects_noise: bool) -> bool {
    if text.starts_with(b"{\"") {
        return expects_noise && is_quiet_json_log(text);
    }
    let head = &text[..text.len().min(120)];
    let Some(time) = clock_time(head).filter(|&start| start <= 64) else {
        return false;
    };
    for word in words(head) {
        match word {
            b"INFO" | b"DEBUG" | b"TRACE" | b"Info" | b"Debug" | b"info" | b"debug" | b"trace"
            | b"INF" | b"DBG" | b"FINE" | b"VERBOSE" | b"Information" => {
                return expects_noise || !is_field(text, word);
            }
            b"ERR" | b"WRN" | b"FTL" | b"CRIT" | b"SEVERE" | b"ALERT" | b"EMERG" | b"crit"
            | b"alert" | b"emerg" | b"E" | b"W" => return false,
            [level @ (b'I' | b'W' | b'E' | b'F'), date @ ..]
                if date.len() == 4 && date.iter().all(u8::is_ascii_digit) =>
            {
                return *level == b'I';
            }
            _ => {}
        }
    }
    // With no level, only the command or a request in it tells a log from a list of readings.
    let message = text[time..]
        .splitn(2, |&byte| byte == b' ')
        .nth(1)
        .unwrap_or_default();
    expects_noise && is_message(message)
        || (expects_noise || is_message(message) || contains(text, b" HTTP/"))
            && http_status(text).is_some()
}

/// Whether the level is a cell of CSV or TSV.
fn is_field(text: &[u8], level: &[u8]) -> bool {
    let before = memmem::find(text, level).map_or(&[][..], |start| &text[..start]);
    matches!(before, [.., b',' | b';' | b'\t'] | [.., b',', b'"'])
}

fn is_quiet_json_log(text: &[u8]) -> bool {
    let value_of = |keys: &[&str]| {
        keys.iter().find_map(|key| {
            Some(text[memmem::find(text, key.as_bytes())? + key.len()..].trim_ascii_start())
        })
    };
    let level = value_of(&["\"level\":", "\"severity\":", "\"levelname\":"])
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
    let methods: [&[u8]; 6] = [b"GET", b"POST", b"PUT", b"PATCH", b"DELETE", b"HEAD"];
    let mut unnamed = None;
    for (before, value, after) in
        numbers(text).filter(|(_, value, _)| (100.0..600.0).contains(value) && value.fract() == 0.0)
    {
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
    unnamed.filter(|_| methods.iter().any(|method| contains(text, method)))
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
            && (unit.len() > 3 || unit.iter().any(u8::is_ascii_digit) || after.starts_with(b"-"));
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
