//! The main job from end to end: a real `cargo test` in the real client, in `stats` and on the dashboard.

use std::path::Path;

use crate::claude_rig::{claude, drive};
use crate::support::User;
use crate::support::terminal::Terminal;

#[test]
#[ignore = "needs the real Claude Code"]
fn a_failing_cargo_test_reaches_the_model_distilled_and_shows_everywhere() {
    let user = User::new();
    for tool in ["cc", "as", "ld"] {
        user.install(tool);
    }
    for tool in ["cargo", "rustc"] {
        std::os::unix::fs::symlink(
            Path::new(env!("CARGO")).with_file_name(tool),
            user.bin.join(tool),
        )
        .unwrap();
    }
    user.write(
        "project/Cargo.toml",
        "[package]\nname = \"sums\"\nedition = \"2024\"\n[lib]\ndoctest = false\n",
    );
    let passing: String = (0..300)
        .map(|number| format!("#[test] fn passes_{number}() {{}}\n"))
        .collect();
    user.write(
        "project/src/lib.rs",
        passing + "#[test] fn adds() { println!(\"adding up\"); assert_eq!(2 + 2, 5); }\n",
    );
    user.run(&["apply"]);
    let mut dashboard = Terminal::start(&mut user.reins(&["usage", "--watch", "--offline"]));
    dashboard.wait_for("? help");

    let report = drive(claude(&user, "bash").args([
        "--bash",
        "cargo test --offline",
        "--",
        "--allowedTools",
        "Bash",
    ]));
    let shown = report["calls"][0]["content"].as_str().unwrap();
    let facts = [
        "Exit code 101",
        "---- adds stdout ----\nadding up",
        "src/lib.rs:301",
        "  left: 4\n right: 5",
        "300 passed; 1 failed",
    ];
    assert!(
        facts.iter().all(|fact| shown.contains(fact)) && !shown.contains("passes_150"),
        "{shown}"
    );

    let stats = user.json(&["stats"]);
    assert_eq!(
        (
            &stats["calls"],
            &stats["failures"],
            &stats["savings"]["by_command"][0]["name"]
        ),
        (&1.into(), &1.into(), &"cargo test".into())
    );
    assert!(
        stats["savings"]["saved_percent"].as_f64() > Some(80.0),
        "{stats}"
    );
    dashboard.wait_until(|screen| {
        screen.contains("cargo test --offline")
            && screen.contains("exit 101")
            && screen.contains("/min")
    });
    dashboard.press("\r");
    dashboard.wait_for("adding up");
}
