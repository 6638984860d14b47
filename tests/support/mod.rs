//! A scratch user for tests that drive the built binary: an empty environment, and a home, a
//! temporary folder, a PATH and a git project of its own.

#![allow(dead_code, reason = "each test binary uses its own part")]

pub mod terminal;
pub mod usage;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;

pub const REINS: &str = env!("CARGO_BIN_EXE_reins");
/// The programs that a scratch user can run. An agent installed on the machine is not among them.
const TOOLS: &str = "awk bash cat chmod cp cut date diff dirname echo env false find git grep head id kill ln ls mkdir mkfifo mktemp \
    mv printf ps readlink rm sed seq setsid sh sleep sort stty tail tee test timeout touch tr true uname wc xargs yes";

pub struct User {
    _root: tempfile::TempDir,
    pub home: PathBuf,
    pub project: PathBuf,
    /// The only folder on PATH.
    pub bin: PathBuf,
    pub tmp: PathBuf,
}

impl User {
    pub fn new() -> Self {
        let root = tempfile::tempdir().unwrap();
        let base = root.path().canonicalize().unwrap();
        let [home, bin, tmp] = ["home", "bin", "tmp"].map(|name| base.join(name));
        let user = Self {
            _root: root,
            project: home.join("project"),
            home,
            bin,
            tmp,
        };
        for folder in [&user.project, &user.bin, &user.tmp] {
            fs::create_dir_all(folder).unwrap();
        }
        for tool in TOOLS.split_whitespace() {
            user.install(tool);
        }
        stdout_of(user.command("git").args(["init", "-q", "-b", "main"]));
        user
    }

    /// Puts a program of the system on this user's PATH, if the system has it.
    pub fn install(&self, tool: &str) {
        let mut candidates = ["/usr/bin", "/bin", "/usr/sbin", "/usr/local/bin"]
            .into_iter()
            .map(|dir| Path::new(dir).join(tool));
        if let Some(program) = candidates.find(|program| program.exists()) {
            std::os::unix::fs::symlink(program, self.bin.join(tool)).unwrap();
        }
    }

    /// Puts a shell script on this user's PATH.
    pub fn install_script(&self, name: &str, script: &str) {
        let path = self.bin.join(name);
        fs::write(&path, format!("#!/bin/sh\n{script}\n")).unwrap();
        fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
    }

    /// `program`, run in the project with this user's environment.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .current_dir(&self.project)
            .stdin(Stdio::null());
        command
            .env("HOME", &self.home)
            .env("PATH", &self.bin)
            .env("TMPDIR", &self.tmp)
            .env("CLAUDE_CODE_TMPDIR", &self.tmp);
        command
            .env("LANG", "C.UTF-8")
            .env("TZ", "UTC")
            .env("GIT_CONFIG_NOSYSTEM", "1");
        command
    }

    pub fn reins(&self, arguments: &[&str]) -> Command {
        let mut command = self.command(REINS);
        command.args(arguments);
        command
    }

    /// The stdout of a run that must succeed.
    pub fn run(&self, arguments: &[&str]) -> String {
        stdout_of(&mut self.reins(arguments))
    }

    /// The stderr of a run that must fail.
    pub fn refusal(&self, arguments: &[&str]) -> String {
        let output = self.reins(arguments).output().unwrap();
        assert!(!output.status.success(), "{arguments:?} succeeded");
        text(&output.stderr)
    }

    /// Adds `--json`.
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&stdout_of(self.reins(arguments).arg("--json"))).unwrap()
    }

    /// All recorded calls, oldest first.
    pub fn calls(&self) -> Vec<Value> {
        self.json(&["stats", "calls", "--limit", "0"])
            .as_array()
            .unwrap()
            .iter()
            .rev()
            .cloned()
            .collect()
    }

    /// Sends a hook event as Claude Code would, with the test as the client.
    pub fn hook(&self, payload: &Value) {
        let mut payload = payload.clone();
        payload["cwd"] = self.project.to_str().into();
        let output = feed(
            self.reins(&["hook"])
                .env("CLAUDE_PID", std::process::id().to_string()),
            payload.to_string().as_bytes(),
        );
        assert_eq!(
            (
                output.status.code(),
                text(&output.stdout),
                text(&output.stderr)
            ),
            (Some(0), String::new(), String::new())
        );
    }

    /// Writes a file below the home folder, and returns its path.
    pub fn write(&self, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
        let path = self.home.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, contents).unwrap();
        path
    }

    pub fn configure(&self, yaml: &str) {
        self.write(".config/reins/config.yaml", yaml);
    }

    pub fn data_dir(&self) -> PathBuf {
        self.home.join(".local/share/reins")
    }
}

pub fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(
        output.status.success(),
        "{command:?}: {}\n{}{}",
        output.status,
        text(&output.stdout),
        text(&output.stderr)
    );
    text(&output.stdout)
}

/// Runs `command` with `input` on its stdin.
pub fn feed(command: &mut Command, input: &[u8]) -> Output {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut stdin = child.stdin.take().unwrap();
    std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    })
}

/// Waits for `condition`. The limit only keeps a broken build from hanging.
pub fn eventually(what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(20));
    }
}

/// Every file and folder below `folder`.
pub fn walk(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(|entry| !entry.path().is_symlink());
    entries
        .flat_map(|entry| walk(&entry.path()).into_iter().chain([entry.path()]))
        .collect()
}

/// A hook payload captured from the real Claude Code, such as `pre-tool-use.bash`.
pub fn sample(name: &str) -> Value {
    let path = format!(
        "{}/tests/samples/claude-code/hooks/{name}.json",
        env!("CARGO_MANIFEST_DIR")
    );
    serde_json::from_slice(&fs::read(path).unwrap()).unwrap()
}
