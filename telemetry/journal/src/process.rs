//! Naming a process so that a later reader can tell whether it has died.

use rustix::process::{Pid, test_kill_process};
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Process {
    pub pid: i32,
    /// The machine and container in which `pid` has its meaning.
    pub scope: i64,
}

impl Process {
    /// `None` inside a sandbox whose `/proc` says nothing about it.
    pub fn new(pid: i32) -> Option<Self> {
        Some(Self {
            pid,
            scope: scope()?,
        })
    }

    /// False also where that cannot be known, as for a process on another machine.
    pub fn is_known_dead(self) -> bool {
        let Some(pid) = Pid::from_raw(self.pid.max(0)).filter(|_| scope() == Some(self.scope))
        else {
            return false;
        };
        test_kill_process(pid).is_err() || is_zombie(self.pid)
    }
}

fn scope() -> Option<i64> {
    let mut name = rustix::system::uname().nodename().to_bytes().to_vec();
    if cfg!(target_os = "linux") {
        let namespace = std::fs::read_link("/proc/self/ns/pid").ok()?;
        name.extend(namespace.as_os_str().as_encoded_bytes());
    }
    Some(reins_config::stable_hash(&name) as i64)
}

fn is_zombie(pid: i32) -> bool {
    Stat::of(&pid.to_string()).is_some_and(|stat| stat.0.starts_with('Z'))
}

/// Linux's `/proc/PID/stat`, from the field after the program's name.
pub struct Stat(String);

impl Stat {
    pub const PARENT: usize = 4;
    pub const SESSION: usize = 6;
    /// User and system time of the process, then of the children that it has waited for.
    pub const CPU_TIMES: [usize; 4] = [14, 15, 16, 17];
    pub const START: usize = 22;
    /// The addresses at which the command line starts and ends.
    pub const ARGUMENTS: [usize; 2] = [48, 49];
    /// The kernel reports times in hundredths of a second, whatever its own tick is.
    pub const TICK_MS: u64 = 10;

    /// `pid` is a name in `/proc`, such as `self`.
    pub fn of(pid: &str) -> Option<Self> {
        let stat = std::fs::read(format!("/proc/{pid}/stat")).ok()?;
        let name_end = memchr::memrchr(b')', &stat)?;
        Some(Self(
            str::from_utf8(stat.get(name_end + 2..)?).ok()?.to_owned(),
        ))
    }

    /// Fields are numbered as in proc(5).
    pub fn field(&self, number: usize) -> Option<u64> {
        self.0.split(' ').nth(number - 3)?.parse().ok()
    }
}
