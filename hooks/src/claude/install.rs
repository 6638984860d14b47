//! What reins puts in Claude Code's `settings.json`, and how it knows its own entries again.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use anyhow::Result;
use reins_config::files::{remove_if_present, write_atomic};
use reins_config::{Paths, name_for_path};
use reins_exec_proxy::ShellCall;
use serde_json::{Value, json};

use super::shell::STANZA_START;
use crate::apply::{Document, Entries};
use crate::shell_word;

/// Marks a handler as ours, wherever the binary is and whatever it is called.
const HOOK_ARGUMENTS: [&str; 3] = ["hook", "--agent", "claude"];
const EVENTS: [&str; 10] = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "PostToolUseFailure",
    "SubagentStop",
    "Stop",
    "StopFailure",
    "SessionEnd",
];
/// After this many seconds the client carries on without us.
const HOOK_TIMEOUT: u32 = 5;
const WRAP_ENDING: &str = r#" statusline --wrap "$1"; exec sh -c "$1""#;

pub struct Installation {
    /// Claude Code's folder.
    pub dir: PathBuf,
    pub binary: PathBuf,
    pub status_line: bool,
}

impl Installation {
    pub fn default_dir(paths: &Paths) -> PathBuf {
        let moved = env::var_os("CLAUDE_CONFIG_DIR").filter(|dir| !dir.is_empty());
        moved.map_or_else(|| paths.home.join(".claude"), PathBuf::from)
    }

    pub fn settings_file(&self) -> PathBuf {
        self.dir.join("settings.json")
    }

    pub fn note_applied(&self, paths: &Paths) -> io::Result<()> {
        set_reverted(paths, &self.dir.canonicalize()?, false)
    }

    /// Takes the proxy out of sessions that are open, or are resumed later: they keep their env
    /// file even when the hook that wrote it is gone.
    pub fn note_reverted(&self, paths: &Paths) -> io::Result<()> {
        let Ok(dir) = self.dir.canonicalize() else {
            return Ok(());
        };
        let list = |dir: &Path| {
            fs::read_dir(dir)
                .into_iter()
                .flatten()
                .flatten()
                .map(|entry| entry.path())
        };
        for env_file in list(&dir.join("session-env")).flat_map(|session| list(&session)) {
            if fs::read(&env_file).is_ok_and(|text| text.starts_with(STANZA_START.as_bytes())) {
                fs::remove_file(env_file)?;
            }
        }
        set_reverted(paths, &dir, true)
    }

    fn handler(&self) -> Value {
        json!({"type": "command", "command": self.binary.to_string_lossy(), "args": HOOK_ARGUMENTS, "timeout": HOOK_TIMEOUT})
    }

    /// Ours alone, or ours around the user's own, which still runs if the binary is gone.
    fn status_command(&self, users: Option<&str>) -> String {
        let binary = shell_word(&self.binary);
        match users {
            Some(users) => format!(
                "set -- {} && test -x {binary} && exec {binary}{WRAP_ENDING}",
                ShellCall::join([users])
            ),
            None => format!("{binary} statusline --agent claude"),
        }
    }

    fn add_status_line(&self, document: &mut Document) -> Result<()> {
        match status_line_of(&document.value()) {
            StatusLine::Absent => document.set(
                &["statusLine"],
                &json!({"type": "command", "command": self.status_command(None)}),
            ),
            StatusLine::Ours(users) => document.set(
                &["statusLine", "command"],
                &self.status_command(users.as_deref()).into(),
            ),
            StatusLine::Users(users) => document.set(
                &["statusLine", "command"],
                &self.status_command(Some(&users)).into(),
            ),
            StatusLine::Unknown => Ok(()),
        }
    }
}

impl Entries for Installation {
    fn add(&self, document: &mut Document) -> Result<()> {
        for event in EVENTS {
            let ours = our_handlers(&document.value(), event);
            match ours.first() {
                None => document.push(&["hooks", event], &json!({"hooks": [self.handler()]}))?,
                // The user may have tuned the handler. Only where it points is ours to keep right.
                Some((group, handler)) => {
                    document.set(
                        &["hooks", event, group, "hooks", handler, "command"],
                        &self.handler()["command"],
                    )?;
                }
            }
        }
        if self.status_line {
            self.add_status_line(document)
        } else {
            remove_status_line(document)
        }
    }

    fn remove(&self, document: &mut Document) -> Result<()> {
        let settings = document.value();
        for event in settings["hooks"]
            .as_object()
            .into_iter()
            .flat_map(|events| events.keys())
        {
            for (group, handler) in our_handlers(&settings, event).iter().rev() {
                document.remove(&["hooks", event, group, "hooks", handler])?;
                if document.is_empty(&["hooks", event, group, "hooks"]) {
                    document.remove(&["hooks", event, group])?;
                }
            }
        }
        remove_status_line(document)
    }
}

pub(super) fn is_our_handler(handler: &Value) -> bool {
    handler["args"] == json!(HOOK_ARGUMENTS)
}

/// The positions of our handlers for `event`: that of the group, and that within it.
fn our_handlers(settings: &Value, event: &str) -> Vec<(String, String)> {
    let groups = settings["hooks"][event]
        .as_array()
        .into_iter()
        .flatten()
        .enumerate();
    let positions = groups.flat_map(|(group, entry)| {
        let handlers = entry["hooks"].as_array().into_iter().flatten().enumerate();
        handlers
            .filter(|(_, handler)| is_our_handler(handler))
            .map(move |(handler, _)| (group.to_string(), handler.to_string()))
    });
    positions.collect()
}

enum StatusLine {
    Absent,
    /// With the user's own command, if ours wraps one.
    Ours(Option<String>),
    Users(String),
    Unknown,
}

fn status_line_of(settings: &Value) -> StatusLine {
    let Some(entry) = settings.get("statusLine") else {
        return StatusLine::Absent;
    };
    let Some(command) = entry["command"].as_str() else {
        return StatusLine::Unknown;
    };
    let words = shlex::split(command).unwrap_or_default();
    match words.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["set", "--", users, "&&", ..] if command.ends_with(WRAP_ENDING) => {
            StatusLine::Ours(Some(users.to_owned()))
        }
        [_, "statusline", "--agent", "claude"] => StatusLine::Ours(None),
        // The user calls reins in a way of their own.
        ref words
            if words
                .windows(2)
                .any(|pair| pair[0].ends_with("reins") && pair[1] == "statusline") =>
        {
            StatusLine::Unknown
        }
        _ => StatusLine::Users(command.to_owned()),
    }
}

fn remove_status_line(document: &mut Document) -> Result<()> {
    match status_line_of(&document.value()) {
        StatusLine::Ours(Some(users)) => document.set(&["statusLine", "command"], &users.into())?,
        StatusLine::Ours(None) => document.remove(&["statusLine"])?,
        _ => {}
    }
    Ok(())
}

fn reverted_marker(paths: &Paths, claude_dir: &Path) -> PathBuf {
    paths
        .data_dir
        .join("reverted")
        .join(name_for_path(claude_dir))
}

pub(super) fn is_reverted(paths: &Paths, claude_dir: &Path) -> bool {
    reverted_marker(paths, claude_dir).exists()
}

pub(super) fn set_reverted(paths: &Paths, claude_dir: &Path, reverted: bool) -> io::Result<()> {
    let marker = reverted_marker(paths, claude_dir);
    if reverted {
        write_atomic(&marker, b"")
    } else {
        remove_if_present(&marker).map(drop)
    }
}
