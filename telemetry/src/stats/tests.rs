use reins_config::Paths;
use reins_journal::{Call, Distilled, Ending, Origin, State, now_ms};

use crate::{Filter, Forget, PastCall, Settings, Store};

fn open() -> (tempfile::TempDir, Store) {
    let home = tempfile::tempdir().unwrap();
    let store = Store::open(&Paths::under(home.path()), &Settings::default()).unwrap();
    (home, store)
}

fn past(number: i64, session: &str, call: Call, ending: Ending) -> PastCall {
    let origin = Origin {
        agent: "claude".into(),
        session: Some(session.into()),
        ..Origin::default()
    };
    PastCall {
        start_ms: now_ms() - 10_000_000 + number * 1000,
        origin,
        call: Call {
            id: number.to_string(),
            ..call
        },
        ending,
    }
}

#[test]
fn packed_figures_equal_the_rows_through_imports_and_deletions() {
    let (_home, mut store) = open();
    let mut random = fastrand::Rng::with_seed(3);
    let calls: Vec<_> = (0..7000)
        .map(|number| {
            let state = if random.u8(..5) == 0 {
                State::Failed
            } else {
                State::Ok
            };
            let call = Call {
                tool: random.choice(["Bash", "Read", "Edit"]).unwrap().into(),
                ..Call::default()
            };
            let ending = Ending {
                state,
                duration_ms: random.bool().then(|| random.u64(..100_000)),
                ..Ending::default()
            };
            past(number, random.choice(["a", "b"]).unwrap(), call, ending)
        })
        .collect();
    let filter = Filter {
        since_ms: Some(calls[3000].start_ms),
        ..Filter::default()
    };
    let check = |store: &Store| {
        let rows = store.calls(&Filter::default(), 0).unwrap();
        let groups = store.report(&filter, &[]).unwrap().by_tool;
        assert_eq!(groups.len(), 3);
        for group in groups {
            let rows = rows.iter().filter(|row| {
                row.tool == group.name && Some(row.time.as_millisecond()) >= filter.since_ms
            });
            let mut durations: Vec<_> = rows.clone().filter_map(|row| row.duration_ms).collect();
            durations.sort();
            let rank = |share: f64| {
                Some(durations[(durations.len() as f64 * share).ceil() as usize - 1] as u32)
            };
            let failures = rows
                .clone()
                .filter(|row| row.state == State::Failed)
                .count();
            assert_eq!(
                (group.calls, group.failures),
                (rows.count() as u64, failures as u64)
            );
            assert_eq!((group.p50_ms, group.p95_ms), (rank(0.5), rank(0.95)));
        }
    };
    assert_eq!(store.import(calls.clone()).unwrap(), 7000);
    check(&store);
    store
        .forget(&Forget {
            session: Some("a".into()),
            ..Forget::default()
        })
        .unwrap();
    assert_eq!(store.import(calls).unwrap(), 0);
    check(&store);
    store
        .connection
        .execute("UPDATE calls SET state = 'failed' WHERE seq % 7 = 0", [])
        .unwrap();
    check(&store);
}

#[test]
fn savings_are_net_of_recalls_and_quick_reruns() {
    let (_home, mut store) = open();
    let test = Call {
        label: Some("cargo test".into()),
        digest: 1,
        is_shell: true,
        ..Call::default()
    };
    let shown = |bytes| Ending {
        raw_bytes: Some(bytes),
        ..Ending::default()
    };
    let distilled = |id: &str| Ending {
        baseline_bytes: Some(10_000),
        distilled: Some(Distilled {
            bytes: 1000,
            copies: vec![(id.into(), "x".into())],
        }),
        ..shown(5_000_000)
    };
    let calls = [
        (test.clone(), distilled("first")),
        (
            Call {
                recalls: Some("first".into()),
                ..Call::default()
            },
            shown(3000),
        ),
        (test.clone(), distilled("rerun")),
        (
            Call {
                may_edit: true,
                ..Call::default()
            },
            Ending::default(),
        ),
        (test.clone(), distilled("edited")),
        (
            Call {
                label: Some("cat".into()),
                digest: 2,
                ..test
            },
            shown(700),
        ),
    ];
    store
        .import(
            (0..)
                .zip(calls)
                .map(|(number, (call, ending))| past(number, "s", call, ending)),
        )
        .unwrap();
    let savings = store.report(&Filter::default(), &[]).unwrap().savings;
    let [command] = &savings.by_command[..] else {
        panic!("{savings:?}")
    };
    assert_eq!(
        (
            command.name.as_str(),
            command.calls,
            command.recalls,
            command.reruns
        ),
        ("cargo test", 2, 1, 1)
    );
    assert_eq!(savings.total.saved_bytes, 20_000 - 2000 - 3000 - 1000);
    assert_eq!(
        (
            savings.not_distilled[0].name.as_str(),
            savings.not_distilled[0].shown_bytes
        ),
        ("cat", 700)
    );
}
