//! The command tree.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use reins_reports::format::printable;

use crate::commands::{self, privacy, rules, stats, status, wrap};
use crate::{diagnostics, output};

const GROUPS: [(&str, &[&str]); 3] = [
    ("Observe", &["usage", "stats", "statusline"]),
    (
        "Wrap",
        &[
            "exec", "hook", "distill", "recall", "rate", "on", "off", "forget",
        ],
    ),
    ("Rules", &["apply", "diff", "status", "revert", "trust"]),
];

/// See and steer coding agents
#[derive(Parser)]
#[command(
    name = "reins",
    bin_name = "reins",
    version,
    arg_required_else_help = true
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Show quotas, tokens and cost
    #[command(visible_aliases = ["quota", "tokens"])]
    Usage(commands::usage::Args),
    /// Print an agent's status line from the JSON on stdin
    Statusline(commands::statusline::Args),
    /// Report on tool calls: counts, failures, durations and savings
    Stats(stats::Args),

    /// Run a command and record it
    Exec(wrap::ExecArgs),
    /// Record an agent's hook event, given as JSON on stdin
    Hook(wrap::HookArgs),
    /// Cut recognised noise from stdin, or from a command's output
    Distill(commands::distill::DistillArgs),
    /// Show the full text of a distilled output
    Recall(commands::distill::RecallArgs),
    /// Record how well a tool did, from 1 to 5
    Rate(wrap::RateArgs),
    /// Switch reins on again
    On(privacy::SwitchArgs),
    /// Stop recording and distilling, in open sessions too
    Off(privacy::SwitchArgs),
    /// Delete what was recorded of a project, a session or a period
    Forget(privacy::ForgetArgs),

    /// Install the hooks in Claude Code's settings
    Apply(rules::Target),
    /// Show what `apply` would change
    Diff(rules::DiffArgs),
    /// Say whether reins is installed and working
    Status(status::Args),
    /// Take out what `apply` put in
    Revert(rules::RevertArgs),
    /// Accept this project's .reins/config.yaml as it stands
    Trust,

    /// List the commands
    Commands,
    #[command(hide = true)]
    Drain,
}

/// Returns the exit code.
fn dispatch(command: Command) -> Result<i32> {
    match command {
        Command::Exec(args) => return Ok(wrap::exec(args)),
        Command::Distill(args) => return commands::distill::distill(args),
        Command::Recall(args) => return commands::distill::recall(&args),
        Command::Diff(args) => return rules::diff(&args),
        Command::Statusline(args) => return Ok(commands::statusline::run(&args)),
        Command::Usage(args) => commands::usage::run(args),
        Command::Stats(args) => stats::run(args),
        Command::Hook(_) => unreachable!("`hot` takes every spelling of it but --help"),
        Command::Rate(args) => wrap::rate(args),
        Command::On(args) => privacy::switch(&args, false),
        Command::Off(args) => privacy::switch(&args, true),
        Command::Forget(args) => privacy::forget(args),
        Command::Apply(target) => rules::apply(&target),
        Command::Status(args) => status::run(&args),
        Command::Revert(args) => rules::revert(&args),
        Command::Trust => rules::trust(),
        Command::Commands => output::print(tree().render_help().ansi()),
        Command::Drain => commands::drain::once(),
    }
    .map(|()| 0)
}

pub fn run(arguments: &[OsString]) -> i32 {
    let parsed = tree()
        .try_get_matches_from(arguments)
        .and_then(|matches| clap::FromArgMatches::from_arg_matches(&matches));
    let Cli { command } = parsed.unwrap_or_else(|error| error.exit());
    // A command that we run must inherit the caller's signals and stderr as they are.
    if !matches!(command, Command::Exec(_))
        && !matches!(&command, Command::Distill(args) if args.runs_command())
    {
        diagnostics::start();
        // SAFETY: ignoring a signal installs no code.
        unsafe { libc::signal(libc::SIGPIPE, libc::SIG_IGN) };
    }
    // From `diff`, 1 means that there are changes.
    let failure = if matches!(command, Command::Diff(_)) {
        2
    } else {
        1
    };
    dispatch(command).unwrap_or_else(|error| {
        if error
            .downcast_ref::<io::Error>()
            .is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
        {
            return 0;
        }
        let _ = writeln!(io::stderr(), "reins: {}", printable(&format!("{error:#}")));
        failure
    })
}

/// clap lists subcommands in one run, so the grouped list is made here.
fn tree() -> clap::Command {
    let tree = Cli::command();
    let heading = *tree.get_styles().get_header();
    let mut listing = String::new();
    for (group, names) in GROUPS {
        listing += &format!("{heading}{group}{heading:#}\n");
        for command in names.iter().filter_map(|name| tree.find_subcommand(name)) {
            listing += &format!(
                "  {:<12}{}\n",
                command.get_name(),
                command.get_about().unwrap_or_default()
            );
        }
        listing += "\n";
    }
    tree.help_template(format!("{{about}}\n\n{{usage-heading}} {{usage}}\n\n{listing}Start with `reins apply`. `reins COMMAND --help` says more.\n"))
}
