//! Which commands are distilled at all.

use reins_distill::excerpt_of;

use crate::{Bench, lines, passing_tests, shown};

#[test]
fn data_and_narrowed_output_pass_untouched() {
    let bench = Bench::new();
    for command in [
        "cat log",
        "target/debug/rg ok log",
        "sudo /bin/cat log | tee copy",
        "git -C up diff",
        "find . -name '*.rs' | xargs wc -l",
        "cargo test 2>&1 | tail -50",
        "cargo test > log 2>&1; grep ok log",
        "make && cat out",
        "make; echo \"$(cat out)\"",
        "bash -c 'pytest; git log'",
        "for f in *.log; do sed -n 1,9p $f; done",
        "cargo metadata",
        "cargo test -- --list",
        "cargo build --message-format=json",
        "uv pip list",
        "make -n",
        "make | ./errors",
        "python -c 'print(open(\"out\").read())'",
        "perl -ne print ci.txt",
        "curl -s localhost",
        "wget -qO- localhost",
        "docker ps",
        "docker logs --tail 500 web",
        "ssh box 'cat log'",
        "echo $TOKEN",
        "echo \"log: $LOG\"",
        "printf '%s\\n' *",
        "for row in $(cat rows); do echo \"$row\"; done",
        "echo settings; set",
        "rsync -avn a/ b/",
        "reins recall 0123456789abcdef",
        "pytest 'unclosed",
        "REINS_RAW=1 pytest",
        "export REINS_RAW=1; cd x && pytest",
    ] {
        assert!(!bench.distils(command), "{command}");
    }
}

#[test]
fn a_tool_is_recognised_by_its_output_however_it_was_started() {
    let input = passing_tests(100) + "test result: ok. 100 passed\n";
    for command in [
        "cargo test",
        "cd x && echo start && timeout 60 make check",
        "cargo test 2>&1 | tee log",
        "cargo test | cat",
        "REINS_RAW=0 make -j$(nproc)",
        "sed -i s/a/b/ f && ./whatever",
        "cat > f <<'EOF'\ncat\nEOF\nbash f",
        "docker run --rm image cargo test",
        "./test",
        "./info",
        "./show_report.sh",
        "for i in $(seq 100); do echo \"test case_$i ... ok\"; done",
        "printf 'test case_%d ... ok\\n' $(seq 100)",
    ] {
        assert_eq!(
            shown(command, &input),
            "test result: ok. 100 passed\n",
            "{command}"
        );
    }
}

#[test]
fn a_table_from_a_script_keeps_the_whole_output_as_it_is() {
    let build = lines(60, |number| format!("   Compiling crate{number} v1.0.0"));
    let table = lines(6, |number| format!("north,{number},0"));
    let input = build + &table;
    assert_eq!(shown("cargo build && ./sales", &input), input);
    assert_eq!(shown("cargo build", &input), table);
}

#[test]
fn excerpts_are_bounded_and_never_hold_data() {
    let output =
        passing_tests(2000) + "error: boom\n" + &lines(2000, |number| format!("é {number}"));
    let excerpt = excerpt_of(Some("./tool"), output.as_bytes()).unwrap();
    assert!(
        excerpt.len() <= 8192
            && excerpt.starts_with("error: boom\n")
            && excerpt.ends_with("é 1999\n")
    );
    assert_eq!(excerpt_of(Some("cat .env"), output.as_bytes()), None);
}
