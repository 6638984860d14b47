//! Past tool calls, read from the same logs as the tokens.

mod claude;
mod codex;
mod gemini;

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Read};

use anyhow::Result;
use serde_json::Value;

use crate::digest::Digest;
use crate::index::{Forgotten, Places};
use crate::logs::Damaged;
use crate::logs::files::LogFile;
use crate::logs::lines::{Lines, with_records};
use crate::{Agent, Index, Problem, Progress, Refreshed};

const FAILURE_TAIL_BYTES: usize = 16 * 1024;

/// A finished call. Its `input` is as the agent wrote it: redact it before storing it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PastCall {
    /// The client's id for the call, which its hooks give too.
    pub id: String,
    pub session: String,
    pub subagent: Option<String>,
    /// Empty if unknown.
    pub project: String,
    pub branch: Option<String>,
    /// The name that the client's hooks use.
    pub tool: String,
    /// A shell call's has its text under `command`.
    pub input: Value,
    pub is_shell: bool,
    pub started_ms: i64,
    /// Only where the log rules out a wait for approval.
    pub duration_ms: Option<u64>,
    pub outcome: Outcome,
    pub exit_code: Option<i32>,
    pub output_bytes: Option<u64>,
    /// The end of a failed call's output, to grade the failure by. Never store it.
    pub failure_tail: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Succeeded,
    Failed,
    Denied,
    Interrupted,
}

impl PastCall {
    /// Call this once the outcome is known.
    fn printed(&mut self, output: &str) {
        self.output_bytes = Some(output.len() as u64);
        if self.outcome == Outcome::Failed {
            output[output.ceil_char_boundary(output.len().saturating_sub(FAILURE_TAIL_BYTES))..]
                .clone_into(&mut self.failure_tail);
        }
    }

    fn exited_with(&mut self, code: Option<i32>) {
        self.exit_code = code;
        if code.is_some_and(|code| code != 0) {
            self.outcome = Outcome::Failed;
        }
    }
}

/// Collects one file's calls, with `project` still the folder that each ran in.
trait CallFormat {
    fn read_record(&mut self, record: &[u8]) -> Result<(), Damaged>;
    fn finish(self: Box<Self>) -> Vec<PastCall>;
}

impl Index {
    /// Gives `take` the calls of each log in turn, each call once. Calls in excluded folders and
    /// forgotten ones are left out.
    pub fn past_calls(
        &self,
        progress: &mut dyn FnMut(Progress),
        mut take: impl FnMut(Agent, Vec<PastCall>) -> Result<()>,
    ) -> Result<Refreshed> {
        let (mut logs, mut read) = self.find_logs();
        // A resumed session copies its original's calls.
        logs.sort_by(|one, other| (one.born, &one.path).cmp(&(other.born, &other.path)));
        let (forgotten, mut places) = (Forgotten::load(&self.paths)?, Places::new(&self.excluded));
        let mut seen = HashSet::new();
        let mut state = Progress {
            done_bytes: 0,
            total_bytes: logs.iter().map(|log| log.size).sum(),
        };
        for log in &logs {
            match calls_in(log) {
                Ok((calls, skipped)) => {
                    let kept = calls.into_iter().filter_map(|mut call| {
                        let is_new =
                            seen.insert(Digest::of(log.agent().name()).and(&call.id).finish());
                        call.project = places.project(&call.project)?;
                        (is_new
                            && call.started_ms >= forgotten.before_ms(&call.project, &call.session))
                        .then_some(call)
                    });
                    take(log.agent(), kept.collect())?;
                    read.files_read += 1;
                    read.note_skipped(log, skipped);
                }
                Err(cause) => read.problems.push(Problem::Unreadable {
                    path: log.path.clone(),
                    cause,
                }),
            }
            state.done_bytes += log.size;
            progress(state);
        }
        Ok(read)
    }
}

/// With the number of damaged lines.
fn calls_in(log: &LogFile) -> io::Result<(Vec<PastCall>, u64)> {
    let mut format: Box<dyn CallFormat> = match log.agent() {
        Agent::Claude => Box::new(claude::Calls::new(log)),
        Agent::Codex => Box::new(codex::Calls::new(log)),
        Agent::Gemini | Agent::Agy => Box::new(gemini::Calls::new(log)),
    };
    let mut file = File::open(&log.path)?;
    let mut is_damaged =
        |text: &[u8]| with_records(text, |record| format.read_record(record)).is_err();
    let mut skipped = 0;
    if log.is_document() {
        let mut text = Vec::new();
        file.read_to_end(&mut text)?;
        skipped += u64::from(is_damaged(&text));
    } else {
        let mut lines = Lines::new(log.text(&file)?);
        loop {
            match lines.next() {
                Ok(Some(line)) => skipped += u64::from(is_damaged(line) && line.ends_with(b"\n")),
                Ok(None) => break,
                Err(_) if log.is_compressed() => return Ok((format.finish(), skipped + 1)),
                Err(error) => return Err(error),
            }
        }
    }
    Ok((format.finish(), skipped))
}

/// The text of a result that is a string or a list of blocks.
fn text_of(content: &Value) -> String {
    match content {
        Value::String(text) => text.clone(),
        Value::Array(blocks) => blocks
            .iter()
            .filter_map(|block| block["text"].as_str())
            .collect(),
        _ => String::new(),
    }
}

fn number_after(line: &str, prefix: &str) -> Option<i32> {
    line.strip_prefix(prefix)?.trim().parse().ok()
}
