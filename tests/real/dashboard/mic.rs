//! A tone 20 dB below full scale, through each way of listening.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use super::{Server, watch};
use crate::support::terminal::Terminal;
use crate::support::{User, eventually, stdout_of};

/// Two minutes of 1 kHz, as raw mono 16-bit samples at 48 kHz.
fn tone(user: &User) -> PathBuf {
    let sample =
        |n: u32| (3276.8 * (f64::from(n) * std::f64::consts::TAU / 48.0).sin()).round() as i16;
    let period: Vec<u8> = (0..48).flat_map(|n| sample(n).to_le_bytes()).collect();
    user.write("tone.raw", period.repeat(120_000))
}

/// Waits for a peak of -20 dBFS and an RMS of -23, each within half a decibel.
fn expect_tone(terminal: &mut Terminal, source: &str) {
    let is_near = |text: Option<&str>, wanted: f64| {
        text.and_then(|text| text.parse::<f64>().ok())
            .is_some_and(|level| (level - wanted).abs() <= 0.5)
    };
    terminal.wait_for(&format!("⁷mic ─ {source}"));
    terminal.wait_until(|text| {
        let peak = text
            .split_once(" dBFS")
            .and_then(|(before, _)| before.split(' ').next_back());
        let rms = text
            .split_once("rms ")
            .and_then(|(_, after)| after.split(' ').next());
        is_near(peak, -20.0) && is_near(rms, -23.0)
    });
}

/// `command`, with the sound servers of `user` and no others in reach.
fn private(user: &User, mut command: Command) -> Command {
    command
        .env("XDG_RUNTIME_DIR", &user.tmp)
        .env(
            "PULSE_SERVER",
            format!("unix:{}/pulse/native", user.tmp.display()),
        )
        .env("DBUS_SYSTEM_BUS_ADDRESS", "disabled:")
        .env("DBUS_SESSION_BUS_ADDRESS", "disabled:");
    command
}

/// A PulseAudio server whose default input hears the tone.
struct Pulse<'a> {
    user: &'a User,
    processes: Vec<Server>,
}

impl<'a> Pulse<'a> {
    fn start(user: &'a User) -> Self {
        for tool in ["pulseaudio", "pactl", "pacat"] {
            user.install(tool);
        }
        let mut pulse = Self {
            user,
            processes: Vec::new(),
        };
        let mut server = private(user, user.command("pulseaudio"));
        server.args([
            "-n",
            "--daemonize=no",
            "--exit-idle-time=-1",
            "--disable-shm",
            "-L",
            "module-native-protocol-unix",
        ]);
        server.args([
            "-L",
            "module-null-sink sink_name=mic rate=48000 channels=1 norewinds=1",
        ]);
        pulse
            .processes
            .push(Server::start(server.stderr(Stdio::null())));
        eventually("PulseAudio is up", || {
            pulse
                .control("set-default-source mic.monitor")
                .output()
                .unwrap()
                .status
                .success()
        });
        let mut player = private(user, user.command("pacat"));
        player
            .args([
                "-d",
                "mic",
                "--raw",
                "--format=s16le",
                "--rate=48000",
                "--channels=1",
            ])
            .arg(tone(user));
        pulse.processes.insert(0, Server::start(&mut player));
        pulse
    }

    fn control(&self, arguments: &str) -> Command {
        let mut command = private(self.user, self.user.command("pactl"));
        command.args(arguments.split(' '));
        command
    }
}

#[test]
#[ignore = "needs PulseAudio"]
#[cfg(not(feature = "cpal"))]
fn pulseaudio_gives_the_level_and_the_mute_state() {
    let user = User::new();
    user.install("parec");
    let pulse = Pulse::start(&user);
    let mut terminal = Terminal::start(private(&user, watch(&user)).arg("--mic"));
    expect_tone(&mut terminal, "parec");
    terminal.wait_for("─ live ─");
    let once = stdout_of(&mut private(
        &user,
        user.reins(&["usage", "--offline", "--mic", "--json"]),
    ));
    let mic = &serde_json::from_str::<serde_json::Value>(&once).unwrap()["mic"];
    assert!(
        (mic["peak_dbfs"].as_f64().unwrap() + 20.0).abs() <= 0.5 && mic["muted"] == false,
        "{mic}"
    );

    stdout_of(&mut pulse.control("set-source-mute mic.monitor 1"));
    terminal.wait_for("─ muted ─");
    terminal.wait_for("<-60 dBFS");
    terminal.press("m");
    eventually("nothing records", || {
        stdout_of(&mut pulse.control("list short source-outputs")).is_empty()
    });
}

#[test]
#[ignore = "needs PipeWire and WirePlumber"]
#[cfg(not(feature = "cpal"))]
fn pipewire_gives_the_level() {
    let user = User::new();
    for tool in ["pipewire", "wireplumber", "pw-play", "pw-record", "sox"] {
        user.install(tool);
    }
    let mut convert = user.command("sox");
    stdout_of(
        convert
            .args("-r 48000 -c 1 -b 16 -e signed".split(' '))
            .arg(tone(&user))
            .arg("tone.wav"),
    );
    let start = |program, arguments: &[&str]| {
        Server::start(
            private(&user, user.command(program))
                .args(arguments)
                .stderr(Stdio::null()),
        )
    };
    let _server = start("pipewire", &[]);
    eventually("PipeWire is up", || user.tmp.join("pipewire-0").exists());
    // The policy alone links streams, and looks for no hardware.
    let _manager = start("wireplumber", &["-c", "policy.conf"]);
    let _source = start(
        "pw-play",
        &[
            "-P",
            "{ media.class = Audio/Source node.name = tone }",
            "tone.wav",
        ],
    );
    let mut dashboard = private(&user, watch(&user));
    expect_tone(
        &mut Terminal::start(dashboard.arg("--mic").env("PIPEWIRE_NODE", "tone")),
        "pw-record",
    );
}

#[test]
#[ignore = "needs alsa-utils"]
#[cfg(not(feature = "cpal"))]
fn alsa_gives_the_level() {
    let user = User::new();
    user.install("arecord");
    let device = format!(
        r#"pcm.!default {{ type file slave.pcm {{ type null }} file "/dev/null" infile {:?} format raw }}"#,
        tone(&user)
    );
    let config = user.write("asound.conf", device);
    expect_tone(
        &mut Terminal::start(watch(&user).arg("--mic").env("ALSA_CONFIG_PATH", config)),
        "arecord",
    );
}

#[test]
#[ignore = "needs PulseAudio and its ALSA plug-in"]
#[cfg(feature = "cpal")]
fn cpal_gives_the_level() {
    let user = User::new();
    let pulse = Pulse::start(&user);
    let config = user.write("asound.conf", "pcm.!default { type pulse }");
    let mut terminal = Terminal::start(
        private(&user, watch(&user))
            .arg("--mic")
            .env("ALSA_CONFIG_PATH", config),
    );
    expect_tone(&mut terminal, "cpal");
    terminal.press("m");
    eventually("nothing records", || {
        stdout_of(&mut pulse.control("list short source-outputs")).is_empty()
    });
}
