//! Secrets that the name before them gives away: `API_KEY=…`, `--token …`, `"password": …`, headers.

use std::ops::Range;

use super::{Found, closing_quote, is_variable, run_end, runs, skip_blanks, value_at};

/// A name with one of these anywhere in it is a secret's.
const SECRET_STEMS: [&str; 9] = [
    "password",
    "passwd",
    "passphrase",
    "secret",
    "credential",
    "apikey",
    "authorization",
    "privatekey",
    "accesskey",
];
/// These count only as a whole part of a name: `AUTH` does, `author` does not.
const SECRET_PARTS: [&str; 13] = [
    "key",
    "keys",
    "pass",
    "pwd",
    "pw",
    "auth",
    "cookie",
    "pat",
    "dsn",
    "jwt",
    "sig",
    "signature",
    "creds",
];
/// A name that ends so says where a secret is, or something about it.
const HARMLESS_ENDINGS: [&str; 9] = [
    "file", "path", "dir", "stdin", "name", "type", "sock", "length", "helper",
];
const SCHEMES: [&str; 5] = ["bearer", "basic", "token", "digest", "negotiate"];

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
    match &bytes[sign..] {
        [b'=', b'=', ..] | [b':', b':' | b'/', ..] | [] => None,
        [b'=', ..] if names_a_secret(name) => {
            let start = if sign > after_quotes {
                skip_blanks(bytes, sign + 1)
            } else {
                sign + 1
            };
            let value = value_at(bytes, start);
            let end =
                quoted_assignment_end(text, &name_at).map_or(value.end, |end| end.max(value.end));
            Some(past_scheme(text, value.start..end))
        }
        // `src/auth.rs:12` and `PASS: test_x` name no value.
        [b':', ..] if names_a_secret(name) && name != "PASS" && !is_path(text, &name_at, sign) => {
            let start = skip_blanks(bytes, sign + 1);
            let lower = name.to_ascii_lowercase();
            let is_header = after_quotes == name_at.end
                && (lower.ends_with("authorization") || lower.ends_with("cookie"));
            let rest_of_header = || {
                start
                    ..run_end(bytes, start, |byte| !matches!(byte, b'\n' | b'"' | b'\''))
                        .max(value_at(bytes, start).end)
            };
            Some(past_scheme(
                text,
                if is_header {
                    rest_of_header()
                } else {
                    value_at(bytes, start)
                },
            ))
        }
        _ if sign == after_quotes => None,
        [b'-' | b'<', ..] => None,
        _ if name.eq_ignore_ascii_case("bearer") => {
            Some(value_at(bytes, sign)).filter(|value| value.len() >= 6)
        }
        _ if takes_a_secret_argument(name) => Some(value_at(bytes, sign)),
        // SQL: `PASSWORD '…'`, `IDENTIFIED BY '…'`.
        [b'\'', ..] if name.eq_ignore_ascii_case("password") => Some(value_at(bytes, sign)),
        [b'b' | b'B', b'y' | b'Y', b' ', ..] if name.eq_ignore_ascii_case("identified") => {
            Some(value_at(bytes, sign + 3))
        }
        _ => None,
    }
}

/// In `-e 'PASSWORD=two words'` the value runs to the quote. In `sh -c 'TOKEN=x make'` it does not.
fn quoted_assignment_end(text: &str, name: &Range<usize>) -> Option<usize> {
    let before = text[..name.start].strip_suffix(['"', '\''])?;
    let is_script = before.ends_with(" -c ") || before.ends_with(" -lc ");
    let opens = before.ends_with([' ', '=']) && !is_script && text[name.end..].starts_with('=');
    opens.then(|| closing_quote(text.as_bytes(), before.len()))?
}

fn is_path(text: &str, name: &Range<usize>, colon: usize) -> bool {
    let has_line_number = text
        .as_bytes()
        .get(colon + 1)
        .is_some_and(u8::is_ascii_digit);
    text[..name.start].ends_with('/') || (has_line_number && text[name.clone()].contains('.'))
}

/// `--token X`, and the key of `aws configure set aws_secret_access_key X`.
fn takes_a_secret_argument(name: &str) -> bool {
    let is_option = name.starts_with('-') && !name.starts_with("--no-") && !name.starts_with("---");
    let is_setting = || {
        let lower = name.to_ascii_lowercase();
        [
            "_access_key",
            "session_token",
            "authtoken",
            "api_key",
            ".password",
            ".token",
        ]
        .iter()
        .any(|end| lower.ends_with(end))
    };
    (is_option && names_a_secret(name)) || (name.len() > 6 && is_setting())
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

pub(super) fn names_a_secret(name: &str) -> bool {
    if name.len() > 200 || matches!(name, "PWD" | "OLDPWD") {
        return false;
    }
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for character in name.chars() {
        if after_lower && character.is_ascii_uppercase() {
            spaced.push('_');
        }
        after_lower = character.is_ascii_lowercase();
        spaced.push(character.to_ascii_lowercase());
    }
    let parts = || {
        spaced
            .split(['_', '-', '.'])
            .map(|part| part.trim_end_matches(|c: char| c.is_ascii_digit()))
    };
    if parts()
        .next_back()
        .is_some_and(|last| HARMLESS_ENDINGS.contains(&last))
    {
        return false;
    }
    // In `SSHPASS` and `MASTERKEY` nothing marks where the parts meet.
    let is_variable_name = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    parts().any(|part| {
        SECRET_PARTS.contains(&part)
            || part.ends_with("token")
            || SECRET_STEMS.iter().any(|stem| part.contains(stem))
            || (is_variable_name && ["key", "pass", "pwd"].iter().any(|end| part.ends_with(end)))
    })
}
