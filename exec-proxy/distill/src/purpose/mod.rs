//! What a command line is for, which decides how much of its output may be cut.

mod echo;
mod lists;
mod programs;

use echo::{is_echo, prints_own_text};
use lists::{DATA_PROGRAMS, is_in};
use programs::{is_named_for_report, is_script, purpose_of};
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

/// How to take lines that could be either chatter or data.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) enum Expectation {
    /// A script with a name such as `export_users.py`.
    Report,
    #[default]
    Anything,
    Noise,
}

pub(crate) struct Call {
    pub expects: Expectation,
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
            expects: Expectation::Anything,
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
        let writers = writers(script.commands());
        for &command in &writers {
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
            None if only_echoes_own_text(&writers, text) => Purpose::Unknown,
            None => Purpose::Data,
        };
        if call.purpose >= Purpose::Build {
            call.expects = Expectation::Noise;
        } else if writers
            .iter()
            .any(|command| !is_echo(command) && is_named_for_report(command))
        {
            call.expects = Expectation::Report;
        }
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

fn only_echoes_own_text(writers: &[&Command], script: &str) -> bool {
    let mut echoes = writers.iter().filter(|command| is_echo(command)).peekable();
    let lists_variables = |command: &&Command| {
        is_in("set export declare", command.program())
            && command.args().iter().all(|arg| arg == "-p")
            || command.program() == "declare"
    };
    echoes.peek().is_some()
        && echoes.all(|command| prints_own_text(command, script))
        && !writers.iter().any(lists_variables)
}

/// The commands whose text reaches the output as they wrote it.
fn writers(commands: &[Command]) -> Vec<&Command> {
    let echoes_substitution = commands.iter().any(|command| {
        is_echo(command)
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
            Sink::Substitution => {
                echoes_substitution
                    && command.program() != "seq"
                    && is_in(DATA_PROGRAMS, command.program())
            }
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
