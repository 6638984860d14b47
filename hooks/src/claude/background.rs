//! Telling `finish` which calls run in the background, whose output the model reads by offset.
//!
//! The hooks leave empty marker files where the sandbox can see them. A call that asks for the
//! background is marked before it starts, since it may end before the client names its task.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::Duration;

use reins_config::files::{open_private, remove_older_than};
use reins_config::stable_hash;
use reins_journal::Call;

/// `finish` removes a task's marker, unless the shell was killed.
const STALE_TASK: Duration = Duration::from_secs(30 * 86_400);
const STALE_REQUEST: Duration = Duration::from_secs(3600);

pub struct Markers(PathBuf);

impl Markers {
    pub fn new(spool: &Path) -> Self {
        Self(spool.join("background"))
    }

    pub fn mark_request(&self, call: &Call) {
        self.mark(&request_name(call));
    }

    pub fn clear_request(&self, call: &Call) {
        let _ = fs::remove_file(self.0.join(request_name(call)));
    }

    pub fn mark_task(&self, task: &str) {
        self.mark(&task_name(task));
    }

    pub fn clear_task(&self, task: &str) {
        let _ = fs::remove_file(self.0.join(task_name(task)));
    }

    /// `call` is the proxy's half, whose id is the task's. A request that was denied stays marked,
    /// so the same command is left whole for a while.
    pub fn cover(&self, call: &Call) -> bool {
        let (task, request) = (task_name(&call.id), request_prefix(call));
        self.entries().any(|entry| {
            entry
                .file_name()
                .to_str()
                .is_some_and(|name| name == task || name.starts_with(&request))
        })
    }

    pub fn prune(&self) {
        remove_older_than(&self.0, "reins-task-", STALE_TASK);
        remove_older_than(&self.0, "reins-asked-", STALE_REQUEST);
    }

    fn mark(&self, name: &str) {
        // Creating anew follows no link that a sandboxed command may have left.
        let _ = open_private(
            &self.0.join(name),
            File::options().write(true).create_new(true),
        );
    }

    fn entries(&self) -> impl Iterator<Item = fs::DirEntry> {
        fs::read_dir(&self.0).into_iter().flatten().flatten()
    }
}

fn request_prefix(call: &Call) -> String {
    format!("reins-asked-{:x}-", call.digest)
}

fn request_name(call: &Call) -> String {
    format!(
        "{}{:x}",
        request_prefix(call),
        stable_hash(call.id.as_bytes())
    )
}

fn task_name(task: &str) -> String {
    format!("reins-task-{:x}", stable_hash(task.as_bytes()))
}
