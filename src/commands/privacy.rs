//! `off`, `on` and `forget`.

use std::path::{Path, PathBuf};

use anyhow::{Context as _, Result, bail};
use jiff::Timestamp;
use reins_config::{Paths, Switch};
use reins_exec_proxy::agent_from_env;
use reins_reports::format::{counted, printable};
use reins_telemetry::{Forget, Store, database};
use reins_usage::Index;

use super::usage::Sources;
use crate::context::{open_store, project_at};
use crate::{output, when};

#[derive(clap::Args)]
pub struct SwitchArgs {
    /// Only this project, or the one that holds FOLDER
    #[arg(long, value_name = "FOLDER", num_args = 0..=1, default_missing_value = ".")]
    project: Option<PathBuf>,
}

#[derive(clap::Args)]
#[group(required = true)]
pub struct ForgetArgs {
    /// A project, by folder or name [default: this one]
    #[arg(long, num_args = 0..=1, default_missing_value = ".")]
    project: Option<String>,
    /// A session, by id [default: the agent's that runs this]
    #[arg(long, value_name = "ID")]
    session: Option<Option<String>>,
    /// All before this: a date, a time, or a span ago such as 30d
    #[arg(long, value_name = "WHEN", value_parser = when::parse)]
    before: Option<Timestamp>,
}

pub fn switch(args: &SwitchArgs, off: bool) -> Result<()> {
    let paths = Paths::from_env()?;
    let root = args
        .project
        .as_deref()
        .map(project_at)
        .transpose()?
        .map(|project| project.root);
    let switch = Switch::new(&paths);
    switch
        .set_off(root.as_deref(), off)
        .with_context(|| format!("cannot write in {}", paths.data_dir.display()))?;
    let shown = |root: &Path| printable(&paths.abbreviate(root)).into_owned();
    match (&root, off) {
        (None, true) => output::line("reins is off everywhere. `reins on` switches it on again."),
        (Some(root), true) => output::line(format!(
            "reins is off in {}. `reins on --project` switches it on again.",
            shown(root)
        )),
        (Some(_), false) if switch.is_off(None) => {
            output::line("reins is still off everywhere. `reins on` switches it on.")
        }
        (Some(root), false) => output::line(format!("reins is on in {}.", shown(root))),
        (None, false) => {
            output::line("reins is on.")?;
            let still_off = switch.projects_off().into_iter().map(|root| shown(&root));
            still_off.into_iter().try_for_each(|root| {
                output::line(format!(
                    "It stays off in {root}, until `reins on --project` there."
                ))
            })
        }
    }
}

pub fn forget(args: ForgetArgs) -> Result<()> {
    let paths = Paths::from_env()?;
    let mut store = open_store(&paths)?;
    let mut index = Sources::last_valid(paths.clone()).index()?;
    index.repairing(|index| index.refresh(&mut |_| {}))?;
    let what = Forget {
        project: args
            .project
            .map(|given| project_root(&store, &index, &given))
            .transpose()?,
        session: args
            .session
            .map(|given| given.map_or_else(current_session, Ok))
            .transpose()?,
        before_ms: args.before.map(Timestamp::as_millisecond),
    };
    let removed = store.forget(&what)?;
    for file in database::damaged_copies(&paths.data_dir) {
        tracing::warn!(
            "{} is damaged and cannot be edited; delete it to forget what it holds",
            file.display()
        );
    }
    let project = what
        .project
        .iter()
        .map(|root| format!(" in {}", paths.abbreviate(Path::new(root))));
    let scope: String = project
        .chain(args.before.map(|time| format!(" from before {time:.0}")))
        .collect();
    let requests = index.forget(reins_usage::Forget {
        project: what.project.as_deref().map(Path::new),
        session: what.session.as_deref(),
        before: args.before,
    })?;
    output::line(format!(
        "Forgot {} and the tokens of {}{}.",
        counted(removed as u64, "call"),
        counted(requests, "request"),
        printable(&scope)
    ))
}

pub fn current_session() -> Result<String> {
    agent_from_env()
        .1
        .context("no agent's session runs this command: name one with --session ID")
}

/// Whether `--project` was given a folder rather than a project's name.
pub fn is_folder(given: &str) -> bool {
    given.contains('/') || given == "." || given == ".."
}

/// The root of the project that holds a folder. One that is gone is taken as it is written.
pub fn root_of(folder: &str) -> Result<String> {
    let root = project_at(Path::new(folder))
        .map(|project| project.root)
        .or_else(|_| std::path::absolute(folder))?;
    Ok(root
        .components()
        .collect::<PathBuf>()
        .to_string_lossy()
        .into_owned())
}

/// Deleting is no place to guess, so a name must fit exactly one project.
fn project_root(store: &Store, index: &Index, given: &str) -> Result<String> {
    if is_folder(given) {
        return root_of(given);
    }
    let mut named = store.projects()?;
    named.extend(index.projects()?);
    named.sort();
    named.dedup();
    named.retain(|root| !given.is_empty() && Path::new(root).ends_with(given));
    match &named[..] {
        [root] => Ok(root.clone()),
        [] => bail!(
            "no recorded project is called {given:?}; `reins stats` lists them, and a folder works too"
        ),
        _ => bail!(
            "several projects are called {given:?}; give one of {}",
            named.join(", ")
        ),
    }
}
