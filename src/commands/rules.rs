//! `apply`, `diff`, `revert` and `trust`.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail, ensure};
use reins_config::{Cascade, Paths, SettingsError, Switch};
use reins_hooks::apply::{Direction, carry_out, plan};
use reins_hooks::claude::{Installation, obstacles};
use reins_reports::format::printable;

use crate::context::{self, binary_path};
use crate::output;
use crate::schema::Schema;

#[derive(clap::Args)]
pub struct Target {
    /// Settings to read in place of the user's config.yaml
    #[arg(short, long, value_name = "FILE")]
    pub config: Option<PathBuf>,
    /// Claude Code's folder [default: $CLAUDE_CONFIG_DIR, else ~/.claude]
    #[arg(short, long, value_name = "DIR")]
    target: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct DiffArgs {
    #[command(flatten)]
    target: Target,
    /// Exit 1 if there is anything to change
    #[arg(short, long)]
    exit_code: bool,
}

#[derive(clap::Args)]
pub struct RevertArgs {
    #[command(flatten)]
    target: Target,
    /// Remove what reins manages, and nothing else (the only kind of revert)
    #[arg(long)]
    managed: bool,
}

pub struct Resolved {
    pub paths: Paths,
    pub settings: Schema,
    /// With a fault, `settings` are the last valid ones.
    pub fault: Option<SettingsError>,
    pub claude: Installation,
}

impl Target {
    /// No project's file is read: a cloned repository has no say in the user's agents.
    pub fn resolve(&self) -> Result<Resolved> {
        let paths = Paths::from_env()?;
        let mut cascade = Cascade::new(&paths, None);
        if let Some(file) = &self.config {
            ensure!(
                file.exists(),
                "there is no settings file {}",
                file.display()
            );
            cascade = cascade.with_user_file(std::path::absolute(file)?);
        }
        let (settings, fault) = cascade.load_last_valid::<Schema>();
        let named = self.target.as_ref().or(settings.target_dir.as_ref());
        let dir = named.map_or_else(
            || Installation::default_dir(&paths),
            |dir| paths.expand(dir),
        );
        ensure!(
            !dir.is_file(),
            "{} is a file; name Claude Code's folder, such as ~/.claude",
            dir.display()
        );
        let claude = Installation {
            dir: std::path::absolute(dir)?,
            binary: binary_path()?,
            status_line: settings.status_line != Some(false),
        };
        Ok(Resolved {
            paths,
            settings,
            fault,
            claude,
        })
    }

    fn resolve_valid(&self) -> Result<Resolved> {
        let resolved = self.resolve()?;
        resolved
            .fault
            .clone()
            .map_or(Ok(resolved), |fault| Err(fault.into()))
    }
}

fn shown(paths: &Paths, file: &Path) -> String {
    printable(&paths.abbreviate(file)).into_owned()
}

pub fn apply(target: &Target) -> Result<()> {
    let Resolved {
        paths,
        settings,
        claude,
        ..
    } = target.resolve_valid()?;
    let file = claude.settings_file();
    let change = carry_out(&paths, &file, &claude, Direction::Apply)?;
    claude.note_applied(&paths)?;
    let unapplied = settings.unapplied_keys();
    if !unapplied.is_empty() {
        tracing::warn!(
            "reins does not apply these settings: {}",
            unapplied.join(", ")
        );
    }
    for obstacle in obstacles(&paths, &claude.dir, &std::env::current_dir()?) {
        tracing::warn!("{}", printable(&obstacle.explain(&paths)));
    }
    if Switch::new(&paths).is_off(None) {
        tracing::warn!("reins is off; `reins on` switches it on");
    }
    if change.is_empty() {
        return output::line(format!(
            "No changes: {} is up to date.",
            shown(&paths, &file)
        ));
    }
    let added = if claude.status_line {
        "hooks and status line"
    } else {
        "hooks"
    };
    output::line(format!(
        "Wrote reins' {added} to {}. `reins revert --managed` undoes that.",
        shown(&paths, &file)
    ))?;
    output::line("`reins stats import` fills in the calls of your past sessions.")?;
    output::line("Restart Claude Code: sessions that are already open are not wrapped.")
}

pub fn diff(args: &DiffArgs) -> Result<i32> {
    let Resolved { paths, claude, .. } = args.target.resolve_valid()?;
    let file = claude.settings_file();
    let change = plan(&paths, &file, &claude, Direction::Apply)?;
    if change.is_empty() {
        output::line("No changes.")?;
        return Ok(0);
    }
    // The lines around ours may hold the user's keys, and an agent may be reading.
    let diff = change.unified_diff(&paths.abbreviate(&file));
    let redacted: Vec<_> = diff.lines().map(reins_journal::redact).collect();
    output::print(reins_reports::diff::paint(&redacted.join("\n")))?;
    Ok(args.exit_code.into())
}

/// Faulty settings must not stand between the user and leaving.
pub fn revert(args: &RevertArgs) -> Result<()> {
    let Resolved { paths, claude, .. } = args.target.resolve()?;
    let file = claude.settings_file();
    let change = carry_out(&paths, &file, &claude, Direction::Revert)?;
    claude.note_reverted(&paths)?;
    let file = shown(&paths, &file);
    if change
        .after
        .as_ref()
        .is_some_and(|text| text.contains("reins") && text.contains(" statusline"))
    {
        tracing::warn!(
            "the status line in {file} still calls reins: it was edited, so it is yours to change"
        );
    }
    match (change.is_empty(), &change.after) {
        (true, _) => return output::line(format!("No changes: {file} has nothing from reins.")),
        (false, None) => output::line(format!("Removed {file}, which reins had created."))?,
        (false, Some(_)) => output::line(format!("Removed reins' entries from {file}."))?,
    }
    output::line(format!(
        "Restart Claude Code to unload the hooks. What was recorded stays in {}.",
        shown(&paths, &paths.data_dir)
    ))
}

pub fn trust() -> Result<()> {
    let (paths, project) = context::checked()?;
    match Cascade::new(&paths, Some(&project)).trust_project_file()? {
        Some(file) => output::line(format!(
            "Trusted {}, until it changes.",
            shown(&paths, file)
        )),
        None => bail!("this project has no .reins/config.yaml"),
    }
}
