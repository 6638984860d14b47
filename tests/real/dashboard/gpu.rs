//! NVIDIA cards, through a library with NVML's interface.

use std::process::Command;

use serde_json::{Value, json};

use super::watch;
use crate::claude_rig::rig;
use crate::support::terminal::Terminal;
use crate::support::{User, stdout_of};

fn user_with_library() -> User {
    let user = User::new();
    let library = user.home.join("libnvidia-ml.so.1");
    stdout_of(
        Command::new("cc")
            .args(["-shared", "-fPIC", "-o"])
            .arg(library)
            .arg(rig("nvml.c")),
    );
    user
}

#[test]
#[ignore = "needs a C compiler"]
fn every_card_is_read_and_a_missing_sensor_is_null() {
    let user = user_with_library();
    let mut command = user.reins(&["usage", "--json", "--offline"]);
    let report: Value =
        serde_json::from_str(&stdout_of(command.env("LD_LIBRARY_PATH", &user.home))).unwrap();
    let vram = |used: u64| json!({"used_bytes": used << 30, "total_bytes": 24_u64 << 30});
    let cards = [
        json!({"name": "NVIDIA Card 1", "asleep": false, "used_percent": 93.0, "vram": vram(6),
            "gtt": null, "temperature_c": 71.0, "power_w": 312.5}),
        json!({"name": "NVIDIA Card 2", "asleep": false, "used_percent": null, "vram": vram(12),
            "gtt": null, "temperature_c": null, "power_w": null}),
    ];
    assert_eq!(report["host"]["gpus"].as_array().unwrap()[..2], cards);
}

#[test]
#[ignore = "needs a C compiler"]
fn a_hung_driver_stalls_neither_the_screen_nor_the_exit() {
    let user = user_with_library();
    let hang = user.home.join("hang");
    let mut terminal = Terminal::start(
        watch(&user)
            .env("LD_LIBRARY_PATH", &user.home)
            .env("NVML_HANG", &hang),
    );
    assert!(terminal.wait_for("71°C · 312 W · Card 1").contains("93%"));

    user.write("hang", "");
    terminal.wait_for("n/a W · Card 1");
    user.run(&["exec", "--", "true", "meanwhile"]);
    terminal.wait_for("true meanwhile");
    terminal.press("q");
    assert!(terminal.exit_status().success());
}
