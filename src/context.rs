//! What most commands start from: the user's folders, the project and the settings.

use std::path::{Path, PathBuf};
use std::{env, io};

use anyhow::{Context as _, Result};
use reins_config::{Cascade, Paths, Project};
use reins_telemetry::Store;

use crate::schema::Schema;

/// The user's folders and the working folder's project. Fails if the settings have a fault.
pub fn checked() -> Result<(Paths, Project)> {
    let (paths, project) = (Paths::from_env()?, project_at(Path::new("."))?);
    Cascade::new(&paths, Some(&project)).load::<Schema>()?;
    Ok((paths, project))
}

/// Opens and drains the store. It holds every project's calls, so no project's settings have a say in it.
pub fn open_store(paths: &Paths) -> Result<Store> {
    let (mut settings, fault) = Cascade::new(paths, None).load_last_valid::<Schema>();
    if fault.is_some() {
        // The faulty file may be asking for a longer retention.
        settings.telemetry.retention_days = 0;
    }
    Store::open(paths, &settings.telemetry)
}

pub fn project_at(folder: &Path) -> Result<Project> {
    let resolved = folder
        .canonicalize()
        .with_context(|| format!("cannot find the folder {}", folder.display()))?;
    Ok(Project::containing(&resolved))
}

/// The path by which agents are to call us. A link on PATH is preferred to what it leads to,
/// which a package manager replaces on each upgrade.
pub fn binary_path() -> io::Result<PathBuf> {
    let binary = env::current_exe()?.canonicalize()?;
    let search = env::var_os("PATH").unwrap_or_default();
    let mut on_path = env::split_paths(&search)
        .filter(|dir| dir.is_absolute())
        .map(|dir| dir.join("reins"));
    Ok(on_path
        .find(|link| link.canonicalize().is_ok_and(|target| target == binary))
        .unwrap_or(binary))
}
