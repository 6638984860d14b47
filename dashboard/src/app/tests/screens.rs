//! What is drawn.

use insta::assert_snapshot;
use reins_journal::State;
use reins_usage::Agent;

use super::scene::*;
use crate::Settings;
use crate::app::dashboard::{Dashboard, Update};
use crate::calls::collect::Recorded;
use crate::host::reading::{Gpu, Host};
use crate::mic::capture::Heard;
use crate::quotas::Quotas;
use crate::tokens::collect::Indexed;
use crate::ui::ascii;

fn failing() -> Dashboard {
    let quotas = Quotas {
        present: vec![Agent::Claude, Agent::Codex, Agent::Gemini],
        readings: vec![reading(Agent::Claude, 300, 100.0, -60)],
        failures: vec![(Agent::Codex, "not signed in".into())],
    };
    let gpus = vec![
        Gpu::named("NVIDIA GPU"),
        Gpu {
            asleep: true,
            ..Gpu::named("AMD 0x73ff")
        },
    ];
    let mut dashboard = dashboard(
        with_everything(),
        [
            Update::Quotas(quotas),
            Update::Tokens(Indexed::Failed("disk I/O error".into())),
            Update::Recorded(Recorded::Failed(
                "the database is newer than this reins".into(),
            )),
            Update::Host(Host {
                gpus,
                ..Host::default()
            }),
            Update::Mic(Heard::Nothing {
                reason: "parec: Connection refused".into(),
            }),
            Update::Node(1, lost("Permission denied (publickey).")),
        ],
    );
    dashboard.update(
        Update::Node(0, heard(host("x600", 4, 20.0), None)),
        at(-125),
    );
    dashboard.update(Update::Node(0, lost("Connection refused")), at(0));
    dashboard
}

#[test]
fn full() {
    assert_snapshot!(screen(&busy(with_everything()), 160, 48));
}

#[test]
fn standard_terminal() {
    assert_snapshot!(screen(&busy(Settings::default()), 80, 24));
}

#[test]
fn standard_terminal_with_nodes_and_microphone() {
    assert_snapshot!(screen(&busy(with_everything()), 80, 24));
}

#[test]
fn narrow() {
    assert_snapshot!(screen(&busy(Settings::default()), 44, 30));
}

#[test]
fn empty() {
    let updates = [
        quotas(Vec::new()),
        Update::Tokens(Indexed::Snapshot {
            snapshot: Box::default(),
            at: at(0),
        }),
        Update::Tokens(Indexed::Finished { warning: None }),
        Update::Recorded(Recorded::Calls(Vec::new())),
        Update::Host(Host {
            gpus: Vec::new(),
            ..host("server", 128, 3.0)
        }),
    ];
    assert_snapshot!(screen(&dashboard(Settings::default(), updates), 80, 24));
}

#[test]
fn everything_failing() {
    assert_snapshot!(screen(&failing(), 120, 30));
}

#[test]
fn help() {
    let mut dashboard = busy(Settings::default());
    press(&mut dashboard, "?");
    assert_snapshot!(screen(&dashboard, 80, 24));
}

#[test]
fn ascii_only() {
    let mut buffer = buffer(&busy(with_everything()), &look(), 120, 40);
    ascii::translate(&mut buffer);
    let text = text(&buffer);
    assert!(text.is_ascii());
    assert_eq!(
        text.matches('?').count(),
        1,
        "a symbol has no translation:\n{text}"
    );
    assert_snapshot!(text);
}

#[test]
fn any_size_draws_with_its_boxes_closed() {
    let look = look();
    for keys in ["", "p", "pp", "?", "jj\n", "/cargo"] {
        for mut dashboard in [busy(with_everything()), failing()] {
            press(&mut dashboard, keys);
            for width in (0..16).chain([23, 40, 75, 76, 119, 120]) {
                for height in (0..10).chain([17, 24]) {
                    let text = text(&buffer(&dashboard, &look, width, height));
                    if keys != "?" && width > 1 && height > 2 {
                        assert_eq!(
                            text.matches('╭').count(),
                            text.matches('╯').count(),
                            "{text}"
                        );
                    }
                }
            }
            assert!(text(&buffer(&dashboard, &look, 1000, 60)).starts_with(" reins"));
        }
    }
}

#[test]
fn foreign_text_and_figures_stay_harmless() {
    let mut random = fastrand::Rng::with_seed(11);
    let pieces = [
        "\x1b[2J",
        "\x1b]0;x\x07",
        "\u{9b}",
        "\r\n",
        "\u{202e}",
        "日本",
        "e\u{301}",
        "👩‍💻",
        "\0",
        "word ",
    ];
    for _ in 0..40 {
        let text: String = (0..random.usize(..60))
            .map(|_| pieces[random.usize(..pieces.len())])
            .collect();
        let figure = [f64::NAN, f64::MAX, -5.0, 1e9][random.usize(..4)];
        let gpus = vec![
            Gpu {
                used_percent: Some(figure),
                ..Gpu::named(&text)
            };
            random.usize(..300)
        ];
        let mut dashboard = busy(with_everything());
        for update in [
            Update::Recorded(Recorded::Calls(vec![call(1, &text, &text, State::Failed)])),
            sessions(vec![session(&text, approval(&text), 99)]),
            Update::Host(host(&text, random.u32(..2000), figure)),
            Update::Node(
                0,
                heard(
                    Host {
                        gpus,
                        ..host(&text, 1, figure)
                    },
                    None,
                ),
            ),
            Update::Node(1, lost(&text)),
            Update::Problem(text.clone()),
        ] {
            dashboard.update(update, at(0));
        }
        let (width, height) = (random.u16(40..170), random.u16(10..50));
        let mut shown = screen(&dashboard, width, height);
        press(&mut dashboard, "\n");
        dashboard.update(Update::Output(1, Ok(Some(text))), at(0));
        shown += &screen(&dashboard, width, height);
        assert!(
            !shown
                .chars()
                .any(|c| c != '\n' && c.is_control() || c == '\u{202e}'),
            "{shown:?}"
        );
    }
}

#[test]
fn a_node_that_falls_silent_shows_its_age() {
    let mut look = look();
    look.now = at(9);
    assert!(text(&buffer(&busy(with_everything()), &look, 160, 48)).contains("seen 9s ago"));
}
