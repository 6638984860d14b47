//! Everything on the screen, as data. Nothing here does I/O.

use jiff::{SignedDuration, Timestamp};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use reins_usage::Agent;

use super::view::View;
use crate::alerts::{Alert, Kind, QuotaWatch, SessionWatch};
use crate::calls::Calls;
use crate::calls::collect::Recorded;
use crate::calls::output::Output;
use crate::host::Machine;
use crate::host::reading::Host;
use crate::layout::Panel;
use crate::mic::Mic;
use crate::mic::capture::Heard;
use crate::nodes::Nodes;
use crate::nodes::collect::Contact;
use crate::quotas::Quotas;
use crate::sessions::{Hooked, Sessions};
use crate::settings::Settings;
use crate::status::{Health, Status};
use crate::tokens::Tokens;
use crate::tokens::collect::Indexed;
use crate::ui::theme::ThemeName;
use crate::ui::{Canvas, Look};

const NOTICE_TIME: SignedDuration = SignedDuration::from_secs(10);
/// A narrower box would hold nothing but its border.
const NARROWEST_PANEL: u16 = 12;

pub enum Update {
    Quotas(Quotas),
    Tokens(Indexed),
    Recorded(Recorded),
    Output(i64, Result<Option<String>, String>),
    Host(Host),
    Node(usize, Contact),
    Mic(Heard),
    Muted(Option<bool>),
    Problem(String),
    /// The collector of this name has panicked.
    Crashed(&'static str),
}

pub enum Overlay {
    Help,
    Output(Box<Output>),
}

pub struct Dashboard {
    pub settings: Settings,
    pub view: View,
    pub theme: ThemeName,
    pub overlay: Option<Overlay>,
    pub calls: Calls,
    /// `None` while the microphone is closed.
    pub mic: Option<Mic>,
    /// Those that the loop has yet to sound.
    pub alerts: Vec<Alert>,
    quotas: Option<Quotas>,
    tokens: Tokens,
    hooked: Hooked,
    machine: Machine,
    nodes: Nodes,
    quota_watch: QuotaWatch,
    session_watch: SessionWatch,
    /// A line for the status row, and until when it stays.
    notice: Option<(String, Timestamp)>,
}

impl Dashboard {
    pub fn new(settings: Settings, view: View, theme: ThemeName, mic: bool) -> Self {
        Self {
            nodes: Nodes::new(&settings.hosts),
            settings,
            view,
            theme,
            overlay: None,
            calls: Calls::default(),
            mic: mic.then(Mic::default),
            alerts: Vec::new(),
            quotas: None,
            tokens: Tokens::default(),
            hooked: Hooked::default(),
            machine: Machine::default(),
            quota_watch: QuotaWatch::default(),
            session_watch: SessionWatch::default(),
            notice: None,
        }
    }

    /// Whether the user wants `panel`, whether or not it has anything to show.
    pub fn shows(&self, panel: Panel) -> bool {
        match panel {
            Panel::Mic => self.mic.is_some(),
            _ => self.view.layout.has(panel) && !self.view.hidden.contains(&panel),
        }
    }

    /// Whether everything that is merely read from disk has arrived.
    pub fn is_filled(&self) -> bool {
        let has_host = self.machine.host.memory.is_some() || !self.shows(Panel::Host);
        has_host
            && self.quotas.is_some()
            && self.tokens.snapshot.is_some()
            && self.calls.has_answered()
    }

    /// Says whether that is worth a frame before the next tick.
    pub fn update(&mut self, update: Update, now: Timestamp) -> bool {
        match update {
            Update::Quotas(quotas) => self.quotas = Some(quotas),
            Update::Tokens(indexed) => self.tokens.update(indexed),
            Update::Recorded(Recorded::Calls(rows)) => self.calls.update(rows),
            Update::Recorded(Recorded::Failed(reason)) => self.calls.failure = Some(reason),
            Update::Recorded(Recorded::Sessions(hooked)) => {
                let alerts = self.session_watch.check(&hooked.sessions);
                self.raise(alerts, now);
                self.hooked = hooked;
            }
            Update::Output(seq, text) => match &mut self.overlay {
                Some(Overlay::Output(output)) if output.call.seq == seq => output.text = Some(text),
                _ => return false,
            },
            Update::Host(host) => self.machine.update(host),
            Update::Node(index, contact) => return self.nodes.update(index, contact, now),
            Update::Mic(heard) => return self.mic.as_mut().is_some_and(|mic| mic.update(heard)),
            Update::Muted(muted) => {
                return self
                    .mic
                    .as_mut()
                    .is_some_and(|mic| std::mem::replace(&mut mic.muted, muted) != muted);
            }
            Update::Problem(problem) => self.notify(problem, now),
            Update::Crashed(name) => {
                self.notice = Some((
                    format!("the {name} collector has crashed; restart reins"),
                    Timestamp::MAX,
                ));
            }
        }
        true
    }

