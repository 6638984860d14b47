//! `status`: gathers each crate's part of the picture.

use std::path::Path;

use anyhow::Result;
use jiff::Timestamp;
use reins_config::{Cascade, Switch};
use reins_hooks::apply::{Direction, plan};
use reins_hooks::claude;
use reins_reports::format::counted;
use reins_reports::status::{Installed, Status};
use reins_telemetry::{Store, database};

use super::rules::{Resolved, Target};
use crate::context::{open_store, project_at};
use crate::output;
use crate::schema::Schema;

/// One or two can be `exec` or a trap of the command's own.
const UNWRAPPED_WORTH_A_WARNING: usize = 3;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    target: Target,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<()> {
    let resolved = args.target.resolve()?;
    let Resolved {
        paths,
        settings,
        claude,
        ..
    } = &resolved;
    let (folder, project) = (std::env::current_dir()?, project_at(Path::new("."))?);
    let switch = Switch::new(paths);
    let settings_file = args
        .target
        .config
        .clone()
        .unwrap_or_else(|| paths.settings_file());
    let mut status = Status {
        version: env!("CARGO_PKG_VERSION"),
        off: switch.is_off(None),
        off_in_project: switch.projects_off().contains(&project.root),
        excluded: [&folder, &project.root]
            .iter()
            .any(|folder| settings.telemetry.excludes(paths, folder)),
        settings_file: settings_file.exists().then_some(settings_file),
        data_dir: paths.data_dir.clone(),
        claude_settings: claude.settings_file(),
        hooks: Installed::Unknown,
        hooks_last_fired: None,
        warnings: Vec::new(),
    };
    let mut warn = |text: String| status.warnings.push(text);

    let cascade = Cascade::new(paths, Some(&project));
    if let Some(fault) = resolved
        .fault
        .clone()
        .or_else(|| cascade.load::<Schema>().err())
    {
        warn(format!(
            "{fault}. Hooks carry on with the last valid settings."
        ));
    }
    if let Some(file) = cascade.untrusted_file::<Schema>() {
        warn(format!(
            "{} has settings that wait for `reins trust`.",
            paths.abbreviate(file)
        ));
    }
    for file in database::damaged_copies(&paths.data_dir) {
        warn(format!(
            "{} is a damaged database that was set aside. Delete it when you have no more use for it.",
            paths.abbreviate(&file)
        ));
    }
    if !settings.unapplied_keys().is_empty() {
        warn(format!(
            "reins does not apply these settings: {}.",
            settings.unapplied_keys().join(", ")
        ));
    }
    for obstacle in claude::obstacles(
        paths,
        &claude.dir,
        project.settings_root.as_ref().unwrap_or(&folder),
    ) {
        warn(obstacle.explain(paths));
    }
    match installed(&resolved) {
        Ok(hooks) => status.hooks = hooks,
        Err(error) => status.warnings.push(format!("{error:#}")),
    }
    if let Err(error) = open_store(paths).and_then(|store| add_health(&mut status, &store)) {
        status.warnings.push(format!(
            "{error:#}. Commands run as usual, but may not be recorded."
        ));
    }
    if args.json {
        output::json(&status)
    } else {
        output::print(status.render(paths, Timestamp::now()))
    }
}

fn installed(Resolved { paths, claude, .. }: &Resolved) -> Result<Installed> {
    let changes = |direction| {
        plan(paths, &claude.settings_file(), claude, direction).map(|change| !change.is_empty())
    };
    Ok(
        match (changes(Direction::Apply)?, changes(Direction::Revert)?) {
            (false, _) => Installed::Ok,
            (true, true) => Installed::Drifted,
            (true, false) => Installed::Missing,
        },
    )
}

fn add_health(status: &mut Status, store: &Store) -> Result<()> {
    status.hooks_last_fired = store
        .last_hook_ms(claude::AGENT)?
        .and_then(|ms| Timestamp::from_millisecond(ms).ok());
    let wrapping = store.wrapping(claude::AGENT)?;
    let unwrapped = wrapping.unwrapped_in_a_row;
    if unwrapped >= UNWRAPPED_WORTH_A_WARNING.min(wrapping.looked_at).max(1) {
        status.warnings.push(format!(
            "The last {} arrived unwrapped: recorded, but not distilled. Restart Claude Code. \
             If that does not help, this version of it runs commands in a way that reins does not know.",
            counted(unwrapped as u64, "shell call")
        ));
    }
    if let lost @ 1.. = store.lost_records()? {
        status.warnings.push(format!(
            "{} of the journal could not be read, as after a full disk.",
            counted(lost, "line")
        ));
    }
    Ok(())
}
