//! What Claude Code and Antigravity give their status line command on stdin.

use std::path::{Path, PathBuf};

use jiff::{SignedDuration, Timestamp};
use reins_config::Paths;
use serde_json::Value;

use super::reading::{DAY, FIVE_HOURS, WEEK, reset_time};
use super::store::{SessionNote, State};
use super::{Reading, Source, Store};
use crate::accounts::resolved;
use crate::digest::Digest;
use crate::logs::json::{repair_unicode, without_bom};
use crate::{Accounts, Agent};

/// Every part is optional: what is missing or has another shape is unknown.
#[derive(Debug)]
pub struct StatusInput {
    fields: Value,
    agent: Agent,
}

impl StatusInput {
    /// Without an `agent`, the input's shape tells which one sent it.
    pub fn parse(input: &[u8], agent: Option<Agent>) -> serde_json::Result<Self> {
        let input = without_bom(input);
        let fields = serde_json::from_slice(repair_unicode(input).as_deref().unwrap_or(input))?;
        let fields = Value::Object(fields);
        let is_antigravity = fields["quota"].is_object()
            || fields["product"]
                .as_str()
                .is_some_and(|name| name.starts_with("antigravity"));
        let agent = agent.unwrap_or(if is_antigravity {
            Agent::Agy
        } else {
            Agent::Claude
        });
        Ok(Self { fields, agent })
    }

    fn text(&self, pointer: &str) -> Option<&str> {
        self.fields
            .pointer(pointer)?
            .as_str()
            .filter(|text| !text.is_empty())
    }

    fn number(&self, pointer: &str) -> Option<f64> {
        self.fields
            .pointer(pointer)?
            .as_f64()
            .filter(|number| *number >= 0.0)
    }

    pub fn folder(&self) -> Option<&Path> {
        self.text("/workspace/current_dir")
            .or_else(|| self.text("/cwd"))
            .map(Path::new)
    }

    pub fn model(&self) -> Option<&str> {
        ["/model/display_name", "/model/id", "/model"]
            .into_iter()
            .find_map(|pointer| self.text(pointer))
    }

    /// The client's own figure for the session, in US dollars.
    pub fn cost(&self) -> Option<f64> {
        self.number("/cost/total_cost_usd")
    }

    pub fn context_percent(&self) -> Option<f64> {
        self.number("/context_window/used_percentage").or_else(|| {
            let usage = self.fields["context_window"]["current_usage"].as_object()?;
            let prompt: f64 = usage
                .iter()
                .filter(|(name, _)| name.ends_with("input_tokens"))
                .filter_map(|(_, count)| count.as_f64())
                .sum();
            Some(prompt * 100.0 / self.context_window()? as f64)
        })
    }

    fn context_window(&self) -> Option<u64> {
        self.number("/context_window/context_window_size")
            .map(|size| size as u64)
            .filter(|&size| size > 0)
    }

    /// The folder that the transcript is in, else the one that the client's environment selects.
    fn account(&self, accounts: &Accounts) -> PathBuf {
        let agent = self.agent;
        let own = || accounts.iter().filter(|account| account.agent == agent);
        let from_transcript = self
            .text("/transcript_path")
            .filter(|_| agent == Agent::Claude)
            .and_then(|path| {
                let projects = Path::new(path)
                    .ancestors()
                    .skip(2)
                    .find(|folder| folder.ends_with("projects"))?;
                projects.parent().filter(|root| root.is_dir()).map(resolved)
            });
        let selected = own().next();
        let is_known = |root: &PathBuf| own().any(|account| account.root == *root);
        let from_transcript = from_transcript.filter(|root| {
            is_known(root) || selected.is_some_and(|account| account.chosen_as.is_none())
        });
        from_transcript
            .or_else(|| selected.map(|account| account.root.clone()))
            .unwrap_or_default()
    }

