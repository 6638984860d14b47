//! Codex rollouts.

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::codex_counters::Counters;
use super::codex_lines::{
    Envelope, SessionMeta, SettingsEvent, TokenCount, TurnContext, UsageRecord,
};
use super::files::LogFile;
use super::json;
use super::{Damaged, Findings, Format, Identity, Line, Request, Speaker, Spend, Thread};
use crate::digest::Digest;
use crate::quota::{CodexLimits, Reading, Source};
use crate::{Agent, Tokens};

/// A line's own type comes before its payload, well within this many bytes.
const HEAD_BYTES: usize = 100;
/// A fork writes its parent's events within this time of its start.
const REPLAY_MS: i64 = 2000;
const UUID_CHARS: usize = 36;

#[derive(Default, Serialize, Deserialize)]
struct State {
    counters: Counters,
    model: String,
    context_window: u64,
    fast: Option<bool>,
    /// Stands in for a timestamp that cannot be read.
    latest_ms: Option<i64>,
}

type ReadLine = fn(&mut Codex, &[u8], &mut Findings) -> Result<Option<Line>, Damaged>;

pub(super) struct Codex {
    conversation: Finder<'static>,
    /// A line is parsed only if it holds one of these names, and by that name's reader.
    readers: [(Finder<'static>, ReadLine); 5],
    root: PathBuf,
    fast_by_default: OnceCell<bool>,
    meta: Option<SessionMeta>,
    session: String,
    thread: Thread,
    started_ms: i64,
    speaker: Option<Arc<Speaker>>,
    state: State,
}

/// The thread id at the end of a rollout's name, for a file that has lost its first line.
pub(crate) fn session_in_name(log: &LogFile) -> String {
    let stem = log.stem();
    let id = stem
        .strip_prefix("rollout-")
        .and_then(|rest| rest.get(rest.len().checked_sub(UUID_CHARS)?..));
    id.unwrap_or(&stem).to_owned()
}

impl Codex {
    pub fn new(log: &LogFile) -> Self {
        let session = session_in_name(log);
        Self {
            conversation: Finder::new(b"\"response_item\""),
            readers: [
                (Finder::new(b"\"token_count\""), Self::read_token_count),
                (Finder::new(b"\"turn_context\""), Self::read_turn_context),
                (
                    Finder::new(b"\"token_usage_record\""),
                    Self::read_usage_record,
                ),
                (
                    Finder::new(b"\"thread_settings_applied\""),
                    Self::read_settings,
                ),
                (Finder::new(b"\"session_meta\""), Self::read_session_meta),
            ],
            root: log.folder.account.root.clone(),
            fast_by_default: OnceCell::new(),
            meta: None,
            thread: Thread {
                id: Digest::of(&session).finish(),
                parent: None,
                forked: false,
            },
            session,
            started_ms: log.born.clamp(0, i64::from(u32::MAX)) * 1000,
            speaker: None,
            state: State::default(),
        }
    }

    /// The payload and time of a line, if it is of this type.
    fn open<'a, P: Deserialize<'a>>(
        &mut self,
        line: &'a [u8],
        kind: &str,
    ) -> Result<Option<(P, i64)>, Damaged> {
        let envelope: Envelope<P> = json::parse(line)?;
        let time_ms = envelope
            .timestamp
            .0
            .as_deref()
            .and_then(json::time_ms)
            .or(self.state.latest_ms);
        self.state.latest_ms = time_ms;
        Ok((*envelope.kind == *kind)
            .then(|| (envelope.payload, time_ms.unwrap_or(self.started_ms))))
    }

    fn read_session_meta(
        &mut self,
        line: &[u8],
        _: &mut Findings,
    ) -> Result<Option<Line>, Damaged> {
        // Any later one is a parent's, replayed.
        if self.meta.is_some() {
            return Ok(None);
        }
        let Some((meta, time_ms)) = self.open::<SessionMeta>(line, "session_meta")? else {
            return Ok(None);
        };
        let id = meta.id.as_deref().unwrap_or(&self.session);
        let parent = meta.forked_from_id.as_deref().or(meta.spawned_by());
        self.thread = Thread {
            id: Digest::of(id).finish(),
            parent: parent.map(|parent| Digest::of(parent).finish()),
            forked: meta.forked_from_id.is_some(),
        };
        self.session = meta.spawned_by().unwrap_or(id).to_owned();
        (self.meta, self.started_ms, self.speaker) = (Some(meta), time_ms, None);
        Ok(Some(Line::Header))
    }

    fn read_turn_context(
        &mut self,
        line: &[u8],
        _: &mut Findings,
    ) -> Result<Option<Line>, Damaged> {
        let Some((TurnContext { model }, _)) = self.open(line, "turn_context")? else {
            return Ok(None);
        };
        if let Some(model) = model {
            self.state.model = model;
        }
        Ok(Some(Line::Body))
    }

    fn read_settings(&mut self, line: &[u8], _: &mut Findings) -> Result<Option<Line>, Damaged> {
        let Some((
            SettingsEvent {
                thread_settings: Some(settings),
            },
            _,
        )) = self.open(line, "event_msg")?
        else {
            return Ok(None);
        };
        self.state.fast = Some(settings.service_tier.as_deref().is_some_and(is_fast));
        if let Some(model) = settings.model {
            self.state.model = model;
        }
        Ok(Some(Line::Body))
    }

    fn read_usage_record(
        &mut self,
        line: &[u8],
        findings: &mut Findings,
    ) -> Result<Option<Line>, Damaged> {
        let Some((record, time_ms)) = self.open::<UsageRecord>(line, "token_usage_record")? else {
            return Ok(None);
        };
        if let Some(tokens) = record
            .usage
            .and_then(|usage| self.state.counters.record(usage))
        {
            let key = match record.response_id.as_deref().filter(|id| !id.is_empty()) {
                Some(id) => Digest::of("codex").and(id),
                None => Digest::of(self.thread.id.to_le_bytes()).and_number(time_ms),
            };
            // Some gateways give every response the same id.
            let identity = Identity::Response {
                key: key.and(tokens.prompt().to_le_bytes()).finish(),
                variant: 0,
            };
            findings.requests.push(self.request(
                identity,
                time_ms,
                record.model.as_deref(),
                tokens,
            ));
        }
        Ok(Some(Line::Body))
    }

    fn read_token_count(
        &mut self,
        line: &[u8],
        findings: &mut Findings,
    ) -> Result<Option<Line>, Damaged> {
        let event = self.open::<TokenCount>(line, "event_msg")?;
        let Some((event, time_ms)) =
            event.filter(|(event, _)| event.kind.as_deref() == Some("token_count"))
        else {
            return Ok(None);
        };
        if let Some(info) = event.info {
            self.state.context_window = info.model_context_window.0;
            if let Some(step) = self
                .state
                .counters
                .event(info.total_token_usage, info.last_token_usage)
            {
                let identity = Identity::Step {
                    thread: self.thread,
                    counters: step.counters,
                };
                findings
                    .requests
                    .push(self.request(identity, time_ms, None, step.tokens));
            }
        }
        if let Some(limits) = event
            .rate_limits
            .and_then(|raw| serde_json::from_str::<CodexLimits>(raw.get()).ok())
        {
            self.note_limits(&limits, time_ms, findings);
        }
        Ok(Some(Line::Body))
    }

    /// Keeps the latest readings of each pool.
    fn note_limits(&self, limits: &CodexLimits, time_ms: i64, findings: &mut Findings) {
        let seen_at = Timestamp::from_millisecond(time_ms).unwrap_or_default();
        let replayed = self.thread.parent.is_some() && time_ms - self.started_ms < REPLAY_MS;
        let mut readings = limits.readings(&self.root, seen_at, Source::Log).peekable();
        if let Some(first) = readings.peek() {
            findings
                .readings
                .retain(|earlier| earlier.pool != first.pool);
        }
        findings.readings.extend(readings.map(|reading| Reading {
            confirmed: !replayed,
            ..reading
        }));
    }

    fn request(
        &mut self,
        identity: Identity,
        time_ms: i64,
        model: Option<&str>,
        tokens: Tokens,
    ) -> Request {
        let (model, context_window) = (
            model.unwrap_or(&self.state.model),
            self.state.context_window,
        );
        let meta = self.meta.as_ref();
        self.speaker
            .take_if(|last| last.model != model || last.context_window != context_window);
        let speaker = Arc::clone(self.speaker.get_or_insert_with(|| {
            Arc::new(Speaker {
                agent: Agent::Codex,
                session: self.session.clone(),
                folder: meta.and_then(|meta| meta.cwd.clone()).unwrap_or_default(),
                branch: meta
                    .and_then(|meta| Some(meta.git.0.as_ref()?.branch.clone()))
                    .unwrap_or_default(),
                model: model.to_owned(),
                context_window,
            })
        }));
        let fast = self
            .state
            .fast
            .unwrap_or_else(|| *self.fast_by_default.get_or_init(|| self.configured_fast()));
        let aside = meta.is_some_and(|meta| meta.spawned_by().is_some());
        Request {
            identity,
            time_ms,
            speaker,
            spend: Spend {
                tokens,
                fast,
                ..Spend::default()
            },
            aside,
        }
    }

    /// Older rollouts do not name their tier, so the account's setting has to do.
    fn configured_fast(&self) -> bool {
        let text = std::fs::read_to_string(self.root.join("config.toml")).unwrap_or_default();
        text.contains("service_tier")
            && toml_edit::Document::parse(text).is_ok_and(|config| {
                config
                    .get("service_tier")
                    .and_then(|tier| tier.as_str())
                    .is_some_and(is_fast)
            })
    }
}

fn is_fast(tier: &str) -> bool {
    matches!(tier, "priority" | "fast")
}

impl Format for Codex {
    fn read_line(&mut self, line: &[u8], findings: &mut Findings) -> Result<Line, Damaged> {
        if self
            .conversation
            .find(&line[..line.len().min(HEAD_BYTES)])
            .is_some()
        {
            return Ok(Line::Body);
        }
        for place in 0..self.readers.len() {
            let (marker, read) = &self.readers[place];
            if marker.find(line).is_some()
                && let Some(kind) = read(self, line, findings)?
            {
                return Ok(kind);
            }
        }
        Ok(Line::Body)
    }

    fn save(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.state).unwrap_or_default()
    }

    fn restore(&mut self, saved: &[u8]) -> postcard::Result<()> {
        self.state = postcard::from_bytes(saved)?;
        Ok(())
    }
}
