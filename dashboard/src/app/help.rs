//! The list of keys.

use crate::ui::{Canvas, Frame, plain, span};

const KEYS: [(&str, &str); 14] = [
    ("1 2 3", "hide or show quotas, tokens, sessions"),
    ("4 5 6", "hide or show calls, host, nodes"),
    ("0", "show all hidden panels"),
    ("m 7", "open or close the microphone"),
    ("p", "next layout: overview, agents, machines"),
    ("t", "next theme: dark, light, colorblind"),
    ("a", "alert when a session waits or finishes"),
    ("+ -", "longer or shorter interval"),
    ("/ f", "filter the calls by typing"),
    ("↑ ↓ j k", "select a call (also PgUp, PgDn, Home, End)"),
    ("enter", "open the call's output"),
    ("esc", "go back, or clear the filter"),
    ("ctrl-z", "suspend"),
    ("q ctrl-c", "quit"),
];
const WIDTH: u16 = 57;

pub fn draw(mut screen: Canvas<'_>) {
    let (theme, height) = (screen.theme, KEYS.len() as u16 + 2);
    let (x, y) = (
        screen.width().saturating_sub(WIDTH) / 2,
        screen.height().saturating_sub(height) / 2,
    );
    let mut sheet = screen.part(x, y, WIDTH, height);
    sheet.clear();
    let mut frame = Frame::new(sheet, theme.accent);
    frame.top(&[span("keys", theme.strong)]);
    frame.bottom_right(&[span("any key closes this", theme.faint)]);
    let mut inside = frame.inside();
    for (y, (keys, action)) in (0..).zip(KEYS) {
        inside
            .row(y)
            .write(0, &[span(format!("{keys:10}"), theme.key), plain(action)]);
    }
}