    /// A reset is the passing of time and no update, so this is asked before every frame.
    pub fn check_quotas(&mut self, now: Timestamp) {
        if let Some((quotas, threshold)) =
            self.quotas.as_ref().zip(self.settings.alerts.quota_percent)
        {
            let alerts = self.quota_watch.check(quotas, threshold.0.into(), now);
            self.raise(alerts, now);
        }
    }

    fn raise(&mut self, alerts: Vec<Alert>, now: Timestamp) {
        for alert in alerts {
            if self.alerts_on(alert.kind) {
                self.notify(alert.text.clone(), now);
                self.alerts.push(alert);
            }
        }
    }

    fn alerts_on(&self, kind: Kind) -> bool {
        match kind {
            Kind::Quota | Kind::Reset => true,
            Kind::Waiting => self.view.session_alerts || self.settings.alerts.waiting,
            Kind::Finished => self.view.session_alerts || self.settings.alerts.finished,
        }
    }

    pub fn alerts_on_sessions(&self) -> bool {
        self.alerts_on(Kind::Waiting) || self.alerts_on(Kind::Finished)
    }

    pub fn notify(&mut self, text: String, now: Timestamp) {
        self.notice = Some((text, now + NOTICE_TIME));
    }

    pub fn draw(&self, buffer: &mut Buffer, look: &Look) {
        let mut screen = Canvas::new(buffer, look);
        self.status(look.now).draw(screen.row(0));
        let mut body = screen.rows(1, u16::MAX);
        match &self.overlay {
            Some(Overlay::Output(output)) => output.draw(body),
            Some(Overlay::Help) => {
                self.draw_panels(&mut body);
                super::help::draw(body);
            }
            None => self.draw_panels(&mut body),
        }
    }

    fn status(&self, now: Timestamp) -> Status<'_> {
        let mut sources = Vec::new();
        if let Some(quotas) = &self.quotas {
            sources.extend(quotas.present.iter().map(|&agent| match agent {
                // It has no quota to ask for, so finding its folder is all that can go right.
                Agent::Gemini => (agent.name(), Health::Good),
                _ => (agent.name(), quotas.health(agent)),
            }));
        }
        sources.push((
            "mic",
            self.mic.as_ref().map_or(Health::Unknown, Mic::health),
        ));
        let notice = self.notice.as_ref().filter(|(_, until)| now < *until);
        Status {
            sources,
            notice: notice.map(|(text, _)| text.as_str()),
            layout: self.view.layout.name(),
            interval: self.settings.interval,
        }
    }

    fn draw_panels(&self, body: &mut Canvas<'_>) {
        let logged = self
            .tokens
            .snapshot
            .as_ref()
            .map_or(&[][..], |snapshot| &snapshot.sessions);
        let sessions = Sessions::join(&self.hooked, logged, body.look.now);
        let height = |panel, width| match panel {
            _ if !self.shows(panel) || body.width() < NARROWEST_PANEL => None,
            Panel::Quotas => self.quotas.as_ref()?.height(width),
            Panel::Tokens => self.tokens.height(),
            Panel::Sessions => sessions.height(),
            Panel::Calls => self.calls.height(),
            Panel::Host => self.machine.height(),
            Panel::Nodes => self.nodes.height(),
            Panel::Mic => self.mic.as_ref()?.height(),
        };
        let places = self
            .view
            .layout
            .arrange(Rect::new(0, 0, body.width(), body.height()), height);
        if places.is_empty() {
            let all_hidden = body.height() > 4 && body.width() >= NARROWEST_PANEL;
            body.explain(
                if all_hidden {
                    "Nothing to show. 0 brings hidden panels back."
                } else {
                    "too small"
                },
                body.theme.faint,
            );
        }
        for (panel, place) in places {
            let canvas = body.part(place.x, place.y, place.width, place.height);
            match (panel, &self.quotas, &self.mic) {
                (Panel::Quotas, Some(quotas), _) => quotas.draw(canvas),
                (Panel::Tokens, ..) => self.tokens.draw(canvas),
                (Panel::Sessions, ..) => sessions.draw(canvas, self.alerts_on_sessions()),
                (Panel::Calls, ..) => self.calls.draw(canvas),
                (Panel::Host, ..) => self.machine.draw(canvas),
                (Panel::Nodes, ..) => self.nodes.draw(canvas, self.settings.interval),
                (Panel::Mic, _, Some(mic)) => mic.draw(canvas),
                (Panel::Quotas | Panel::Mic, ..) => {}
            }
        }
    }
}
