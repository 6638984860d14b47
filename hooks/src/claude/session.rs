//! A Claude Code session: its process, and preparing it for the proxy.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use anyhow::{Context as _, Result};
use reins_config::Paths;
use reins_config::files::{create_private_dir, open_private};
use reins_exec_proxy::client_spool;
use reins_journal::{Journal, Process};

use super::background::Markers;
use super::install::set_reverted;
use super::shell::Context;

/// A hook's parent is the client, unless a shell that ends with the hook is in between.
pub(super) fn client_process() -> Option<Process> {
    if let Some(pid) = env::var("CLAUDE_PID").ok().and_then(|pid| pid.parse().ok()) {
        return Process::new(pid);
    }
    let parent = std::os::unix::process::parent_id();
    let name = fs::read_to_string(format!("/proc/{parent}/comm")).ok()?;
    Process::new(parent as i32).filter(|_| !name.trim_end().ends_with("sh"))
}

pub(super) fn prepare_session(
    session: Option<&str>,
    launch_dir: &Path,
    binary: &Path,
    paths: &Paths,
) -> Result<()> {
    let env_file =
        PathBuf::from(env::var_os("CLAUDE_ENV_FILE").context("the client gave no env file")?);
    // <Claude Code's folder>/session-env/<session>/<file>
    let claude_dir = env_file.ancestors().nth(3).unwrap_or(Path::new("/"));
    let context = Context {
        session: session.context("the payload names no session")?.to_owned(),
        launch_dir: launch_dir.to_owned(),
        claude_dir: claude_dir
            .canonicalize()
            .unwrap_or_else(|_| claude_dir.to_owned()),
        config_dir: paths.config_dir.clone(),
        data_dir: paths.data_dir.clone(),
    };
    let mut file = open_private(
        &env_file,
        File::options().write(true).create(true).truncate(true),
    )?;
    if let Err(error) = file.write_all(context.stanza(binary).as_bytes()) {
        // Half a line, as on a full disk, would be a syntax error in front of every command.
        file.set_len(0)?;
        return Err(error.into());
    }
    set_reverted(paths, &context.claude_dir, false)?;
    let spool = client_spool();
    create_private_dir(&spool)?;
    Markers::new(&spool).prune();
    super::transcript::prune_cursors(paths);
    Ok(Journal::new(paths.journal_dir()).register_spool(&Journal::new(spool))?)
}
