//! `stats` and its views.

use std::io::{self, BufWriter, Write};

use anyhow::Result;
use jiff::{Timestamp, ZonedDateTime};
use reins_reports::stats as report;
use reins_telemetry::{CallRow, Filter, Store};
use serde::Serialize;

use super::privacy::{current_session, is_folder, root_of};
use crate::context::{self, open_store};
use crate::{output, when};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    view: Option<View>,
    /// Also show what `reins rate` costs the agent
    #[arg(long)]
    overhead: bool,
    /// Only the session of the agent that runs this
    #[arg(long, global = true, conflicts_with = "session")]
    auto: bool,
    /// Only this session
    #[arg(long, global = true, value_name = "ID")]
    session: Option<String>,
    /// Only this project, by name or folder [default: this one]
    #[arg(long, global = true, num_args = 0..=1, default_missing_value = ".")]
    project: Option<String>,
    /// Only this tool, such as Bash or Edit
    #[arg(long, global = true)]
    tool: Option<String>,
    /// Only this agent, such as claude
    #[arg(long, global = true)]
    agent: Option<String>,
    /// Only from this time on: a span such as 12h or 7d, a date, a time, or today
    #[arg(long, global = true, value_name = "WHEN", value_parser = when::parse)]
    since: Option<Timestamp>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum View {
    /// List calls, newest first
    Calls {
        #[command(flatten)]
        rows: Rows,
        /// Only failed calls
        #[arg(long)]
        failed: bool,
        /// Show each call's stored output in full
        #[arg(long)]
        output: bool,
    },
    /// Show where the time went, by command
    Slow(Rows),
    /// Find commands that keep failing, or flip between pass and fail with no edit between
    Loops(Rows),
    /// Add past calls from the agents' session logs
    Import,
}

#[derive(clap::Args)]
struct Rows {
    /// At most this many; 0 for all
    #[arg(short = 'n', long, default_value_t = 50, value_name = "N")]
    limit: usize,
}

pub fn run(args: Args) -> Result<()> {
    let (paths, _) = context::checked()?;
    let filter = Filter {
        agent: args.agent.clone(),
        session: if args.auto {
            Some(current_session()?)
        } else {
            args.session.clone()
        },
        project: args
            .project
            .clone()
            .map(|given| {
                if is_folder(&given) {
                    root_of(&given)
                } else {
                    Ok(given)
                }
            })
            .transpose()?,
        tool: args.tool.clone(),
        since_ms: args.since.map(Timestamp::as_millisecond),
        failed_only: matches!(args.view, Some(View::Calls { failed: true, .. })),
    };
    let page = report::Page {
        now: ZonedDateTime::now(),
        width: output::width(),
        is_filtered: filter != Filter::default(),
    };
    if matches!(args.view, Some(View::Import)) {
        anyhow::ensure!(
            !page.is_filtered,
            "`stats import` takes no filter: it adds all past calls"
        );
        return super::import::run(args.json);
    }
    open_store(&paths)?.recovering(|store| show(store, &args, &filter, &page))
}

fn show(store: &Store, args: &Args, filter: &Filter, page: &report::Page) -> Result<()> {
    match &args.view {
        Some(View::Import) => unreachable!("`run` takes it"),
        None => {
            let summary = store.report(filter, &report::trend_starts(&page.now, args.since))?;
            if args.json {
                output::json(&summary)
            } else {
                output::print(page.summary(&summary, args.overhead))
            }
        }
        Some(View::Calls { rows, .. }) if args.json => calls_as_json(store, filter, rows.limit),
        Some(View::Calls {
            rows,
            output: whole,
            ..
        }) => {
            let with_output = |call: CallRow| store.call_output(call.seq).map(|text| (call, text));
            let calls: Vec<_> = store
                .calls(filter, rows.limit)?
                .into_iter()
                .map(with_output)
                .collect::<Result<_>>()?;
            output::print(page.calls(&calls, *whole))
        }
        Some(View::Slow(rows)) => {
            let mut groups = store.slow(filter)?;
            let total_ms = groups.iter().map(|group| group.total_ms).sum();
            groups.truncate(if rows.limit == 0 {
                usize::MAX
            } else {
                rows.limit
            });
            if args.json {
                output::json(&groups)
            } else {
                output::print(page.slow(&groups, total_ms))
            }
        }
        Some(View::Loops(rows)) => {
            let loops = store.loops(filter, rows.limit)?;
            if args.json {
                output::json(&loops)
            } else {
                output::print(page.loops(&loops))
            }
        }
    }
}

/// One call a line, written as it is read: there may be millions.
fn calls_as_json(store: &Store, filter: &Filter, limit: usize) -> Result<()> {
    #[derive(Serialize)]
    struct Entry {
        #[serde(flatten)]
        call: CallRow,
        output: Option<String>,
    }
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    let mut separator = "[\n";
    store.each_call(filter, limit, |call| {
        out.write_all(std::mem::replace(&mut separator, ",\n").as_bytes())?;
        let entry = Entry {
            output: store.call_output(call.seq)?,
            call,
        };
        Ok(serde_json::to_writer(&mut out, &entry).map_err(io::Error::from)?)
    })?;
    out.write_all(if separator == "[\n" {
        b"[]\n"
    } else {
        b"\n]\n"
    })?;
    Ok(out.flush()?)
}
