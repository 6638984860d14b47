//! Running a vendor's program: in an empty folder, away from the terminal, for a bounded time.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process_group};
use tempfile::TempDir;

use super::Failure;
use crate::{Account, Agent};

const TIME_LIMIT: Duration = Duration::from_secs(25);
const OUTPUT_LIMIT: u64 = 1 << 20;
/// For a program to finish saving its own files, which may include a renewed login.
const GRACE: Duration = Duration::from_secs(2);
/// A program that has exited has no more to say after this much silence.
const LAST_WORDS: Duration = Duration::from_millis(500);

pub(super) struct Program {
    path: PathBuf,
    /// The variable that selects the account, and its value unless the usual account is meant.
    selector: Option<(&'static str, Option<PathBuf>)>,
}

impl Program {
    /// Relative entries of PATH are passed over: they would run whatever a project holds.
    pub fn find(account: &Account, search_path: &OsStr) -> Option<Self> {
        let folders = std::env::split_paths(search_path).filter(|folder| folder.is_absolute());
        let is_program = |path: &PathBuf| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let path = folders
            .map(|folder| folder.join(account.agent.name()))
            .find(is_program)?;
        let variable = match account.agent {
            Agent::Claude => Some("CLAUDE_CONFIG_DIR"),
            Agent::Codex => Some("CODEX_HOME"),
            Agent::Gemini | Agent::Agy => None,
        };
        Some(Self {
            path,
            selector: variable.map(|name| (name, account.chosen_as.clone())),
        })
    }

    pub fn version(&self) -> Result<Option<[u32; 3]>, Failure> {
        Ok(first_version(&self.output(&["--version"])?.0))
    }

    /// Its stdout and stderr, with nothing on stdin.
    pub fn output(&self, arguments: &[&str]) -> Result<(String, String), Failure> {
        let mut running = self.start(arguments, Stdio::null())?;
        let mut stdout = String::new();
        while let Some(line) = running.next_line()? {
            stdout.extend([&line, "\n"]);
        }
        Ok((stdout, running.complaints()))
    }

    pub fn start(&self, arguments: &[&str], stdin: Stdio) -> Result<Running, Failure> {
        let folder = tempfile::Builder::new().prefix("reins-probe-").tempdir()?;
        let mut command = Command::new(&self.path);
        command
            .args(arguments)
            .current_dir(folder.path())
            .env("PWD", folder.path());
        command
            .env("NO_COLOR", "1")
            .env("DISABLE_AUTOUPDATER", "1")
            .env_remove("CLAUDECODE");
        match &self.selector {
            Some((name, Some(root))) => command.env(name, root),
            Some((name, None)) => command.env_remove(name),
            None => &mut command,
        };
        // SAFETY: `setsid` is one system call, which is safe between fork and exec.
        unsafe { command.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
        let mut child = command
            .stdin(stdin)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()?;
        let ((to_stdout, stdout), (to_stderr, stderr)) = (mpsc::channel(), mpsc::channel());
        forward_lines(child.stdout.take(), to_stdout);
        forward_lines(child.stderr.take(), to_stderr);
        Ok(Running {
            child,
            stdout,
            stderr,
            deadline: Instant::now() + TIME_LIMIT,
            _folder: folder,
        })
    }
}

fn forward_lines(pipe: Option<impl Read + Send + 'static>, sender: Sender<String>) {
    let Some(pipe) = pipe else { return };
    thread::spawn(move || {
        let mut lines = BufReader::new(pipe.take(OUTPUT_LIMIT))
            .split(b'\n')
            .map_while(Result::ok);
        lines.try_for_each(|line| sender.send(String::from_utf8_lossy(&line).into_owned()))
    });
}

fn first_version(text: &str) -> Option<[u32; 3]> {
    text.split(|letter: char| !letter.is_ascii_digit() && letter != '.')
        .find_map(|word| {
            let mut parts = word.split('.').map(|part| part.parse().ok());
            Some([parts.next()??, parts.next()??, parts.next()??])
        })
}

/// Dropping it ends the program and everything that it started.
pub(super) struct Running {
    child: Child,
    stdout: Receiver<String>,
    stderr: Receiver<String>,
    deadline: Instant,
    _folder: TempDir,
}

impl Running {
    /// A program that has exited is noticed by the next read.
    pub fn send(&mut self, message: &serde_json::Value) {
        if let Some(stdin) = &mut self.child.stdin {
            let _ = stdin.write_all(format!("{message}\n").as_bytes());
        }
    }

    /// `None` once it has closed its stdout, or has exited: something that it left running may
    /// hold the pipe open for good.
    pub fn next_line(&mut self) -> Result<Option<String>, Failure> {
        while Instant::now() < self.deadline {
            let had_exited = self.child.try_wait()?.is_some();
            match self.stdout.recv_timeout(LAST_WORDS) {
                Ok(line) => return Ok(Some(line)),
                Err(RecvTimeoutError::Timeout) if !had_exited => {}
                Err(_) => return Ok(None),
            }
        }
        // A program that hangs has often said why: it is waiting for a login.
        match Failure::from_answer(&self.complaints()) {
            Failure::NoFigures => Err(Failure::TimedOut),
            explained => Err(explained),
        }
    }

    /// What it has written to stderr.
    pub fn complaints(&self) -> String {
        let deadline = Instant::now() + Duration::from_millis(200);
        let next = || {
            self.stderr
                .recv_timeout(deadline.saturating_duration_since(Instant::now()))
                .ok()
        };
        std::iter::from_fn(next).collect::<Vec<_>>().join("\n")
    }

    fn wait_briefly(&mut self) {
        let deadline = Instant::now() + GRACE;
        while matches!(self.child.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        for signal in [Signal::TERM, Signal::KILL] {
            self.wait_briefly();
            if kill_process_group(Pid::from_child(&self.child), signal).is_err() {
                break;
            }
        }
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_found_in_each_vendors_wording() {
        assert_eq!(first_version("2.1.358 (Claude Code)"), Some([2, 1, 358]));
        assert_eq!(
            first_version("codex-cli 0.104.0-alpha.1"),
            Some([0, 104, 0])
        );
        assert_eq!(first_version("agy v1.1.11\n"), Some([1, 1, 11]));
        assert_eq!(first_version("usage: agy 1.1"), None);
    }
}
