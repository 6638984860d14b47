//! Turning Claude Code's hook events into records.

use std::env;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use reins_config::Paths;
use reins_distill::saved;
use reins_exec_proxy::client_spool;
use reins_journal::{Call, Event, Origin, Record, SessionEvent, now_ms};

use super::AGENT;
use super::background::Markers;
use super::session::{client_process, prepare_session};
use super::tools::{call_of, failure, settled, stopped_task, success, task_news};
use super::transcript;
use crate::OpenSite;
use crate::payload::Object;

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
    // An after-hook comes before its own result is in the transcript, and the model waits for it.
    let refusals = (!name.starts_with("Post"))
        .then(|| transcript::refusals(paths, &payload))
        .flatten();
    let time_ms = now_ms();
    let own = events_of(&name, &payload)
        .into_iter()
        .map(|event| (time_ms, event));
    let mut events: Vec<_> = refusals.into_iter().flatten().chain(own).collect();
    if events.is_empty() {
        return Ok(());
    }

    let site = match open_site(paths, &[&folder, &launch_dir]) {
        Some(site) => site,
        // A command that ends in a folder where reins is off takes its row with it.
        None => {
            let Some(site) = open_site(paths, &[&launch_dir]) else {
                return Ok(());
            };
            events = events
                .into_iter()
                .filter_map(|(time_ms, event)| match event {
                    Event::Ended(call, _) => Some((time_ms, Event::Withdrawn { id: call.id })),
                    Event::Session(_) => Some((time_ms, event)),
                    _ => None,
                })
                .collect();
            site
        }
    };
    events.retain(|(_, event)| {
        file_of(event).is_none_or(|file| open_site(paths, &[&folder, file]).is_some())
    });
    for (_, event) in &events {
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
    let records = events.into_iter().map(|(time_ms, event)| Record {
        time_ms,
        origin: origin.clone(),
        event,
    });
    Ok(site.record(records.collect())?)
}

/// The file that a tool other than the shell works on.
fn file_of(event: &Event) -> Option<&Path> {
    let (Event::Started(call) | Event::Ended(call, _) | Event::Settled(call, _)) = event else {
        return None;
    };
    call.command
        .as_deref()
        .filter(|_| !call.is_shell)
        .map(Path::new)
        .filter(|file| file.is_absolute())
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
                transcript: transcript::path(payload),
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
                let [id, answer] =
                    ["tool_use_id", "tool_response"].map(|key| tool.text(key).unwrap_or_default());
                settled(&id, &answer, || Some(call_of(tool)))
            };
            return payload.objects("tool_calls").iter().map(settle).collect();
        }
        _ => return Vec::new(),
    };
    vec![Event::Session(session_event)]
}
