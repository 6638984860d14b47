//! Claude Code transcripts: one line per content block, each repeating its response's usage.

use std::collections::VecDeque;
use std::sync::Arc;

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

use super::files::LogFile;
use super::json::{self, Count, Maybe, Text};
use super::{Damaged, Findings, Format, Identity, Line, Request, Speaker, Spend};
use crate::digest::Digest;
use crate::totals::NANODOLLARS_PER_DOLLAR;
use crate::{Agent, Tokens};

/// Blocks of one response are never further apart than this.
const MAX_BLOCK_GAP_MS: i64 = 5 * 60_000;
/// Parallel subagents interleave their responses in one file.
const MAX_OPEN_RESPONSES: usize = 16;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    #[serde(borrow, rename = "type")]
    kind: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    uuid: Option<Text<'a>>,
    request_id: Option<Text<'a>>,
    session_id: Option<Text<'a>>,
    cwd: Option<Text<'a>>,
    git_branch: Option<Text<'a>>,
    is_sidechain: Option<bool>,
    #[serde(default, rename = "costUSD")]
    cost: Maybe<f64>,
    message: Option<Message<'a>>,
    #[serde(default)]
    data: Maybe<Progress<'a>>,
}

#[derive(Deserialize)]
struct Progress<'a> {
    #[serde(borrow)]
    message: Box<Entry<'a>>,
}

#[derive(Deserialize)]
struct Message<'a> {
    #[serde(borrow)]
    id: Option<Text<'a>>,
    model: Option<Text<'a>>,
    usage: Option<Usage<'a>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage<'a> {
    input_tokens: Count,
    output_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_read_input_tokens: Count,
    cache_creation: Option<CacheWrites>,
    #[serde(borrow)]
    speed: Maybe<Text<'a>>,
    iterations: Maybe<Vec<Usage<'a>>>,
    /// An iteration's own fields.
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    model: Option<Text<'a>>,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(default)]
struct CacheWrites {
    ephemeral_5m_input_tokens: Count,
    ephemeral_1h_input_tokens: Count,
}

impl Usage<'_> {
    fn spend(&self) -> Spend {
        let writes = self.cache_creation.unwrap_or_default();
        let hour_cache = writes.ephemeral_1h_input_tokens.0;
        let tokens = Tokens {
            input: self.input_tokens.0,
            output: self.output_tokens.0,
            cache_creation: self
                .cache_creation_input_tokens
                .0
                .max(writes.ephemeral_5m_input_tokens.0 + hour_cache),
            cache_read: self.cache_read_input_tokens.0,
        };
        Spend {
            tokens,
            hour_cache,
            fast: self.speed.0.as_deref() == Some("fast"),
            logged_nanodollars: None,
        }
    }
}

/// A recent response that has no request id, whose further blocks may follow.
#[derive(Serialize, Deserialize)]
struct OpenResponse {
    message: i64,
    prompt: u64,
    first_ms: i64,
    last_ms: i64,
}

pub(super) struct Claude {
    marker: Finder<'static>,
    /// The session that a `subagents` folder belongs to.
    parent_session: Option<String>,
    file_session: String,
    project_slug: String,
    speaker: Option<Arc<Speaker>>,
    open: VecDeque<OpenResponse>,
}

impl Claude {
    pub fn new(log: &LogFile) -> Self {
        let parents = log.parents();
        Self {
            marker: Finder::new(b"_tokens\""),
            parent_session: parents
                .windows(2)
                .skip(1)
                .find(|pair| pair[1] == "subagents")
                .map(|pair| pair[0].clone()),
            file_session: parents.get(1).cloned().unwrap_or_else(|| log.stem()),
            project_slug: parents.first().cloned().unwrap_or_default(),
            speaker: None,
            open: VecDeque::new(),
        }
    }

