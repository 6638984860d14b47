//! Gemini CLI: each message lists its `toolCalls`, and is written again as they progress.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{CallFormat, Outcome, PastCall, number_after};
use crate::logs::Damaged;
use crate::logs::files::LogFile;
use crate::logs::gemini::{parent_session, project_folder};
use crate::logs::json;

pub(super) struct Calls {
    folder: String,
    parent_session: Option<String>,
    session: String,
    done: BTreeMap<String, PastCall>,
}

impl Calls {
    pub fn new(log: &LogFile) -> Self {
        Self {
            folder: project_folder(log),
            parent_session: parent_session(log),
            session: log.stem(),
            done: BTreeMap::new(),
        }
    }

    fn call(&self, message: &Value, logged: &Value) -> Option<PastCall> {
        let tool = logged["name"].as_str()?;
        let output = logged["result"][0]["functionResponse"]["response"]["output"].as_str();
        let mut call = PastCall {
            id: logged["id"].as_str()?.to_owned(),
            session: self
                .parent_session
                .as_ref()
                .unwrap_or(&self.session)
                .clone(),
            subagent: self.parent_session.is_some().then(|| self.session.clone()),
            project: self.folder.clone(),
            tool: tool.to_owned(),
            input: logged["args"].clone(),
            is_shell: tool == "run_shell_command",
            started_ms: json::time_ms(message["timestamp"].as_str()?)?,
            outcome: match logged["status"].as_str()? {
                "success" => Outcome::Succeeded,
                "error" => Outcome::Failed,
                "cancelled" => Outcome::Interrupted,
                _ => return None,
            },
            ..PastCall::default()
        };
        // A failed command is still a "success". Its status is among the closing lines, unless it is 0.
        let ended_here = call.is_shell
            && call.outcome == Outcome::Succeeded
            && call.input["is_background"] != true;
        if let Some(output) = output.filter(|_| ended_here) {
            call.exited_with(
                output
                    .lines()
                    .rev()
                    .take(5)
                    .find_map(|line| number_after(line, "Exit Code: "))
                    .or(Some(0)),
            );
        }
        if let Some(output) = output {
            call.printed(output);
        }
        Some(call)
    }
}

impl CallFormat for Calls {
    fn read_record(&mut self, record: &[u8]) -> Result<(), Damaged> {
        let entry: Value = json::parse(record)?;
        if let Some(session) = entry["sessionId"].as_str() {
            self.session = session.to_owned();
        }
        for message in entry["messages"]
            .as_array()
            .map_or(std::slice::from_ref(&entry), Vec::as_slice)
        {
            for logged in message["toolCalls"].as_array().into_iter().flatten() {
                if let Some(call) = self.call(message, logged) {
                    self.done.insert(call.id.clone(), call);
                }
            }
        }
        Ok(())
    }

    fn finish(self: Box<Self>) -> Vec<PastCall> {
        self.done.into_values().collect()
    }
}
