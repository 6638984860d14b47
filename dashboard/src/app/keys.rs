//! What each key does.

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::dashboard::{Dashboard, Overlay};
use crate::calls::output::Output;
use crate::layout::Panel;
use crate::mic::Mic;

/// What a key asks of the world outside.
#[derive(Debug, PartialEq, Eq)]
pub enum Action {
    Quit,
    Suspend,
    Repaint,
    ReadOutput(i64),
}

impl Dashboard {
    pub fn press(&mut self, key: KeyEvent) -> Option<Action> {
        if key.modifiers.contains(KeyModifiers::CONTROL) {
            return match key.code {
                KeyCode::Char('c') => Some(Action::Quit),
                KeyCode::Char('z') => Some(Action::Suspend),
                KeyCode::Char('l') => Some(Action::Repaint),
                KeyCode::Char('h') => self.press(KeyCode::Backspace.into()),
                KeyCode::Char('j') => self.press(KeyCode::Enter.into()),
                _ => None,
            };
        }
        // A terminal sends Esc and a quick next key as that key with Alt.
        if key.modifiers.contains(KeyModifiers::ALT) {
            self.press(KeyCode::Esc.into());
        }
        match self.overlay.take() {
            Some(Overlay::Help) => return (key.code == KeyCode::Char('q')).then_some(Action::Quit),
            Some(Overlay::Output(mut output)) => {
                self.overlay = output.press(key.code).then_some(Overlay::Output(output));
                return None;
            }
            None if self.shows(Panel::Calls) && self.calls.press(key.code) => return None,
            None => {}
        }
        match key.code {
            KeyCode::Char('q') => return Some(Action::Quit),
            KeyCode::Enter if self.shows(Panel::Calls) => {
                let call = self.calls.current()?.clone();
                let action = Action::ReadOutput(call.seq);
                self.overlay = Some(Overlay::Output(Box::new(Output::new(call))));
                return Some(action);
            }
            KeyCode::Char('?' | 'h') | KeyCode::F(1) => self.overlay = Some(Overlay::Help),
            KeyCode::Char('m') => self.toggle(Panel::Mic),
            KeyCode::Char('0') => self.view.hidden.clear(),
            KeyCode::Char(digit @ '1'..='9') => {
                self.toggle(*Panel::ALL.get(digit as usize - '1' as usize)?)
            }
            KeyCode::Char('p') => self.view.layout = self.view.layout.next(),
            KeyCode::Char('t') => {
                self.theme = self.theme.next();
                self.view.choose_theme(self.theme, self.settings.theme);
            }
            KeyCode::Char('a') => {
                self.view.session_alerts = !self.alerts_on_sessions();
                (self.settings.alerts.waiting, self.settings.alerts.finished) = (false, false);
            }
            KeyCode::Char('+' | '=') => self.settings.interval = self.settings.interval.longer(),
            KeyCode::Char('-') => self.settings.interval = self.settings.interval.shorter(),
            _ => {}
        }
        None
    }

    /// The microphone is no part of the remembered view: it never opens unasked.
    fn toggle(&mut self, panel: Panel) {
        if panel == Panel::Mic {
            self.mic = self.mic.is_none().then(Mic::default);
        } else if !self.view.hidden.remove(&panel) {
            self.view.hidden.insert(panel);
        }
    }
}
