use std::fs;

use super::book::{self, pattern};
use super::{Line, Pattern};
use crate::engine::without_escapes;

const DROPPING: [&str; 9] = [
    "result",
    "test",
    "progress",
    "running",
    "step",
    "heading",
    "then",
    "fold",
    "fold-test",
];
const OTHER: [&str; 12] = [
    "failure",
    "except",
    "after",
    "command",
    "when",
    "keep",
    "block",
    "until",
    "nested",
    "paragraph",
    "unless",
    "wraps",
];

#[test]
fn every_section_is_well_formed() {
    for section in book::sections() {
        let (mut can_start, mut open_block) = (false, false);
        for directive in section.directives() {
            let verb = directive.verb;
            assert!(
                DROPPING.contains(&verb) || OTHER.contains(&verb),
                "{}: {verb}",
                section.name()
            );
            Pattern::new(directive.argument).unwrap();
            can_start |= directive.identifies_tool || matches!(verb, "after" | "command" | "when");
            open_block = verb == "block" || open_block && verb != "until";
        }
        assert!(can_start && !open_block, "{}", section.name());
    }
}

#[test]
fn every_section_has_a_sample() {
    let folders = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/samples")).unwrap();
    let text: Vec<u8> = folders
        .flat_map(|folder| fs::read(folder.unwrap().path().join("output.txt")))
        .flatten()
        .collect();
    let mut buffer = Vec::new();
    let lines: Vec<_> = without_escapes(&text, &mut buffer)
        .split(|byte| b"\r\n".contains(byte))
        .map(Line::new)
        .collect();
    for section in book::sections() {
        let dropping = section
            .directives()
            .filter(|directive| DROPPING.contains(&directive.verb));
        let mut patterns = dropping.map(|directive| pattern(directive.argument));
        assert!(
            patterns.any(|pattern| lines.iter().any(|&line| pattern.matches_line(line))),
            "{}",
            section.name()
        );
    }
}

#[test]
fn patterns_match_whole_lines() {
    for (source, matching, other) in [
        ("a * c", "  a b b \t c ", "a b c d"),
        ("a b  c", "a   b\tc", "ab c"),
        ("ab", "ab", "a b"),
        ("v<n> done", "v1.20,3 done", "v1. done"),
        ("<word>::<word>", "a::b::c", "a b::c"),
        ("x{a|b{c|d}|}y", "xbdy", "xby"),
        ("x{a|b|}", "x", "xab"),
        ("<[.s]> end", ".s. end", ".F. end"),
        (r"\*\<\{ é|", "*<{ é|", "a<{ é|"),
        ("<margin>ok", "ok", " ok"),
        ("<indent>ok", "\tok", " ok"),
    ] {
        assert!(pattern(source).matches(matching.as_bytes()), "{source}");
        assert!(!pattern(source).matches(other.as_bytes()), "{source}");
    }
}

#[test]
fn backtracking_gives_up_on_a_hostile_line() {
    assert!(!pattern("*a*a*a*a*a*a*a*b").matches(&[b'a'; 16_000]));
}

/// Builds a random pattern together with a line that it must match.
fn pattern_with_example(random: &mut fastrand::Rng, depth: usize) -> (String, String) {
    let (mut source, mut line) = (String::new(), String::new());
    for _ in 0..random.usize(..4) {
        let (piece, example) = match random.usize(..if depth < 2 { 8 } else { 6 }) {
            0 => ("*".into(), ["", "a b", "é"][random.usize(..3)].into()),
            1 => ("<word>".into(), "a:b".into()),
            2 => ("<n>x".into(), "1.5x".into()),
            3 => ("a b".into(), "a \t b".into()),
            4 => ("<[xy]>.".into(), "xyx.".into()),
            5 => ("é".into(), "é".into()),
            _ => {
                let choices: Vec<_> = (0..random.usize(1..4))
                    .map(|_| pattern_with_example(random, depth + 1))
                    .collect();
                let sources: Vec<_> = choices.iter().map(|choice| choice.0.as_str()).collect();
                (
                    format!("{{{}}}", sources.join("|")),
                    choices[random.usize(..choices.len())].1.clone(),
                )
            }
        };
        source += &piece;
        line += &example;
    }
    (source, line)
}

#[test]
fn the_index_finds_any_pattern_by_its_own_example() {
    let mut random = fastrand::Rng::with_seed(3);
    for _ in 0..5000 {
        let (source, line) = pattern_with_example(&mut random, 0);
        if !line.is_empty() {
            let mut index = super::Index::default();
            index.add(Pattern::new(source.clone()).unwrap(), ());
            assert!(
                index.find(Line::new(line.as_bytes())).is_some(),
                "`{source}` on `{line}`"
            );
        }
    }
}
