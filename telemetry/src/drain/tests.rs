use std::fs;

use reins_config::Paths;
use reins_journal::{Call, Distilled, Ending, Origin, SessionEvent, State};

use super::*;
use crate::{Activity, CallRow, Filter, Settings};

struct Fixture {
    home: tempfile::TempDir,
    store: Store,
    spool: Journal,
    clock: i64,
}

impl Fixture {
    fn new() -> Self {
        let home = tempfile::tempdir().unwrap();
        let store = Store::open(&Paths::under(home.path()), &Settings::default()).unwrap();
        let spool = Journal::new(home.path().join("client/reins"));
        store.journal.register_spool(&spool).unwrap();
        Self {
            home,
            store,
            spool,
            clock: now_ms() - 100_000,
        }
    }

    /// The proxy writes from a sandbox, and hooks from outside it.
    fn write(&mut self, event: Event) {
        let journal = if matches!(event, Event::ProxyEnded(..)) {
            &self.spool
        } else {
            &self.store.journal
        };
        self.clock += 10;
        let origin = Origin {
            agent: "claude".into(),
            session: Some("s".into()),
            ..Origin::default()
        };
        journal
            .append([Record {
                time_ms: self.clock,
                origin,
                event,
            }])
            .unwrap();
    }

    fn rows(&mut self) -> Vec<CallRow> {
        self.store.drain().unwrap();
        self.store.calls(&Filter::default(), 0).unwrap()
    }
}

fn call(id: &str) -> Call {
    Call {
        id: id.into(),
        tool: "Bash".into(),
        digest: 42,
        is_shell: true,
        ..Call::default()
    }
}

fn ending(tail: i64) -> Ending {
    Ending {
        exit_code: Some(0),
        duration_ms: Some(1),
        tail_digest: Some(tail),
        ..Ending::default()
    }
}

#[test]
fn identical_overlapping_calls_find_their_own_halves_in_any_order() {
    for seed in 0..40 {
        let (mut random, mut fixture) = (fastrand::Rng::with_seed(seed), Fixture::new());
        let steps = |n: i64| {
            let half = Ending {
                raw_bytes: Some(n as u64),
                ..ending(n)
            };
            let id = n.to_string();
            vec![
                Event::Ended(call(&id), ending(n)),
                Event::ProxyEnded(call(&format!("task{n}")), half),
                Event::Started(call(&id)),
            ]
        };
        let mut calls: Vec<_> = (0..5).map(steps).collect();
        while !calls.is_empty() {
            let chosen = random.usize(..calls.len());
            fixture.write(calls[chosen].pop().unwrap());
            calls.retain(|steps| !steps.is_empty());
            if random.u8(..3) == 0 {
                fixture.rows();
            }
        }
        let rows = fixture.rows();
        assert_eq!(rows.len(), 5, "seed {seed}");
        assert!(
            rows.iter().all(|row| row.raw_bytes == row.id.parse().ok()),
            "seed {seed}"
        );
    }
}

#[test]
fn a_background_call_takes_the_proxys_outcome_whichever_comes_first() {
    for proxy_first in [false, true] {
        let mut fixture = Fixture::new();
        let mut halves = [
            Event::Ended(
                call("a"),
                Ending {
                    state: State::Background,
                    task: Some("t".into()),
                    ..Ending::default()
                },
            ),
            Event::ProxyEnded(
                call("t"),
                Ending {
                    state: State::Failed,
                    exit_code: Some(4),
                    ..ending(0)
                },
            ),
        ];
        halves.rotate_left(proxy_first.into());
        for event in [Event::Started(call("a"))].into_iter().chain(halves) {
            fixture.write(event);
            assert_eq!(fixture.rows().len(), 1);
        }
        assert_eq!(fixture.rows()[0].exit_code, Some(4));
    }
}

#[test]
fn a_half_without_an_after_hook_joins_its_interrupted_call_or_stands_alone() {
    let mut fixture = Fixture::new();
    for event in [
        Event::Started(call("a")),
        Event::ProxyEnded(call("t1"), ending(0)),
        Event::Session(SessionEvent::Stopped),
    ] {
        fixture.write(event);
    }
    fixture.write(Event::ProxyEnded(call("t2"), ending(0)));
    let rows: Vec<_> = fixture
        .rows()
        .into_iter()
        .map(|row| (row.id, row.state))
        .collect();
    assert_eq!(
        rows,
        [("t2".into(), State::Ok), ("a".into(), State::Interrupted)]
    );
}

