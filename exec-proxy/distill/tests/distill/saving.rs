//! The full text: kept, private, bounded and readable.

use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::time::{Duration, SystemTime};

use reins_distill::saved::{self, LineRange, RecallError};

use crate::{Bench, passing_tests};

fn make_old(path: &Path) {
    File::open(path)
        .unwrap()
        .set_modified(SystemTime::now() - Duration::from_secs(25 * 3600))
        .unwrap();
}

fn recall(path: &Path, lines: Option<&str>, ending: Option<&str>) -> Result<String, RecallError> {
    let wanted = ending.map(|ending| |line: &[u8]| line.ends_with(ending.as_bytes()));
    let mut out = Vec::new();
    saved::recall(
        path,
        lines.map(|lines| lines.parse().unwrap()),
        wanted,
        &mut out,
    )?;
    Ok(String::from_utf8(out).unwrap())
}

#[test]
fn the_copy_is_private_and_named_by_the_marker() {
    let bench = Bench::new();
    let (text, outcome) = bench.run("cargo test", &passing_tests(100));
    let copy = outcome.saved.unwrap();
    let mode = |path: &Path| path.metadata().unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&copy.path), mode(&bench.save_dir)), (0o600, 0o700));
    assert_eq!(saved::mentioned_id(&text), Some(copy.id.as_str()));
    assert_eq!(
        saved::mentioned_id(&format!("reins recall --lines 1-5 {}", copy.id)),
        Some(copy.id.as_str())
    );
    assert_eq!(
        saved::mentioned_id("tail é.log /var/0123456789abcdef.log"),
        None
    );
}

#[test]
fn nothing_is_cut_if_the_copy_cannot_be_saved() {
    let bench = Bench::new();
    fs::write(
        bench.save_dir.parent().unwrap(),
        "a file where the folder should be",
    )
    .unwrap();
    let input = passing_tests(5000);
    let (text, outcome) = bench.run("cargo test", &input);
    assert!(text == input && outcome.saved.is_none());
    assert_eq!(bench.run_file("cargo test", &input, 1, 9000), None);
}

#[test]
fn a_huge_output_keeps_its_head_and_tail() {
    let line = format!("test {} ... ok\n", "a".repeat(8000));
    let input = format!("first\n{}last\n", line.repeat(5000));
    let bench = Bench::new();
    let copy = fs::read_to_string(bench.run("cargo test", &input).1.saved.unwrap().path).unwrap();
    let (head, rest) = copy.split_once("\n[reins: ").unwrap();
    let (lost, tail) = rest.split_once(" bytes here were not saved]\n").unwrap();
    assert!(
        input.starts_with(head)
            && input.ends_with(tail)
            && copy.len() < 33 << 20
            && tail.len() == 4 << 20
    );
    assert_eq!(
        head.len() + lost.parse::<usize>().unwrap() + tail.len(),
        input.len()
    );
}

#[test]
fn recall_reads_ranges_and_matches_until_the_copy_expires() {
    let bench = Bench::new();
    let input = passing_tests(100) + "\x1b[31mboom\x1b[0m\n";
    let path = bench.run("cargo test", &input).1.saved.unwrap().path;
    assert_eq!(recall(&path, None, None).unwrap(), input);
    assert_eq!(recall(&path, Some("-2"), None).unwrap(), passing_tests(2));
    assert_eq!(
        recall(&path, Some("50-"), Some("boom")).unwrap(),
        "101:boom\n"
    );
    assert!(matches!(
        recall(&path, Some("200"), None),
        Err(RecallError::PastTheEnd(101))
    ));
    for bad in ["", "0-3", "5-2", "a-b", "1-2-3"] {
        assert!(bad.parse::<LineRange>().is_err(), "{bad}");
    }
    make_old(&path);
    assert!(matches!(
        recall(&path, None, None),
        Err(RecallError::Expired(_))
    ));
}

#[test]
fn pruning_bounds_age_and_size_and_spares_other_files() {
    let dir = tempfile::tempdir().unwrap();
    let create = |name: &str, megabytes: u64, minutes_old: u64| {
        let file = File::create(dir.path().join(name)).unwrap();
        file.set_len(megabytes << 20).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(minutes_old * 60))
            .unwrap();
    };
    let remaining = || fs::read_dir(dir.path()).unwrap().count();
    create("notes.log", 0, 9999);
    create("000000000000000a.log", 0, 1500);
    create("000000000000000b.log", 200, 2);
    saved::prune(dir.path());
    assert_eq!(remaining(), 2);
    create("000000000000000c.log", 200, 1);
    saved::prune(dir.path());
    assert!(remaining() == 2 && dir.path().join("000000000000000c.log").exists());
}

#[test]
fn a_command_whose_full_text_keeps_being_fetched_is_left_alone_for_a_day() {
    let bench = Bench::new();
    for _ in 0..3 {
        let id = bench
            .run("cargo test", &passing_tests(100))
            .1
            .saved
            .unwrap()
            .id;
        saved::note_fetch(&bench.fetch_dir, &id);
        saved::note_fetch(&bench.fetch_dir, &id);
    }
    assert!(!bench.distils("cd . && cargo test") && bench.distils("cargo build"));
    let notes = fs::read_dir(&bench.fetch_dir)
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    make_old(&fs::read_dir(notes).unwrap().next().unwrap().unwrap().path());
    assert!(bench.distils("cargo test"));
}
