//! Which collectors run. Those that touch hardware or the network run only while on show.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::SyncSender;

use super::dashboard::{Dashboard, Update};
use crate::alerts::Alert;
use crate::layout::Panel;
use crate::settings::Interval;
use crate::sources::Sources;
use crate::terminal::Input;
use crate::worker::{Control, Worker};
use crate::{calls, host, mic, nodes, quotas, tokens};

pub enum Event {
    Input(Input),
    Update(Box<Update>),
}

pub struct Collectors {
    pub sources: Arc<Sources>,
    sender: SyncSender<Event>,
    call_depth: Arc<AtomicUsize>,
    /// The one that `host` and `nodes` were started with.
    interval: Interval,
    /// Alerts and the status row need these, whatever is hidden.
    stores: Vec<Worker>,
    host: Vec<Worker>,
    nodes: Vec<Worker>,
    mic: Vec<Worker>,
}

impl Collectors {
    /// Nothing runs until [`follow`](Self::follow).
    pub fn new(sources: Sources, sender: SyncSender<Event>) -> Self {
        Self {
            sources: Arc::new(sources),
            sender,
            call_depth: Arc::default(),
            interval: Interval::default(),
            stores: Vec::new(),
            host: Vec::new(),
            nodes: Vec::new(),
            mic: Vec::new(),
        }
    }

    /// Starts and stops collectors to suit what `dashboard` shows.
    pub fn follow(&mut self, dashboard: &Dashboard) {
        self.call_depth
            .store(dashboard.calls.depth(), Ordering::Relaxed);
        if self.stores.is_empty() {
            self.stores = self.start_stores();
        }
        let interval = dashboard.settings.interval;
        let retimed = std::mem::replace(&mut self.interval, interval) != interval;
        let keeps_running = |workers: &mut Vec<Worker>, panel, restart: bool| {
            if restart || !dashboard.shows(panel) {
                workers.clear();
            }
            !workers.is_empty() || !dashboard.shows(panel)
        };
        if !keeps_running(&mut self.host, Panel::Host, retimed) {
            self.host.push(self.spawn("host", move |control, _, send| {
                host::collect::watch(control, interval.duration(), |host| {
                    send(Update::Host(host));
                    true
                });
            }));
        }
        if !keeps_running(&mut self.nodes, Panel::Nodes, retimed) {
            for (index, address) in dashboard.settings.hosts.iter().cloned().enumerate() {
                self.nodes
                    .push(self.spawn("node", move |control, sources, send| {
                        let report = |contact| send(Update::Node(index, contact));
                        nodes::collect::watch(control, &address, interval, sources.offline, report);
                    }));
            }
        }
        if !keeps_running(&mut self.mic, Panel::Mic, false) {
            self.mic = vec![
                self.spawn("mic", |control, _, send| {
                    mic::capture::listen(control, |heard| send(Update::Mic(heard)))
                }),
                self.spawn("mute", |control, _, send| {
                    mic::mute::watch(control, |muted| send(Update::Muted(muted)))
                }),
            ];
        }
    }

    fn start_stores(&self) -> Vec<Worker> {
        let depth = Arc::clone(&self.call_depth);
        vec![
            self.spawn("tokens", |control, sources, send| {
                tokens::collect::watch(control, sources, |indexed| send(Update::Tokens(indexed)));
            }),
            self.spawn("calls", move |control, sources, send| {
                calls::collect::watch(control, sources, &depth, |recorded| {
                    send(Update::Recorded(recorded))
                });
            }),
            self.spawn("quotas", |control, sources, send| {
                quotas::collect::watch(control, sources, |quotas| send(Update::Quotas(quotas)));
            }),
        ]
    }

    pub fn close_mic(&mut self) {
        self.mic.clear();
    }

    pub fn read_output(&self, seq: i64) {
        self.spawn("output", move |_, sources, send| {
            send(Update::Output(
                seq,
                calls::collect::read_output(sources, seq),
            ));
        });
    }

    pub fn run_alert(&self, alert: Alert, command: String) {
        self.spawn("alert", move |_, _, send| {
            if let Err(problem) = alert.run(&command) {
                send(Update::Problem(problem));
            }
        });
    }

    fn spawn(
        &self,
        name: &'static str,
        work: impl FnOnce(&Control, &Sources, &dyn Fn(Update)) + Send + 'static,
    ) -> Worker {
        let (sources, sender) = (Arc::clone(&self.sources), self.sender.clone());
        Worker::spawn(name, move |control| {
            let send = |update| drop(sender.send(Event::Update(Box::new(update))));
            if catch_unwind(AssertUnwindSafe(|| work(control, &sources, &send))).is_err() {
                send(Update::Crashed(name));
            }
        })
    }
}
