//! The journal's records. Old and new binaries meet during an upgrade, so add only optional
//! fields, and never rename one.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::process::Process;
use crate::redact::redact_bounded;

pub const MAX_COMMAND_BYTES: usize = 4096;
const MAX_EXCERPT_BYTES: usize = 10_000;
const MAX_NAME_BYTES: usize = 1024;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub time_ms: i64,
    pub origin: Origin,
    pub event: Event,
}

/// Who made a call, and where.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Origin {
    pub agent: String,
    pub session: Option<String>,
    pub subagent: Option<String>,
    pub project: Option<String>,
    pub branch: Option<String>,
    /// The process whose death interrupts the call: the agent's client, or `reins exec`.
    pub owner: Option<Process>,
    pub model: Option<String>,
    pub context_window: Option<u64>,
    pub tmux_pane: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Event {
    /// A hook saw a call before the client's permission check.
    Started(Call),
    /// The client asks its user about a call. It gives no id then, so `digest` finds the call.
    AwaitingApproval {
        digest: i64,
        /// The log in which a refusal will show, since no hook reports one.
        transcript: Option<PathBuf>,
    },
    /// A hook saw a call end.
    Ended(Call, Ending),
    /// The client is done with a call, so one that has not ended never ran. The state is given
    /// where the client's answer shows it: such a call may have had no other event.
    Settled(Call, Option<State>),
    /// The call turned out to belong where nothing is recorded.
    Withdrawn {
        id: String,
    },
    /// The client says that a background task is over.
    TaskEnded {
        task: String,
        ending: Ending,
    },
    /// `reins exec` started a command.
    ProxyStarted(Call),
    /// The proxy's half of a call, which is joined to the hook's half if there is one.
    ProxyEnded(Call, Ending),
    Rated(Rating),
    Session(SessionEvent),
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Call {
    /// The client's id for the call. In the proxy's half, the id of the task or of the `exec`.
    pub id: String,
    pub tool: String,
    /// A shell call's text; for other tools, the file or pattern that they were given.
    pub command: Option<String>,
    /// The program's short name, such as `cargo test`.
    pub label: Option<String>,
    /// Equal for equal commands, see [`digest`].
    pub digest: i64,
    pub is_shell: bool,
    pub may_edit: bool,
    /// The text runs `reins exec`, whose record is then part of this call.
    pub runs_exec: bool,
    /// The saved output that this call reads back.
    pub recalls: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Ending {
    pub state: State,
    pub exit_code: Option<i32>,
    pub signal: Option<i32>,
    pub score: Option<u8>,
    pub duration_ms: Option<u64>,
    pub cpu_ms: Option<u64>,
    pub peak_memory_bytes: Option<u64>,
    pub raw_bytes: Option<u64>,
    /// What the client shows of the raw output, where that is less than all of it.
    pub baseline_bytes: Option<u64>,
    pub distilled: Option<Distilled>,
    /// The shortened output of a noisy or failed command. Never that of a data command.
    pub excerpt: Option<String>,
    /// Tells identical commands apart by how their output ends, see [`tail_digest`].
    pub tail_digest: Option<i64>,
    /// The proxy's id for a call that went to the background.
    pub task: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Distilled {
    pub bytes: u64,
    /// The id and path of each full text: one, or two where stdout and stderr were kept apart.
    pub copies: Vec<(String, PathBuf)>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum State {
    Running,
    /// Waiting for the user's approval.
    Waiting,
    /// Still running, after the client stopped waiting for it.
    Background,
    #[default]
    Ok,
    Failed,
    /// Failed, as announced.
    Expected,
    Denied,
    Interrupted,
}

impl State {
    pub const ALL: [Self; 8] = [
        Self::Running,
        Self::Waiting,
        Self::Background,
        Self::Ok,
        Self::Failed,
        Self::Expected,
        Self::Denied,
        Self::Interrupted,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Running => "running",
            Self::Waiting => "waiting",
            Self::Background => "background",
            Self::Ok => "ok",
            Self::Failed => "failed",
            Self::Expected => "expected",
            Self::Denied => "denied",
            Self::Interrupted => "interrupted",
        }
    }

    pub fn is_open(self) -> bool {
        matches!(self, Self::Running | Self::Waiting | Self::Background)
    }
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Rating {
    pub id: String,
    pub tool: String,
    /// `None` for a heartbeat.
    pub score: Option<u8>,
    pub note: Option<String>,
    /// The length of the command line, which is what the rating cost the agent.
    pub command_bytes: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum SessionEvent {
    Opened,
    Prompted,
    /// The turn is over: the main agent's, or that of the subagent in the record's origin.
    Stopped,
    Closed,
}

impl Record {
    /// Redacts and bounds all free text. Runs on writing, and again on lines from a sandbox.
    pub fn scrub(&mut self) {
        let scrub = |text: Option<&mut String>, limit| {
            if let Some(text) = text {
                *text = redact_bounded(text, limit);
            }
        };
        scrub(self.origin.branch.as_mut(), MAX_NAME_BYTES);
        let (call, ending) = match &mut self.event {
            Event::Started(call) | Event::ProxyStarted(call) | Event::Settled(call, _) => {
                (call, None)
            }
            Event::Ended(call, ending) | Event::ProxyEnded(call, ending) => (call, Some(ending)),
            Event::Rated(rating) => {
                scrub(Some(&mut rating.tool), MAX_NAME_BYTES);
                return scrub(rating.note.as_mut(), MAX_COMMAND_BYTES);
            }
            Event::TaskEnded { ending, .. } => return ending.excerpt = None,
            Event::AwaitingApproval { .. } | Event::Withdrawn { .. } | Event::Session(_) => return,
        };
        scrub(Some(&mut call.tool), MAX_NAME_BYTES);
        scrub(call.label.as_mut(), MAX_NAME_BYTES);
        scrub(call.command.as_mut(), MAX_COMMAND_BYTES);
        scrub(
            ending.and_then(|ending| ending.excerpt.as_mut()),
            MAX_EXCERPT_BYTES,
        );
    }
}

/// Taken of the redacted text, so that a stored digest cannot confirm a guessed password.
pub fn digest(command: &str) -> i64 {
    // Asking for the raw output is a rerun of the same command.
    let command = command.replace("REINS_RAW=1 ", "");
    reins_config::stable_hash(crate::redact(command.trim()).as_bytes()) as i64
}

/// Only 16 bits: enough to tell a few parallel calls apart, too few to reveal their output.
pub fn tail_digest(output: &[u8]) -> i64 {
    let output = output.trim_ascii();
    let line = memchr::memrchr(b'\n', output).map_or(output, |newline| &output[newline + 1..]);
    let line = line.trim_ascii_start();
    (reins_config::stable_hash(&line[line.len().saturating_sub(64)..]) >> 24 & 0xffff) as i64
}
