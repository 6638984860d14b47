use std::fs;
use std::os::unix::fs::{FileExt, symlink};

use serde_json::json;

use crate::support::*;

#[test]
fn a_half_written_line_waits_and_a_whole_one_needs_no_newline() {
    let (home, line) = (Home::new(), claude("a", 0, 5).to_string());
    home.append(CLAUDE_LOG, &line[..line.len() - 2]);
    assert_eq!((home.output(), home.refresh().skipped_lines()), (0, 0));
    home.append(CLAUDE_LOG, &line[line.len() - 2..]);
    assert_eq!(home.output(), 5);
    home.append(CLAUDE_LOG, format!("\n{}", claude("b", 0, 7)));
    assert_eq!((home.output(), home.refresh().skipped_lines()), (12, 0));
}

#[test]
fn damaged_lines_are_reported_each_time_and_their_neighbours_count() {
    let negative = with(
        claude("x", 0, 0),
        [("/message/usage/output_tokens", json!(-4))],
    );
    let undated = with(claude("y", 0, 9), [("/timestamp", json!("soon"))]);
    let home = Home::with(CLAUDE_LOG, &[claude("a", 0, 5), negative, undated]);
    home.append(
        CLAUDE_LOG,
        format!(
            "garbage\n{}{}\n",
            &claude("z", 0, 9).to_string()[..150],
            claude("b", 0, 7)
        ),
    );
    assert_eq!(
        [
            home.refresh().skipped_lines(),
            home.refresh().skipped_lines(),
            home.output()
        ],
        [4, 4, 12]
    );
}

#[test]
fn an_unchanged_file_is_not_read_again() {
    let home = Home::with(CLAUDE_LOG, &[claude("a", 0, 5)]);
    assert_eq!(
        [home.refresh().files_read, home.refresh().files_read],
        [1, 0]
    );
}

#[test]
fn rewriting_moving_and_deleting_lose_and_double_nothing() {
    let home = Home::with(CLAUDE_LOG, &[claude("a", 0, 1), claude("b", 0, 2)]);
    assert_eq!(home.output(), 3);
    home.write(CLAUDE_LOG, text(&[claude("c", 0, 4)]));
    assert_eq!(home.output(), 7);
    home.write(
        CLAUDE_LOG,
        text(&[claude("d", 0, 8), claude("c", 0, 4), claude("a", 0, 1)]),
    );
    assert_eq!(home.output(), 15);
    fs::rename(
        home.path(CLAUDE_LOG),
        home.path(".claude/projects/other/moved.jsonl"),
    )
    .unwrap();
    assert_eq!(home.output(), 15);
    fs::remove_dir_all(home.path(".claude")).unwrap();
    assert_eq!(home.output(), 15);
}

#[test]
fn links_are_followed_and_loops_end() {
    let home = Home::with("elsewhere/folder/a.jsonl", &[claude("a", 0, 1)]);
    home.write("elsewhere/b.jsonl", text(&[claude("b", 0, 2)]));
    let links = [
        ("elsewhere/folder", "folder"),
        ("elsewhere/b.jsonl", "b.jsonl"),
        (".claude/projects", "loop"),
        ("gone", "gone.jsonl"),
    ];
    for (target, link) in links {
        symlink(
            home.paths.home.join(target),
            home.path(&format!(".claude/projects/p/{link}")),
        )
        .unwrap();
    }
    assert_eq!((home.output(), home.refresh().problems.len()), (3, 0));
}

#[test]
fn a_damaged_archive_is_reported() {
    let home = Home::new();
    home.write(".codex/sessions/a.jsonl.zst", "not zstd");
    assert_eq!(home.refresh().skipped_lines(), 1);
}

#[test]
fn builds_that_meet_count_everything_once() {
    let home = Home::new();
    let padding = json!("x".repeat(2000));
    for file in 0..8 {
        let lines = (0..400).map(|line| {
            with(
                claude(&(file * 300 + line).to_string(), line, 1),
                [("/message/content", padding.clone())],
            )
        });
        home.write(
            &format!(".claude/projects/p/{file}.jsonl"),
            text(&lines.collect::<Vec<_>>()),
        );
    }
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(home.output(), 2500));
        }
    });
}

#[test]
fn an_index_damaged_inside_is_rebuilt_from_the_logs() {
    let home = Home::with(CLAUDE_LOG, &[claude("a", 0, 5)]);
    home.refresh();
    let file = fs::File::options()
        .write(true)
        .open(home.paths.data_dir.join("usage.db"))
        .unwrap();
    file.write_all_at(
        &vec![7; file.metadata().unwrap().len() as usize - 4096],
        4096,
    )
    .unwrap();
    let refreshed = home
        .index()
        .repairing(|index| index.refresh(&mut |_| {}))
        .unwrap();
    assert_eq!((refreshed.files_read, home.output()), (1, 5));
}
