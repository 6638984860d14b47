//! Recognises any program's progress reports.

use super::scan::{clock_time, contains, leading_number, numbers, words};
use crate::severity;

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

/// The 7 of `attempt 7` or `step 7`.
fn round_number(text: &[u8]) -> Option<f64> {
    const ROUNDS: [&[u8]; 6] = [
        b"ttempt ",
        b"teration ",
        b"poch ",
        b"step ",
        b"Step ",
        b"batch ",
    ];
    (1..text.len())
        .filter(|&at| text[at].is_ascii_digit() && text[at - 1] == b' ')
        .find(|&at| ROUNDS.iter().any(|round| text[..at].ends_with(round)))
        .map(|at| leading_number(&text[at..]).0)
}

/// How far along the work is, if the line is a progress report.
pub(super) fn counter(text: &[u8], expects_noise: bool) -> Option<f64> {
    let done = if memchr::memchr2(b'%', b'/', text).is_some() || contains(text, b" of ") {
        share_done(text)
    } else {
        None
    };
    let leads_with_counter = matches!(text, [b'[' | b'(', b' ' | b'0'..=b'9', ..]);
    done.or_else(|| round_number(text)).filter(|_| {
        has_bar(text)
            || !has_fields(text)
                && !has_columns(text)
                && (speaks_of_work(text) || expects_noise && leads_with_counter)
    })
}

/// The 7 of `Processing item 7`. After a colon or an equals sign would come a result.
pub(super) fn item_number(text: &[u8]) -> Option<f64> {
    let verb = &text[..memchr::memchr(b' ', text)?];
    let is_report = (verb.ends_with(b"ing") || verb.ends_with(b"ed"))
        && speaks_of_work(verb)
        && !contains(text, b": ")
        && !text.contains(&b'=')
        && !has_fields(text)
        && !has_columns(text);
    is_report
        .then(|| numbers(text).next())?
        .map(|(_, number, _)| number)
}

/// A bar with a rate or an estimate beside it. A bar alone could be a histogram.
pub(super) fn has_bar(text: &[u8]) -> bool {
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

fn has_columns(text: &[u8]) -> bool {
    text.split(|&byte| byte != b' ')
        .filter(|gap| gap.len() >= 2)
        .count()
        >= 3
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

pub(super) fn speaks_of_work(text: &[u8]) -> bool {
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
    let is_status = expects_noise && text.iter().any(u8::is_ascii_digit)
        || is_spinner
        || has_bar(text)
        || !has_fields(text)
            && (share_done(text).is_some() || speaks_of_work(text) || clock_time(text).is_some());
    is_status && severity::of(text).is_none()
}
