//! Gemini CLI chats: one JSON document in older releases, one message a line in newer ones.

use std::collections::BTreeMap;
use std::fs;
use std::sync::Arc;

use memchr::memmem;
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest as _, Sha256};

use super::files::LogFile;
use super::json::{self, Count, Text};
use super::{Damaged, Findings, Format, Identity, Line, Request, Speaker, Spend};
use crate::digest::Digest;
use crate::{Agent, Tokens};

/// A header, a message or a whole document.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry<'a> {
    session_id: Option<String>,
    #[serde(borrow)]
    messages: Option<Vec<&'a RawValue>>,
    id: Option<Text<'a>>,
    #[serde(rename = "type")]
    kind: Option<Text<'a>>,
    timestamp: Option<Text<'a>>,
    model: Option<String>,
    tokens: Option<Usage>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    input: Count,
    output: Count,
    cached: Count,
    thoughts: Count,
    tool: Count,
}

impl Usage {
    /// Gemini's input includes the cache, and its output leaves out the thoughts.
    fn disjoint(&self) -> Tokens {
        Tokens {
            input: self.input.0.saturating_sub(self.cached.0) + self.tool.0,
            output: self.output.0 + self.thoughts.0,
            cache_creation: 0,
            cache_read: self.cached.0,
        }
    }
}

/// The folder that a chat was held in. Old releases name it by a hash, whose start has to do
/// unless the registry knows the folder.
pub(crate) fn project_folder(log: &LogFile) -> String {
    #[derive(Deserialize)]
    struct Registry {
        projects: BTreeMap<String, String>,
    }
    let name = log.parents().into_iter().next().unwrap_or_default();
    let marked = || {
        Some(
            fs::read_to_string(log.folder.path.join(&name).join(".project_root"))
                .ok()?
                .trim()
                .to_owned(),
        )
    };
    let registered = || {
        let registry: Registry =
            json::parse(&fs::read(log.folder.path.with_file_name("projects.json")).ok()?).ok()?;
        registry
            .projects
            .into_iter()
            .find(|(folder, short)| {
                *short == name || format!("{:x}", Sha256::digest(folder)) == name
            })
            .map(|(folder, _)| folder)
    };
    let is_hash = name.len() == 64 && name.is_ascii();
    marked()
        .or_else(registered)
        .unwrap_or_else(|| name[..if is_hash { 12 } else { name.len() }].to_owned())
}

/// The session that a subagent's chat, kept in `chats/<session>/`, belongs to.
pub(crate) fn parent_session(log: &LogFile) -> Option<String> {
    log.parents().into_iter().nth(2)
}

pub(super) struct Gemini {
    folder: String,
    parent_session: Option<String>,
    session: String,
}

impl Gemini {
    pub fn new(log: &LogFile) -> Self {
        Self {
            folder: project_folder(log),
            parent_session: parent_session(log),
            session: log.stem(),
        }
    }

    /// Returns how many parts were damaged.
    pub fn read_document(&mut self, text: &[u8], findings: &mut Findings) -> u64 {
        let text = json::without_bom(text).trim_ascii();
        let repaired = json::repair_unicode(text);
        match json::parse::<Entry>(repaired.as_deref().unwrap_or(text)) {
            Ok(document) => {
                self.session = document.session_id.unwrap_or_else(|| self.session.clone());
                let messages = document.messages.iter().flatten();
                messages
                    .map(|message| {
                        u64::from(self.read_line(message.get().as_bytes(), findings).is_err())
                    })
                    .sum()
            }
            Err(Damaged) => u64::from(!text.is_empty()),
        }
    }
}

impl Format for Gemini {
    fn read_line(&mut self, line: &[u8], findings: &mut Findings) -> Result<Line, Damaged> {
        if memmem::find(line, b"\"tokens\"").is_none()
            && memmem::find(line, b"\"sessionId\"").is_none()
        {
            return Ok(Line::Body);
        }
        let entry: Entry = json::parse(line)?;
        let Some(usage) = entry
            .tokens
            .filter(|_| entry.kind.as_deref() == Some("gemini"))
        else {
            let Some(session) = entry.session_id else {
                return Ok(Line::Body);
            };
            self.session = session;
            return Ok(Line::Header);
        };
        let timestamp = entry.timestamp.as_deref().ok_or(Damaged)?;
        let key = Digest::of("gemini")
            .and(&self.session)
            .and(entry.id.as_deref().unwrap_or(timestamp));
        findings.requests.push(Request {
            identity: Identity::Revision { key: key.finish() },
            time_ms: json::time_ms(timestamp).ok_or(Damaged)?,
            speaker: Arc::new(Speaker {
                agent: Agent::Gemini,
                session: self
                    .parent_session
                    .as_ref()
                    .unwrap_or(&self.session)
                    .clone(),
                folder: self.folder.clone(),
                branch: String::new(),
                model: entry.model.unwrap_or_default(),
                context_window: 0,
            }),
            spend: Spend {
                tokens: usage.disjoint(),
                ..Spend::default()
            },
            aside: self.parent_session.is_some(),
        });
        Ok(Line::Body)
    }
}
