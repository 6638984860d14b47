//! Asking the vendor's own program for a quota that no status line or log has told lately.
//!
//! All processes share one lock and one record of attempts per account, so an account is asked at
//! most every five minutes however many reins are running, and less often after a failure.

mod agy;
mod claude;
mod codex;
mod program;

use std::ffi::OsString;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::{fs, io, thread};

use anyhow::{Context, Result};
use jiff::{SignedDuration, Timestamp};
use reins_config::files::write_atomic;
use reins_config::{Paths, Switch, name_for_path};
use serde::{Deserialize, Serialize};

use self::program::Program;
use super::{Reading, Store};
use crate::lock::wait_for_lock;
use crate::{Account, Accounts, Agent, Settings};

/// `reins usage` takes this hidden flag with an [`Account`] in JSON, and calls [`Prober::probe`].
pub const PROBE_FLAG: &str = "probe-account";

const INTERVAL: SignedDuration = SignedDuration::from_mins(5);
const AFTER_SIGN_IN_ERROR: SignedDuration = SignedDuration::from_mins(30);
const LONGEST_WAIT: SignedDuration = SignedDuration::from_hours(4);
/// How often [`Prober::start_stale`] looks, however often it is called.
const CHECK_INTERVAL: SignedDuration = SignedDuration::from_secs(30);

/// Why a probe gave no reading. It never quotes the program, whose output could hold anything.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, thiserror::Error)]
pub enum Failure {
    #[error("needs version {0} or later")]
    TooOld(String),
    #[error("not signed in to a plan")]
    SignedOut,
    #[error("rate limited")]
    RateLimited,
    #[error("no answer in time")]
    TimedOut,
    #[error("its answer held no quota")]
    NoFigures,
    #[error("this version takes /usage for a prompt")]
    CostsATurn { version: String },
    #[error("cannot run it: {0}")]
    CannotRun(String),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::CannotRun(error.kind().to_string())
    }
}

impl Failure {
    /// Sorts an answer without figures by what it complains of.
    fn from_answer(text: &str) -> Self {
        let text = text.to_lowercase();
        let mentions = |words: &[&str]| words.iter().any(|word| text.contains(word));
        if mentions(&[
            "429",
            "too many requests",
            "rate limited",
            "rate_limit_error",
        ]) {
            Self::RateLimited
        } else if mentions(&[
            "401",
            "sign in",
            "signed in",
            "sign-in",
            "log in",
            "logged in",
            "login",
            "authenticat",
        ]) {
            Self::SignedOut
        } else {
            Self::NoFigures
        }
    }
}

/// The latest attempt at one account.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Attempt {
    pub started_at: Timestamp,
    /// In a row.
    pub failures: u32,
    pub failure: Option<Failure>,
}

impl Attempt {
    fn wait(&self) -> SignedDuration {
        let first = if self.failure == Some(Failure::SignedOut) {
            AFTER_SIGN_IN_ERROR
        } else {
            INTERVAL
        };
        (first * (1 << self.failures.saturating_sub(1).min(8))).min(LONGEST_WAIT)
    }

    pub fn next_at(&self) -> Timestamp {
        self.started_at
            .checked_add(self.wait())
            .unwrap_or(self.started_at)
    }

    /// A start far in the future means that the clock was set back.
    fn allows_another(&self, now: Timestamp) -> bool {
        now.duration_since(self.started_at).abs() >= self.wait()
    }
}

pub struct Prober {
    paths: Paths,
    accounts: Vec<Account>,
    search_path: OsString,
    checked_at: Option<Timestamp>,
}

impl Prober {
    /// Probes nothing if `usage.probe` is false.
    pub fn new(paths: &Paths, settings: &Settings, accounts: &Accounts) -> Self {
        let has_source = |account: &&Account| settings.probe && account.agent != Agent::Gemini;
        Self {
            paths: paths.clone(),
            accounts: accounts.iter().filter(has_source).cloned().collect(),
            search_path: std::env::var_os("PATH").unwrap_or_default(),
            checked_at: None,
        }
    }

    pub fn only(mut self, agent: Option<Agent>) -> Self {
        self.accounts
            .retain(|account| agent.is_none_or(|agent| agent == account.agent));
        self
    }

    /// Starts a probe for each account in use whose readings are stale, and returns at once.
    /// It may be called on every frame.
    pub fn start_stale(&mut self, now: Timestamp) {
        if self
            .checked_at
            .is_some_and(|checked| now.duration_since(checked).abs() < CHECK_INTERVAL)
        {
            return;
        }
        self.checked_at = Some(now);
        if Switch::new(&self.paths).is_off(None) {
            return;
        }
        for account in self
            .accounts
            .iter()
            .filter(|account| account.root.is_dir() && self.is_due(account, now))
        {
            match start_detached(account) {
                Ok(mut child) => drop(thread::spawn(move || child.wait())),
                Err(error) => tracing::debug!("cannot start a quota probe: {error}"),
            }
        }
    }

    /// Probes every stale account, and waits for those probes and any that others have started.
    pub fn probe_stale(&self, now: Timestamp) -> Result<()> {
        let due = self
            .accounts
            .iter()
            .filter(|account| self.is_due(account, now));
        let children: io::Result<Vec<_>> = due.map(start_detached).collect();
        for mut child in children.context("cannot start a quota probe")? {
            child.wait()?;
        }
        let tried = self
            .accounts
            .iter()
            .filter(|account| self.attempt(account).is_some());
        tried
            .map(|account| self.lock(account))
            .try_for_each(|lock| lock.map(drop))
    }

