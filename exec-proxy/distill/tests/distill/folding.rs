//! The rules that need no knowledge of the tool.

use crate::{lines, name, passing_tests, shown};

fn request(number: usize) -> String {
    format!(
        "2027-01-02 10:00:{:02} INFO api: GET /users/{} 200 in {} ms",
        number % 60,
        name(number),
        number % 9
    )
}

#[test]
fn small_output_is_untouched() {
    let input = format!("\x1b[32m{}\x1b[0m", passing_tests(20));
    assert_eq!(shown("cargo test", &input), input);
}

#[test]
fn repeats_are_counted_exactly() {
    let input = "Waiting for the lock\n".repeat(100)
        + &"retrying the call\nno answer\n".repeat(50)
        + "retrying the call\nend\n";
    let expected = "Waiting for the lock\n[reins: last line repeated 99 more times]\nretrying the call\nno answer\n\
        [reins: last 2 lines repeated 49 more times]\nretrying the call\nend\n";
    assert_eq!(shown("./sync", &input), expected);
}

#[test]
fn repeated_rows_and_diff_lines_stay() {
    for row in [
        "0, 0, 0,\n",
        "a,b c,d e\n",
        "+ added this line\n",
        "    \"not run yet\",\n",
    ] {
        assert_eq!(shown("make test", &row.repeat(300)), row.repeat(300));
    }
}

#[test]
fn a_log_keeps_its_ends_and_whatever_stands_out() {
    let notable = [
        "2027-01-02 10:00:00 INFO api: GET /users/zed 500 in 3 ms",
        "2027-01-02 10:00:00 INFO api: GET /users/zed 200 in 9000 ms",
        "2027-01-02 10:00:00 INFO api: switched to read-only mode",
        "2027-01-02 10:00:00 WARN api: GET /users/zed 200 in 3 ms",
    ];
    let input = notable
        .map(|line| lines(200, request) + line + "\n")
        .concat()
        + &lines(250, request);
    let text = shown("./tool", &input);
    for line in notable {
        assert!(
            text.contains(&format!("{}\n{line}\n", request(199))),
            "{line}"
        );
    }
    assert!(text.starts_with(&request(0)) && text.trim_end().ends_with(&request(249)));
    let count = |line: &str| {
        line.strip_prefix("[reins: ")
            .map_or(1, |rest| rest.split(' ').next().unwrap().parse().unwrap())
    };
    assert_eq!(
        text.lines().map(count).sum::<usize>(),
        input.lines().count()
    );
    assert!(text.lines().count() < 35, "{text}");
}

#[test]
fn a_count_that_jumps_stays_and_json_from_a_script_is_data_unless_it_floods() {
    let line = |number: usize| {
        format!(
            r#"{{"level":"info","ts":{number},"msg":"tick","depth":{}}}"#,
            if number == 70 { 9800 } else { number % 20 }
        )
    };
    let input = lines(300, line);
    let text = shown("kubectl logs web", &input);
    assert!(text.contains("9800") && text.lines().count() < 10, "{text}");
    assert_eq!(shown("node index.js", &input), text);
    assert_eq!(shown("python export_events.py", &input), input);
    assert_eq!(shown("node index.js", &lines(150, line)), lines(150, line));
}

#[test]
fn warnings_that_differ_all_stay() {
    let input = lines(100, |number| {
        format!("2027-01-02 10:00:00 WARNING disk {number} is slow")
    });
    assert_eq!(shown("docker logs web", &input), input);
}

#[test]
fn redraws_leave_the_last_frame_and_any_error() {
    let frames = |range: std::ops::Range<u32>| {
        range
            .map(|done| format!("Uploading the archive {done}%\r"))
            .collect::<String>()
    };
    let input = frames(0..50) + "error: link dropped\r" + &frames(50..91);
    assert_eq!(
        shown("./upload", &input),
        "error: link dropped\nUploading the archive 90%\n"
    );
}

#[test]
fn a_carriage_return_in_a_failure_hides_nothing() {
    let text = shown(
        "cargo test",
        &(passing_tests(100) + "failures:\n  left: row 1\rrow 2\n"),
    );
    assert_eq!(text, "failures:\n  left: row 1\nrow 2\n");
}

#[test]
fn a_crash_leaves_the_last_test_in_view() {
    assert_eq!(
        shown("cargo test", &passing_tests(100)),
        "test parser::reads_case_99 ... ok\n"
    );
}

