//! The commands that run in front of every tool call. They are picked out before the command tree
//! is built, and never open the database.

use std::ffi::OsString;
use std::io::{self, IsTerminal, Read, Write};
use std::panic::{self, AssertUnwindSafe};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use reins_config::{Cascade, Paths, Project, Switch};
use reins_exec_proxy::exec::{self, Options, Streams};
use reins_exec_proxy::{DRAIN_COMMAND, Site, client_spool};
use reins_hooks::{claude, rewrite};
use reins_journal::Journal;

use crate::commands::statusline;
use crate::schema::Schema;
use crate::{commands, context, diagnostics};

const MAX_PAYLOAD_BYTES: u64 = 256 << 20;

/// Runs a hot command and returns its exit code. `None` leaves the arguments to the command tree.
pub fn run(arguments: &[OsString]) -> Option<i32> {
    let words: Vec<_> = arguments
        .iter()
        .skip(1)
        .take(8)
        .map(|word| word.to_str().unwrap_or_default())
        .collect();
    match words[..] {
        ["hook", "--help" | "-h"] => None,
        ["hook", ref flags @ ..] | ["exec" | "distill", "hook", ref flags @ ..] => {
            harmless(|| hook(flags, &arguments[0]))
        }
        ["finish", ..] => harmless(|| {
            claude::finish(&arguments[2..], &open_site).context("the call was left alone")
        }),
        ["statusline", ..] => {
            statusline::Args::common(&arguments[2..]).map(|args| statusline::run(&args))
        }
        ["exec", ..] => common_exec(&arguments[2..]).map(|options| exec(&options)),
        [DRAIN_COMMAND, _, _] => {
            harmless(|| commands::drain::in_background(&arguments[2], &arguments[3]))
        }
        _ => None,
    }
}

/// Exits 0 in silence whatever happens: any other status or output can block or change the call.
fn harmless(work: impl FnOnce() -> Result<()>) -> Option<i32> {
    diagnostics::start_if_asked();
    panic::set_hook(Box::new(|fault| tracing::error!(%fault)));
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // SAFETY: ignoring a signal installs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
    if let Ok(Err(error)) = panic::catch_unwind(AssertUnwindSafe(work)) {
        tracing::error!("{error:#}");
    }
    Some(0)
}

fn hook(flags: &[&str], invoked_as: &OsString) -> Result<()> {
    if io::stdin().is_terminal() {
        return Ok(writeln!(
            io::stderr(),
            "reins: agents call `reins hook` with JSON on stdin; `reins apply` sets that up"
        )?);
    }
    let mut payload = Vec::with_capacity(4096);
    io::stdin()
        .take(MAX_PAYLOAD_BYTES)
        .read_to_end(&mut payload)?;
    let payload = String::from_utf8_lossy(&payload);
    let payload = payload.trim_start_matches('\u{feff}');
    let agent = flags
        .windows(2)
        .find(|pair| pair[0] == "--agent")
        .map_or(claude::AGENT, |pair| pair[1]);
    ensure!(agent == claude::AGENT, "no adapter for the agent {agent:?}");
    let paths = Paths::from_env()?;
    let binary = match Path::new(invoked_as) {
        installed if installed.is_absolute() => installed.to_owned(),
        _ => context::binary_path()?,
    };
    if !flags.contains(&"--rewrite") {
        return claude::handle(payload, &binary, &paths, &open_site);
    }
    if let Some(answer) = rewrite::answer(payload, &binary, &paths, &open_site) {
        writeln!(io::stdout(), "{answer}")?;
    }
    Ok(())
}

pub fn exec(options: &Options) -> i32 {
    diagnostics::start_if_asked();
    panic::set_hook(Box::new(|fault| tracing::error!(%fault)));
    exec::run(options, current_site)
}

/// Reads the usual spelling of `exec`. Help, errors and other spellings are the command tree's.
fn common_exec(mut arguments: &[OsString]) -> Option<Options> {
    let mut options = Options::default();
    loop {
        let (word, rest) = arguments.split_first()?;
        arguments = rest;
        match word.to_str()? {
            "--" => {
                return (!rest.is_empty()).then(|| Options {
                    command: rest.to_vec(),
                    ..options
                });
            }
            "--distill" => options.distill = Some(Streams::Apart),
            "--expect-failure" => options.expect_failure = true,
            "--tool" => {
                options.tool = Some(commands::wrap::tool_name(rest.first()?.to_str()?).ok()?);
                arguments = &rest[1..];
            }
            _ => return None,
        }
    }
}

/// The site of the working folder, unless reins is off or excluded there.
pub fn current_site() -> Option<Site> {
    let site = open_site(&Paths::from_env().ok()?, &[&std::env::current_dir().ok()?])?;
    let under_claude = std::env::var_os("CLAUDECODE").is_some();
    Some(Site {
        spool: under_claude.then(|| Journal::new(client_spool())),
        ..site
    })
}

fn open_site(paths: &Paths, folders: &[&Path]) -> Option<Site> {
    let (folder, others) = folders.split_first()?;
    let project = Project::containing(folder);
    let other_roots: Vec<_> = others
        .iter()
        .filter(|other| *other != folder)
        .map(|other| Project::containing(other).root)
        .collect();
    let roots = || {
        other_roots
            .iter()
            .chain([&project.root])
            .map(AsRef::<Path>::as_ref)
    };
    let switch = Switch::new(paths);
    if roots().any(|root| switch.is_off(Some(root))) {
        return None;
    }
    let (settings, fault) = Cascade::new(paths, Some(&project)).load_last_valid::<Schema>();
    if let Some(fault) = fault {
        tracing::warn!("{fault}");
    }
    let is_excluded = folders
        .iter()
        .copied()
        .chain(roots())
        .any(|folder| settings.telemetry.excludes(paths, folder));
    (!is_excluded).then(|| Site {
        paths: paths.clone(),
        project,
        distill: settings.distill,
        spool: None,
    })
}
