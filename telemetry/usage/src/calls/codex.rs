//! Codex: `item_completed` events in recent rollouts, a call and its output in older ones.

use std::collections::{BTreeMap, HashMap};

use memchr::memmem;
use serde_json::{Value, json};

use super::{CallFormat, Outcome, PastCall, number_after, text_of};
use crate::logs::Damaged;
use crate::logs::codex::session_in_name;
use crate::logs::files::LogFile;
use crate::logs::json;

const SHELL_TOOLS: [&str; 4] = ["shell", "shell_command", "exec_command", "container.exec"];
/// Code mode's script, whose calls are logged on their own, and polls of a running command.
const NOT_CALLS: [&str; 3] = ["exec", "wait", "write_stdin"];

pub(super) struct Calls {
    /// The session's part of every call.
    blank: PastCall,
    has_header: bool,
    open: HashMap<String, PastCall>,
    done: BTreeMap<String, PastCall>,
}

impl Calls {
    pub fn new(log: &LogFile) -> Self {
        let blank = PastCall {
            session: session_in_name(log),
            ..PastCall::default()
        };
        Self {
            blank,
            has_header: false,
            open: HashMap::new(),
            done: BTreeMap::new(),
        }
    }

    fn header(&mut self, meta: &Value) {
        let text = |value: &Value| value.as_str().map(str::to_owned);
        let thread = text(&meta["id"]).unwrap_or_else(|| self.blank.session.clone());
        let parent = text(&meta["source"]["subagent"]["thread_spawn"]["parent_thread_id"]);
        self.blank = PastCall {
            subagent: parent.is_some().then(|| thread.clone()),
            session: parent.unwrap_or(thread),
            project: text(&meta["cwd"]).unwrap_or_default(),
            branch: text(&meta["git"]["branch"]),
            ..PastCall::default()
        };
        self.has_header = true;
    }

    fn call(&self, id: &str, tool: &str, input: Value, started_ms: i64) -> PastCall {
        PastCall {
            id: id.to_owned(),
            tool: tool.to_owned(),
            is_shell: tool == "Bash",
            input,
            started_ms,
            ..self.blank.clone()
        }
    }

    fn start(&mut self, payload: &Value, time_ms: i64) -> Option<()> {
        let name = payload["name"]
            .as_str()
            .filter(|name| !NOT_CALLS.contains(name))?;
        let arguments: Value = payload["arguments"]
            .as_str()
            .and_then(|text| serde_json::from_str(text).ok())
            .unwrap_or_default();
        let (tool, input) = if SHELL_TOOLS.contains(&name) {
            (
                "Bash",
                shell_input(arguments.get("cmd").unwrap_or(&arguments["command"])),
            )
        } else {
            (name, arguments)
        };
        let call = self.call(payload["call_id"].as_str()?, tool, input, time_ms);
        self.open.insert(call.id.clone(), call);
        Some(())
    }

    fn end(&mut self, payload: &Value) -> Option<()> {
        let mut call = self.open.remove(payload["call_id"].as_str()?)?;
        let text = text_of(&payload["output"]);
        // The oldest releases wrap the result in JSON. Later ones put a few lines before it.
        let wrapped: Value = serde_json::from_str(&text).unwrap_or_default();
        let head = || text.lines().take_while(|line| *line != "Output:").take(6);
        let stated = head().find_map(|line| {
            number_after(line, "Exit code: ")
                .or_else(|| number_after(line, "Process exited with code "))
        });
        call.exited_with(
            stated.or_else(|| wrapped["metadata"]["exit_code"].as_i64()?.try_into().ok()),
        );
        let first_line = text
            .lines()
            .next()
            .filter(|_| call.exit_code.is_none())
            .unwrap_or_default();
        if first_line.contains("aborted by user") {
            call.outcome = Outcome::Interrupted;
        } else if first_line.contains("rejected") {
            call.outcome = Outcome::Denied;
        }
        let wall_time = || {
            head().find_map(|line| {
                line.strip_prefix("Wall time: ")?
                    .strip_suffix(" seconds")?
                    .parse()
                    .ok()
            })
        };
        let seconds = wrapped["metadata"]["duration_seconds"]
            .as_f64()
            .or_else(wall_time)
            .filter(|_| call.exit_code.is_some());
        call.duration_ms = seconds.map(|seconds| (seconds * 1000.0) as u64);
        let output = wrapped["output"]
            .as_str()
            .or_else(|| Some(text.split_once("Output:\n")?.1));
        call.printed(output.unwrap_or(&text));
        self.done.entry(call.id.clone()).or_insert(call);
        Some(())
    }

