//! What keys do.

use insta::assert_snapshot;
use reins_config::Paths;
use reins_journal::State;

use super::scene::*;
use crate::app::dashboard::Update;
use crate::app::keys::Action;
use crate::app::view::View;
use crate::calls::collect::Recorded;
use crate::layout::Panel;
use crate::{Settings, ThemeName};

#[test]
fn typing_filters_the_calls_and_is_no_command() {
    let mut dashboard = busy(Settings::default());
    assert_eq!(press(&mut dashboard, "/PYTEST -q"), None);
    let shown = screen(&dashboard, 160, 48);
    assert!(
        shown.contains("pytest -q") && !shown.contains("src/cart.rs"),
        "{shown}"
    );

    press(&mut dashboard, "\x1b/failed cargo\n");
    assert_eq!(press(&mut dashboard, "\n"), Some(Action::ReadOutput(7)));
    assert_eq!(
        press(&mut dashboard, "q"),
        None,
        "the first closes the output"
    );
    assert_eq!(press(&mut dashboard, "q"), Some(Action::Quit));
}

#[test]
fn the_selection_stays_on_its_call_as_others_arrive() {
    let mut dashboard = busy(Settings::default());
    press(&mut dashboard, "jjj");
    let more = [vec![call(10, "Bash", "ls", State::Ok)], calls()].concat();
    dashboard.update(Update::Recorded(Recorded::Calls(more)), at(0));
    assert_eq!(press(&mut dashboard, "\n"), Some(Action::ReadOutput(7)));
    assert_eq!(
        press(&mut dashboard, "\x1bjjjjjjjjjj\n"),
        Some(Action::ReadOutput(3))
    );
}

#[test]
fn output_wraps_and_scrolls_to_its_end() {
    let mut dashboard = busy(Settings::default());
    press(&mut dashboard, "jjj\n");
    let text = format!(
        "{}\tassertion failed: {}\ntest result: FAILED",
        "noise\n".repeat(20),
        "long ".repeat(12)
    );
    dashboard.update(Update::Output(7, Ok(Some(text))), at(0));
    dashboard.update(Update::Output(6, Ok(Some("another call's".into()))), at(0));
    press(&mut dashboard, "G");
    assert_snapshot!(screen(&dashboard, 60, 9));
}

#[test]
fn the_view_is_remembered_but_never_an_open_microphone() {
    let home = tempfile::tempdir().unwrap();
    let paths = Paths::under(home.path());
    let mut dashboard = busy(Settings::default());
    press(&mut dashboard, "2t7");
    assert!(dashboard.shows(Panel::Mic) && !screen(&dashboard, 160, 48).contains("tokens"));
    dashboard.view.save(&paths).unwrap();

    let view = View::load(&paths);
    assert_eq!(view.theme(ThemeName::Dark), ThemeName::Light);
    assert_eq!(
        view.theme(ThemeName::Colorblind),
        ThemeName::Colorblind,
        "the setting changed"
    );
    let mut next = busy(Settings::default());
    next.view = view;
    assert!(!next.shows(Panel::Mic) && !next.shows(Panel::Tokens));
    press(&mut next, "0");
    assert!(next.shows(Panel::Tokens));
}
