//! Turning Claude Code's hook events into records.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context as _, Result};
use reins_config::Paths;
use reins_config::files::{create_private_dir, open_private};
use reins_distill::{excerpt_of, saved};
use reins_exec_proxy::{ShellCall, client_spool};
use reins_journal::{
    Call, Ending, Event, Journal, Origin, Process, Record, SessionEvent, State, digest, now_ms,
    tail_digest,
};

use super::background::Markers;
use super::install::set_reverted;
use super::shell::Context;
use super::{AGENT, shown_bytes};
use crate::OpenSite;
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

/// Handles one event. `binary` is the path by which shells are to call reins.
pub fn handle(payload: &str, binary: &Path, paths: &Paths, open_site: OpenSite) -> Result<()> {
    let payload = Object::parse(payload)?;
    let name = payload
        .text("hook_event_name")
        .context("the payload names no event")?;
    let session = payload.text("session_id");
    let folder = payload
        .text("cwd")
        .map_or_else(env::current_dir, |cwd| Ok(cwd.into()))?;
    let launch_dir =
        env::var_os("CLAUDE_PROJECT_DIR").map_or_else(|| folder.clone(), PathBuf::from);

    // What prepares the proxy is done even while reins is off, so that `reins on` works at once.
    if name == "SessionStart"
        && let Err(error) = prepare_session(session.as_deref(), &launch_dir, binary, paths)
    {
        tracing::debug!(%error, "cannot prepare the session");
    }
    let events = events_of(&name, &payload);

    let folders = if launch_dir == folder {
        &[&*folder][..]
    } else {
        &[&*folder, &launch_dir]
    };
    let Some(site) = open_site(paths, folders).filter(|_| !events.is_empty()) else {
        return Ok(());
    };
    for event in &events {
        if let Event::Ended(
            Call {
                recalls: Some(id), ..
            },
            _,
        ) = event
        {
            saved::note_fetch(&paths.fetch_dir(), id);
        }
    }
    let origin = Origin {
        subagent: payload.text("agent_id"),
        owner: client_process(),
        model: payload.text("model"),
        context_window: payload.object("context_window").get("context_window_size"),
        tmux_pane: env::var("TMUX_PANE").ok(),
        ..site.origin(AGENT, session)
    };
    let time_ms = now_ms();
    Ok(site.record(
        events
            .into_iter()
            .map(|event| Record {
                time_ms,
                origin: origin.clone(),
                event,
            })
            .collect(),
    )?)
}

fn events_of(name: &str, payload: &Object) -> Vec<Event> {
    let markers = || Markers::new(&client_spool());
    let asks_for_background =
        |tool: &Object| tool.object("tool_input").is_true("run_in_background");
    let session_event = match name {
        // A compaction restarts the session in the middle of a turn.
        "SessionStart" if payload.text("source").as_deref() != Some("compact") => {
            SessionEvent::Opened
        }
        "Stop" | "StopFailure" => SessionEvent::Stopped,
        "SubagentStop" if payload.has("agent_id") => SessionEvent::Stopped,
        "SessionEnd" => SessionEvent::Closed,
        "UserPromptSubmit" => match task_news(&payload.text("prompt").unwrap_or_default()) {
            news if news.is_empty() => SessionEvent::Prompted,
            news => return news,
        },
        "PreToolUse" => {
            let call = call_of(payload);
            if call.is_shell && asks_for_background(payload) {
                markers().mark_request(&call);
            }
            return vec![Event::Started(call)];
        }
        "PermissionRequest" => {
            return vec![Event::AwaitingApproval {
                digest: call_of(payload).digest,
            }];
        }
        "PostToolUse" | "PostToolUseFailure" => {
            let call = call_of(payload);
            let ending = if name == "PostToolUse" {
                success(&call, payload)
            } else {
                failure(&call, payload)
            };
            if let Some(task) = &ending.task {
                markers().mark_task(task);
                markers().clear_request(&call);
            }
            let stopped = (name == "PostToolUse")
                .then(|| stopped_task(&call, payload))
                .flatten();
            return [Event::Ended(call, ending)]
                .into_iter()
                .chain(stopped)
                .collect();
        }
        "PostToolBatch" => {
            let settle = |tool: &Object| {
                if asks_for_background(tool) {
                    markers().clear_request(&call_of(tool));
                }
                settled(tool)
            };
            return payload.objects("tool_calls").iter().map(settle).collect();
        }
        _ => return Vec::new(),
    };
    vec![Event::Session(session_event)]
}

