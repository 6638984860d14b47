//! `reins finish STATUS PID SCRIPT [CONTEXT…]`: the proxy's half of a Bash call.

use std::env;
use std::ffi::OsString;
use std::path::Path;

use reins_config::Paths;
use reins_exec_proxy::ShellCall;
use reins_exec_proxy::in_place::OutputFile;
use reins_journal::{Ending, Event, Journal, Record, Stat, State, now_ms, tail_digest};

use super::background::Markers;
use super::install::is_reverted;
use super::shell::{Context, Script};
use super::{AGENT, FAILURE_LIMIT, SUCCESS_LIMIT, shown_bytes};
use crate::OpenSite;

/// The client's limit also covers its own words, such as `Exit code 1`.
const CLIENT_WORDS: u64 = 200;

/// Returns `None` wherever something is not as expected, having left the output alone.
pub fn finish(arguments: &[OsString], open_site: OpenSite) -> Option<()> {
    let [status, shell_pid, script, context @ ..] = arguments else {
        return None;
    };
    let status: i32 = status.to_str()?.parse().ok()?;
    // The exit hook also fires in subshells, while the command is still running.
    if shell_pid.to_str()?.parse() != Ok(std::os::unix::process::parent_id()) {
        return None;
    }
    let mut output = OutputFile::of_stdout()?;
    let path = output.path.clone();
    let task = path.file_name()?.to_str()?.strip_suffix(".output")?;
    // <client's temporary folder>/<project>/<session>/tasks/<task>.output
    let session_dir = path
        .parent()
        .filter(|tasks| tasks.ends_with("tasks"))?
        .parent()?;
    let spool = session_dir.ancestors().nth(2)?.join("reins");
    let script = script.to_string_lossy();
    let script = Script::parse(&script)?;

    let (paths, context) = match Context::from_arguments(context) {
        Some(context) => {
            let home = env::home_dir().unwrap_or_default();
            (
                Paths {
                    home,
                    config_dir: context.config_dir.clone(),
                    data_dir: context.data_dir.clone(),
                },
                Some(context),
            )
        }
        None => (Paths::from_env().ok()?, None),
    };
    if context
        .as_ref()
        .is_some_and(|context| is_reverted(&paths, &context.claude_dir))
    {
        return None;
    }
    let launch_dir = context.as_ref().map(|context| context.launch_dir.clone());
    let folders: Vec<_> = env::current_dir().into_iter().chain(launch_dir).collect();
    let mut site = open_site(
        &paths,
        &folders.iter().map(AsRef::as_ref).collect::<Vec<_>>(),
    )?;
    site.spool = Some(Journal::new(spool.clone()));

    let shell_call = ShellCall::new(&script.command);

    let call = shell_call.call(task.to_owned(), "Bash");
    let (end_ms, raw_bytes) = (now_ms(), output.size());
    let verdict = match was_killed(status, &script) {
        true => Ending {
            state: State::Interrupted,
            ..Ending::default()
        },
        false => shell_call.ending(status, &output.tail()),
    };
    let failed = status != 0 && verdict.score != Some(5);
    let limit = (if status == 0 {
        SUCCESS_LIMIT
    } else {
        FAILURE_LIMIT
    } - CLIENT_WORDS) as usize;
    let markers = Markers::new(&spool);
    // The model reads this folder without a prompt.
    let save_dir = session_dir.join("reins");
    let measures = output.distil(&site, &script.command, status, &save_dir, limit, || {
        markers.cover(&call)
    });
    markers.clear_task(task);

    let ending = Ending {
        state: verdict.state,
        exit_code: verdict.exit_code,
        score: verdict.score,
        duration_ms: output
            .created_ms()
            .and_then(|start_ms| u64::try_from(end_ms - start_ms).ok()),
        cpu_ms: shell_cpu_ms(),
        raw_bytes: Some(raw_bytes),
        baseline_bytes: Some(shown_bytes(raw_bytes, failed)),
        tail_digest: Some(tail_digest(&output.tail())),
        ..measures.unwrap_or_default()
    };
    let session = context
        .map(|context| context.session)
        .or_else(|| env::var("CLAUDE_CODE_SESSION_ID").ok());
    let record = Record {
        time_ms: now_ms(),
        origin: site.origin(AGENT, session),
        event: Event::ProxyEnded(call, ending),
    };
    site.record(vec![record]).ok()
}

/// After SIGTERM bash passes status 0. A true success has written its folder, or said `exit`.
fn was_killed(status: i32, script: &Script) -> bool {
    status == 0
        && !script.command.contains("exit")
        && script
            .cwd_file
            .as_ref()
            .is_some_and(|file| !Path::new(file).exists())
}

/// The time of the shell and of all that it has waited for. Linux only.
fn shell_cpu_ms() -> Option<u64> {
    let shell = Stat::of(&Stat::of("self")?.field(Stat::PARENT)?.to_string())?;
    Stat::CPU_TIMES
        .into_iter()
        .map(|field| Some(shell.field(field)? * Stat::TICK_MS))
        .sum()
}