    fn readings(&self, account: &Path, now: Timestamp) -> Vec<Reading> {
        let windows = |name: &str| self.fields[name].as_object().into_iter().flatten();
        let claude = windows("rate_limits").filter_map(|(name, window)| {
            let lengths = [("five_hour", FIVE_HOURS), ("seven_day", WEEK)];
            let known = lengths
                .into_iter()
                .find_map(|(prefix, minutes)| Some((name.strip_prefix(prefix)?, minutes)));
            let pool = known
                .map_or(name.as_str(), |(rest, _)| rest)
                .trim_start_matches('_');
            Some(Reading {
                pool: (!pool.is_empty()).then(|| pool.to_owned()),
                window_minutes: known.map(|(_, minutes)| minutes),
                resets_at: reset_time(&window["resets_at"]),
                ..Reading::new(
                    Agent::Claude,
                    account,
                    window["used_percentage"].as_f64()?,
                    now,
                    Source::Statusline,
                )?
            })
        });
        let antigravity = windows("quota").filter_map(|(id, bucket)| {
            antigravity_bucket(id, bucket, account, now, Source::Statusline)
        });
        claude.chain(antigravity).collect()
    }

    /// The account's current readings: this input's, merged with what other sessions have seen.
    /// With `record`, the input's are stored too. That takes no lock, and a failure is only logged.
    pub fn quotas(
        &self,
        paths: &Paths,
        accounts: &Accounts,
        record: bool,
        now: Timestamp,
    ) -> Vec<Reading> {
        let (store, account) = (Store::new(paths), self.account(accounts));
        let mut loaded = store.load();

        // An idle session repeats its last figures. They are new only if it has had a reply since.
        let counters = [
            "/cost/total_api_duration_ms",
            "/context_window/total_input_tokens",
            "/context_window/total_output_tokens",
        ];
        let add_counter =
            |digest: Digest, pointer| digest.and(self.number(pointer).unwrap_or(0.0).to_le_bytes());
        let activity = counters
            .into_iter()
            .fold(Digest::of(""), add_counter)
            .finish();
        let note = SessionNote {
            noted_ms: now.as_millisecond(),
            activity,
            context_window: self.context_window(),
        };
        let session = self.text("/session_id");
        let previous = session.and_then(|id| loaded.state.session(id)).copied();
        let confirmed = previous.is_some_and(|previous| previous.activity != activity);
        let is_repeat = previous.is_some_and(|previous| {
            SessionNote {
                noted_ms: note.noted_ms,
                ..previous
            } == note
        });

        let readings = self
            .readings(&account, now)
            .into_iter()
            .map(|reading| Reading {
                confirmed,
                ..reading
            });
        let news = State::of(
            readings.collect(),
            session.filter(|_| !is_repeat).map(|id| (id, note)),
        );
        if !record {
            loaded.state.merge(news);
        } else if let Err(error) = store.update(&mut loaded, news, now) {
            tracing::debug!("cannot store quota readings: {error}");
        }
        let agent = self.agent;
        loaded.state.readings.retain(|reading| {
            reading.agent == agent && reading.account == account && !reading.has_expired(now)
        });
        loaded.state.readings
    }
}

/// One of Antigravity's buckets, whose id is a pool and a length, such as `gemini-5h`.
pub(super) fn antigravity_bucket(
    id: &str,
    bucket: &Value,
    account: &Path,
    now: Timestamp,
    source: Source,
) -> Option<Reading> {
    let minutes = |length: &str| match length {
        "weekly" => Some(WEEK),
        "daily" => Some(DAY),
        _ => length
            .strip_suffix('h')?
            .parse::<u32>()
            .ok()?
            .checked_mul(60)
            .filter(|&minutes| minutes > 0),
    };
    let split = id
        .rsplit_once('-')
        .and_then(|(pool, length)| Some((pool, minutes(length)?)));
    let counted_down = || {
        now.checked_add(SignedDuration::from_secs(
            bucket["reset_in_seconds"].as_f64()? as i64,
        ))
        .ok()
    };
    Some(Reading {
        pool: Some(split.map_or(id, |(pool, _)| pool).to_owned()),
        window_minutes: split.map(|(_, minutes)| minutes),
        resets_at: reset_time(&bucket["reset_time"]).or_else(counted_down),
        ..Reading::new(
            Agent::Agy,
            account,
            (1.0 - bucket["remaining_fraction"].as_f64()?) * 100.0,
            now,
            source,
        )?
    })
}
