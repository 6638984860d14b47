//! Secrets that the name before them gives away: `API_KEY=…`, `--token …`, `"password": …`, headers.

use std::ops::Range;

use super::names::{Telling, telling};
use super::{
    Found, closing_quote, is_variable, looks_made_up, run_end, runs, skip_blanks, value_at,
};

const SCHEMES: [&str; 5] = ["bearer", "basic", "token", "digest", "negotiate"];
/// How far a type or a clause may stand between a name and its value.
const MAX_BETWEEN: usize = 60;

pub(super) fn find(text: &str, found: &mut Found) {
    let bytes = text.as_bytes();
    let mut covered = 0;
    for name in runs(bytes, |byte| {
        byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
    }) {
        if name.start < covered {
            continue;
        }
        if let Some(value) =
            secret_after(text, name).filter(|value| !is_variable(&bytes[value.clone()]))
        {
            covered = value.end;
            found.push(value);
        }
    }
}

fn secret_after(text: &str, name_at: Range<usize>) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    let name = &text[name_at.clone()];
    let after_quotes = run_end(bytes, name_at.end, |byte| {
        matches!(byte, b'"' | b'\'' | b'\\' | b']')
    });
    let sign = skip_blanks(bytes, after_quotes);
    if name.eq_ignore_ascii_case("identified") {
        let clause = &bytes[sign..bytes.len().min(sign + MAX_BETWEEN)];
        return Some(value_at(
            bytes,
            sign + clause
                .windows(3)
                .position(|word| word.eq_ignore_ascii_case(b"by "))?
                + 3,
        ));
    }
    let is_bearer = name.to_ascii_lowercase().ends_with("bearer");
    let telling = if is_bearer {
        Telling::Surely
    } else {
        telling(name)?
    };
    let after = |length| skip_blanks(bytes, sign + length);
    let (value, is_sure) = match &bytes[sign..] {
        [b'=', b'=', ..] | [b':', b':' | b'/', ..] | [b'-' | b'<', ..] | [] => return None,
        [b':', b'=', ..] | [b'=', b'>', ..] => (value_from(bytes, after(2))?, true),
        [b'=', ..] => {
            let value = value_from(
                bytes,
                if sign > after_quotes {
                    after(1)
                } else {
                    sign + 1
                },
            )?;
            let end =
                quoted_assignment_end(text, &name_at).map_or(value.end, |end| end.max(value.end));
            (value.start..end, true)
        }
        [b':', ..] if name == "PASS" || is_path(text, &name_at, sign) => return None,
        [b':', ..] if after_quotes == name_at.end && is_header(name) => {
            let line_end = run_end(bytes, after(1), |byte| {
                !matches!(byte, b'\n' | b'"' | b'\'')
            });
            (
                after(1)..line_end.max(value_from(bytes, after(1))?.end),
                true,
            )
        }
        [b':', ..] => (value_from(bytes, past_type(bytes, after(1)))?, true),
        [b'>', ..] if text[..name_at.start].ends_with('<') => (
            sign + 1..run_end(bytes, sign + 1, |byte| byte != b'<'),
            true,
        ),
        // An argument of a call: `setenv("API_KEY", "…")`.
        [b',', ..] if after_quotes > name_at.end => (value_from(bytes, after(1))?, false),
        _ if sign == after_quotes => return None,
        [first, ..] => {
            let is_option = name.starts_with('-') && !name.starts_with("--no-");
            let is_sql = *first == b'\'' && name.eq_ignore_ascii_case("password");
            let value = value_from(bytes, sign)?;
            let is_token = is_bearer && value.len() >= 6;
            if telling == Telling::Perhaps && !is_option {
                return None;
            }
            (value, is_option || is_sql || is_token)
        }
    };
    let value = past_scheme(text, value);
    ((is_sure && telling == Telling::Surely) || looks_made_up(&text[value.clone()]))
        .then_some(value)
}

/// `None` where a quote ends the string that the name is in, as in `grep "password=" src`.
fn value_from(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    match &bytes[start..] {
        [b'"' | b'\''] | [b'"' | b'\'', b' ' | b'\n', ..] => None,
        // A pair or a list: `auth=("me", "…")`.
        [b'(' | b'[', b'"' | b'\'', ..] => {
            Some(start + 1..run_end(bytes, start, |byte| !matches!(byte, b')' | b']' | b'\n')))
        }
        [b'$', b'(', b'e', b'c', b'h', b'o', ..] => {
            Some(start..run_end(bytes, start, |byte| byte != b'\n' && byte != b')'))
        }
        _ => Some(value_at(bytes, start)),
    }
}

/// In `password: str = "…"` the value is after the type.
fn past_type(bytes: &[u8], start: usize) -> usize {
    let near = &bytes[..bytes.len().min(start + MAX_BETWEEN)];
    let end = run_end(near, start, |byte| {
        byte.is_ascii_alphabetic() || b"&'[]<>|? ".contains(&byte)
    });
    if end > start && bytes[end - 1..].starts_with(b" = ") {
        skip_blanks(bytes, end + 1)
    } else {
        start
    }
}

fn is_header(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    lower.ends_with("authorization") || lower.ends_with("cookie")
}

/// In `-e 'PASSWORD=two words'` the value runs to the quote. In `sh -c 'TOKEN=x make'` it does not.
fn quoted_assignment_end(text: &str, name: &Range<usize>) -> Option<usize> {
    let before = text[..name.start].strip_suffix(['"', '\''])?;
    let is_script = before.ends_with(" -c ") || before.ends_with(" -lc ");
    let opens = before.ends_with([' ', '=']) && !is_script && text[name.end..].starts_with('=');
    opens.then(|| closing_quote(text.as_bytes(), before.len()))?
}

/// `src/token.rs:12` names no value.
fn is_path(text: &str, name: &Range<usize>, colon: usize) -> bool {
    let has_line_number = text
        .as_bytes()
        .get(colon + 1)
        .is_some_and(u8::is_ascii_digit);
    text[..name.start].ends_with('/') || (has_line_number && text[name.clone()].contains('.'))
}

/// Keeps `Bearer` in sight, and reaches the token after it where the value was read as one word.
fn past_scheme(text: &str, value: Range<usize>) -> Range<usize> {
    let bytes = text.as_bytes();
    let word_end = run_end(bytes, value.start, |byte| byte.is_ascii_alphabetic());
    let is_scheme = SCHEMES
        .iter()
        .any(|scheme| text[value.start..word_end].eq_ignore_ascii_case(scheme));
    if !is_scheme || bytes.get(word_end) != Some(&b' ') {
        return value;
    }
    let start = skip_blanks(bytes, word_end);
    start..value.end.max(value_at(bytes, start).end)
}
