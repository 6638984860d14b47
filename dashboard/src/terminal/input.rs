//! Keys and signals, each read on a thread of its own.

use std::io;
use std::time::Duration;

use ratatui::crossterm::event::{self, Event, KeyEvent, KeyEventKind};
use ratatui::crossterm::terminal::disable_raw_mode;
use signal_hook::consts::{SIGCONT, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGWINCH};
use signal_hook::iterator::Signals;

use crate::worker::spawn_thread;

/// How long a signal waits for an orderly exit, which a terminal that has stopped reading blocks.
const GRACE: Duration = Duration::from_secs(3);

pub enum Input {
    Key(KeyEvent),
    Resized,
    Suspend,
    Continued,
    /// A signal that ends the process.
    Signal(i32),
    Closed,
}

/// Catches signals from now on. The returned function starts reading keys, and is called once
/// the terminal is in raw mode.
pub fn listen(report: impl Fn(Input) + Clone + Send + 'static) -> io::Result<impl FnOnce()> {
    let mut signals = Signals::new([SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGCONT, SIGWINCH])?;
    let report_key = report.clone();
    spawn_thread("signals", move || {
        for signal in &mut signals {
            report(match signal {
                SIGWINCH => Input::Resized,
                SIGTSTP => Input::Suspend,
                SIGCONT => Input::Continued,
                _ => {
                    spawn_thread("deadline", move || {
                        std::thread::sleep(GRACE);
                        let _ = disable_raw_mode();
                        die_of(signal);
                    });
                    Input::Signal(signal)
                }
            });
        }
    });
    Ok(|| spawn_thread("keys", move || read_keys(report_key)))
}

fn read_keys(report: impl Fn(Input)) {
    while let Ok(event) = event::read() {
        if let Event::Key(key) = event
            && key.kind != KeyEventKind::Release
        {
            report(Input::Key(key));
        }
    }
    report(Input::Closed);
}

/// Ends the process as `signal` would have, so that the parent sees the cause.
pub fn die_of(signal: i32) {
    let _ = signal_hook::low_level::emulate_default_handler(signal);
}
