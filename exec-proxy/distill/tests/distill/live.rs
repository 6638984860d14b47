//! What is visible while the command still runs.

use reins_distill::Filter;

use crate::{Bench, passing_tests};

/// What has been shown after each piece and a pause.
fn after_pauses(command: &str, pieces: &[&str]) -> Vec<String> {
    let bench = Bench::new();
    let mut filter = Filter::new(bench.request(command)).unwrap();
    let mut pause = |piece: &&str| {
        let mut out = Vec::new();
        filter.push(piece.as_bytes(), &mut out).unwrap();
        filter.idle(&mut out).unwrap();
        String::from_utf8(out).unwrap()
    };
    pieces.iter().map(&mut pause).collect()
}

#[test]
fn a_ready_line_and_a_prompt_show_at_once() {
    let pieces = [
        "\x1b[32mready on :3000\x1b[0m\n",
        "Overwrite? [y/N] ",
        "y\n",
    ];
    assert_eq!(after_pauses("npm run dev", &pieces), pieces);
}

#[test]
fn they_also_show_once_cutting_has_begun() {
    let noise = passing_tests(100);
    let pieces = [
        &noise,
        "\x1b[32mready\x1b[0m\n",
        "=== RUN   TestHangs\n",
        "(Pdb) ",
    ];
    assert_eq!(
        after_pauses("make test", &pieces),
        ["", "ready\n", "=== RUN   TestHangs\n", "(Pdb) "]
    );
}

#[test]
fn slow_noise_is_still_cut() {
    let noise = passing_tests(100) + "done\n";
    let pieces: Vec<_> = noise.split_inclusive('\n').collect();
    assert_eq!(after_pauses("cargo test", &pieces).concat(), "done\n");
}

#[test]
fn a_huge_line_flows_through_rather_than_piling_up() {
    let bench = Bench::new();
    let mut filter = Filter::new(bench.request("make")).unwrap();
    let mut out = Vec::new();
    for sent in 1..=32 {
        filter.push(&[b'x'; 1 << 16], &mut out).unwrap();
        assert_eq!(out.len(), sent << 16);
    }
}