    /// Probes `account` in this process, if it is still due once no other is doing so.
    pub fn probe(&self, account: &Account) -> Result<()> {
        let Some(program) = Program::find(account, &self.search_path) else {
            return Ok(());
        };
        let (record, _lock) = (self.record_path(account), self.lock(account)?);
        let started_at = Timestamp::now();
        if !self.is_due(account, started_at) {
            return Ok(());
        }
        let previous = self.attempt(account).unwrap_or_default();
        let save = |failures, failure| -> Result<()> {
            Ok(write_atomic(
                &record,
                &serde_json::to_vec(&Attempt {
                    started_at,
                    failures,
                    failure,
                })?,
            )?)
        };
        // Saved first, so that a probe that is killed still counts.
        save(previous.failures, previous.failure.clone())?;
        match ask(&program, account, previous.failure) {
            Ok(readings) => {
                Store::new(&self.paths).record(readings)?;
                save(0, None)
            }
            Err(failure) => save(previous.failures.saturating_add(1), Some(failure)),
        }
    }

    /// The accounts whose latest probe failed, and that have had no reading since.
    pub fn failures(&self) -> Vec<(Account, Attempt)> {
        let failed = self.accounts.iter().filter_map(|account| {
            let attempt = self
                .attempt(account)
                .filter(|attempt| attempt.failure.is_some())?;
            let superseded = self
                .readings(account)
                .iter()
                .any(|reading| reading.seen_at > attempt.started_at);
            (!superseded).then(|| (account.clone(), attempt))
        });
        failed.collect()
    }

    fn is_due(&self, account: &Account, now: Timestamp) -> bool {
        self.attempt(account)
            .is_none_or(|attempt| attempt.allows_another(now))
            && !self
                .readings(account)
                .iter()
                .any(|reading| reading.age(now) < INTERVAL && !reading.has_expired(now))
            && Program::find(account, &self.search_path).is_some()
    }

    fn readings(&self, account: &Account) -> Vec<Reading> {
        let mut readings = Store::new(&self.paths).load().state.readings;
        readings
            .retain(|reading| reading.agent == account.agent && reading.account == account.root);
        readings
    }

    fn attempt(&self, account: &Account) -> Option<Attempt> {
        serde_json::from_slice(&fs::read(self.record_path(account)).ok()?).ok()
    }

    fn lock(&self, account: &Account) -> Result<fs::File> {
        wait_for_lock(&self.record_path(account).with_extension("lock"))
    }

    fn record_path(&self, account: &Account) -> PathBuf {
        self.paths.data_dir.join(format!(
            "probes/{}-{}.json",
            account.agent,
            name_for_path(&account.root)
        ))
    }
}

fn ask(
    program: &Program,
    account: &Account,
    previous: Option<Failure>,
) -> Result<Vec<Reading>, Failure> {
    type Ask = fn(&Program, &Account, &str) -> Result<Vec<Reading>, Failure>;
    let (oldest, ask): (_, Ask) = match account.agent {
        Agent::Claude => (claude::OLDEST_VERSION, claude::ask),
        Agent::Codex => (codex::OLDEST_VERSION, codex::ask),
        Agent::Agy => (agy::OLDEST_VERSION, agy::ask),
        Agent::Gemini => return Err(Failure::NoFigures),
    };
    let dotted = |version: [u32; 3]| version.map(|part| part.to_string()).join(".");
    let version = dotted(
        program
            .version()?
            .filter(|version| *version >= oldest)
            .ok_or_else(|| Failure::TooOld(dotted(oldest)))?,
    );
    let costs_a_turn = Failure::CostsATurn {
        version: version.clone(),
    };
    if previous.as_ref() == Some(&costs_a_turn) {
        return Err(costs_a_turn);
    }
    ask(program, account, &version)
}

/// The first JSON object with one of these keys in a program's output, else null. Notices may
/// surround it, and they can hold braces or be JSON themselves.
fn json_in(output: &str, keys: &[&str]) -> serde_json::Value {
    let mut rest = output;
    while let Some(at) = rest.find('{') {
        let mut values = serde_json::Deserializer::from_str(&rest[at..]).into_iter();
        let length = match values.next() {
            Some(Ok(serde_json::Value::Object(object))) => {
                if keys.iter().any(|key| object.contains_key(*key)) {
                    return object.into();
                }
                values.byte_offset()
            }
            _ => 1,
        };
        rest = &rest[at + length..];
    }
    serde_json::Value::Null
}

/// A probe has a process of its own, so that its time limit holds even if the caller is killed.
fn start_detached(account: &Account) -> io::Result<Child> {
    Command::new(std::env::current_exe()?)
        .args([
            "usage",
            &format!("--{PROBE_FLAG}"),
            &serde_json::to_string(account)?,
        ])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .process_group(0)
        .spawn()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn waits_double_after_each_failure_up_to_a_limit() {
        let minutes = |failures, failure| {
            Attempt {
                failures,
                failure,
                ..Attempt::default()
            }
            .wait()
            .as_mins()
        };
        assert_eq!(minutes(0, None), 5);
        assert_eq!(
            [1, 2, 3, u32::MAX].map(|failures| minutes(failures, Some(Failure::RateLimited))),
            [5, 10, 20, 240]
        );
        assert_eq!(minutes(1, Some(Failure::SignedOut)), 30);
    }

    #[test]
    fn the_answer_is_found_among_notices() {
        let output = "loading {config}\n{\"log\": {\"result\": 0}}\n{\n\"result\": 1}\nbye {";
        assert_eq!(json_in(output, &["result"])["result"], 1);
        assert!(json_in(output, &["command"]).is_null());
    }

    #[test]
    fn throttling_is_not_taken_for_a_lost_login() {
        assert_eq!(
            Failure::from_answer("HTTP 429 while checking your login"),
            Failure::RateLimited
        );
        assert_eq!(Failure::from_answer("Not logged in"), Failure::SignedOut);
    }
}
