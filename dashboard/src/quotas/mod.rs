//! Each provider's limits, and whether they will last.

pub mod collect;
mod draw;

use reins_usage::Agent;
use reins_usage::quota::Reading;

use crate::status::Health;

#[derive(Clone, Default, PartialEq)]
pub struct Quotas {
    /// The agents that have a folder on this machine.
    pub present: Vec<Agent>,
    pub readings: Vec<Reading>,
    /// Why an agent's latest probe failed.
    pub failures: Vec<(Agent, String)>,
}

impl Quotas {
    pub fn health(&self, agent: Agent) -> Health {
        if self.failures.iter().any(|failure| failure.0 == agent) {
            Health::Bad
        } else if self.readings.iter().any(|reading| reading.agent == agent) {
            Health::Good
        } else {
            Health::Unknown
        }
    }

    /// `5h`, with the account's folder where the agent has several.
    pub fn window_name(&self, reading: &Reading) -> String {
        let is_other =
            |other: &Reading| other.agent == reading.agent && other.account != reading.account;
        match reading
            .account
            .file_name()
            .filter(|_| self.readings.iter().any(is_other))
        {
            Some(folder) => format!("{} {}", reading.label(), folder.display()),
            None => reading.label(),
        }
    }
}
