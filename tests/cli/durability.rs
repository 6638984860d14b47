//! Each record reaches SQLite once, whatever is killed.

use std::process::Stdio;
use std::time::Duration;

use rusqlite::{Connection, OpenFlags};

use crate::support::{User, eventually, feed, sample};

fn count(user: &User, sql: &str) -> Option<u64> {
    let database = Connection::open_with_flags(
        user.data_dir().join("telemetry.db"),
        OpenFlags::SQLITE_OPEN_READ_ONLY,
    )
    .ok()?;
    database.query_row(sql, [], |row| row.get(0)).ok()
}

#[test]
fn a_plain_reader_sees_a_call_without_any_other_command() {
    let user = User::new();
    user.run(&["exec", "--", "true"]);
    eventually("the row is in the database", || {
        count(&user, "SELECT count(*) FROM tool_calls WHERE exit_code = 0") == Some(1)
    });
}

#[test]
fn parallel_writers_and_killed_drains_lose_and_double_nothing() {
    const WRITERS: usize = 64;
    const CALLS: usize = 10_000;
    let user = &User::new();
    let write = move |writer: usize| {
        let mut payload = sample("post-tool-use.bash");
        for number in (writer..CALLS).step_by(WRITERS) {
            if number % 2 == 0 {
                user.run(&["exec", "--", "true", &number.to_string()]);
            } else {
                payload["tool_use_id"] = number.to_string().into();
                payload["tool_input"]["command"] = format!("true {number}").into();
                assert!(
                    feed(&mut user.reins(&["hook"]), payload.to_string().as_bytes())
                        .status
                        .success()
                );
            }
        }
    };
    let mut killed = 0;
    std::thread::scope(|scope| {
        let writers: Vec<_> = (0..WRITERS)
            .map(|writer| scope.spawn(move || write(writer)))
            .collect();
        let mut random = fastrand::Rng::with_seed(7);
        while writers.iter().any(|writer| !writer.is_finished()) {
            let mut drain = user
                .reins(&["drain"])
                .stderr(Stdio::null())
                .spawn()
                .unwrap();
            let longest = 1 << random.u32(10..19);
            std::thread::sleep(Duration::from_micros(random.u64(..longest)));
            drain.kill().unwrap();
            killed += u32::from(!drain.wait().unwrap().success());
        }
    });
    user.run(&["drain"]);
    assert!(killed > 10, "only {killed} drains were killed");
    let tallies = [
        "count(*)",
        "count(DISTINCT command)",
        "sum(state = 'ok' AND exit_code = 0)",
    ];
    assert_eq!(
        tallies.map(|tally| count(user, &format!("SELECT {tally} FROM tool_calls"))),
        [Some(CALLS as u64); 3]
    );
    assert_eq!(user.json(&["stats"])["calls"], CALLS);
}
