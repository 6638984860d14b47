//! This machine: CPU, memory and graphics cards.

pub mod amd;
pub mod collect;
pub mod draw;
mod nvidia;
pub mod reading;
mod sensor;
pub mod ticks;

use self::reading::Host;
use crate::ui::History;

/// A machine's latest reading and its recent load, here or on a node.
#[derive(Default)]
pub struct Machine {
    pub host: Host,
    pub load: History,
}

impl Machine {
    pub fn update(&mut self, host: Host) {
        if let Some(percent) = host.cpu.used_percent {
            self.load.push(percent);
        }
        self.host = host;
    }
}
