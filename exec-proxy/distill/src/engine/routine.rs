//! Recognises progress and log lines of any program, and which of them say nothing new.

use std::collections::BTreeMap;

use memchr::memmem;

use crate::severity;

/// Remembers the wording of the progress and log lines seen so far.
#[derive(Default)]
pub(super) struct Routine {
    seen: BTreeMap<u64, Seen>,
}

struct Seen {
    times: u32,
    /// The counter's last value, or the longest duration.
    level: f64,
}

/// Two, so that a second port, worker or input file is still named.
const ALWAYS_SHOWN: u32 = 2;
const MOST_WORDINGS: usize = 4096;

impl Routine {
    /// Whether the line is routine and differs from earlier ones only in its numbers.
    /// `expects_noise` says that the command is known to chatter, which lowers the bar.
    pub fn is_more_of_the_same(&mut self, text: &[u8], expects_noise: bool) -> bool {
        let counter = progress_counter(text, expects_noise);
        if counter.is_none() && !is_quiet_log(text, expects_noise) {
            return false;
        }
        if severity::of(text).is_some() || http_status(text).is_some_and(|status| status >= 400) {
            return false;
        }
        let wording = wording(text);
        if self.seen.len() == MOST_WORDINGS && !self.seen.contains_key(&wording) {
            self.seen.clear();
        }
        let seen = self.seen.entry(wording).or_insert(Seen {
            times: 0,
            level: 0.0,
        });
        seen.times = seen.times.saturating_add(1);
        let stands_out = match counter {
            // A figure that goes down is a measurement, or a new task.
            Some(counter) => counter < std::mem::replace(&mut seen.level, counter),
            None => {
                let took = longest_milliseconds(text);
                let is_slow = took >= 1000.0 && took > seen.level * 3.0;
                // An outlier does not raise the bar for the next one.
                if !is_slow || seen.times <= ALWAYS_SHOWN {
                    seen.level = seen.level.max(took);
                }
                is_slow
            }
        };
        seen.times > ALWAYS_SHOWN && !stands_out
    }
}

fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(|byte| !byte.is_ascii_alphanumeric())
        .filter(|word| !word.is_empty())
}

/// A hash of the words that hold no digit, and of any text that is not ASCII but for drawing symbols.
pub(crate) fn wording(text: &[u8]) -> u64 {
    let mix = |hash: u64, value: u64| (hash ^ value).wrapping_mul(0x0100_0000_01b3);
    let (mut hash, mut word, mut has_digit, mut symbol_bytes) = (0, 0, false, 0);
    for &byte in text.iter().chain(b" ") {
        if byte == 0xe2 || symbol_bytes > 0 {
            symbol_bytes = if byte == 0xe2 { 2 } else { symbol_bytes - 1 };
        } else if byte.is_ascii_alphanumeric() || byte >= 0x80 {
            has_digit |= byte.is_ascii_digit();
            word = mix(word, byte.into());
        } else if word != 0 {
            hash = if has_digit { hash } else { mix(hash, word) };
            (word, has_digit) = (0, false);
        }
    }
    hash
}

/// Each number with the text before and after it.
fn numbers(text: &[u8]) -> impl Iterator<Item = (&[u8], f64, &[u8])> {
    let mut at = 0;
    std::iter::from_fn(move || {
        let start = at + text[at..].iter().position(u8::is_ascii_digit)?;
        let (value, length) = leading_number(&text[start..]);
        at = start + length;
        Some((&text[..start], value, &text[at..]))
    })
}

fn leading_number(text: &[u8]) -> (f64, usize) {
    let (mut value, mut scale, mut length) = (0.0, 0.0, 0);
    loop {
        match text[length..] {
            [digit @ b'0'..=b'9', ..] => {
                (value, scale) = (value * 10.0 + f64::from(digit - b'0'), scale * 10.0)
            }
            [b'.', b'0'..=b'9', ..] if scale == 0.0 => scale = 1.0,
            _ => return (value / f64::max(scale, 1.0), length),
        }
        length += 1;
    }
}

fn longest_milliseconds(text: &[u8]) -> f64 {
    let in_milliseconds = |(before, value, after): (&[u8], f64, &[u8])| {
        let unit = after.strip_prefix(b" ").unwrap_or(after);
        let unit = &unit[..unit
            .iter()
            .take_while(|byte| byte.is_ascii_alphanumeric())
            .count()];
        let key = before.trim_ascii_end();
        match unit {
            b"s" | b"sec" | b"seconds" => value * 1000.0,
            b"ms" => value,
            _ if key.ends_with(b"ms=") || key.ends_with(b"ms\":") || key.ends_with(b"Ms\":") => {
                value
            }
            _ => 0.0,
        }
    };
    numbers(text).map(in_milliseconds).fold(0.0, f64::max)
}

