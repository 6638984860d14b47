//! The loop that owns all state: it takes in updates and keys, and draws.

mod collectors;
mod dashboard;
mod help;
mod keys;
#[cfg(test)]
mod tests;
mod view;

use std::io;
use std::sync::mpsc::{self, Receiver};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use jiff::Timestamp;

use self::collectors::{Collectors, Event};
use self::dashboard::Dashboard;
use self::keys::Action;
use self::view::View;
use crate::settings::Settings;
use crate::sources::Sources;
use crate::terminal::{self, Input, Screen};
use crate::ui::theme::{Depth, ThemeName};
use crate::ui::{Look, Theme, ascii};
use crate::worker::until_tick;

/// How long the first frame waits for stored data, so that it is not an empty one.
const FIRST_FRAME_WAIT: Duration = Duration::from_millis(30);
/// Updates this close together share a frame.
const GATHER: Duration = Duration::from_millis(30);
/// How often a terminal that gives no sign of its end is checked on.
const HEARTBEAT: Duration = Duration::from_secs(1);
/// Collectors wait when this many updates are unread, as behind a stalled terminal.
const QUEUE_LENGTH: usize = 64;

pub struct Options {
    pub sources: Sources,
    pub settings: Settings,
    /// From a flag, so it holds over the theme last chosen with a key.
    pub theme: Option<ThemeName>,
    pub mic: bool,
}

/// Shows the dashboard until the user quits, a signal ends it or the terminal is gone.
pub fn run(options: Options) -> Result<()> {
    terminal::require()?;
    let (sender, events) = mpsc::sync_channel(QUEUE_LENGTH);
    let inputs = sender.clone();
    let read_keys = terminal::listen(move |input| drop(inputs.send(Event::Input(input))))?;

    let Options {
        sources,
        settings,
        theme,
        mic,
    } = options;
    let variable = |name: &str| std::env::var(name).unwrap_or_default();
    let (depth, ascii) = (
        Depth::detect(variable),
        settings.ascii.unwrap_or_else(|| ascii::is_needed(variable)),
    );
    let view = View::load(&sources.paths);
    let theme = theme.unwrap_or_else(|| view.theme(settings.theme));
    let dashboard = Dashboard::new(settings, view, theme, mic);
    let mut collectors = Collectors::new(sources, sender);
    collectors.follow(&dashboard);

    let look = Look {
        theme: Theme::new(theme, depth, ascii),
        zone: collectors.sources.zone.clone(),
        now: Timestamp::now(),
    };
    let mut app = App {
        dashboard,
        collectors,
        events,
        look,
        depth,
        ascii,
        screen: Screen::open().context("cannot take over the terminal")?,
    };
    read_keys();
    let ended = app.run();
    let is_gone = app.screen.size().is_err();
    drop(app);
    match ended {
        Ok(Exit::Signal(signal)) => terminal::die_of(signal),
        Err(error) if !is_gone => return Err(error.into()),
        Ok(Exit::Quit) | Err(_) => {}
    }
    Ok(())
}

enum Exit {
    Quit,
    Signal(i32),
}

struct App {
    dashboard: Dashboard,
    collectors: Collectors,
    events: Receiver<Event>,
    look: Look,
    depth: Depth,
    ascii: bool,
    screen: Screen,
}

impl App {
    fn run(&mut self) -> io::Result<Exit> {
        let mut due = Instant::now() + FIRST_FRAME_WAIT;
        let (mut has_drawn, mut checked) = (false, Instant::now());
        loop {
            let wait = due.saturating_duration_since(Instant::now());
            match self.events.recv_timeout(wait.min(HEARTBEAT)) {
                Ok(Event::Input(input)) => {
                    if let Some(exit) = self.take_input(input)? {
                        return Ok(exit);
                    }
                    // Long enough for a paste or a held key to share frames.
                    due = due.min(Instant::now() + Duration::from_millis(4));
                }
                Ok(Event::Update(update)) => {
                    if self.dashboard.update(*update, Timestamp::now()) {
                        due = due.min(Instant::now() + GATHER);
                    }
                    self.raise_alerts()?;
                }
                Err(_) => {}
            }
            if checked.elapsed() >= HEARTBEAT {
                checked = Instant::now();
                self.screen.size()?;
            }
            if Instant::now() >= due || !has_drawn && self.dashboard.is_filled() {
                self.draw()?;
                has_drawn = true;
                due = Instant::now()
                    + until_tick(self.dashboard.settings.interval.duration())
                    + GATHER;
            }
        }
    }

    fn draw(&mut self) -> io::Result<()> {
        self.look.now = Timestamp::now();
        self.dashboard.check_quotas(self.look.now);
        self.raise_alerts()?;
        self.screen.draw(|buffer| {
            self.dashboard.draw(buffer, &self.look);
            if self.ascii {
                ascii::translate(buffer);
            }
        })?;
        if self.screen.is_ours() {
            self.collectors.follow(&self.dashboard);
        }
        Ok(())
    }

    fn raise_alerts(&mut self) -> io::Result<()> {
        for alert in std::mem::take(&mut self.dashboard.alerts) {
            match &self.dashboard.settings.alerts.command {
                Some(command) => self.collectors.run_alert(alert, command.clone()),
                None => self.screen.ring_bell()?,
            }
        }
        Ok(())
    }

    fn take_input(&mut self, input: Input) -> io::Result<Option<Exit>> {
        match input {
            Input::Key(key) => {
                let (view, theme) = (self.dashboard.view.clone(), self.dashboard.theme);
                match self.dashboard.press(key) {
                    Some(Action::Quit) => return Ok(Some(Exit::Quit)),
                    Some(Action::Suspend) => self.suspend(true)?,
                    Some(Action::Repaint) => self.screen.invalidate(),
                    Some(Action::ReadOutput(seq)) => self.collectors.read_output(seq),
                    None => {}
                }
                if self.dashboard.theme != theme {
                    self.look.theme = Theme::new(self.dashboard.theme, self.depth, self.ascii);
                }
                if self.dashboard.view != view
                    && let Err(error) = self.dashboard.view.save(&self.collectors.sources.paths)
                {
                    self.dashboard.notify(
                        format!("cannot remember this view: {error}"),
                        Timestamp::now(),
                    );
                }
            }
            Input::Resized => self.screen.invalidate(),
            Input::Suspend => self.suspend(false)?,
            Input::Continued => self.screen.resume(),
            Input::Signal(signal) => return Ok(Some(Exit::Signal(signal))),
            Input::Closed => return Ok(Some(Exit::Quit)),
        }
        Ok(None)
    }

    /// The microphone is closed meanwhile, as nothing on the screen would say that it is open.
    fn suspend(&mut self, whole_job: bool) -> io::Result<()> {
        self.collectors.close_mic();
        self.screen.suspend(whole_job)
    }
}
