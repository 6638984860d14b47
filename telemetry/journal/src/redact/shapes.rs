//! Secrets that their own shape gives away: vendors' key prefixes, URL passwords, private keys.

use memchr::memmem;

use super::{Found, is_variable, run_end, runs};

/// A prefix, and the least number of characters that a real key has after it.
pub(super) const KEY_PREFIXES: &[(&str, usize)] = &[
    ("sk-", 20),
    ("sk_live_", 10),
    ("sk_test_", 10),
    ("rk_live_", 10),
    ("rk_test_", 10),
    ("whsec_", 16),
    ("ghp_", 16),
    ("gho_", 16),
    ("ghu_", 16),
    ("ghs_", 16),
    ("ghr_", 16),
    ("github_pat_", 16),
    ("glpat-", 16),
    ("gldt-", 16),
    ("glrt-", 16),
    ("glsa_", 20),
    ("xoxb-", 10),
    ("xoxp-", 10),
    ("xoxa-", 10),
    ("xoxr-", 10),
    ("xoxs-", 10),
    ("xoxe-", 10),
    ("xapp-", 10),
    ("AKIA", 16),
    ("ASIA", 16),
    ("AIza", 30),
    ("GOCSPX-", 16),
    ("ya29.", 20),
    ("npm_", 30),
    ("pypi-", 30),
    ("hf_", 30),
    ("gsk_", 30),
    ("xai-", 30),
    ("pplx-", 30),
    ("r8_", 30),
    ("dop_v1_", 30),
    ("dckr_pat_", 20),
    ("shpat_", 20),
    ("lin_api_", 20),
    ("ntn_", 30),
    ("sbp_", 30),
    ("tskey-", 16),
    ("hvs.", 20),
    ("SG.", 30),
    ("AGE-SECRET-KEY-", 20),
    ("eyJ", 24),
];

/// Webhook addresses whose path is the credential.
const SECRET_PATHS: [&str; 3] = [
    "hooks.slack.com/services/",
    "discord.com/api/webhooks/",
    "api.telegram.org/bot",
];

pub(super) fn find(text: &str, found: &mut Found) {
    find_keys(text, found);
    find_url_credentials(text, found);
    find_private_keys(text, found);
    find_database_passwords(text, found);
}

fn is_key_byte(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn find_keys(text: &str, found: &mut Found) {
    let bytes = text.as_bytes();
    for run in runs(bytes, is_key_byte).filter(|run| run.len() >= 15) {
        // A key may follow an option letter or a `%20`, but `task-…` holds no `sk-` key.
        let follows_flag = |at: usize| {
            at == run.start + 2 && (bytes[run.start] == b'-' || text[..run.start].ends_with('%'))
        };
        let starts = run.clone().filter(|&at| {
            at == run.start || !bytes[at - 1].is_ascii_alphanumeric() || follows_flag(at)
        });
        for start in starts {
            let candidate = &text[start..run.end];
            let is_key = |&(prefix, least): &(&str, usize)| {
                candidate.strip_prefix(prefix).is_some_and(|rest| {
                    rest.len() >= least && (prefix.len() > 4 || !reads_as_words(rest))
                })
            };
            if KEY_PREFIXES.iter().any(is_key) {
                found.push(start..run.end);
                break;
            }
        }
    }
}

/// `npm_config_fetch_retry_maxtimeout_ms` is a name: short lower-case words between separators.
fn reads_as_words(rest: &str) -> bool {
    let words = rest.split(['_', '-', '.']).take(32);
    words
        .into_iter()
        .all(|word| word.len() < 14 && word.bytes().all(|byte| byte.is_ascii_lowercase()))
}

fn find_url_credentials(text: &str, found: &mut Found) {
    let bytes = text.as_bytes();
    let ends_url = |byte: u8| byte.is_ascii_whitespace() || matches!(byte, b'"' | b'\'' | b'`');
    let mut schemes = memmem::find_iter(bytes, b"://").peekable();
    while let Some(scheme) = schemes.next() {
        let start = scheme + 3;
        let before_next = &bytes[..schemes.peek().copied().unwrap_or(bytes.len()).max(start)];
        let url = &text[start..run_end(before_next, start, |byte| !ends_url(byte))];
        if let Some(prefix) = SECRET_PATHS.iter().find(|prefix| url.starts_with(**prefix)) {
            found.push(start + prefix.len()..start + url.len());
        }
        let authority = url.split('/').next().unwrap_or(url);
        // People leave `/` unescaped in passwords, so look past it unless the colon starts a port.
        let has_port = authority
            .rsplit_once(':')
            .is_none_or(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
        let Some(at) = authority
            .rfind('@')
            .or_else(|| url.find('@').filter(|_| !has_port))
        else {
            continue;
        };
        match url[..at].split_once(':') {
            Some((user, password)) if !is_variable(password.as_bytes()) => {
                let user_is_token = user.len() >= 20 || password.is_empty();
                found.push(
                    if user_is_token {
                        start
                    } else {
                        start + user.len() + 1
                    }..start + at,
                );
            }
            None if at >= 16 && !is_variable(&url.as_bytes()[..at]) => {
                found.push(start..start + at)
            }
            _ => {}
        }
    }
}

/// Go's MySQL driver takes `user:password@tcp(host)/database`.
fn find_database_passwords(text: &str, found: &mut Found) {
    let mut searched = 0;
    for at in memmem::find_iter(text.as_bytes(), b"@tcp(") {
        let word = text[searched..at]
            .rsplit([' ', '\n', '"', '\''])
            .next()
            .unwrap_or_default();
        found.extend(
            word.split_once(':')
                .map(|(_, password)| at - password.len()..at),
        );
        searched = at;
    }
}

fn find_private_keys(text: &str, found: &mut Found) {
    let mut at = 0;
    while let Some(offset) = text[at..].find("-----BEGIN ") {
        let kind_start = at + offset + "-----BEGIN ".len();
        at = run_end(text.as_bytes(), kind_start, |byte| {
            byte.is_ascii_alphanumeric() || byte == b' '
        });
        if text[kind_start..at].contains("PRIVATE KEY") {
            let body = run_end(text.as_bytes(), at, |byte| byte == b'-');
            at = text[body..]
                .find("-----END ")
                .map_or(text.len(), |length| body + length);
            found.push(body..at);
        }
    }
}