/// The first percentage, or the share that `3/40` or `3 of 40` stands for.
fn share_done(text: &[u8]) -> Option<f64> {
    numbers(text).find_map(|(before, value, after)| {
        if after.starts_with(b"%") {
            return (value <= 100.0).then_some(value / 100.0);
        }
        let rest = [&b"/"[..], b" / ", b" of "]
            .iter()
            .find_map(|link| after.strip_prefix(*link))?;
        let (total, length) = leading_number(rest);
        let in_date_or_path = before.ends_with(b"/") || rest[length..].starts_with(b"/");
        (total >= value && total > 1.0 && !in_date_or_path).then(|| value / total)
    })
}

fn progress_counter(text: &[u8], expects_noise: bool) -> Option<f64> {
    if memchr::memchr2(b'%', b'/', text).is_none() && !contains(text, b" of ") {
        return None;
    }
    share_done(text)
        .filter(|_| expects_noise || has_bar(text) || speaks_of_work(text) && !has_fields(text))
}

fn contains(text: &[u8], part: &[u8]) -> bool {
    memchr::memchr_iter(part[part.len() / 2], text).any(|at| {
        at.checked_sub(part.len() / 2)
            .is_some_and(|start| text[start..].starts_with(part))
    })
}

/// A bar with a rate or an estimate beside it. A bar alone could be a histogram.
fn has_bar(text: &[u8]) -> bool {
    let bars: [&[u8]; 6] = [
        b"..........",
        b"==>",
        b"[##",
        b"%|",
        "━━".as_bytes(),
        "██".as_bytes(),
    ];
    let paces: [&[u8]; 5] = [b"/s", b"s/", b"ETA", b"eta ", b".........."];
    bars.iter().any(|bar| contains(text, bar)) && paces.iter().any(|pace| contains(text, pace))
}

fn has_fields(text: &[u8]) -> bool {
    text.contains(&b'\t')
        || text.starts_with(b"{")
        || text.iter().filter(|&&byte| byte == b'|').count() >= 2
        || text
            .array_windows()
            .filter(|&&[byte, next]| byte == b',' && next != b' ')
            .count()
            >= 2
}

fn speaks_of_work(text: &[u8]) -> bool {
    const WORK: &str = "progress processed downloaded uploaded copied synced imported exported indexed migrated \
        converted fetched scanned completed complete done epoch step batch chunk iter iteration attempt eta";
    words(text).any(|word| {
        word.len() > 5 && word.ends_with(b"ing")
            || WORK
                .split(' ')
                .any(|work| word.eq_ignore_ascii_case(work.as_bytes()))
    })
}

/// Whether text that a terminal would draw over is only a status.
pub(super) fn is_status_frame(text: &[u8], expects_noise: bool) -> bool {
    let is_spinner = matches!(
        text,
        [b'|' | b'/' | b'-' | b'\\']
            | [b'|' | b'/' | b'-' | b'\\', b' ', ..]
            | [0xe2, 0xa0..=0xa3, ..]
    );
    let is_status = expects_noise
        || is_spinner
        || has_bar(text)
        || !has_fields(text)
            && (share_done(text).is_some() || speaks_of_work(text) || clock_time(text).is_some());
    is_status && severity::of(text).is_none()
}

/// Where `12:34:56` starts.
fn clock_time(text: &[u8]) -> Option<usize> {
    memchr::memchr_iter(b':', text)
        .filter_map(|colon| colon.checked_sub(1))
        .find(|&start| {
            matches!(
                text[start..],
                [
                    b'0'..=b'9',
                    b':',
                    b'0'..=b'5',
                    b'0'..=b'9',
                    b':',
                    b'0'..=b'6',
                    b'0'..=b'9',
                    ..
                ]
            )
        })
}

/// Whether this is a timestamped log line below warning level.
fn is_quiet_log(text: &[u8], expects_noise: bool) -> bool {
    if text.starts_with(b"{\"") {
        return is_quiet_json_log(text);
    }
    let head = &text[..text.len().min(120)];
    if clock_time(head).is_none_or(|start| start > 64) {
        return false;
    }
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
    expects_noise || contains(text, b" HTTP/") && http_status(text).is_some()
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
fn http_status(text: &[u8]) -> Option<u16> {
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
