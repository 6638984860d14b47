//! `reins exec`: running a command as if reins were not there, and recording it.

mod child;
mod relay;
mod signals;

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use reins_journal::{Call, Ending, Event, Origin, Process, Record, now_ms, redact, unique_id};
use rustix::fs::{FileType, fstat};

use self::child::{Child, Exit};
use self::relay::Relay;
use self::signals::Signals;
use crate::in_place::prune_after_large;
use crate::{ShellCall, Site, agent_from_env};

#[derive(Debug, Default, PartialEq)]
pub struct Options {
    pub tool: Option<String>,
    pub expect_failure: bool,
    pub distill: Option<Streams>,
    /// The program and its arguments. Never empty.
    pub command: Vec<OsString>,
}

/// Where distilled output goes.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Streams {
    /// Each to where it would have gone.
    Apart,
    /// Both to stdout.
    Merged,
}

/// Runs the command and returns its exit code, or dies of the signal that the command died of.
/// `open_site` gives `None` where nothing is to be recorded.
pub fn run(options: &Options, open_site: impl Fn() -> Option<Site>) -> i32 {
    let words: Vec<_> = options
        .command
        .iter()
        .map(|word| word.to_string_lossy())
        .collect();
    let text = ShellCall::join(words.iter().map(AsRef::as_ref));
    let mut command = Command::new(&options.command[0]);
    command.args(&options.command[1..]);

    // Only distilling needs the settings first. Otherwise they are read while the command starts.
    let early_site = options.distill.map(|_| shielded(&open_site).flatten());
    let mut relay = early_site
        .as_ref()
        .and_then(Option::as_ref)
        .zip(options.distill)
        .and_then(|(site, streams)| {
            shielded(|| Relay::attach(&mut command, site, &text, streams)).flatten()
        });
    let Ok(signals) = Signals::catch(&mut command) else {
        drop(relay);
        let error = Command::new(&options.command[0])
            .args(&options.command[1..])
            .exec();
        return report_unstarted(&words[0], &error);
    };
    let size_before = output_file_size();
    let (start_ms, start) = (now_ms(), Instant::now());
    let child = Child::spawn(command, signals);

    let recording = shielded(|| {
        let site = early_site.unwrap_or_else(&open_site)?;
        Some(Recording::start(site, options, &text, &words, start_ms))
    });
    let exit = match child {
        Ok(child) => child.wait(relay.as_mut()),
        Err(error) => Exit {
            code: report_unstarted(&words[0], &error),
            ..Exit::default()
        },
    };
    let duration_ms = start.elapsed().as_millis() as u64;
    let output = relay.map(|relay| relay.finish(exit.code));
    shielded(|| {
        let recording = recording.flatten()?;
        let output = output.unwrap_or_else(|| Ending {
            raw_bytes: output_file_size()
                .zip(size_before)
                .and_then(|(after, before)| after.checked_sub(before)),
            ..Ending::default()
        });
        recording.end(
            &exit,
            Ending {
                duration_ms: Some(duration_ms),
                ..output
            },
        );
        Some(())
    });
    exit.signal.map_or(exit.code, signals::die_of)
}

/// A fault in our own work must not reach the command.
fn shielded<T>(work: impl FnOnce() -> T) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).ok()
}

/// Says why, and returns the status that a shell would.
fn report_unstarted(program: &str, error: &io::Error) -> i32 {
    let (reason, code) = match error.kind() {
        ErrorKind::NotFound if program.contains('/') && Path::new(program).exists() => {
            ("its interpreter was not found".to_owned(), 127)
        }
        ErrorKind::NotFound => ("command not found".to_owned(), 127),
        _ => (error.to_string(), 126),
    };
    let _ = writeln!(io::stderr(), "reins: {}: {reason}", program.escape_debug());
    code
}

/// The command writes straight to our stdout and stderr, so a size is known only if they are files.
fn output_file_size() -> Option<u64> {
    let file = |stream: &dyn AsFd| {
        fstat(stream)
            .ok()
            .filter(|stat| FileType::from_raw_mode(stat.st_mode).is_file())
    };
    let out = file(&io::stdout())?;
    let err =
        file(&io::stderr()).filter(|err| (err.st_dev, err.st_ino) != (out.st_dev, out.st_ino));
    Some((out.st_size + err.map_or(0, |err| err.st_size)) as u64)
}

struct Recording<'a> {
    site: Site,
    shell_call: ShellCall<'a>,
    origin: Origin,
    call: Call,
    started: Option<Record>,
}

impl<'a> Recording<'a> {
    fn start(
        site: Site,
        options: &Options,
        text: &'a str,
        words: &[impl AsRef<str>],
        time_ms: i64,
    ) -> Self {
        let mut shell_call = ShellCall::new(text);
        shell_call.expects_failure |= options.expect_failure
            || std::env::var_os("REINS_EXPECT_FAILURE").is_some_and(|value| value == "1");
        let mut call = shell_call.call(unique_id(), "");
        let program = call
            .label
            .as_deref()
            .and_then(|label| label.split(' ').next());
        call.tool = options
            .tool
            .as_deref()
            .or(program)
            .unwrap_or("Bash")
            .to_owned();
        // Quoting disguises what is inside a word, such as the script given to `sh -c`.
        let redacted: Vec<_> = words.iter().map(|word| redact(word.as_ref())).collect();
        call.command = Some(ShellCall::join(redacted.iter().map(AsRef::as_ref)));
        let (agent, session) = agent_from_env();
        let origin = Origin {
            owner: Process::new(std::process::id() as i32),
            ..site.origin(&agent, session)
        };
        let started = Record {
            time_ms,
            origin: origin.clone(),
            event: Event::ProxyStarted(call.clone()),
        };
        let unwritten = site.record(vec![started.clone()]).is_err();
        Self {
            site,
            shell_call,
            origin,
            call,
            started: unwritten.then_some(started),
        }
    }

    fn end(self, exit: &Exit, output: Ending) {
        let verdict = self.shell_call.ending(
            exit.code,
            output.excerpt.as_deref().unwrap_or_default().as_bytes(),
        );
        prune_after_large(&output, &self.site.paths.saved_dir());
        let ending = Ending {
            state: verdict.state,
            score: verdict.score,
            exit_code: verdict.exit_code,
            signal: exit.signal,
            cpu_ms: exit.cpu_ms,
            peak_memory_bytes: exit.peak_memory_bytes,
            ..output
        };
        let ended = Record {
            time_ms: now_ms(),
            origin: self.origin,
            event: Event::ProxyEnded(self.call, ending),
        };
        if let Err(error) = self
            .site
            .record(self.started.into_iter().chain([ended]).collect())
        {
            tracing::debug!(%error, "cannot record the call");
        }
    }
}
