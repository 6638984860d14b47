//! Asking the mixer whether the default input is muted. Silent samples do not prove that it is.

use std::process::Command;
use std::time::{Duration, Instant};

use crate::worker::Control;

const PERIOD: Duration = Duration::from_secs(2);

struct Mixer {
    program: &'static str,
    arguments: &'static [&'static str],
    /// What its answer holds when muted, and otherwise.
    muted: &'static str,
    open: &'static str,
}

const MIXERS: [Mixer; 3] = [
    Mixer {
        program: "pactl",
        arguments: &["get-source-mute", "@DEFAULT_SOURCE@"],
        muted: "Mute: yes",
        open: "Mute: no",
    },
    Mixer {
        program: "wpctl",
        arguments: &["get-volume", "@DEFAULT_AUDIO_SOURCE@"],
        muted: "[MUTED]",
        open: "Volume:",
    },
    Mixer {
        program: "amixer",
        arguments: &["get", "Capture"],
        muted: "[off]",
        open: "[on]",
    },
];

/// Reports `None` while no mixer can tell.
pub fn watch(control: &Control, report: impl Fn(Option<bool>)) {
    loop {
        report(is_muted(control));
        if !control.sleep(PERIOD) {
            return;
        }
    }
}

pub fn is_muted(control: &Control) -> Option<bool> {
    MIXERS.iter().find_map(|mixer| mixer.is_muted(control))
}

impl Mixer {
    fn is_muted(&self, control: &Control) -> Option<bool> {
        let mut command = Command::new(self.program);
        let mut mixer = control
            .start(command.args(self.arguments).env("LC_ALL", "C"))
            .ok()?;
        let deadline = Instant::now() + PERIOD;
        let (mut answer, mut length) = ([0; 2048], 0);
        while let more @ 1.. = mixer.read(&mut answer[length..], deadline).ok()? {
            length += more;
        }
        let answer = String::from_utf8_lossy(&answer[..length]);
        let muted = answer.contains(self.muted);
        (muted || answer.contains(self.open)).then_some(muted)
    }
}
