//! Secrets that only the program gives away: `-p` is a password to `mysql` and a port to `ssh`.

use std::ops::Range;

use super::{Found, is_variable, runs, value_at};

#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `-p X`, `-pX` and `--option=X`.
    Any,
    /// Only `-pX`: a bare `-p` prompts.
    Attached,
    /// As `Any`, with a value of `user:password`.
    AfterColon,
}

/// A word that names the program or subcommand, its options that take a secret, and their form.
const OPTIONS: &[(&[&str], &[&str], Form)] = &[
    (
        &[
            "mysql",
            "mysqldump",
            "mysqladmin",
            "mariadb",
            "mariadb-dump",
            "7z",
            "7za",
            "unrar",
        ],
        &["-p"],
        Form::Attached,
    ),
    (
        &[
            "sshpass",
            "login",
            "mongo",
            "mongosh",
            "mongodump",
            "mongorestore",
            "twine",
        ],
        &["-p"],
        Form::Any,
    ),
    (&["redis-cli", "valkey-cli"], &["-a"], Form::Any),
    (
        &[
            "sqlcmd",
            "zip",
            "unzip",
            "ipmitool",
            "mosquitto_pub",
            "mosquitto_sub",
        ],
        &["-P"],
        Form::Any,
    ),
    (&["ldapsearch", "ldapmodify", "ldapadd"], &["-w"], Form::Any),
    (
        &["openssl", "keytool"],
        &["-k", "-passin", "-passout", "-storepass", "-keypass"],
        Form::Any,
    ),
    (
        &["secret", "put-parameter", "secretsmanager"],
        &["-b", "--body", "--from-literal", "--value"],
        Form::Any,
    ),
    (&["ssh-keygen"], &["-N", "-P"], Form::Any),
    (&["curl"], &["-b"], Form::Any),
    (
        &["curl", "http", "https", "xh"],
        &["-u", "-U", "-a", "--user", "--proxy-user"],
        Form::AfterColon,
    ),
];

pub(super) fn find(text: &str, found: &mut Found) {
    let bytes = text.as_bytes();
    let is_word_byte =
        |byte: u8| !byte.is_ascii_whitespace() && !matches!(byte, b';' | b'&' | b'|' | b'(' | b'`');
    let mut named = [false; OPTIONS.len()];
    let mut previous: [Range<usize>; 2] = [0..0, 0..0];
    let mut covered = 0;
    for word_at in runs(bytes, is_word_byte) {
        let gap = &text[previous[1].end..word_at.start];
        let after_backslash = &text[previous[1].clone()] == "\\";
        // `&` and `;` also occur inside quoted URLs and headers, so only these end a command.
        if gap.contains("&&")
            || (gap.starts_with("; ") && !text[previous[1].clone()].contains('='))
            || gap.contains(" |")
            || (gap.contains('\n') && !after_backslash)
        {
            named.fill(false);
        }
        let word = text[word_at.clone()].trim_start_matches(['"', '\'']);
        let mut secret = None;
        if word_at.start < covered {
            // Inside a quoted secret.
        } else if word.starts_with('-') {
            let rules = OPTIONS.iter().zip(named).filter(|(_, named)| *named);
            let options = rules.flat_map(|((_, options, form), _)| {
                options.iter().map(move |option| (*option, *form))
            });
            secret = options.into_iter().find_map(|(option, form)| {
                value_of(text, word_at.end - word.len(), word, option, form)
            });
        } else if matches!(
            previous.clone().map(|at| &text[at]),
            ["cargo" | "vault", "login"]
        ) {
            secret = Some(word_at.clone());
        } else {
            let program = word.rsplit(['/', '"', '\'']).next().unwrap_or(word);
            for (rule, named) in OPTIONS.iter().zip(&mut named) {
                *named |= rule.0.contains(&program);
            }
        }
        if let Some(secret) = secret.filter(|secret| !is_variable(&bytes[secret.clone()])) {
            covered = secret.end;
            found.push(secret);
        }
        previous = [previous[1].clone(), word_at];
    }
    find_piped_passwords(text, found);
}

fn value_of(
    text: &str,
    start: usize,
    word: &str,
    option: &str,
    form: Form,
) -> Option<Range<usize>> {
    let bytes = text.as_bytes();
    // curl's `-su user:password` bundles switches before the option.
    let bundled = form == Form::AfterColon
        && option.len() == 2
        && word.len() <= 6
        && word.ends_with(&option[1..])
        && word[1..].bytes().all(|byte| byte.is_ascii_alphabetic());
    let rest = if bundled {
        ""
    } else {
        word.strip_prefix(option)?
    };
    let value = match rest.bytes().next() {
        None if form == Form::Attached => return None,
        None => value_at(bytes, super::skip_blanks(bytes, start + word.len())),
        Some(b'=') => value_at(bytes, start + option.len() + 1),
        Some(_) if option.len() == 2 => value_at(bytes, start + 2),
        Some(_) => return None,
    };
    if form != Form::AfterColon {
        return Some(value);
    }
    let colon = value.start + text[value.clone()].find(':')?;
    // With no password, the user name is the key.
    Some(if colon + 1 == value.end {
        value.start..colon
    } else {
        colon + 1..value.end
    })
}

/// `echo X | docker login --password-stdin`, and the same with a here-string.
fn find_piped_passwords(text: &str, found: &mut Found) {
    let mut line_start = 0;
    for line in text.split_inclusive('\n') {
        let reads_password = [
            "--password-stdin",
            "--with-token",
            "sudo -S",
            "chpasswd",
            "secret set",
            "secret put",
            "env add",
        ];
        if reads_password.iter().any(|sign| line.contains(sign)) {
            let printed = ["echo ", "printf "].iter().filter_map(|printer| {
                let start = line.find(printer)? + printer.len();
                Some(start..start + line[start..].find(" |").or(line[start..].find('|'))?)
            });
            let here_string = line
                .find("<<<")
                .map(|at| value_at(line.as_bytes(), super::skip_blanks(line.as_bytes(), at + 3)));
            for range in printed.chain(here_string) {
                if !is_variable(line[range.clone()].trim_matches('"').as_bytes()) {
                    found.push(line_start + range.start..line_start + range.end);
                }
            }
        }
        line_start += line.len();
    }
}
