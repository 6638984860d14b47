//! `reins hook --rewrite`, for hosts that offer no other way in.
//!
//! Claude Code, Codex and Gemini CLI match the user's rules against the rewritten text, so `apply`
//! never installs this. It gives no decision: the host must still make its own.

use std::path::{Path, PathBuf};

use reins_config::Paths;
use reins_exec_proxy::ShellCall;
use serde_json::{Value, json};

use crate::OpenSite;

/// The answer to a PreToolUse payload, or `None` to leave the call as it is.
pub fn answer(payload: &str, binary: &Path, paths: &Paths, open_site: OpenSite) -> Option<Value> {
    let mut payload: Value = serde_json::from_str(payload).ok()?;
    let is_before = payload
        .get("hook_event_name")
        .is_none_or(|event| event == "PreToolUse");
    let command = payload.get("tool_input")?.get("command")?.as_str()?;
    if !is_before
        || payload["tool_name"] != "Bash"
        || command.trim().is_empty()
        || ShellCall::new(command).runs_exec()
    {
        return None;
    }
    let folder = payload["cwd"]
        .as_str()
        .map(PathBuf::from)
        .or_else(|| std::env::current_dir().ok())?;
    open_site(paths, &[&folder])?;
    let in_background = payload["tool_input"]["run_in_background"] == true;
    let words = [binary.to_str()?, "exec", "--tool", "Bash"]
        .into_iter()
        .chain((!in_background).then_some("--distill"));
    let rewritten = ShellCall::join(words.chain(["--", "bash", "-c", command]));
    // The host replaces the whole input, so every other field goes back with it.
    let mut input = payload["tool_input"].take();
    input["command"] = rewritten.into();
    Some(json!({"hookSpecificOutput": {"hookEventName": "PreToolUse", "updatedInput": input}}))
}
