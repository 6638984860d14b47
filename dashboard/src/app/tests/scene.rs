//! A busy afternoon, and a way to look at it.

use std::path::Path;
use std::time::Duration;

use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};
use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyCode;
use ratatui::layout::Rect;
use reins_journal::State;
use reins_telemetry::{Activity, CallRow, LiveSession};
use reins_usage::quota::{Reading, Source};
use reins_usage::{Agent, Snapshot, Tokens, Totals};

use crate::app::dashboard::{Dashboard, Update};
use crate::app::keys::Action;
use crate::app::view::View;
use crate::calls::collect::Recorded;
use crate::host::reading::{Cpu, Gpu, Host, Memory};
use crate::mic::capture::Heard;
use crate::nodes::collect::Contact;
use crate::nodes::wire;
use crate::quotas::Quotas;
use crate::sessions::Hooked;
use crate::tokens::collect::Indexed;
use crate::ui::theme::Depth;
use crate::ui::{Look, Theme};
use crate::{Settings, ThemeName};

/// Seconds from the moment at which screens are drawn.
pub fn at(seconds: i64) -> Timestamp {
    "2027-01-05T14:30:20Z".parse::<Timestamp>().unwrap() + SignedDuration::from_secs(seconds)
}

pub fn dashboard(settings: Settings, updates: impl IntoIterator<Item = Update>) -> Dashboard {
    let mic = !settings.hosts.is_empty();
    let mut dashboard = Dashboard::new(settings, View::default(), ThemeName::Dark, mic);
    for update in updates {
        dashboard.update(update, at(0));
    }
    dashboard
}

/// With two nodes, and the microphone open.
pub fn with_everything() -> Settings {
    let hosts = ["me@x600", "@render"].map(|host| host.parse().unwrap());
    Settings {
        hosts: hosts.into(),
        ..Settings::default()
    }
}

pub fn press(dashboard: &mut Dashboard, keys: &str) -> Option<Action> {
    let code = |key| match key {
        '\n' => KeyCode::Enter,
        '\x1b' => KeyCode::Esc,
        _ => KeyCode::Char(key),
    };
    keys.chars()
        .fold(None, |_, key| dashboard.press(code(key).into()))
}

pub fn look() -> Look {
    Look {
        theme: Theme::new(ThemeName::Dark, Depth::None, false),
        zone: TimeZone::UTC,
        now: at(0),
    }
}

pub fn buffer(dashboard: &Dashboard, look: &Look, width: u16, height: u16) -> Buffer {
    let mut buffer = Buffer::empty(Rect::new(0, 0, width, height));
    dashboard.draw(&mut buffer, look);
    buffer
}

pub fn text(buffer: &Buffer) -> String {
    let row = |cells: &[ratatui::buffer::Cell]| {
        cells.iter().map(|cell| cell.symbol()).collect::<String>()
    };
    let rows = buffer.content.chunks(buffer.area.width.max(1).into());
    rows.map(|cells| row(cells).trim_end().to_owned() + "\n")
        .collect()
}

pub fn screen(dashboard: &Dashboard, width: u16, height: u16) -> String {
    text(&buffer(dashboard, &look(), width, height))
}

pub fn reading(agent: Agent, minutes: u32, used_percent: f64, resets_in: i64) -> Reading {
    let reading = Reading::new(agent, Path::new("/a"), used_percent, at(-12), Source::Log).unwrap();
    Reading {
        window_minutes: Some(minutes),
        resets_at: Some(at(resets_in)),
        ..reading
    }
}

pub fn quotas(readings: Vec<Reading>) -> Update {
    let mut present: Vec<_> = readings.iter().map(|reading| reading.agent).collect();
    present.dedup();
    Update::Quotas(Quotas {
        present,
        readings,
        failures: Vec::new(),
    })
}

pub fn session(id: &str, activity: Activity, since: i64) -> LiveSession {
    LiveSession {
        agent: "claude".into(),
        session: id.into(),
        project: Some(format!("/src/{id}")),
        branch: Some("main".into()),
        model: Some("claude-opus-4-6".into()),
        context_window: None,
        tmux_pane: Some(format!("%{}", id.len())),
        activity,
        since_ms: at(since).as_millisecond(),
        seen_ms: at(since).as_millisecond(),
    }
}

pub fn approval(command: &str) -> Activity {
    Activity::AwaitingApproval {
        tool: "Bash".into(),
        command: Some(command.into()),
    }
}

pub fn sessions(sessions: Vec<LiveSession>) -> Update {
    Update::Recorded(Recorded::Sessions(Hooked {
        sessions,
        closed: [("ended".into(), at(-300).as_millisecond())].into(),
    }))
}

pub fn call(seq: i64, tool: &str, command: &str, state: State) -> CallRow {
    CallRow {
        seq,
        id: seq.to_string(),
        time: at(10 * seq - 100),
        agent: "claude".into(),
        session: None,
        subagent: None,
        project: Some("/src/shop".into()),
        branch: None,
        tool: tool.into(),
        command: Some(command.into()),
        label: None,
        state,
        exit_code: (state == State::Failed).then_some(101),
        signal: None,
        duration_ms: Some(40 * (seq * seq * seq) as u64),
        cpu_ms: None,
        peak_memory_bytes: None,
        raw_bytes: Some(48_000),
        baseline_bytes: Some(30_000),
        distilled_bytes: command.contains("test").then_some(1_500),
        score: None,
        note: None,
        recall_id: None,
    }
}

