//! What a command line is for, which decides how much of its output may be cut.

mod lists;
mod programs;

use lists::{DATA_PROGRAMS, is_in};
use programs::{is_script, purpose_of};
use reins_shell::{Command, Script, Sink};

use crate::Pattern;

/// In order of how sure we are that the output holds noise.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Purpose {
    /// The output is what was asked for, and is never touched or recorded.
    Data,
    /// A script or an unknown program: only unmistakable noise goes.
    Unknown,
    /// Builds, installs, transfers, linters and service logs.
    Build,
    Tests,
}

/// Who writes the output, which decides what a table in it means.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Authors {
    KnownTools,
    /// If much of the output is a table, the table is the point.
    Scripts,
    /// As in `make && ./report`: any table is the point.
    ToolsThenScripts,
}

pub(crate) struct Call {
    pub purpose: Purpose,
    pub authors: Authors,
    /// Each program that writes to the output, with its arguments; then again as written, if that differs.
    pub invocations: Vec<String>,
    /// The value that the text gives to `REINS_RAW`.
    pub raw_switch: Option<String>,
}

impl Call {
    /// `None` if the text is not understood, since it could then be printing data.
    pub fn read(command: Option<&str>) -> Option<Call> {
        let mut call = Call {
            purpose: Purpose::Unknown,
            authors: Authors::Scripts,
            invocations: Vec::new(),
            raw_switch: None,
        };
        let Some(text) = command else {
            return Some(call);
        };
        let script = Script::parse(text)?;
        let (mut purposes, mut has_script) = (Vec::new(), false);
        for command in writers(script.commands()) {
            let Some(purpose) = purpose_of(command) else {
                continue;
            };
            purposes.push(purpose);
            has_script |= purpose == Purpose::Unknown || is_script(command);
            let (bare, written) = (
                [&[command.program().to_owned()], command.args()]
                    .concat()
                    .join(" "),
                command.words.join(" "),
            );
            let written = (written != bare).then_some(written);
            call.invocations.extend([bare].into_iter().chain(written));
        }
        call.purpose = match purposes.iter().min() {
            Some(Purpose::Build) if purposes.contains(&Purpose::Tests) => Purpose::Tests,
            Some(&most_careful) => most_careful,
            None => Purpose::Data,
        };
        call.authors = match call.purpose {
            Purpose::Unknown if purposes.iter().any(|&purpose| purpose >= Purpose::Build) => {
                Authors::ToolsThenScripts
            }
            _ if has_script => Authors::Scripts,
            _ => Authors::KnownTools,
        };
        call.raw_switch = script.assigns("REINS_RAW").map(str::to_owned);
        Some(call)
    }

    pub fn runs(&self, start: &Pattern) -> bool {
        self.invocations
            .iter()
            .any(|invocation| start.matches_first_words(invocation))
    }
}

/// The commands whose text reaches the output as they wrote it.
fn writers(commands: &[Command]) -> Vec<&Command> {
    let echoes_substitution = commands.iter().any(|command| {
        matches!(command.program(), "echo" | "printf")
            && command.stdout == Sink::Shown
            && command.args().iter().any(|arg| arg.contains("$("))
    });
    let mut pipe_is_shown = false;
    let mut writers = Vec::new();
    for command in commands
        .iter()
        .rev()
        .filter(|command| !command.runs_nested_script)
    {
        let is_shown = match command.stdout {
            Sink::Shown => true,
            Sink::Pipe => pipe_is_shown,
            Sink::Substitution => echoes_substitution && is_in(DATA_PROGRAMS, command.program()),
            // Its stderr may still be shown, as in `curl URL > file`.
            Sink::File => purpose_of(command) > Some(Purpose::Data),
        };
        let relays = command.reads_pipe
            && (command.program() == "tee"
                || command.program() == "cat" && command.args().is_empty());
        if command.stdout != Sink::Substitution
            && (command.stdout != Sink::Pipe || command.reads_pipe)
        {
            pipe_is_shown = relays && is_shown;
        }
        if is_shown && !relays {
            writers.push(command);
        }
    }
    writers.reverse();
    writers
}
