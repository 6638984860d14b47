//! Our side of a node's connection.

use std::io::{self, Write};
use std::process::Command;
use std::time::{Duration, Instant};

use super::Address;
use super::plain::Plain;
use super::wire::{Line, Report, STREAM_VERSION};

use crate::settings::Interval;
use crate::worker::Control;

/// These override the user's configuration: never prompt, notice a dead peer, take over no port,
/// and never become a shared connection, whose other users would be cut off when we leave.
const SSH_OPTIONS: [&str; 8] = [
    "BatchMode=yes",
    "ConnectTimeout=8",
    "ServerAliveInterval=5",
    "ServerAliveCountMax=2",
    "ClearAllForwardings=yes",
    "ControlMaster=no",
    "PermitLocalCommand=no",
    "RemoteCommand=none",
];
/// A node that sends no reading for this long beyond its interval has hung.
const PATIENCE: Duration = Duration::from_secs(15);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(30);
const MAX_LINE_BYTES: usize = 256 << 10;

pub enum Contact {
    Heard(Box<Report>),
    Lost { reason: String, retry_in: Duration },
}

/// Stays connected until stopped, waiting longer after each failure in a row.
pub fn watch(
    control: &Control,
    address: &Address,
    interval: Interval,
    offline: bool,
    report: impl Fn(Contact),
) {
    let mut retry_in = FIRST_RETRY;
    loop {
        let mut readings = 0;
        let ended = connect(control, address, interval, offline, |heard| {
            report(Contact::Heard(Box::new(heard)));
            readings += 1;
            true
        });
        // A node that drops every connection at once must not be hammered either.
        if readings > 2 {
            retry_in = FIRST_RETRY;
        }
        if !control.sleep(Duration::ZERO) {
            return;
        }
        report(Contact::Lost {
            reason: ended.err().unwrap_or_default(),
            retry_in,
        });
        if !control.sleep(retry_in) {
            return;
        }
        retry_in = (retry_in * 2).min(LONGEST_RETRY);
    }
}

/// Passes on readings for as long as `hear` asks for more. The error says why they ended.
pub fn connect(
    control: &Control,
    address: &Address,
    interval: Interval,
    offline: bool,
    mut hear: impl FnMut(Report) -> bool,
) -> Result<(), String> {
    let mut command = Command::new("ssh");
    command
        .args(["-T", "-x", "-a"])
        .args(SSH_OPTIONS.iter().flat_map(|option| ["-o", option]));
    // The script travels on stdin, so the login shell, which may be fish or csh, sees one word.
    command.args(["--", address.as_str(), "sh"]);
    let mut ssh = control
        .start(&mut command)
        .map_err(|error| format!("cannot run ssh: {error}"))?;
    let flags = if offline { "--offline" } else { "" };
    let script = format!(
        "version={STREAM_VERSION} interval={interval} flags={flags}\n{}",
        include_str!("node.sh")
    );
    // If this fails, ssh has ended, and says why below.
    let _ = ssh
        .take_stdin()
        .map(|mut stdin| stdin.write_all(script.as_bytes()));

    let mut decoder = Decoder::default();
    let mut chunk = [0; 8192];
    let mut deadline = Instant::now() + PATIENCE;
    loop {
        let length = match ssh.read(&mut chunk, deadline) {
            Ok(0) => return Err(reason(ssh.complaint())),
            Ok(length) => length,
            Err(error) if error.kind() == io::ErrorKind::TimedOut => return Err("no answer".into()),
            Err(error) => return Err(error.to_string()),
        };
        for report in decoder.push(&chunk[..length])? {
            deadline = Instant::now() + interval.duration() + PATIENCE;
            if !hear(report) {
                return Ok(());
            }
        }
    }
}

/// The node's name is shown anyway, and repeating it would push the cause off a narrow panel.
fn reason(complaint: Option<String>) -> String {
    let complaint = complaint.unwrap_or_else(|| "the connection closed".into());
    let cause = complaint
        .strip_prefix("ssh: connect to host ")
        .and_then(|rest| rest.split_once(": "));
    cause.map_or(&*complaint, |(_, cause)| cause).to_owned()
}

/// Turns a node's output into reports. Greetings and damaged or overlong lines are skipped.
#[derive(Default)]
struct Decoder {
    line: Vec<u8>,
    plain: Plain,
}

impl Decoder {
    fn push(&mut self, bytes: &[u8]) -> Result<Vec<Report>, String> {
        let mut reports = Vec::new();
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            if self.line.len() <= MAX_LINE_BYTES {
                self.line.extend_from_slice(piece);
            }
            if piece.ends_with(b"\n") {
                let line = std::mem::take(&mut self.line);
                if line.len() <= MAX_LINE_BYTES {
                    reports.extend(self.decode(String::from_utf8_lossy(&line).trim())?);
                }
            }
        }
        Ok(reports)
    }

    fn decode(&mut self, line: &str) -> Result<Option<Report>, String> {
        if !line.starts_with('{') {
            return Ok(self
                .plain
                .push(line)
                .map(|host| Report { host, usage: None }));
        }
        let Ok(json) = serde_json::from_str::<serde_json::Value>(line) else {
            return Ok(None);
        };
        match json["version"].as_u64() {
            Some(version) if version != u64::from(STREAM_VERSION) => Err(format!(
                "it streams version {version}, and this reins reads {STREAM_VERSION}"
            )),
            _ => Ok(serde_json::from_value::<Line>(json)
                .ok()
                .map(|line| line.report)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::host::reading::Host;
    use crate::nodes::wire::Usage;

    const GOOD: &str = r#"{"version":1,"time":"2027-01-02T03:04:05Z","host":{"name":"né","new":1},"usage":{},"new":[]}"#;

    #[test]
    fn reports_survive_any_chunking_and_any_noise_between_them() {
        let mut random = fastrand::Rng::with_seed(3);
        let host = Host {
            name: Some("né".into()),
            ..Host::default()
        };
        let expected = vec![
            Report {
                host,
                usage: Some(Usage::default())
            };
            3
        ];
        for round in 0..200 {
            let mut bytes = Vec::new();
            for _ in 0..3 {
                bytes.extend(std::iter::repeat_with(|| random.u8(..)).take(40));
                bytes.extend(format!("\n{}\n", &GOOD[..random.usize(..40)]).bytes());
                bytes.extend(std::iter::repeat_n(
                    b'{',
                    if round == 0 { 2 * MAX_LINE_BYTES } else { 0 },
                ));
                bytes.extend(format!("\n{GOOD}\r\n").bytes());
            }
            let mut decoder = Decoder::default();
            let chunks = bytes.chunks(random.usize(1..300));
            let reports: Vec<_> = chunks
                .flat_map(|chunk| decoder.push(chunk).unwrap())
                .collect();
            assert_eq!(reports, expected);
        }
    }

    #[test]
    fn another_version_is_named_and_not_guessed_at() {
        let error = Decoder::default()
            .push(b"{\"version\":2,\"host\":7}\n")
            .unwrap_err();
        assert_eq!(error, "it streams version 2, and this reins reads 1");
    }
}
