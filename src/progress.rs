//! Telling, on stderr, how the reading of the agents' logs goes.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

use reins_reports::format::{bar, bytes, counted, printable};
use reins_usage::{Progress, Refreshed};

const MAX_PROBLEMS_SHOWN: usize = 5;

/// A line that redraws itself on a terminal, and is erased when dropped. Elsewhere, a few plain lines.
pub struct Meter {
    activity: &'static str,
    on_terminal: bool,
    shown_at: Option<Instant>,
}

impl Meter {
    pub fn new(activity: &'static str) -> Self {
        Self {
            activity,
            on_terminal: io::stderr().is_terminal(),
            shown_at: None,
        }
    }

    pub fn show(
        &mut self,
        Progress {
            done_bytes,
            total_bytes,
        }: Progress,
    ) {
        let (least_bytes, pause) = if self.on_terminal {
            (4 << 20, Duration::from_millis(80))
        } else {
            (32 << 20, Duration::from_secs(2))
        };
        if total_bytes < least_bytes || self.shown_at.is_some_and(|shown| shown.elapsed() < pause) {
            return;
        }
        self.shown_at = Some(Instant::now());
        let share = done_bytes as f64 / total_bytes as f64;
        let line = format!(
            "reins: {} {} of logs: {:3.0}%",
            self.activity,
            bytes(total_bytes),
            share * 100.0
        );
        let line = if self.on_terminal {
            format!("\r{line} {}", bar(share, 20))
        } else {
            line + "\n"
        };
        let _ = io::stderr().write_all(line.as_bytes());
    }
}

impl Drop for Meter {
    fn drop(&mut self) {
        if self.on_terminal && self.shown_at.is_some() {
            let _ = io::stderr().write_all(b"\r\x1b[K");
        }
    }
}

pub fn report_problems(read: &Refreshed) {
    let mut stderr = io::stderr().lock();
    for problem in read.problems.iter().take(MAX_PROBLEMS_SHOWN) {
        let _ = writeln!(stderr, "reins: {}", printable(&problem.to_string()));
    }
    if read.problems.len() > MAX_PROBLEMS_SHOWN {
        let (files, lines) = (
            counted(read.problems.len() as u64, "file"),
            counted(read.skipped_lines(), "line"),
        );
        let _ = writeln!(
            stderr,
            "reins: in all, {files} had such faults, with {lines} skipped"
        );
    }
}
