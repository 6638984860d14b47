//! Other machines, each over one connection of the user's own `ssh`.

mod address;
pub mod collect;
mod draw;
mod plain;
mod serve;

pub mod wire;

use jiff::Timestamp;

pub use self::address::Address;
use self::collect::Contact;
pub use self::serve::stream;

pub use self::wire::STREAM_VERSION;
use self::wire::Usage;
use crate::host::Machine;

/// More than any machine has. It bounds what a faulty node can make each frame cost.
const MAX_CARDS: usize = 64;

pub struct Nodes(Vec<Remote>);

struct Remote {
    address: Address,
    machine: Machine,
    /// `None` on a node without reins.
    usage: Option<Usage>,
    /// By our own clock, as the node's may be wrong.
    heard_at: Option<Timestamp>,
    /// Why the connection is down, and when it is tried again.
    lost: Option<(String, Timestamp)>,
}

impl Nodes {
    pub fn new(addresses: &[Address]) -> Self {
        let remote = |address: &Address| Remote {
            address: address.clone(),
            machine: Machine::default(),
            usage: None,
            heard_at: None,
            lost: None,
        };
        Self(addresses.iter().map(remote).collect())
    }

    /// Says whether that is news which should not wait for the next frame.
    pub fn update(&mut self, index: usize, contact: Contact, now: Timestamp) -> bool {
        let node = &mut self.0[index];
        match contact {
            Contact::Heard(mut report) => {
                report.host.gpus.truncate(MAX_CARDS);
                let is_news =
                    node.lost.take().is_some() || node.machine.host.cpu.used_percent.is_none();
                node.machine.update(report.host);
                (node.usage, node.heard_at) = (report.usage, Some(now));
                is_news
            }
            Contact::Lost { reason, retry_in } => {
                node.lost = Some((reason, now + retry_in));
                true
            }
        }
    }
}
