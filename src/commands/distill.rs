//! `distill` and `recall`.

use std::ffi::OsString;
use std::io::{self, ErrorKind, IsTerminal, Read, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use regex_lite::Regex;
use reins_config::Paths;
use reins_distill::saved::{self, LineRange};
use reins_distill::{Filter, Request};
use reins_exec_proxy::exec::{Options, Streams};
use reins_reports::format::printable;
use rustix::event::{PollFd, PollFlags, Timespec, poll};

use crate::{context, hot, output};

/// After this long without input, held lines are shown.
const QUIET: Timespec = Timespec {
    tv_sec: 0,
    tv_nsec: 300_000_000,
};

#[derive(clap::Args)]
pub struct DistillArgs {
    /// The command that wrote the text on stdin [default: judge by the text alone]
    #[arg(
        long,
        value_name = "TEXT",
        conflicts_with = "run",
        allow_hyphen_values = true
    )]
    command: Option<String>,
    /// That command's exit code
    #[arg(
        long,
        value_name = "N",
        conflicts_with = "run",
        allow_negative_numbers = true
    )]
    exit_code: Option<i32>,
    /// A program to run and record, in place of reading stdin
    #[arg(value_name = "CMD", last = true)]
    run: Vec<OsString>,
}

impl DistillArgs {
    pub fn runs_command(&self) -> bool {
        !self.run.is_empty()
    }
}

#[derive(clap::Args)]
pub struct RecallArgs {
    /// The 16 hex digits of the file name in a `[reins: cut ...]` marker, or that file's path
    #[arg(value_parser = saved_id)]
    id: String,
    /// Only these lines, counted from 1: A-B, A-, -B or A
    #[arg(long, value_name = "A-B", allow_hyphen_values = true)]
    lines: Option<LineRange>,
    /// Only the lines that match this regular expression, numbered. Exits 1 if none does
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    grep: Option<Regex>,
}

fn saved_id(text: &str) -> Result<String, &'static str> {
    let id = Path::new(text)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .filter(|stem| saved::is_id(stem));
    id.map(str::to_owned)
        .ok_or("an id is the 16 hex digits before `.log` in the marker")
}

pub fn distill(args: DistillArgs) -> Result<i32> {
    if args.runs_command() {
        return Ok(hot::exec(&Options {
            distill: Some(Streams::Merged),
            command: args.run,
            ..Options::default()
        }));
    }
    ensure!(
        !io::stdin().is_terminal(),
        "nothing to distil: pipe output in, or run `reins distill -- COMMAND`"
    );
    let filter = hot::current_site().and_then(|site| {
        Filter::new(Request {
            command: args
                .command
                .as_deref()
                .filter(|command| !command.trim().is_empty()),
            project: Some(&site.project.root),
            settings: &site.distill,
            save_dir: &site.paths.saved_dir(),
            fetch_dir: &site.paths.fetch_dir(),
        })
    });
    filter_stdin(filter, args.exit_code)?;
    Ok(0)
}

fn filter_stdin(mut filter: Option<Filter>, exit_code: Option<i32>) -> io::Result<()> {
    let (mut input, mut out) = (io::stdin().lock(), io::stdout().lock());
    // Larger than stdin's own buffer, which is then bypassed and so hides nothing from `poll`.
    let mut buffer = vec![0; 64 * 1024];
    loop {
        let bytes = match input.read(&mut buffer) {
            Ok(0) => break,
            Ok(count) => &buffer[..count],
            Err(error)
                if matches!(error.kind(), ErrorKind::Interrupted | ErrorKind::WouldBlock) =>
            {
                &[]
            }
            Err(error) => return Err(error),
        };
        match &mut filter {
            Some(filter) => filter.push(bytes, &mut out)?,
            None => out.write_all(bytes)?,
        }
        out.flush()?;
        let is_quiet = poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&QUIET)) == Ok(0);
        if let Some(filter) = filter.as_mut().filter(|_| is_quiet) {
            filter.idle(&mut out)?;
            out.flush()?;
        }
    }
    filter
        .map(|filter| filter.finish(exit_code, &mut out))
        .transpose()?;
    out.flush()
}

pub fn recall(args: &RecallArgs) -> Result<i32> {
    let path = find_copy(&Paths::from_env()?, &args.id)?;
    let wanted = args
        .grep
        .as_ref()
        .map(|pattern| |line: &[u8]| pattern.is_match(&String::from_utf8_lossy(line)));
    let mut text = Vec::new();
    let lines = saved::recall(&path, args.lines, wanted, &mut text)?;
    if io::stdout().is_terminal() {
        let plain = anstream::adapter::strip_str(&String::from_utf8_lossy(&text)).to_string();
        plain
            .lines()
            .try_for_each(|line| output::line(printable(&line.replace('\t', "    "))))?;
    } else {
        io::stdout().write_all(&text)?;
    }
    Ok(i32::from(lines == 0))
}

/// Copies made for Claude Code lie in its session folders, which only the store knows.
fn find_copy(paths: &Paths, id: &str) -> Result<PathBuf> {
    let own = saved::path_of(&paths.saved_dir(), id);
    if own.exists() {
        return Ok(own);
    }
    // An agent can write records, so a recorded path may name only a file with this id.
    let recorded = context::open_store(paths)?.saved_output_path(id)?;
    Ok(recorded
        .filter(|path| path.file_name() == own.file_name() && !path.is_symlink())
        .unwrap_or(own))
}
