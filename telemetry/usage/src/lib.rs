//! Tokens, cost and quotas of coding agents.
//!
//! [`Index`] reads the agents' session logs into `usage.db`, incrementally, and answers reports.
//! [`Live`] is the view of it that a dashboard polls. [`quota`] keeps the providers' own limit
//! readings in plain files, so that a status line never opens SQLite.

mod accounts;
mod agent;
mod calls;
mod digest;
mod index;
mod live;
mod lock;
mod logs;
mod overview;
mod prices;
pub mod quota;
pub mod report;
mod settings;
mod totals;

pub use accounts::{Account, Accounts};
pub use agent::Agent;
pub use calls::{Outcome, PastCall};
pub use index::{Forget, Index, Problem, Progress, Refreshed};
pub use live::{Live, LiveSession, Snapshot};
pub use overview::Overview;
pub use settings::Settings;
pub use totals::{Tokens, Totals};
