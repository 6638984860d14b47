//! `statusline`: a hot path, which the agent runs after every reply.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::panic;
use std::process::Command;

use anyhow::{Context as _, Result};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use reins_config::{Cascade, Paths, Project, Switch};
use reins_reports::statusline;
use reins_usage::quota::{Reading, StatusInput};
use reins_usage::{Accounts, Agent};

use crate::diagnostics;
use crate::schema::Schema;

#[derive(clap::Args, Default)]
pub struct Args {
    /// Record the quota, then run this status line command on the same input in place of ours
    #[arg(long, value_name = "COMMAND", allow_hyphen_values = true)]
    wrap: Option<OsString>,
    /// Who sends the input: claude or agy [default: told from the input]
    #[arg(long)]
    agent: Option<Agent>,
}

impl Args {
    /// Reads the usual spellings. Help, errors and other spellings are the command tree's.
    pub fn common(arguments: &[OsString]) -> Option<Self> {
        let mut args = Self::default();
        for pair in arguments.chunks(2) {
            match pair {
                [flag, command] if flag == "--wrap" => args.wrap = Some(command.clone()),
                [flag, agent] if flag == "--agent" => {
                    args.agent = Some(agent.to_str()?.parse().ok()?)
                }
                _ => return None,
            }
        }
        Some(args)
    }
}

/// Returns the exit code: 0, or the wrapped command's.
pub fn run(args: &Args) -> i32 {
    diagnostics::start_if_asked();
    let mut input = Vec::with_capacity(4096);
    if !io::stdin().is_terminal() {
        let _ = io::stdin().read_to_end(&mut input);
    }
    let Some(command) = &args.wrap else {
        let line = Seen::take(&input, args.agent)
            .map_or_else(|error| format!("reins: {error}\n"), |seen| seen.line());
        // The agent reads this through a pipe, and shows its colours.
        let is_plain = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty());
        let line = if is_plain {
            anstream::adapter::strip_str(&line).to_string()
        } else {
            line
        };
        let _ = io::stdout().write_all(line.as_bytes());
        return 0;
    };
    // Nothing that goes wrong on our side may show in the user's own line.
    panic::set_hook(Box::new(|fault| tracing::error!(%fault)));
    if let Ok(Err(error)) = panic::catch_unwind(|| Seen::take(&input, args.agent)) {
        tracing::error!("{error:#}");
    }
    hand_over(command, &input).unwrap_or_else(|error| {
        let _ = writeln!(
            io::stderr(),
            "reins: cannot run the status line command: {error}"
        );
        127
    })
}

struct Seen {
    input: StatusInput,
    readings: Vec<Reading>,
    notice: Option<&'static str>,
    now: Timestamp,
}

impl Seen {
    /// Reads the input, and records its quota unless reins is off or the folder is excluded.
    fn take(input: &[u8], agent: Option<Agent>) -> Result<Self> {
        let input = StatusInput::parse(input, agent)
            .context("expected the agent's status as JSON on stdin")?;
        let paths = Paths::from_env()?;
        let folder = input
            .folder()
            .map(Into::into)
            .or_else(|| std::env::current_dir().ok());
        let project = folder.as_deref().map(Project::containing);
        let root = project.as_ref().map(|project| project.root.as_path());
        let (settings, fault) = Cascade::new(&paths, project.as_ref()).load_last_valid::<Schema>();
        let is_off = Switch::new(&paths).is_off(root);
        let is_excluded = folder
            .as_deref()
            .into_iter()
            .chain(root)
            .any(|folder| settings.telemetry.excludes(&paths, folder));

        let (accounts, now) = (
            Accounts::from_env(&paths.home, &settings.usage),
            Timestamp::now(),
        );
        let readings = input.quotas(&paths, &accounts, !is_off && !is_excluded, now);
        let notice = fault
            .map(|_| "reins: invalid settings, see `reins status`")
            .or(is_off.then_some("reins is off"));
        Ok(Self {
            input,
            readings,
            notice,
            now,
        })
    }

    fn line(&self) -> String {
        statusline::render(
            &self.input,
            &self.readings,
            self.notice,
            self.now,
            TimeZone::system,
        )
    }
}

/// Becomes the user's command, so that signals reach it and its status is the agent's to see.
/// Only input too large for a pipe makes this process stay, to feed it.
fn hand_over(command: &OsString, input: &[u8]) -> io::Result<i32> {
    let (reader, mut writer) = io::pipe()?;
    rustix::io::ioctl_fionbio(&writer, true)?;
    let written = writer.write(input).unwrap_or(0);
    let mut shell = Command::new("/bin/sh");
    shell.arg0("sh").arg("-c").arg(command).stdin(reader);
    if written == input.len() {
        drop(writer);
        return Err(shell.exec());
    }
    rustix::io::ioctl_fionbio(&writer, false)?;
    let mut child = shell.spawn()?;
    // Closes our copy of the reading end, or a command that reads nothing would block the write.
    drop(shell);
    // SAFETY: ignoring a signal installs no code.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    let _ = writer.write_all(&input[written..]);
    drop(writer);
    let status = child.wait()?;
    Ok(status
        .code()
        .or(status.signal().map(|signal| 128 + signal))
        .unwrap_or(1))
}
