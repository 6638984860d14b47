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
    let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
    stat.rsplit_once(") ")
        .is_some_and(|(_, fields)| fields.starts_with('Z'))
}
