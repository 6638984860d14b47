//! A command runs unchanged whatever is wrong with reins' own files.

use std::fs;

use crate::support::{REINS, User, sample, stdout_of, text};

/// Runs a noisy failing command under `exec`, after the shell commands in `setup`.
fn assert_unharmed(user: &User, setup: &str) {
    user.write(
        "project/noisy.sh",
        "yes still waiting | head -n 2000; echo trouble >&2; exit 3",
    );
    for flag in ["", "--distill"] {
        let output = user
            .command("bash")
            .args([
                "-c",
                &format!("{setup}\n{REINS} exec {flag} -- sh noisy.sh"),
            ])
            .output()
            .unwrap();
        assert_eq!(
            (output.status.code(), text(&output.stderr)),
            (Some(3), "trouble\n".into())
        );
        assert!(
            text(&output.stdout) == "still waiting\n".repeat(2000),
            "output changed after `{setup}`"
        );
    }
}

#[test]
fn with_no_usable_data_folder() {
    let user = User::new();
    user.write(".local/share/reins", "a file in the folder's place");
    assert_unharmed(&user, "");
    user.hook(&sample("pre-tool-use.bash"));
    assert!(user.refusal(&["stats"]).contains("telemetry.db"));
    assert!(user.run(&["status"]).contains("may not be recorded"));
}

#[test]
fn with_no_room_to_write() {
    assert_unharmed(&User::new(), "ulimit -f 0");
}

#[test]
fn with_the_working_folder_gone() {
    let user = User::new();
    let output = user
        .command("sh")
        .args([
            "-c",
            &format!("mkdir x; cd x; rm -r ../x; {REINS} exec -- printf ran"),
        ])
        .output()
        .unwrap();
    assert_eq!(text(&output.stdout), "ran");
}

#[test]
fn a_damaged_database_is_set_aside_and_recording_goes_on() {
    for damaged_from in [0, 8192] {
        let user = User::new();
        user.run(&["stats"]);
        let database = user.data_dir().join("telemetry.db");
        let mut bytes = fs::read(&database).unwrap();
        bytes[damaged_from..].fill(0x5a);
        fs::write(&database, bytes).unwrap();
        assert_eq!(user.run(&["exec", "--", "printf", "ran"]), "ran");
        assert_eq!(user.calls().len(), 1);
        assert!(
            stdout_of(user.command("ls").arg(user.data_dir())).contains("telemetry.db.corrupt-")
        );
    }
}
