//! Listening through the first recorder that works. Samples are reduced to a level and dropped.

use std::io;
use std::process::Command;
use std::time::{Duration, Instant};

use super::level::{Level, Levels, WINDOW};
use crate::worker::{Control, Helper, RETRY};

/// Each is asked for raw mono 16-bit samples at 16 kHz, under its own name, so that the desktop
/// shows that something is recording.
const RECORDERS: [(&str, &str); 4] = [
    (
        "parec",
        "--raw --format=s16le --rate=16000 --channels=1 --latency-msec=50 --stream-name=reins",
    ),
    (
        "pw-record",
        "--raw --format=s16 --rate=16000 --channels=1 --latency=50ms -",
    ),
    // Older versions do not know `--raw`, and write raw samples to a pipe unasked.
    (
        "pw-record",
        "--format=s16 --rate=16000 --channels=1 --latency=50ms -",
    ),
    (
        "arecord",
        "-q -t raw -f S16_LE -r 16000 -c 1 --period-time=50000",
    ),
];
const WINDOW_BYTES: usize = 2 * 16 * WINDOW.as_millis() as usize;

/// A source that gives no samples for this long has failed. Silence is still samples.
pub const PATIENCE: Duration = Duration::from_secs(3);

pub enum Heard {
    Level { source: &'static str, level: Level },
    Nothing { reason: String },
}

/// Reports a level every [`WINDOW`] until stopped, and starts over after a failure.
pub fn listen(control: &Control, report: impl Fn(Heard)) {
    loop {
        let mut failures = Vec::new();
        #[cfg(any(feature = "cpal", target_os = "macos"))]
        if let Err(error) = super::native::listen(control, &report) {
            failures.push(format!("cpal: {error}"));
        }
        for (source, arguments) in RECORDERS {
            if !control.sleep(Duration::ZERO) {
                return;
            }
            match control.start(Command::new(source).args(arguments.split(' '))) {
                Ok(mut recorder) => {
                    let hear = |level| report(Heard::Level { source, level });
                    let error = relay(control, &mut recorder, hear);
                    let reason = recorder.complaint().unwrap_or_else(|| error.to_string());
                    let reason = reason.trim_start_matches(source).trim_start_matches(": ");
                    failures.retain(|earlier: &String| !earlier.starts_with(source));
                    failures.push(format!("{source}: {reason}"));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => failures.push(format!("{source}: {error}")),
            }
        }
        if failures.is_empty() {
            failures.push("install parec, pw-record or arecord".into());
        }
        report(Heard::Nothing {
            reason: failures.join("; "),
        });
        if !control.sleep(RETRY) {
            return;
        }
    }
}

/// Passes on levels until the recorder fails, and returns why it did.
fn relay(control: &Control, recorder: &mut Helper<'_>, hear: impl Fn(Level)) -> io::Error {
    let mut window = [0; WINDOW_BYTES];
    // A file header, or the pop of a device that wakes, would pin the peak marker.
    if let Err(error) = fill(recorder, &mut window) {
        return error;
    }
    let mut due = Instant::now();
    loop {
        if let Err(error) = fill(recorder, &mut window) {
            return error;
        }
        let mut levels = Levels::default();
        for pair in window.as_chunks().0 {
            levels.add(f32::from(i16::from_le_bytes(*pair)) / 32768.0);
        }
        hear(levels.level());
        // A virtual device delivers as fast as it is read. The margin lets a real one catch up.
        due = Instant::now().max(due + WINDOW * 4 / 5);
        control.sleep(due.saturating_duration_since(Instant::now()));
    }
}

fn fill(recorder: &mut Helper<'_>, mut window: &mut [u8]) -> io::Result<()> {
    let deadline = Instant::now() + PATIENCE;
    while !window.is_empty() {
        match recorder.read(window, deadline)? {
            0 => return Err(io::Error::other("stopped")),
            length => window = &mut window[length..],
        }
    }
    Ok(())
}