    /// `outer` is the line itself, and `entry` the response in it, which a progress line wraps.
    fn read_response(
        &mut self,
        outer: &Entry,
        entry: &Entry,
        findings: &mut Findings,
    ) -> Result<(), Damaged> {
        let Some(
            message @ Message {
                usage: Some(usage), ..
            },
        ) = &entry.message
        else {
            return Ok(());
        };
        let model = message.model.as_deref().unwrap_or_default();
        if entry
            .kind
            .as_deref()
            .is_some_and(|kind| kind != "assistant")
            || model == "<synthetic>"
        {
            return Ok(());
        }
        let timestamp = entry.timestamp.as_deref().or(outer.timestamp.as_deref());
        let time_ms = timestamp.and_then(json::time_ms).ok_or(Damaged)?;
        let mut spend = usage.spend();
        let logged_cost = entry.cost.0.filter(|cost| (0.0..1e6).contains(cost));
        spend.logged_nanodollars =
            logged_cost.map(|cost| (cost * NANODOLLARS_PER_DOLLAR).round() as u64);

        let ids = [&message.id, &entry.request_id, &entry.uuid]
            .map(|id| id.as_deref().filter(|id| !id.is_empty()));
        let (key, variant) = match ids {
            [Some(message), Some(request), _] => {
                (Digest::of(message), Digest::of(request).finish())
            }
            [Some(message), None, _] => {
                let message = Digest::of(message);
                (
                    message.and_number(self.start_of_response(
                        message.finish(),
                        spend.tokens.prompt(),
                        time_ms,
                    )),
                    0,
                )
            }
            [None, Some(id), _] | [None, None, Some(id)] => (Digest::of(id), 0),
            [None, None, None] => (
                Digest::of(model)
                    .and_number(time_ms)
                    .and(spend.tokens.total().to_le_bytes()),
                0,
            ),
        };
        let aside = outer.is_sidechain == Some(true)
            || outer.data.0.is_some()
            || self.parent_session.is_some();
        let mut add = |key: Digest, model: &str, spend: Spend, aside| {
            if spend.tokens.total() > 0 {
                let identity = Identity::Response {
                    key: key.finish(),
                    variant,
                };
                let speaker = self.speaker(outer, model);
                findings.requests.push(Request {
                    identity,
                    time_ms,
                    speaker,
                    spend,
                    aside,
                });
            }
        };
        add(key, model, spend, aside);
        // Other iterations repeat the top-level counts. An advisor's are extra.
        let iterations = usage.iterations.0.iter().flatten();
        for (place, advice) in
            (0..).zip(iterations.filter(|step| step.kind.as_deref() == Some("advisor_message")))
        {
            add(
                key.and("advisor").and_number(place),
                advice.model.as_deref().unwrap_or_default(),
                advice.spend(),
                true,
            );
        }
        Ok(())
    }

    /// Gateways send no request id and some reuse message ids, so there a response is known by the
    /// time of its first block, which copies of the log keep.
    fn start_of_response(&mut self, message: i64, prompt: u64, time_ms: i64) -> i64 {
        let continued = self.open.iter_mut().rev().find(|open| {
            open.message == message
                && (open.prompt == prompt || open.prompt == 0 || prompt == 0)
                && (open.first_ms..=open.last_ms + MAX_BLOCK_GAP_MS).contains(&time_ms)
        });
        if let Some(open) = continued {
            (open.prompt, open.last_ms) = (open.prompt.max(prompt), open.last_ms.max(time_ms));
            return open.first_ms;
        }
        if self.open.len() == MAX_OPEN_RESPONSES {
            self.open.pop_front();
        }
        self.open.push_back(OpenResponse {
            message,
            prompt,
            first_ms: time_ms,
            last_ms: time_ms,
        });
        time_ms
    }

    fn speaker(&mut self, entry: &Entry, model: &str) -> Arc<Speaker> {
        let session = self
            .parent_session
            .as_deref()
            .or(entry.session_id.as_deref())
            .unwrap_or(&self.file_session);
        let folder = entry.cwd.as_deref().unwrap_or(&self.project_slug);
        let branch = entry.git_branch.as_deref().unwrap_or_default();
        self.speaker.take_if(|last| {
            (&*last.session, &*last.folder, &*last.branch, &*last.model)
                != (session, folder, branch, model)
        });
        Arc::clone(self.speaker.get_or_insert_with(|| {
            Arc::new(Speaker {
                agent: Agent::Claude,
                session: session.to_owned(),
                folder: folder.to_owned(),
                branch: branch.to_owned(),
                model: model.to_owned(),
                context_window: 0,
            })
        }))
    }
}

impl Format for Claude {
    fn read_line(&mut self, line: &[u8], findings: &mut Findings) -> Result<Line, Damaged> {
        if self.marker.find(line).is_some() {
            let entry: Entry = json::parse(line)?;
            let wrapped = entry
                .data
                .0
                .as_ref()
                .filter(|_| entry.kind.as_deref() == Some("progress"));
            self.read_response(
                &entry,
                wrapped.map_or(&entry, |progress| &progress.message),
                findings,
            )?;
        }
        Ok(Line::Body)
    }

    fn save(&self) -> Vec<u8> {
        postcard::to_stdvec(&self.open).unwrap_or_default()
    }

    fn restore(&mut self, saved: &[u8]) -> postcard::Result<()> {
        self.open = postcard::from_bytes(saved)?;
        Ok(())
    }
}
