//! A node's name as `ssh` takes it.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// `node`, `@node`, `user@node` or `ssh://user@node:port`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(String);

#[derive(Debug, thiserror::Error)]
#[error("{0:?} is not a host: write NAME, @NAME, USER@NAME or ssh://USER@NAME:PORT")]
pub struct BadAddress(String);

impl Address {
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

impl FromStr for Address {
    type Err = BadAddress;

    fn from_str(text: &str) -> Result<Self, BadAddress> {
        let address = text.strip_prefix('@').unwrap_or(text);
        // ssh hands these names to the shell of a ProxyCommand, and reads a dash as an option.
        let is_name = |part: &str| {
            let plain = |c: char| c.is_ascii_alphanumeric() || "._-+:%[]".contains(c);
            !part.is_empty() && !part.starts_with('-') && part.chars().all(plain)
        };
        let valid = address
            .strip_prefix("ssh://")
            .unwrap_or(address)
            .split('@')
            .all(is_name);
        valid
            .then(|| Self(address.into()))
            .ok_or_else(|| BadAddress(text.into()))
    }
}

impl TryFrom<String> for Address {
    type Error = BadAddress;

    fn try_from(text: String) -> Result<Self, BadAddress> {
        text.parse()
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn accepts_what_ssh_calls_a_destination() {
        assert_eq!("@x600".parse::<Address>().unwrap().as_str(), "x600");
        for text in [
            "x600",
            "me@gpu-1.example",
            "ssh://me@node:2222",
            "me@corp@node",
            "fe80::1%lo",
        ] {
            assert_eq!(text.parse::<Address>().unwrap().as_str(), text);
        }
    }

    #[test]
    fn refuses_options_and_shell_text() {
        for text in [
            "", "@", "me@", "-v", "@-v", "me@-v", "ssh://-v", "a b", "a;b", "$(a)", "a\n",
        ] {
            assert!(text.parse::<Address>().is_err(), "{text:?}");
        }
    }
}
