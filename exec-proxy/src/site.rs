//! A place where reins is on, and how a call made there is recorded.

use std::env;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use reins_config::{Paths, Project};
use reins_distill::Request;
use reins_journal::{Journal, Origin, Record};

/// The hidden command that keeps SQLite current: `reins drain CONFIG_DIR DATA_DIR`.
pub const DRAIN_COMMAND: &str = "drain";

/// An agent, the variable that shows that it started us, and those that may hold its session.
/// An inner agent inherits the outer one's variables, and Claude Code is most often the outer.
const AGENT_SIGNS: [(&str, &str, &[&str]); 4] = [
    (
        "codex",
        "CODEX_CI",
        &["CODEX_THREAD_ID", "CODEX_SESSION_ID"],
    ),
    ("gemini", "GEMINI_CLI", &["GEMINI_SESSION_ID"]),
    (
        "agy",
        "ANTIGRAVITY_AGENT",
        &["ANTIGRAVITY_CONVERSATION_ID", "ANTIGRAVITY_SESSION_ID"],
    ),
    (
        "claude",
        "CLAUDECODE",
        &["CLAUDE_CODE_SESSION_ID", "CLAUDE_SESSION_ID"],
    ),
];

/// Exists only where reins is switched on and the folder is not excluded.
pub struct Site {
    pub paths: Paths,
    pub project: Project,
    pub distill: reins_distill::Settings,
    /// The journal to use where a sandbox makes the data folder read-only.
    pub spool: Option<Journal>,
}

impl Site {
    pub fn origin(&self, agent: &str, session: Option<String>) -> Origin {
        Origin {
            agent: agent.to_owned(),
            session,
            project: Some(self.project.root.to_string_lossy().into_owned()),
            branch: self.project.branch.clone(),
            ..Origin::default()
        }
    }

    /// Calls `work` with the request to distil `command`'s output.
    pub fn distilling<T>(
        &self,
        command: &str,
        save_dir: &Path,
        work: impl FnOnce(Request) -> T,
    ) -> T {
        work(Request {
            command: Some(command),
            project: Some(&self.project.root),
            settings: &self.distill,
            save_dir,
            fetch_dir: &self.paths.fetch_dir(),
        })
    }

    pub fn record(&self, records: Vec<Record>) -> io::Result<()> {
        let journal = Journal::new(self.paths.journal_dir());
        let spooled = self.spool.as_ref().map(|spool| (spool, records.clone()));
        match (journal.append(records), spooled) {
            (Ok(()), _) => {
                if let Err(error) = self.start_drain(&journal) {
                    tracing::debug!(%error, "cannot start the background drain");
                }
                Ok(())
            }
            (Err(_), Some((spool, records))) => spool.append(records),
            (Err(error), None) => Err(error),
        }
    }

    /// The lock travels as the drain's stdin, so it is free again however the drain ends.
    fn start_drain(&self, journal: &Journal) -> io::Result<()> {
        let Some(lock) = journal.claim_drain() else {
            return Ok(());
        };
        Command::new(env::current_exe()?)
            .arg(DRAIN_COMMAND)
            .args([&self.paths.config_dir, &self.paths.data_dir])
            .current_dir("/")
            .stdin(lock)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map(drop)
    }
}

/// The agent and session that this process runs under. With no agent, the name is `reins`.
pub fn agent_from_env() -> (String, Option<String>) {
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let detected = AGENT_SIGNS.iter().find_map(|(agent, sign, sessions)| {
        let session = sessions.iter().find_map(|name| variable(name));
        (session.is_some() || variable(sign).is_some()).then_some((*agent, session))
    });
    let (agent, session) = detected.unwrap_or(("reins", None));
    (
        variable("REINS_AGENT").unwrap_or_else(|| agent.to_owned()),
        variable("REINS_SESSION").or(session),
    )
}

/// Our folder in Claude Code's temporary one, which is all that its sandbox leaves writable.
pub fn client_spool() -> PathBuf {
    let own_name = format!("claude-{}", rustix::process::getuid().as_raw());
    let base = env::var_os("CLAUDE_CODE_TMPDIR").filter(|value| !value.is_empty());
    let base = PathBuf::from(base.unwrap_or_else(|| "/tmp".into()));
    // Inside the sandbox the variable already names the user's own folder.
    let root = if base.ends_with(&own_name) {
        base
    } else {
        base.join(own_name)
    };
    root.join("reins")
}
