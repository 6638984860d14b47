//! Reading a tool call, and how it ended, from Claude Code's payloads.

use reins_distill::{excerpt_of, saved};
use reins_exec_proxy::ShellCall;
use reins_journal::{Call, Ending, Event, State, digest, tail_digest};

use super::shown_bytes;
use crate::payload::Object;

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "Write", "NotebookEdit"];
/// The input fields that say what a built-in tool works on, the most telling first.
const SUBJECT_FIELDS: [&str; 9] = [
    "file_path",
    "notebook_path",
    "pattern",
    "url",
    "query",
    "command",
    "skill",
    "description",
    "path",
];

/// A call from a session log, described as its hook event would have been.
pub fn logged_call(id: &str, tool: &str, input: &serde_json::Value) -> Call {
    let event =
        serde_json::json!({"tool_use_id": id, "tool_name": tool, "tool_input": input}).to_string();
    Object::parse(&event)
        .map(|event| call_of(&event))
        .unwrap_or_default()
}

pub(super) fn call_of(tool: &Object) -> Call {
    let id = tool
        .text("tool_use_id")
        .unwrap_or_else(reins_journal::unique_id);
    let name = tool.text("tool_name").unwrap_or_else(|| "unknown".into());
    describe(id, name, &tool.object("tool_input"))
}

pub(super) fn describe(id: String, name: String, input: &Object) -> Call {
    if let Some(command) = input.text("command").filter(|_| name == "Bash") {
        return ShellCall::new(&command).call(id, &name);
    }
    // An MCP server's arguments can be anything, so none of them is kept.
    let subject = SUBJECT_FIELDS
        .iter()
        .find_map(|field| input.text(field))
        .filter(|_| !name.starts_with("mcp__"));
    let paths = [input.text("file_path"), input.text("path")];
    Call {
        id,
        digest: digest(&format!(
            "{name} {}",
            subject.as_deref().unwrap_or_default()
        )),
        may_edit: EDITING_TOOLS.contains(&name.as_str()),
        recalls: paths
            .iter()
            .flatten()
            .find_map(|path| saved::mentioned_id(path))
            .map(str::to_owned),
        tool: name,
        command: subject,
        ..Call::default()
    }
}

pub(super) fn success(call: &Call, payload: &Object) -> Ending {
    let response = payload.object("tool_response");
    let ending = Ending {
        score: Some(5),
        duration_ms: payload.get("duration_ms"),
        ..Ending::default()
    };
    if !call.is_shell {
        let content = response
            .object("file")
            .text("content")
            .or_else(|| response.text("content").filter(|_| !call.may_edit));
        return Ending {
            raw_bytes: content.map(|content| content.len() as u64),
            ..ending
        };
    }
    if let Some(task) = response.text("backgroundTaskId") {
        return Ending {
            state: State::Background,
            task: Some(task),
            ..Ending::default()
        };
    }
    if response.is_true("interrupted") {
        return Ending {
            state: State::Interrupted,
            score: None,
            ..ending
        };
    }
    let output = ["stdout", "stderr"]
        .map(|stream| response.text(stream).unwrap_or_default())
        .concat();
    let raw_bytes = response
        .get("persistedOutputSize")
        .unwrap_or(output.len() as u64);
    Ending {
        // The client explains a status only where it takes 1 for an answer, as from `grep`.
        exit_code: Some(i32::from(
            response.has("returnCodeInterpretation") || response.has("exitMeaning"),
        )),
        raw_bytes: Some(raw_bytes),
        baseline_bytes: Some(shown_bytes(raw_bytes, false)),
        tail_digest: Some(tail_digest(output.as_bytes())),
        ..ending
    }
}

pub(super) fn failure(call: &Call, payload: &Object) -> Ending {
    let error = payload.text("error").unwrap_or_default();
    let (first_line, output) = error.split_once('\n').unwrap_or((&error, ""));
    let exit_code = first_line
        .strip_prefix("Exit code ")
        .and_then(|code| code.trim().parse().ok());
    let mut ending = match exit_code
        .zip(call.command.as_deref())
        .filter(|_| call.is_shell)
    {
        Some((exit_code, command)) => Ending {
            raw_bytes: Some(output.len() as u64),
            excerpt: excerpt_of(Some(command), output.as_bytes()),
            tail_digest: Some(tail_digest(output.as_bytes())),
            ..ShellCall::new(command).ending(exit_code, output.as_bytes())
        },
        None => Ending {
            state: State::Failed,
            score: Some(2),
            excerpt: Some(first_line.to_owned()),
            ..Ending::default()
        },
    };
    if payload.is_true("is_interrupt") {
        (ending.state, ending.score) = (State::Interrupted, None);
    } else if ending.state == State::Interrupted && output.starts_with("Command timed out") {
        (ending.state, ending.score) = (State::Failed, Some(1));
    }
    Ending {
        duration_ms: payload.get("duration_ms"),
        ..ending
    }
}

/// What the client's answer says of a call that may have had no after-hook. One refused before the
/// permission check had no hook at all, so it needs `describe`.
pub(super) fn settled(id: &str, answer: &str, describe: impl FnOnce() -> Option<Call>) -> Event {
    let first_line = answer.lines().next().unwrap_or_default();
    let state = match first_line.strip_prefix("<tool_use_error>") {
        Some(error) if error.contains("denied") => Some(State::Denied),
        Some(error) if error.starts_with("Cancelled") => Some(State::Interrupted),
        Some(_) => Some(State::Failed),
        None => answer
            .starts_with("[Request interrupted")
            .then_some(State::Interrupted),
    };
    let call = state.and_then(|_| describe()).unwrap_or_else(|| Call {
        id: id.to_owned(),
        tool: "unknown".into(),
        ..Call::default()
    });
    Event::Settled(
        Call {
            may_edit: false,
            ..call
        },
        state,
    )
}

pub(super) fn stopped_task(call: &Call, payload: &Object) -> Option<Event> {
    ["TaskStop", "KillShell"]
        .contains(&call.tool.as_str())
        .then_some(())?;
    let input = payload.object("tool_input");
    let task = input.text("task_id").or_else(|| input.text("shell_id"))?;
    Some(Event::TaskEnded {
        task,
        ending: Ending {
            state: State::Interrupted,
            ..Ending::default()
        },
    })
}

/// The client reports the end of background tasks in a prompt of its own making.
pub(super) fn task_news(prompt: &str) -> Vec<Event> {
    let notices = prompt
        .strip_prefix("<task-notification>")
        .into_iter()
        .flat_map(|rest| rest.split("<task-notification>"));
    let news = notices.filter_map(|notice| {
        let tag = |name: &str| {
            Some(
                notice
                    .split_once(&format!("<{name}>"))?
                    .1
                    .split_once(&format!("</{name}>"))?
                    .0,
            )
        };
        let exit_code = tag("summary").and_then(|summary| {
            summary
                .rsplit_once("exit code ")?
                .1
                .trim_end_matches(')')
                .parse()
                .ok()
        });
        let (state, score) = match tag("status")? {
            "completed" => (State::Ok, Some(5)),
            "failed" => (State::Failed, Some(2)),
            _ => (State::Interrupted, None),
        };
        Some(Event::TaskEnded {
            task: tag("task-id")?.to_owned(),
            ending: Ending {
                state,
                score,
                exit_code,
                ..Ending::default()
            },
        })
    });
    news.collect()
}
