use std::fs;
use std::path::Path;

use jiff::{Timestamp, ToSpan};
use reins_usage::Forget;
use reins_usage::report::Unit;
use serde_json::{Value, json};

use crate::support::*;

const SECRET_LOG: &str = ".claude/projects/-src-hush/hush-session.jsonl";

fn secret(line: Value) -> Value {
    with(
        line,
        [
            ("/cwd", json!("/src/hush")),
            ("/gitBranch", json!("hush-branch")),
            ("/sessionId", json!("hush-session")),
        ],
    )
}

/// One token in an ordinary project, and six in a secret one.
fn home_with_secrets() -> Home {
    let home = Home::with(CLAUDE_LOG, &[claude("a", 0, 1)]);
    home.write(SECRET_LOG, text(&[secret(claude("b", DAY, 2))]));
    let mut rollout = Rollout::new("hush-thread", DAY).event(4);
    rollout.lines[0]["payload"]["cwd"] = json!("/src/hush");
    rollout.save(&home);
    home
}

#[test]
fn replies_are_never_stored() {
    let home = home_with_secrets();
    home.refresh();
    assert!(home.stores("hush-branch") && !home.stores("a reply"));
}

#[test]
fn an_excluded_folder_keeps_its_counts_and_loses_its_names() {
    for indexed_before in [false, true] {
        let mut home = home_with_secrets();
        if indexed_before {
            home.refresh();
        }
        home.excluded = vec!["/src/hush".into(), "/src/ap".into()];
        assert_eq!(
            outputs(&home.report(Unit::Session)),
            ["s1=1", "unknown=2", "unknown=4"]
        );
        assert!(!home.stores("hush"), "indexed before: {indexed_before}");
    }
}

#[test]
fn a_forgotten_project_stays_forgotten_until_it_is_used_again() {
    let home = home_with_secrets();
    let forgotten = home.index().forget(Forget {
        project: Some(Path::new("/src/hush")),
        ..Forget::default()
    });
    assert_eq!((forgotten.unwrap(), home.output()), (2, 1));

    fs::copy(
        home.path(SECRET_LOG),
        home.path(".claude/projects/x/copy.jsonl"),
    )
    .unwrap();
    assert!(home.output() == 1 && !home.stores("hush"));
    fs::remove_file(home.paths.data_dir.join("usage.db")).unwrap();
    assert!(home.output() == 1 && !home.stores("hush"));

    home.append(
        SECRET_LOG,
        text(&[with(
            secret(claude("c", 0, 8)),
            [("/timestamp", json!(Timestamp::now() + 1.second()))],
        )]),
    );
    assert_eq!(home.output(), 9);
}

#[test]
fn a_forgotten_session_does_not_return_through_a_copy_or_a_fork() {
    let (home, parent) = (
        Home::with(CLAUDE_LOG, &[claude("a", 0, 1)]),
        Rollout::new("parent", 0).event(2),
    );
    parent.save(&home);
    for session in ["s1", "parent"] {
        assert_eq!(
            home.index()
                .forget(Forget {
                    session: Some(session),
                    ..Forget::default()
                })
                .unwrap(),
            1
        );
    }
    home.write(
        ".claude/projects/p/s2.jsonl",
        text(&[with(claude("a", 0, 1), [("/sessionId", json!("s2"))])]),
    );
    parent.fork("child", DAY).event(4).save(&home);
    assert_eq!(outputs(&home.report(Unit::Session)), ["child=4"]);
}

#[test]
fn forgetting_before_a_time_covers_logs_found_later() {
    let home = home_with_secrets();
    assert_eq!(
        home.index()
            .forget(Forget {
                before: Some(at(DAY)),
                ..Forget::default()
            })
            .unwrap(),
        1
    );
    home.write(
        ".claude/projects/p/late.jsonl",
        text(&[claude("old", DAY - 1, 100), claude("new", DAY, 10)]),
    );
    assert_eq!(home.output(), 16);
}
