//! Colouring a unified diff.

use crate::format::printable;
use crate::style::{self, ACCENT, BAD, GOOD, HEADING, PLAIN};

pub fn paint(diff: &str) -> String {
    let lines = diff.lines().enumerate().map(|(number, line)| {
        let style = match line.as_bytes().first() {
            _ if number < 2 => HEADING,
            Some(b'+') => GOOD,
            Some(b'-') => BAD,
            Some(b'@') => ACCENT,
            _ => PLAIN,
        };
        style::paint(
            style,
            line.split('\t')
                .map(printable)
                .collect::<Vec<_>>()
                .join("\t"),
        ) + "\n"
    });
    lines.collect()
}
