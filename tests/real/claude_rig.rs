//! The real Claude Code client, driven by a scripted model on loopback.

#![allow(dead_code, reason = "not every test uses every part")]

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{User, stdout_of};

pub fn rig(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("tests/rig")
        .join(name)
}

/// The driver, in a network that has loopback only. `tests/rig/drive_claude.py --help` lists its
/// arguments; those after `--` go to the client.
pub fn claude(user: &User, shell: &str) -> Command {
    let client = std::env::var_os("CLAUDE_BIN").expect("CLAUDE_BIN names the client to test with");
    for tool in ["python3", "unshare", "ip", "zsh", "bwrap", "socat"] {
        if !user.bin.join(tool).exists() {
            user.install(tool);
        }
    }
    let mut command = user.command(rig("loopback-only"));
    command.arg("python3").arg(rig("drive_claude.py"));
    // IS_SANDBOX lets root use bypassPermissions.
    command
        .env("CLAUDE_BIN", client)
        .env("SHELL", format!("/bin/{shell}"))
        .env("IS_SANDBOX", "1");
    command
}

/// The driver's report: `session_id`, and `calls` with the `content` that the model got back.
pub fn drive(command: &mut Command) -> Value {
    serde_json::from_str(&stdout_of(command)).unwrap()
}
