//! Where each agent keeps its files. One folder is one login, so it also names the account.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Agent, Settings};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Account {
    pub agent: Agent,
    /// Such as `~/.claude`, with symbolic links resolved.
    pub root: PathBuf,
    /// The root as the user spelt it, unless the agent finds it unaided. Claude Code derives its
    /// keychain entry from this text, so a probe must pass on exactly the same.
    pub chosen_as: Option<PathBuf>,
}

impl Account {
    fn usual(agent: Agent, root: PathBuf) -> Self {
        Self {
            agent,
            root: resolved(&root),
            chosen_as: None,
        }
    }

    fn chosen(agent: Agent, root: PathBuf) -> Self {
        let root = std::path::absolute(&root).unwrap_or(root);
        Self {
            agent,
            root: resolved(&root),
            chosen_as: Some(root),
        }
    }

    /// The folders that hold its session logs, at any depth. They need not exist.
    pub fn log_folders(&self) -> Vec<PathBuf> {
        let root = &self.root;
        match self.agent {
            Agent::Claude => vec![root.join("projects")],
            Agent::Codex => vec![root.join("sessions"), root.join("archived_sessions")],
            // GEMINI_DATA_DIR names the folder of projects itself.
            Agent::Gemini if self.chosen_as.is_some() && !root.join("tmp").is_dir() => {
                vec![root.clone()]
            }
            Agent::Gemini => vec![root.join("tmp")],
            Agent::Agy => Vec::new(),
        }
    }
}

pub(crate) fn resolved(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Every account to look at, the one that each agent would use here first.
#[derive(Clone, Debug)]
pub struct Accounts(Vec<Account>);

impl Accounts {
    pub fn from_env(home: &Path, settings: &Settings) -> Self {
        Self::discover(home, settings, |name| std::env::var_os(name))
    }

    pub fn discover(
        home: &Path,
        settings: &Settings,
        env: impl Fn(&str) -> Option<OsString>,
    ) -> Self {
        let folder = |name| {
            env(name)
                .filter(|value| !value.is_empty())
                .map(PathBuf::from)
        };
        let gemini = folder("GEMINI_CLI_HOME")
            .unwrap_or_else(|| home.to_owned())
            .join(".gemini");
        let sources = [
            (
                Agent::Claude,
                "CLAUDE_CONFIG_DIR",
                home.join(".claude"),
                &settings.roots.claude,
            ),
            (
                Agent::Codex,
                "CODEX_HOME",
                home.join(".codex"),
                &settings.roots.codex,
            ),
            (
                Agent::Gemini,
                "GEMINI_DATA_DIR",
                gemini,
                &settings.roots.gemini,
            ),
        ];
        let mut accounts = Self(Vec::new());
        for (agent, variable, usual, extra) in sources {
            let mut chosen = folder(variable).map(split_list).unwrap_or_default();
            if chosen.is_empty() {
                accounts.add(Account::usual(agent, usual));
                if agent == Agent::Claude {
                    let config = folder("XDG_CONFIG_HOME").unwrap_or_else(|| home.join(".config"));
                    chosen.extend(Some(config.join("claude")).filter(|root| root.is_dir()));
                }
            }
            for root in chosen.iter().chain(extra) {
                let root = root
                    .strip_prefix("~")
                    .map_or_else(|_| root.clone(), |rest| home.join(rest));
                accounts.add(Account::chosen(agent, root));
            }
        }
        accounts.add(Account::usual(
            Agent::Agy,
            home.join(".gemini/antigravity-cli"),
        ));
        accounts
    }

    fn add(&mut self, account: Account) {
        if !self
            .iter()
            .any(|known| known.agent == account.agent && known.root == account.root)
        {
            self.0.push(account);
        }
    }

    pub fn iter(&self) -> impl Iterator<Item = &Account> {
        self.0.iter()
    }
}

/// Splits a comma-separated list, unless the comma is part of an existing folder's name.
fn split_list(value: PathBuf) -> Vec<PathBuf> {
    if value.is_dir() {
        return vec![value];
    }
    let parts = value
        .as_os_str()
        .as_bytes()
        .split(|&byte| byte == b',')
        .map(<[u8]>::trim_ascii);
    parts
        .filter(|part| !part.is_empty())
        .map(|part| std::ffi::OsStr::from_bytes(part).into())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn roots(agent: Agent, settings: &Settings, env: &[(&str, &str)]) -> Vec<PathBuf> {
        let lookup = |name: &str| {
            env.iter()
                .find(|(key, _)| *key == name)
                .map(|(_, value)| value.into())
        };
        let accounts = Accounts::discover(Path::new("/nowhere"), settings, lookup);
        accounts
            .iter()
            .filter(|account| account.agent == agent)
            .map(|account| account.root.clone())
            .collect()
    }

    #[test]
    fn a_variable_replaces_the_usual_root_and_settings_add_to_it() {
        let mut settings = Settings::default();
        settings.roots.claude = vec!["~/work".into(), "/a".into()];
        let found = roots(
            Agent::Claude,
            &settings,
            &[("CLAUDE_CONFIG_DIR", "/a, /b,")],
        );
        assert_eq!(found, ["/a", "/b", "/nowhere/work"].map(PathBuf::from));
    }

    #[test]
    fn an_empty_variable_is_unset() {
        let found = roots(Agent::Codex, &Settings::default(), &[("CODEX_HOME", "")]);
        assert_eq!(found, [PathBuf::from("/nowhere/.codex")]);
    }
}
