//! Whether a job that the command left running still holds its output file.
//!
//! Such a job would lose what it writes while the file is replaced. Process groups, marker pipes
//! and locks each miss some way of detaching, so the processes themselves are looked at.

use std::fs::File;
use std::path::Path;

/// True only if that is certain. We are the child of the shell that ran the command.
#[cfg(target_os = "linux")]
pub fn is_ours_alone(file: &File, _path: &Path) -> bool {
    linux::has_other_holder(file) == Some(false)
}

#[cfg(target_os = "macos")]
pub fn is_ours_alone(_file: &File, path: &Path) -> bool {
    macos::has_other_holder(path) == Some(false)
}

#[cfg(target_os = "linux")]
mod linux {
    use std::fs::{self, File};
    use std::io::ErrorKind;
    use std::os::unix::fs::MetadataExt;

    use reins_journal::Stat;

    /// In less time than this, process numbers cannot have gone all the way round.
    const NO_WRAP_TICKS: u64 = 300 / Stat::TICK_MS;

    pub fn has_other_holder(file: &File) -> Option<bool> {
        let file = file.metadata().ok()?;
        // In a sandbox, `getpid` is not our number in /proc.
        let own_pid: u64 = fs::read_link("/proc/self").ok()?.to_str()?.parse().ok()?;
        let own = Stat::of("self")?;
        let shell_pid = own.field(Stat::PARENT)?;
        let shell = Stat::of(&shell_pid.to_string())?;
        let shell_start = shell.field(Stat::START)?;
        let numbers_ascend =
            own_pid > shell_pid && own.field(Stat::START)? < shell_start + NO_WRAP_TICKS;

        for process in fs::read_dir("/proc").ok()? {
            let name = process.ok()?.file_name();
            let Some(pid) = name.to_str().and_then(|name| name.parse::<u64>().ok()) else {
                continue;
            };
            if pid == own_pid || pid == shell_pid || (numbers_ascend && pid < shell_pid) {
                continue;
            }
            // Older processes, the client and the sandbox among them, are not the command's.
            let is_younger = |stat: &Stat| {
                stat.field(Stat::START)
                    .is_some_and(|start| (start, pid) > (shell_start, shell_pid))
            };
            let Some(stat) = Stat::of(&pid.to_string()).filter(is_younger) else {
                continue;
            };
            let holds = match fs::read_dir(format!("/proc/{pid}/fd")) {
                Ok(descriptors) => {
                    let mut targets = descriptors
                        .flatten()
                        .filter_map(|fd| fs::metadata(fd.path()).ok());
                    targets.any(|target| (target.dev(), target.ino()) == (file.dev(), file.ino()))
                }
                // One of our own session that we may not look into, as after `sudo`, may hold it.
                Err(error) => {
                    error.kind() == ErrorKind::PermissionDenied
                        && stat.field(Stat::SESSION) == shell.field(Stat::SESSION)
                }
            };
            if holds {
                return Some(true);
            }
        }
        Some(false)
    }
}

#[cfg(target_os = "macos")]
mod macos {
    use std::ffi::{CString, c_char, c_int, c_void};
    use std::path::Path;

    const PROC_ALL_PIDS: u32 = 1;

    unsafe extern "C" {
        fn proc_listpidspath(
            kind: u32,
            kind_info: u32,
            path: *const c_char,
            flags: u32,
            buffer: *mut c_void,
            size: c_int,
        ) -> c_int;
    }

    pub fn has_other_holder(path: &Path) -> Option<bool> {
        let path = CString::new(path.as_os_str().as_encoded_bytes()).ok()?;
        let mut pids = [0 as libc::pid_t; 64];
        // SAFETY: the path ends in NUL, and the size is that of the buffer.
        let bytes = unsafe {
            proc_listpidspath(
                PROC_ALL_PIDS,
                0,
                path.as_ptr(),
                0,
                pids.as_mut_ptr().cast(),
                size_of_val(&pids) as c_int,
            )
        };
        let holders = pids.get(..usize::try_from(bytes).ok()? / size_of::<libc::pid_t>())?;
        let own = std::process::id() as libc::pid_t;
        let shell = std::os::unix::process::parent_id() as libc::pid_t;
        let client = std::env::var("CLAUDE_PID")
            .ok()
            .and_then(|pid| pid.parse().ok());
        // A list without us on it cannot be whole, as under a sandbox that hides processes.
        let others = holders
            .iter()
            .any(|&pid| pid != own && pid != shell && Some(pid) != client);
        (holders.contains(&own) && holders.contains(&shell)).then_some(others)
    }
}