pub fn calls() -> Vec<CallRow> {
    vec![
        call(9, "Bash", "git push --force", State::Waiting),
        call(8, "Bash", "cargo build --release", State::Running),
        call(7, "Bash", "cargo test --workspace", State::Failed),
        call(6, "Edit", "src/cart.rs", State::Ok),
        call(5, "Bash", "rm -rf build", State::Denied),
        call(4, "Bash", "pytest -q", State::Ok),
        call(3, "Read", "README.md", State::Ok),
    ]
}

fn totals(tokens: u64, cents: u64) -> Totals {
    let tokens = Tokens {
        input: tokens,
        ..Tokens::default()
    };
    Totals {
        tokens,
        requests: 1,
        unpriced_requests: 0,
        nanodollars: cents * 10_000_000,
    }
}

fn logged(agent: Agent, id: &str, window: Option<u64>, last: i64) -> reins_usage::LiveSession {
    reins_usage::LiveSession {
        agent,
        id: id.into(),
        project: Some(format!("/src/{id}")),
        branch: Some("fix-login".into()),
        model: (agent == Agent::Codex).then(|| "gpt-5-codex".into()),
        last_activity: at(last),
        context_tokens: Some(124_000),
        context_window: window,
        totals: Totals::default(),
    }
}

fn usage() -> Snapshot {
    let minutes = |period: u64| {
        (0..600)
            .map(|minute| totals(minute % period * 9000, 0).tokens)
            .collect()
    };
    Snapshot {
        per_minute: [(Agent::Claude, minutes(23)), (Agent::Codex, minutes(7))].into(),
        today: totals(31_400_000, 2310),
        today_by_agent: [
            (Agent::Claude, totals(0, 1900)),
            (Agent::Codex, totals(0, 410)),
        ]
        .into(),
        projects_today: vec![
            ("/src/shop".into(), totals(0, 1500)),
            ("/src/api".into(), totals(0, 810)),
        ],
        sessions: vec![
            logged(Agent::Claude, "shop", Some(200_000), -5),
            logged(Agent::Claude, "api", None, -5),
            logged(Agent::Codex, "site", Some(272_000), -95),
            logged(Agent::Claude, "ended", None, -300),
            logged(Agent::Codex, "quiet", None, -3600),
        ],
    }
}

pub fn host(name: &str, cores: u32, percent: f64) -> Host {
    let gpu = Gpu {
        used_percent: Some(93.0),
        vram: Memory::new(18 << 30, 24 << 30),
        temperature_c: Some(71.0),
        power_w: Some(312.0),
        ..Gpu::named("NVIDIA GeForce RTX 4090")
    };
    Host {
        name: Some(name.into()),
        uptime_s: Some(273_600),
        cpu: Cpu {
            model: Some("AMD Ryzen 7 7840U".into()),
            used_percent: Some(percent),
            cores_percent: (0..cores).map(|core| f64::from(core * 37 % 101)).collect(),
            load_average: Some([2.5, 1.75, 1.0]),
            temperature_c: Some(58.0),
        },
        memory: Memory::new(12 << 30, 32 << 30),
        swap: None,
        gpus: vec![gpu],
    }
}

pub fn heard(host: Host, usage: Option<wire::Usage>) -> Contact {
    Contact::Heard(Box::new(wire::Report { host, usage }))
}

pub fn lost(reason: &str) -> Contact {
    Contact::Lost {
        reason: reason.into(),
        retry_in: Duration::from_secs(8),
    }
}

pub fn busy(settings: Settings) -> Dashboard {
    let running = Activity::Running {
        tool: "Bash".into(),
        command: Some("cargo build --release".into()),
    };
    let mut updates = vec![
        quotas(vec![
            reading(Agent::Claude, 300, 72.0, 7800),
            reading(Agent::Claude, 10080, 31.0, 280_000),
            Reading {
                seen_at: at(-5000),
                ..reading(Agent::Codex, 300, 100.0, 900)
            },
        ]),
        Update::Tokens(Indexed::Snapshot {
            snapshot: Box::new(usage()),
            at: at(0),
        }),
        sessions(vec![
            session("api", running, -20),
            session("shop", approval("git push --force"), -10),
            session("notes", Activity::Idle, -4000),
        ]),
        Update::Recorded(Recorded::Calls(calls())),
    ];
    updates.extend((0..50).map(|step| Update::Host(host("laptop", 8, f64::from(2 * step)))));
    if !settings.hosts.is_empty() {
        let quota = wire::Quota {
            agent: "codex".into(),
            window: "5h".into(),
            used_percent: 40.0,
            resets_at: None,
            seen_at: at(0),
        };
        let tokens = wire::Tokens {
            per_minute: 5200,
            today: 9,
            today_cost_usd: 3.5,
            today_unpriced_requests: 1,
        };
        let usage = wire::Usage {
            quotas: vec![quota],
            tokens: Some(tokens),
        };
        updates.extend([
            Update::Node(0, heard(host("x600", 4, 20.0), Some(usage))),
            Update::Node(1, heard(host("render", 4, 88.0), None)),
            Update::Muted(Some(false)),
        ]);
        let level = |peak_db| crate::mic::Level {
            peak_db,
            rms_db: peak_db - 3.0,
        };
        updates.extend([-15.0, -20.0, -20.0].map(|db| {
            Update::Mic(Heard::Level {
                source: "parec",
                level: level(db),
            })
        }));
    }
    dashboard(settings, updates)
}