#[test]
fn an_unknown_runner_keeps_failures_and_totals() {
    let passes = lines(60, |number| {
        format!("{} handles errors ... OK", name(number))
    });
    let text = shown(
        "make test",
        &format!("{passes}cache ... FAILED\n{passes}120 tests passed\nlint ... OK\n"),
    );
    let run = "k handles errors ... OK\n[reins: 58 similar lines]\npt handles errors ... OK\n";
    assert_eq!(
        text,
        format!("{run}cache ... FAILED\n{run}120 tests passed\nlint ... OK\n")
    );
}

#[test]
fn what_a_running_test_prints_stays_even_if_it_looks_like_a_result() {
    let passes = lines(40, |number| {
        format!("=== RUN   Test{number}\n--- PASS: Test{number} (0.00s)")
    });
    let failure = "=== RUN   TestRunner\n    run_test.go:9: child said:\n        --- PASS: TestChild (0.00s)\n--- FAIL: TestRunner (0.00s)\n";
    assert_eq!(shown("go test -v", &(passes + failure)), failure);
}

#[test]
fn a_result_that_names_another_test_is_the_running_tests_output() {
    let passes = lines(40, |number| {
        format!("=== RUN   Test{number}/sub\n--- PASS: Test{number} (0.00s)")
    });
    let failure = "=== RUN   TestRunner\n--- PASS: TestSeed (0.00s)\n    run_test.go:9: no keys\n\
        --- PASS: TestChild (0.00s)\n--- FAIL: TestRunner (0.00s)\n";
    assert_eq!(shown("go test -v", &(passes + failure)), failure);
}

#[test]
fn a_flood_of_one_word_folds_unless_it_was_asked_for() {
    let input = "ok\n".repeat(500);
    assert_eq!(
        shown("./tool", &input),
        "ok\n[reins: last line repeated 499 more times]\n"
    );
    assert_eq!(shown("python list_states.py", &input), input);
    for data in [
        "0\n".repeat(900),
        ("north\n".repeat(50) + "south\n").repeat(9),
    ] {
        assert_eq!(shown("./tool", &data), data);
    }
}

#[test]
fn colour_goes_from_a_scripts_text_but_not_from_its_table() {
    let red = |text: String| lines(90, |number| format!("\x1b[31m{text}{number}\x1b[0m"));
    assert_eq!(
        shown("./tool", &red("note ".into())),
        lines(90, |number| format!("note {number}"))
    );
    assert_eq!(shown("./tool", &red("north,".into())), red("north,".into()));
}

#[test]
fn a_rare_state_or_exit_code_stays_among_many_names() {
    let line = |number: usize| {
        let (state, code) = match number {
            150 => ("dead", 0),
            250 => ("done", 3),
            _ => ("done", 0),
        };
        format!(
            "2027-01-02 10:00:00 INFO job user={} state={state} exit={code}",
            name(number)
        )
    };
    let text = shown("./tool", &lines(400, line));
    assert!(
        text.contains(&line(150)) && text.contains(&line(250)),
        "{text}"
    );
    assert!(text.lines().count() < 20, "{text}");
}

#[test]
fn a_scripts_short_log_may_be_its_answer() {
    let input = lines(90, request);
    assert_eq!(shown("python audit.py", &input), input);
    assert!(shown("python server.py", &input).len() < input.len() / 4);
}

#[test]
fn a_lone_count_is_progress_but_amounts_are_data() {
    let copied = |number: usize| format!("copied photo_{number:04}.jpg");
    assert_eq!(shown("./tool", &lines(90, copied)).lines().count(), 4);
    for data in [
        lines(90, |number| format!("Imported {} rows", number * number)),
        lines(90, |number| {
            format!("Imported file {number} with {} rows", number % 7)
        }),
    ] {
        assert_eq!(shown("./tool", &data), data);
    }
}

#[test]
fn a_uuid_group_without_digits_is_no_new_wording() {
    let input = lines(300, |number| {
        let group = 0xaa00 + number;
        format!("2027-01-02 10:00:00 INFO job 2df74eb8-{group:x}-4ab7-8990-a9d2a73e114c done")
    });
    assert_eq!(shown("./tool", &input).lines().count(), 4);
}

#[test]
fn a_passing_run_inside_a_failure_does_not_end_it() {
    let passes = lines(60, |number| format!("t.py::test_{number} PASSED [ 50%]"));
    let failure = "==== FAILURES ====\n==== 1 passed in 0.01s ====\ninner.py::test_a PASSED [100%]\n\
        ==== 1 failed, 60 passed in 0.20s ====\n";
    let input = format!("{passes}{failure}{passes}end\n");
    assert_eq!(shown("tox", &input), format!("{failure}end\n"));
}
