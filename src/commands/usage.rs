//! `usage` and its tables.

use anyhow::{Context as _, Result, ensure};
use jiff::Timestamp;
use jiff::tz::TimeZone;
use reins_config::{Cascade, Paths};
use reins_reports::usage::{self as report, View};
use reins_usage::quota::Quotas;
use reins_usage::quota::probe::{PROBE_FLAG, Prober};
use reins_usage::report::{Query, Split, Unit};
use reins_usage::{Accounts, Agent, Index, Overview, Refreshed};

use super::watch;
use crate::progress::{Meter, report_problems};
use crate::schema::Schema;
use crate::{output, when};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    table: Option<Table>,
    /// Print one line, for a status bar
    #[arg(short, long, conflicts_with = "json")]
    summary: bool,
    /// Ask the agents' own programs for quotas that are stale, and wait for them
    #[arg(long, conflicts_with = "offline")]
    refresh: bool,
    /// Start no agent's program
    #[arg(long, global = true)]
    offline: bool,
    /// Only this agent: claude, codex, gemini or agy
    #[arg(long, global = true)]
    agent: Option<Agent>,
    /// The zone whose days and times are meant, such as Europe/Berlin [default: the system's]
    #[arg(short = 'z', long, global = true, value_name = "ZONE", value_parser = zone_named)]
    timezone: Option<TimeZone>,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
    #[command(flatten)]
    live: watch::Flags,
    #[arg(long = PROBE_FLAG, hide = true)]
    probe_account: Option<String>,
}

#[derive(clap::Subcommand)]
enum Table {
    /// Tokens and cost per day
    Daily(TableArgs),
    /// Tokens and cost per week, from Monday
    Weekly(TableArgs),
    /// Tokens and cost per month
    Monthly(TableArgs),
    /// Tokens and cost per session
    #[command(alias = "sessions")]
    Session(TableArgs),
    /// Tokens and cost per five-hour block, with burn rate and projection
    Blocks(TableArgs),
}

#[derive(clap::Args)]
struct TableArgs {
    /// The first day: a date such as 2027-01-31, today, yesterday, or a span ago such as 7d
    #[arg(long, value_name = "DAY")]
    since: Option<String>,
    /// The last day, which is included
    #[arg(long, value_name = "DAY")]
    until: Option<String>,
    /// Split each row by project, branch, model or agent
    #[arg(long, value_name = "NAME")]
    by: Option<Split>,
}

/// The user's logs and accounts. The index holds every project, so no project's settings count.
pub struct Sources {
    pub paths: Paths,
    pub settings: Schema,
    pub accounts: Accounts,
}

impl Sources {
    pub fn load() -> Result<Self> {
        let paths = Paths::from_env()?;
        let settings = Cascade::new(&paths, None).load()?;
        Ok(Self::new(paths, settings))
    }

    /// For what must work even while the settings have a fault.
    pub fn last_valid(paths: Paths) -> Self {
        let (settings, _) = Cascade::new(&paths, None).load_last_valid();
        Self::new(paths, settings)
    }

    fn new(paths: Paths, settings: Schema) -> Self {
        Self {
            accounts: Accounts::from_env(&paths.home, &settings.usage),
            paths,
            settings,
        }
    }

    pub fn index(&self) -> Result<Index> {
        Index::open(
            &self.paths,
            &self.settings.usage,
            &self.accounts,
            &self.settings.telemetry.excluded_folders(),
        )
    }

    /// Brings the index up to date, and asks it a question.
    pub fn ask<T>(&self, question: impl Fn(&Index) -> Result<T>) -> Result<(T, Refreshed)> {
        self.index()?.repairing(|index| {
            let mut meter = Meter::new("indexing");
            let refreshed = index.refresh(&mut |progress| meter.show(progress))?;
            Ok((question(index)?, refreshed))
        })
    }
}

