//! Every line that reins itself adds to output.

use std::fmt::Write;
use std::path::Path;

const START: &str = "[reins: ";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Noise {
    Tests,
    Progress,
    Repeats,
    UserRule,
    Blank,
}

/// How many lines of each kind were cut.
#[derive(Default)]
pub(crate) struct Tally([u64; 5]);

impl Tally {
    pub fn add(&mut self, noise: Noise, lines: u64) {
        self.0[noise as usize] += lines;
    }

    pub fn take_back(&mut self, noise: Noise) {
        self.0[noise as usize] -= 1;
    }

    pub fn of(&self, noise: Noise) -> u64 {
        self.0[noise as usize]
    }

    pub fn total(&self) -> u64 {
        self.0.iter().sum()
    }
}

/// The most that `closing` takes beyond its path, a newline before it included.
pub(crate) const LONGEST_CLOSING: usize = 128;

/// The last line: what went, and where it is.
pub(crate) fn closing(
    tally: &Tally,
    shortened_to_fit: bool,
    path: &Path,
    is_whole: bool,
) -> String {
    let names = [
        (Noise::Tests, "passing/skipped tests"),
        (Noise::Progress, "progress"),
        (Noise::Repeats, "repeats"),
        (Noise::UserRule, "your rules"),
    ];
    let kinds: Vec<_> = names
        .iter()
        .filter(|(noise, _)| tally.of(*noise) > 0)
        .map(|(_, name)| *name)
        .collect();
    let mut text = format!("{START}cut ");
    match (kinds.is_empty(), shortened_to_fit) {
        (true, true) => text.push_str("to fit"),
        (true, false) => text.push_str("escape codes"),
        (false, _) => {
            let more = if shortened_to_fit {
                " and more to fit"
            } else {
                ""
            };
            let _ = write!(
                text,
                "{} ({}){more}",
                lines(tally.total()),
                kinds.join(", ")
            );
        }
    }
    let what = if is_whole {
        "full text"
    } else {
        "part of the text"
    };
    let _ = writeln!(text, "; {what}: {}]", path.display());
    text
}

fn lines(count: u64) -> String {
    format!("{count} line{}", if count == 1 { "" } else { "s" })
}

pub(crate) fn similar(count: u64) -> String {
    format!("{START}{count} similar lines]\n")
}

pub(crate) fn repeated(period: usize, times: u64) -> String {
    let what = if period == 1 {
        "line".to_owned()
    } else {
        format!("{period} lines")
    };
    format!("{START}last {what} repeated {times} more times]\n")
}

pub(crate) fn gap(count: u64) -> String {
    format!("{START}{} not shown]\n", lines(count))
}

/// The count in a line that `gap` wrote.
pub(crate) fn read_gap(line: &[u8]) -> Option<u64> {
    let inside = line
        .strip_prefix(START.as_bytes())?
        .strip_suffix(b" not shown]\n")?;
    let (count, unit) = str::from_utf8(inside).ok()?.split_once(' ')?;
    unit.starts_with("line")
        .then(|| count.parse::<u32>().ok().map(u64::from))?
}

pub(crate) fn inside_line(bytes: usize) -> String {
    format!(" {START}{bytes} bytes not shown] ")
}

pub(crate) fn unsaved(bytes: u64) -> String {
    format!("\n{START}{bytes} bytes here were not saved]\n")
}