    /// An item knows more than the output of the same call, so it replaces that.
    fn item(&mut self, payload: &Value, time_ms: i64) -> Option<()> {
        let item = &payload["item"];
        let (tool, input) = match item["type"].as_str()? {
            "CommandExecution" => ("Bash".to_owned(), shell_input(&item["command"])),
            "FileChange" => {
                let first_file = item["changes"]
                    .as_object()
                    .and_then(|files| files.keys().next());
                ("apply_patch".to_owned(), json!({"file_path": first_file}))
            }
            "McpToolCall" => (
                format!(
                    "mcp__{}__{}",
                    item["server"].as_str()?,
                    item["tool"].as_str()?
                ),
                item["arguments"].clone(),
            ),
            _ => return None,
        };
        let mut call = self.call(
            item["id"].as_str()?,
            &tool,
            input,
            payload["started_at_ms"].as_i64().unwrap_or(time_ms),
        );
        call.exited_with(
            item["exit_code"]
                .as_i64()
                .and_then(|code| code.try_into().ok()),
        );
        let never_ran = call.is_shell && call.exit_code.is_none();
        match item["status"].as_str() {
            Some("declined") => call.outcome = Outcome::Denied,
            Some("failed") => {
                call.outcome = if never_ran {
                    Outcome::Denied
                } else {
                    Outcome::Failed
                }
            }
            _ => {}
        }
        let duration = item["duration"]["secs"]
            .as_u64()
            .zip(item["duration"]["nanos"].as_u64());
        call.duration_ms = duration.map(|(seconds, nanos)| {
            seconds
                .saturating_mul(1000)
                .saturating_add(nanos / 1_000_000)
        });
        if let Some(output) = item["aggregated_output"].as_str() {
            call.printed(output);
        }
        self.done.insert(call.id.clone(), call);
        Some(())
    }
}

/// The text that the agent wrote, from a string or from words such as `bash -lc TEXT`.
fn shell_input(command: &Value) -> Value {
    let words: Vec<_> = command
        .as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    match words[..] {
        [] => json!({"command": command.as_str()}),
        [_, "-c" | "-lc", text] => json!({"command": text}),
        _ => json!({"command": shlex::try_join(words).ok()}),
    }
}

impl CallFormat for Calls {
    fn read_record(&mut self, record: &[u8]) -> Result<(), Damaged> {
        let markers = ["\"call_id\"", "\"item_completed\"", "\"session_meta\""];
        if !markers
            .iter()
            .any(|marker| memmem::find(record, marker.as_bytes()).is_some())
        {
            return Ok(());
        }
        let entry: Value = json::parse(record)?;
        let payload = &entry["payload"];
        if entry["type"] == "session_meta" && !self.has_header {
            self.header(payload);
        }
        let Some(time_ms) = entry["timestamp"].as_str().and_then(json::time_ms) else {
            return Ok(());
        };
        match payload["type"].as_str() {
            Some("function_call" | "custom_tool_call") => self.start(payload, time_ms),
            Some("function_call_output" | "custom_tool_call_output") => self.end(payload),
            Some("item_completed") => self.item(payload, time_ms),
            _ => None,
        };
        Ok(())
    }

    fn finish(self: Box<Self>) -> Vec<PastCall> {
        self.done.into_values().collect()
    }
}