pub fn run(args: Args) -> Result<()> {
    let sources = Sources::load()?;
    let prober =
        Prober::new(&sources.paths, &sources.settings.usage, &sources.accounts).only(args.agent);
    if let Some(account) = &args.probe_account {
        return prober.probe(&serde_json::from_str(account)?);
    }
    let zone = args.timezone.clone().unwrap_or_else(TimeZone::system);
    ensure!(
        args.table.is_none() || !args.live.is_given(),
        "--watch, --stream, --host and --mic are for `reins usage` alone, not for its tables"
    );
    if args.live.is_live() {
        return args.live.run(sources, zone, args.agent, args.offline);
    }
    let view = View {
        now: Timestamp::now(),
        zone: &zone,
        paths: &sources.paths,
        width: output::width(),
    };
    let (unit, options) = match &args.table {
        None => return overview(&args, &sources, prober, view),
        Some(Table::Daily(options)) => (Unit::Day, options),
        Some(Table::Weekly(options)) => (Unit::Week, options),
        Some(Table::Monthly(options)) => (Unit::Month, options),
        Some(Table::Session(options)) => (Unit::Session, options),
        Some(Table::Blocks(options)) => (Unit::Block, options),
    };
    ensure!(
        !args.summary && !args.refresh,
        "--summary and --refresh are for `reins usage` alone, not for its tables"
    );
    table(
        &query(unit, options, args.agent, &view)?,
        args.json,
        &sources,
        &view,
    )
}

fn query(unit: Unit, options: &TableArgs, agent: Option<Agent>, view: &View) -> Result<Query> {
    let now = view.now.to_zoned_datetime(view.zone.clone());
    let day = |flag: &str, given: &Option<String>| {
        let parse = |text: &String| {
            let time = when::relative_to(&now, text);
            time.with_context(|| format!("{flag} {text:?} is no day: give a date such as 2027-01-31, today, yesterday, or a span such as 7d"))
        };
        anyhow::Ok(
            given
                .as_ref()
                .map(parse)
                .transpose()?
                .map(|time| view.zone.to_datetime(time).date()),
        )
    };
    let (since, until) = (
        day("--since", &options.since)?,
        day("--until", &options.until)?,
    );
    if let Some((since, until)) = since.zip(until) {
        ensure!(since <= until, "--since {since} is after --until {until}");
    }
    Ok(Query {
        unit,
        since,
        until,
        zone: view.zone.clone(),
        agent,
        split: options.by,
    })
}

fn table(query: &Query, as_json: bool, sources: &Sources, view: &View) -> Result<()> {
    let (sums, refreshed) = sources.ask(|index| index.report(query))?;
    if as_json {
        output::json(&report::json::periods(
            &sums,
            query,
            refreshed.skipped_lines(),
            view.now,
        ))?;
    } else {
        output::print(report::periods(&sums, query, view))?;
    }
    report_problems(&refreshed);
    Ok(())
}

fn overview(args: &Args, sources: &Sources, mut prober: Prober, mut view: View) -> Result<()> {
    let survey = args.live.survey(
        (!args.summary).then(|| sources.paths.data_dir.clone()),
        args.offline,
    );
    // The logs come first: they may hold a reading that makes a probe needless.
    let (mut overview, refreshed) =
        sources.ask(|index| Overview::of_tokens(index, args.agent, view.now, view.zone))?;
    if args.refresh {
        prober.probe_stale(Timestamp::now())?;
    } else if !args.offline {
        prober.start_stale(Timestamp::now());
    }
    view.now = Timestamp::now();
    overview.readings = Quotas::new(&sources.paths).readings(view.now);
    overview
        .readings
        .retain(|reading| args.agent.is_none_or(|agent| agent == reading.agent));
    overview.failed_probes = prober.failures();

    let survey = survey();

    if args.summary {
        return output::print(survey.after_summary(&report::summary(&overview, &view)));
    }
    if args.json {
        let json = report::json::overview(&overview, refreshed.skipped_lines(), view.now);
        output::json(&survey.added_to(json)?)?;
    } else {
        output::print(report::frame(&overview, &view) + &survey.text())?;
    }
    report_problems(&refreshed);
    Ok(())
}

fn zone_named(name: &str) -> Result<TimeZone, String> {
    TimeZone::get(name).map_err(|_| {
        "not a time zone that this system knows: give a name such as UTC or Asia/Tokyo".to_owned()
    })
}
