//! Which names are those of secrets.

/// A name with one of these anywhere in it is a secret's.
const STEMS: [&str; 9] = [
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
const PARTS: [&str; 13] = [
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
/// Alone and in lower case, these are everyday words too.
const EVERYDAY: [&str; 6] = ["key", "keys", "auth", "pat", "sig", "signature"];
/// A name that ends so says where a secret is, or something about it.
const HARMLESS_ENDINGS: [&str; 11] = [
    "file",
    "path",
    "dir",
    "stdin",
    "name",
    "type",
    "sock",
    "length",
    "helper",
    "checking",
    "authentication",
];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Telling {
    Surely,
    /// Only a value that looks the part is a secret.
    Perhaps,
}

pub(super) fn telling(name: &str) -> Option<Telling> {
    if !(2..=200).contains(&name.len()) || matches!(name, "PWD" | "OLDPWD") {
        return None;
    }
    let mut spaced = String::with_capacity(name.len() + 4);
    let mut after_lower = false;
    for character in name.trim_start_matches('-').chars() {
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
    // In `SSHPASS` and `MASTERKEY` nothing marks where the parts meet.
    let is_variable_name = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let tells = parts().any(|part| {
        PARTS.contains(&part)
            || part.ends_with("token")
            || (part.len() >= 6 && STEMS.iter().any(|stem| part.contains(stem)))
            || (is_variable_name && ["key", "pass", "pwd"].iter().any(|end| part.ends_with(end)))
    });
    if !tells
        || parts()
            .next_back()
            .is_some_and(|last| HARMLESS_ENDINGS.contains(&last))
    {
        return None;
    }
    Some(
        if EVERYDAY.contains(&spaced.as_str()) && !is_variable_name {
            Telling::Perhaps
        } else {
            Telling::Surely
        },
    )
}