/// A call from a session log, described as its hook event would have been.
pub fn logged_call(id: &str, tool: &str, input: &serde_json::Value) -> Call {
    let event =
        serde_json::json!({"tool_use_id": id, "tool_name": tool, "tool_input": input}).to_string();
    Object::parse(&event)
        .map(|event| call_of(&event))
        .unwrap_or_default()
}

fn call_of(tool: &Object) -> Call {
    let id = tool
        .text("tool_use_id")
        .unwrap_or_else(reins_journal::unique_id);
    let name = tool.text("tool_name").unwrap_or_else(|| "unknown".into());
    let input = tool.object("tool_input");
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

fn success(call: &Call, payload: &Object) -> Ending {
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

fn failure(call: &Call, payload: &Object) -> Ending {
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

/// A call that the client refuses before its permission check, such as an edit whose text is not
/// in the file, has no other event than the batch.
fn settled(tool: &Object) -> Event {
    let answer = tool.text("tool_response").unwrap_or_default();
    let first_line = answer.lines().next().unwrap_or_default();
    let state = match first_line.strip_prefix("<tool_use_error>") {
        Some(error) if error.contains("denied") => Some(State::Denied),
        Some(error) if error.starts_with("Cancelled") => Some(State::Interrupted),
        Some(_) => Some(State::Failed),
        None => first_line
            .starts_with("[Request interrupted")
            .then_some(State::Interrupted),
    };
    let bare = || Call {
        id: tool.text("tool_use_id").unwrap_or_default(),
        ..Call::default()
    };
    Event::Settled(
        if state.is_some() {
            Call {
                may_edit: false,
                ..call_of(tool)
            }
        } else {
            bare()
        },
        state,
    )
}

fn stopped_task(call: &Call, payload: &Object) -> Option<Event> {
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
fn task_news(prompt: &str) -> Vec<Event> {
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

/// A hook's parent is the client, unless a shell that ends with the hook is in between.
fn client_process() -> Option<Process> {
    if let Some(pid) = env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok()) {
        return Process::new(pid);
    }
    let parent = std::os::unix::process::parent_id();
    let name = fs::read_to_string(format!("/proc/{parent}/comm")).ok()?;
    Process::new(parent as i32).filter(|_| !name.trim_end().ends_with("sh"))
}

fn prepare_session(
    session: Option<&str>,
    launch_dir: &Path,
    binary: &Path,
    paths: &Paths,
) -> Result<()> {
    let env_file =
        PathBuf::from(env::var_os("CLAUDE_ENV_FILE").context("the client gave no env file")?);
    // <Claude Code's folder>/session-env/<session>/<file>
    let claude_dir = env_file.ancestors().nth(3).unwrap_or(Path::new("/"));
    let context = Context {
        session: session.context("the payload names no session")?.to_owned(),
        launch_dir: launch_dir.to_owned(),
        claude_dir: claude_dir
            .canonicalize()
            .unwrap_or_else(|_| claude_dir.to_owned()),
        config_dir: paths.config_dir.clone(),
        data_dir: paths.data_dir.clone(),
    };
    let mut file = open_private(
        &env_file,
        File::options().write(true).create(true).truncate(true),
    )?;
    if let Err(error) = file.write_all(context.stanza(binary).as_bytes()) {
        // Half a line, as on a full disk, would be a syntax error in front of every command.
        file.set_len(0)?;
        return Err(error.into());
    }
    set_reverted(paths, &context.claude_dir, false)?;
    let spool = client_spool();
    create_private_dir(&spool)?;
    Markers::new(&spool).prune();
    Ok(Journal::new(paths.journal_dir()).register_spool(&Journal::new(spool))?)
}
