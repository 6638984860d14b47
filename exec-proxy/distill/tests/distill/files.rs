//! A finished output that must fit what a client shows.

use crate::{Bench, lines, name, passing_tests};

const FAILURE: &str = "---- parser::reads_dates stdout ----\nthread 'main' panicked at src/date.rs:7:5:\n  left: 1\n right: 2\n";

fn unknown_lines(count: usize) -> String {
    lines(count, |number| {
        format!(
            "résumé of {} in some words that no rule knows",
            name(number)
        )
    })
}

#[test]
fn the_failure_and_the_end_win_over_unknown_lines_and_warnings() {
    let warnings = lines(400, |number| {
        format!("warning: unused variable {}", name(number))
    });
    let retries = lines(400, |number| {
        format!("ERROR attempt {number} got no answer")
    });
    let input = [
        &warnings,
        &retries,
        &unknown_lines(25_000),
        FAILURE,
        &unknown_lines(25_000),
        "3 passed; 1 failed\n",
    ]
    .concat();
    let bench = Bench::new();
    let (text, outcome) = bench.run_file("./tool", &input, 1, 9000).unwrap();

    let saved = outcome.saved.unwrap();
    assert!(text.len() <= 9000 && text.contains(FAILURE), "{text}");
    assert!(text.ends_with(&format!(
        "3 passed; 1 failed\n[reins: cut to fit; full text: {}]\n",
        saved.path.display()
    )));
    let count = |line: &str| {
        line.strip_prefix("[reins: ").map_or(1, |rest| {
            rest.split(' ').next().unwrap().parse().unwrap_or(0)
        })
    };
    assert_eq!(
        text.lines().map(count).sum::<usize>(),
        input.lines().count()
    );
    assert!(std::fs::read_to_string(saved.path).unwrap() == input);
    assert!(
        outcome
            .excerpt
            .is_some_and(|excerpt| excerpt.len() <= 8192 && excerpt.contains(FAILURE))
    );
}

#[test]
fn a_result_that_fits_is_only_distilled() {
    let (text, outcome) = Bench::new()
        .run_file("cargo test", &(passing_tests(5000) + FAILURE), 101, 9000)
        .unwrap();
    let path = outcome.saved.unwrap().path;
    assert_eq!(
        text,
        format!(
            "{FAILURE}[reins: cut 5000 lines (passing/skipped tests); full text: {}]\n",
            path.display()
        )
    );
}

#[test]
fn one_huge_line_keeps_both_ends() {
    let input = format!("start{}end", "€".repeat(1 << 20));
    let (text, _) = Bench::new().run_file("make", &input, 2, 9000).unwrap();
    assert!(
        text.starts_with("start€") && text.contains("€end\n") && text.contains("bytes not shown"),
        "{text}"
    );
}

#[test]
fn data_and_output_with_nothing_to_gain_are_left_alone() {
    let bench = Bench::new();
    assert_eq!(
        bench.run_file("cat log", &passing_tests(5000), 1, 9000),
        None
    );
    assert_eq!(
        bench.run_file("./report", &unknown_lines(5000), 0, 9000),
        None
    );
    assert_eq!(bench.run_file("make", &unknown_lines(100), 2, 9000), None);
    assert!(!bench.save_dir.exists());
}
