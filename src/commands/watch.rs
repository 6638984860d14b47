//! The live side of `usage`: the dashboard, other machines, and the stream that they send.

use std::collections::HashSet;
use std::path::PathBuf;
use std::{io, thread};

use anyhow::{Result, ensure};
use jiff::tz::TimeZone;
use reins_dashboard::{Address, Interval, Options, STREAM_VERSION, Sources, Survey, ThemeName};
use reins_usage::Agent;

use super::usage;
use crate::context::open_store;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("live").args(["watch", "stream"]).conflicts_with_all(["json", "summary", "refresh"])))]
pub struct Flags {
    /// Show the live dashboard
    #[arg(short, long)]
    watch: bool,
    /// Show this machine too, over ssh: NAME, @NAME or USER@NAME. Repeatable
    #[arg(long = "host", value_name = "NODE")]
    hosts: Vec<Address>,
    /// Open the microphone and show its level
    #[arg(long, conflicts_with = "stream")]
    mic: bool,
    /// Time between frames: seconds, or such as 500ms [default: 1]
    #[arg(long, value_name = "TIME", requires = "live")]
    interval: Option<Interval>,
    /// dark, light or colorblind
    #[arg(long, value_name = "NAME", requires = "watch")]
    theme: Option<ThemeName>,
    /// Draw with ASCII only
    #[arg(long, requires = "watch")]
    ascii: bool,
    /// Print this machine's figures as a JSON line per interval, as a node does for --host
    #[arg(
        long,
        value_name = "VERSION",
        require_equals = true,
        conflicts_with = "hosts"
    )]
    stream: Option<Option<u32>>,
}

impl Flags {
    /// Whether [`run`](Self::run) takes the place of a one-shot report.
    pub fn is_live(&self) -> bool {
        self.watch || self.stream.is_some()
    }

    pub fn is_given(&self) -> bool {
        self.is_live() || self.mic || !self.hosts.is_empty()
    }

    pub fn run(
        &self,
        sources: usage::Sources,
        zone: TimeZone,
        agent: Option<Agent>,
        offline: bool,
    ) -> Result<()> {
        let usage::Sources {
            paths,
            settings,
            accounts,
        } = sources;
        let mut dashboard = settings.dashboard;
        dashboard.interval = self.interval.unwrap_or(dashboard.interval);
        dashboard.ascii = self.ascii.then_some(true).or(dashboard.ascii);
        dashboard.hosts = distinct(self.hosts.iter().chain(&dashboard.hosts));
        let sources = Sources {
            accounts,
            zone,
            usage: settings.usage,
            open_index: |paths| usage::Sources::last_valid(paths.clone()).index(),
            open_store,
            paths,
            offline,
            agent,
        };
        if let Some(version) = self.stream {
            let is_ours = version.is_none_or(|version| version == STREAM_VERSION);
            ensure!(is_ours, "this reins streams only version {STREAM_VERSION}");
            return Ok(reins_dashboard::stream(
                &sources,
                dashboard.interval,
                &mut io::stdout(),
            )?);
        }
        reins_dashboard::run(Options {
            sources,
            settings: dashboard,
            theme: self.theme,
            mic: self.mic,
        })
    }

    /// Starts to read `--host`, `--mic`, and this machine if `local` gives its data folder.
    /// The function waits for that.
    /// Hosts in the settings are left to the dashboard, so that a status bar opens no connection.
    pub fn survey(&self, local: Option<PathBuf>, offline: bool) -> impl FnOnce() -> Survey {
        let (hosts, mic) = (distinct(self.hosts.iter()), self.mic);
        let reading = thread::spawn(move || Survey::read(local.as_deref(), mic, &hosts, offline));
        move || reading.join().unwrap_or_default()
    }
}

fn distinct<'a>(addresses: impl Iterator<Item = &'a Address>) -> Vec<Address> {
    let mut seen = HashSet::new();
    addresses
        .filter(|address| seen.insert(address.as_str()))
        .cloned()
        .collect()
}
