//! Claude Code: a `tool_use` block, and later a `tool_result` block with its id.

use std::collections::HashMap;

use memchr::memmem;
use serde::Deserialize;
use serde_json::Value;

use super::{CallFormat, Outcome, PastCall, number_after, text_of};
use crate::logs::Damaged;
use crate::logs::files::LogFile;
use crate::logs::json::{self, Maybe};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    timestamp: Option<String>,
    session_id: Option<String>,
    agent_id: Option<String>,
    cwd: Option<String>,
    git_branch: Option<String>,
    message: Option<Message>,
    #[serde(default)]
    tool_use_result: Maybe<Details>,
    tool_denial_kind: Option<String>,
    #[serde(default)]
    permission_decision: Value,
}

#[derive(Deserialize)]
struct Message {
    #[serde(default)]
    content: Value,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Details {
    interrupted: bool,
    duration_ms: Option<u64>,
    background_task_id: Option<String>,
    /// Set when status 1 was taken as an answer, as grep's is.
    return_code_interpretation: Option<String>,
}

pub(super) struct Calls {
    file_session: String,
    open: HashMap<String, PastCall>,
    /// Several calls have been open at once, so one may have waited for another.
    overlapping: bool,
    done: Vec<PastCall>,
}

impl Calls {
    pub fn new(log: &LogFile) -> Self {
        Self {
            file_session: log.stem(),
            open: HashMap::new(),
            overlapping: false,
            done: Vec::new(),
        }
    }

    fn start(&mut self, entry: &Entry, block: &mut Value, time_ms: i64) -> Option<()> {
        let (id, tool) = (
            block["id"].as_str()?.to_owned(),
            block["name"].as_str()?.to_owned(),
        );
        self.overlapping = !self.open.is_empty();
        let call = PastCall {
            id: id.clone(),
            session: entry
                .session_id
                .as_ref()
                .unwrap_or(&self.file_session)
                .clone(),
            subagent: entry.agent_id.clone(),
            project: entry.cwd.clone().unwrap_or_default(),
            branch: entry.git_branch.clone().filter(|branch| !branch.is_empty()),
            is_shell: tool == "Bash",
            tool,
            input: block["input"].take(),
            started_ms: time_ms,
            ..PastCall::default()
        };
        self.open.insert(id, call);
        Some(())
    }

    fn end(&mut self, entry: &Entry, block: &Value, time_ms: i64) -> Option<()> {
        let mut call = self.open.remove(block["tool_use_id"].as_str()?)?;
        let (text, no_details) = (text_of(&block["content"]), Details::default());
        let details = entry.tool_use_result.0.as_ref().unwrap_or(&no_details);
        let decision = &entry.permission_decision;
        let is_error = block["is_error"] == true;
        let exit_code = text
            .lines()
            .next()
            .and_then(|line| number_after(line, "Exit code "))
            .filter(|_| is_error);
        let early_error = text
            .lines()
            .next()
            .and_then(|line| line.strip_prefix("<tool_use_error>"))
            .unwrap_or_default();
        let is_refusal = text.starts_with("The user doesn't want to")
            || text.starts_with("Permission to use ")
            || early_error.contains("denied");
        let is_cancelled =
            text.contains("[Request interrupted by user") || early_error.starts_with("Cancelled");

        call.outcome = if entry.tool_denial_kind.is_some()
            || decision["decision"] == "reject"
            || is_error && is_refusal
        {
            Outcome::Denied
        } else if details.interrupted || is_error && is_cancelled {
            Outcome::Interrupted
        } else if is_error {
            Outcome::Failed
        } else {
            Outcome::Succeeded
        };
        let ended_here = details.background_task_id.is_none() && call.outcome != Outcome::Denied;
        if ended_here {
            let succeeded = call.outcome == Outcome::Succeeded;
            let implied =
                succeeded.then_some(i32::from(details.return_code_interpretation.is_some()));
            call.exit_code = exit_code.or(implied).filter(|_| call.is_shell);
            call.printed(&text);
            let ran_at_once = !self.overlapping
                && (decision["reasonType"] == "rule" || decision["reasonType"] == "mode");
            let gap = u64::try_from(time_ms - call.started_ms)
                .ok()
                .filter(|_| ran_at_once);
            call.duration_ms = details.duration_ms.or(gap);
        }
        self.done.push(call);
        Some(())
    }
}

impl CallFormat for Calls {
    fn read_record(&mut self, record: &[u8]) -> Result<(), Damaged> {
        if memmem::find(record, b"\"tool_use").is_none() {
            return Ok(());
        }
        let mut entry: Entry = json::parse(record)?;
        let time_ms = entry.timestamp.as_deref().and_then(json::time_ms);
        let (
            Some(Message {
                content: Value::Array(blocks),
            }),
            Some(time_ms),
        ) = (entry.message.take(), time_ms)
        else {
            return Ok(());
        };
        for mut block in blocks {
            if block["type"] == "tool_use" {
                self.start(&entry, &mut block, time_ms);
            } else if block["type"] == "tool_result" {
                self.end(&entry, &block, time_ms);
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Vec<PastCall> {
        self.done
    }
}
