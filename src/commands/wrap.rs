//! `exec`, `hook` and `rate`.

use std::ffi::OsString;

use anyhow::{Context, Result};
use reins_exec_proxy::exec::{Options, Streams};
use reins_exec_proxy::{ShellCall, agent_from_env};
use reins_journal::{Event, Rating, Record, now_ms, unique_id};

use crate::hot;

#[derive(clap::Args)]
pub struct ExecArgs {
    /// The tool to book the call under [default: the program's name]
    #[arg(long, value_parser = tool_name)]
    tool: Option<String>,
    /// Do not count a non-zero exit as a failure
    #[arg(long)]
    expect_failure: bool,
    /// Cut recognised noise from the output
    #[arg(long)]
    distill: bool,
    /// The program and its arguments
    #[arg(required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
}

#[derive(clap::Args)]
pub struct HookArgs {
    /// The agent that sends the event
    #[arg(long, default_value = "claude")]
    agent: String,
    /// Answer PreToolUse with the command wrapped in `reins exec`, for hosts without an adapter
    #[arg(long)]
    rewrite: bool,
}

#[derive(clap::Args)]
pub struct RateArgs {
    /// The tool; with --ok, an optional note
    #[arg(required_unless_present = "ok")]
    tool: Option<String>,
    /// From 1 (useless) to 5 (just right)
    #[arg(required_unless_present = "ok", conflicts_with = "ok", value_parser = clap::value_parser!(u8).range(1..=5))]
    score: Option<u8>,
    /// The same as --note
    #[arg(value_name = "NOTE", conflicts_with = "note")]
    bare_note: Option<String>,
    /// What went well or badly
    #[arg(long)]
    note: Option<String>,
    /// Record a heartbeat: all is well
    #[arg(long)]
    ok: bool,
}

pub fn tool_name(text: &str) -> Result<String, &'static str> {
    let is_name = (1..=200).contains(&text.len())
        && !text.starts_with('-')
        && !text.contains(char::is_control);
    is_name
        .then(|| text.to_owned())
        .ok_or("a tool's name has 1 to 200 printable characters")
}

pub fn exec(args: ExecArgs) -> i32 {
    let ExecArgs {
        tool,
        expect_failure,
        distill,
        command,
    } = args;
    hot::exec(&Options {
        tool,
        expect_failure,
        distill: distill.then_some(Streams::Apart),
        command,
    })
}

pub fn rate(args: RateArgs) -> Result<()> {
    let (tool, note) = match args.ok {
        true => ("heartbeat".to_owned(), args.note.or(args.tool)),
        false => (
            tool_name(&args.tool.unwrap_or_default()).map_err(anyhow::Error::msg)?,
            args.note.or(args.bare_note),
        ),
    };
    let Some(site) = hot::current_site() else {
        tracing::warn!("reins is off or excluded here, so the rating was not recorded");
        return Ok(());
    };
    let typed: Vec<_> = std::env::args_os()
        .skip(1)
        .map(|word| word.to_string_lossy().into_owned())
        .collect();
    let command_bytes = ShellCall::join(
        ["reins"]
            .into_iter()
            .chain(typed.iter().map(String::as_str)),
    )
    .len() as u64;
    let (agent, session) = agent_from_env();
    let rating = Rating {
        id: unique_id(),
        tool,
        score: args.score,
        note,
        command_bytes,
    };
    let record = Record {
        time_ms: now_ms(),
        origin: site.origin(&agent, session),
        event: Event::Rated(rating),
    };
    site.record(vec![record])
        .with_context(|| format!("cannot write in {}", site.paths.journal_dir().display()))
}
