//! `stats import`.

use anyhow::Result;
use reins_exec_proxy::ShellCall;
use reins_journal::{Call, Ending, Origin, State};
use reins_reports::format::counted;
use reins_usage::{Agent, Outcome, PastCall};
use serde_json::{Value, json};

use super::usage::Sources;
use crate::context::open_store;
use crate::output;
use crate::progress::{Meter, report_problems};

/// Calls are stored this many at a time: few transactions, none long enough to hold up a drain.
const BATCH: usize = 5000;
/// Those of Codex and Gemini CLI.
const EDITING_TOOLS: [&str; 3] = ["apply_patch", "write_file", "replace"];

pub fn run(as_json: bool) -> Result<()> {
    let sources = Sources::load()?;
    let mut store = open_store(&sources.paths)?;
    let (mut found, mut added, mut batch) = (0, 0, Vec::new());
    let mut meter = Meter::new("reading tool calls in");
    let read =
        sources
            .index()?
            .past_calls(&mut |progress| meter.show(progress), |agent, calls| {
                found += calls.len();
                batch.extend(calls.into_iter().map(|call| row(agent, call)));
                if batch.len() >= BATCH {
                    added += store.import(batch.drain(..))?;
                }
                Ok(())
            })?;
    added += store.import(batch)?;
    drop(meter);

    if as_json {
        output::json(
            &json!({"logs": read.files_read, "found": found, "added": added, "skipped_lines": read.skipped_lines()}),
        )?;
    } else if found == 0 {
        output::line("No tool calls found in the logs of Claude Code, Codex or Gemini CLI.")?;
    } else {
        let (found, logs) = (
            counted(found as u64, "tool call"),
            counted(read.files_read as u64, "log"),
        );
        output::line(format!(
            "Found {found} in {logs}, and added {}. `reins stats` shows them.",
            counted(added as u64, "new one")
        ))?;
    }
    report_problems(&read);
    Ok(())
}

/// The call as the hooks would have recorded it.
fn row(agent: Agent, past: PastCall) -> reins_telemetry::PastCall {
    let shell = past.input["command"]
        .as_str()
        .filter(|_| past.is_shell)
        .map(ShellCall::new);
    let call = match &shell {
        Some(shell) => shell.call(past.id, &past.tool),
        None => {
            // An MCP server's arguments can be anything, so none of them is kept.
            let input = if past.tool.starts_with("mcp_") {
                &Value::Null
            } else {
                &past.input
            };
            let call = reins_hooks::claude::logged_call(&past.id, &past.tool, input);
            Call {
                is_shell: past.is_shell,
                may_edit: call.may_edit || EDITING_TOOLS.contains(&call.tool.as_str()),
                ..call
            }
        }
    };
    let ending = |state, score| Ending {
        state,
        score,
        exit_code: past.exit_code,
        ..Ending::default()
    };
    let ending = match (past.outcome, shell.zip(past.exit_code)) {
        (Outcome::Denied, _) => ending(State::Denied, None),
        (Outcome::Interrupted, _) => ending(State::Interrupted, None),
        (Outcome::Failed, Some((shell, exit_code))) => {
            shell.ending(exit_code, past.failure_tail.as_bytes())
        }
        (Outcome::Failed, None) => ending(State::Failed, Some(2)),
        // It went to the background, and the log does not say how it ended.
        (Outcome::Succeeded, None) if past.is_shell => ending(State::Ok, None),
        (Outcome::Succeeded, _) => ending(State::Ok, Some(5)),
    };
    reins_telemetry::PastCall {
        start_ms: past.started_ms,
        origin: Origin {
            agent: agent.name().to_owned(),
            session: Some(past.session),
            subagent: past.subagent,
            project: Some(past.project).filter(|project| !project.is_empty()),
            branch: past.branch,
            ..Origin::default()
        },
        call: Call {
            recalls: None,
            ..call
        },
        ending: Ending {
            duration_ms: past.duration_ms,
            raw_bytes: past.output_bytes,
            ..ending
        },
    }
}