#[test]
fn a_segment_that_outlives_its_commit_is_not_read_again() {
    let mut fixture = Fixture::new();
    fixture.write(Event::ProxyEnded(call("t"), ending(0)));
    let path = fixture.spool.seal().unwrap().remove(0).path;
    let bytes = fs::read(&path).unwrap();
    assert_eq!(fixture.rows().len(), 1);
    fixture
        .store
        .connection
        .execute("DELETE FROM calls", [])
        .unwrap();
    fs::write(&path, bytes).unwrap();
    assert_eq!((fixture.rows().len(), path.exists()), (0, false));
}

#[test]
fn a_sandbox_can_neither_pose_as_a_hook_nor_name_a_file_to_remove() {
    let mut fixture = Fixture::new();
    let victim = fixture.home.path().join("notes.log");
    let copies = vec![("notes".to_owned(), victim)];
    let half = Ending {
        raw_bytes: Some(u64::MAX),
        distilled: Some(Distilled { bytes: 1, copies }),
        ..ending(0)
    };
    let leaky = Call {
        command: Some("TOKEN=abc make".into()),
        ..call("t")
    };
    let lines = [
        Event::Started(call("forged")),
        Event::ProxyEnded(leaky, half),
    ]
    .map(|event| {
        serde_json::to_string(&Record {
            time_ms: now_ms() - 10,
            origin: Origin::default(),
            event,
        })
        .unwrap()
    });
    reins_config::files::write_atomic(
        &fixture.spool.dir().join("current.jsonl"),
        lines.join("\n").as_bytes(),
    )
    .unwrap();
    let rows = fixture.rows();
    assert_eq!(
        (rows.len(), rows[0].command.as_deref(), rows[0].raw_bytes),
        (1, Some("TOKEN=[redacted] make"), None)
    );
    assert_eq!(
        (
            fixture.store.saved_output_path("notes").unwrap(),
            fixture.store.lost_records().unwrap()
        ),
        (None, 1)
    );
}

#[test]
fn a_session_shows_what_it_is_doing() {
    let mut fixture = Fixture::new();
    let (tool, command) = (String::from("Bash"), None);
    let steps = [
        (Event::Session(SessionEvent::Opened), Some(Activity::Idle)),
        (
            Event::Session(SessionEvent::Prompted),
            Some(Activity::Working),
        ),
        (
            Event::Started(call("a")),
            Some(Activity::Running {
                tool: tool.clone(),
                command: command.clone(),
            }),
        ),
        (
            Event::AwaitingApproval {
                digest: 42,
                transcript: None,
            },
            Some(Activity::AwaitingApproval { tool, command }),
        ),
        (Event::Session(SessionEvent::Stopped), Some(Activity::Idle)),
        (Event::Session(SessionEvent::Closed), None),
    ];
    for (event, expected) in steps {
        fixture.write(event);
        fixture.rows();
        assert_eq!(
            fixture
                .store
                .live_sessions()
                .unwrap()
                .pop()
                .map(|session| session.activity),
            expected
        );
    }
}

#[test]
fn old_calls_and_day_old_copies_expire() {
    let mut fixture = Fixture::new();
    let copy = fixture.home.path().join("saved/abc.log");
    reins_config::files::write_atomic(&copy, b"full text").unwrap();
    let distilled = Some(Distilled {
        bytes: 1,
        copies: vec![("abc".into(), copy.clone())],
    });
    for (id, days, distilled) in [("old", 40, None), ("recent", 2, distilled)] {
        fixture.clock = now_ms() - days * 86_400_000;
        fixture.write(Event::Ended(
            call(id),
            Ending {
                distilled,
                ..ending(0)
            },
        ));
    }
    assert_eq!(fixture.rows().len(), 2);
    fixture.store.retention_days = 30;
    assert_eq!((fixture.rows().len(), copy.exists()), (1, false));
}
