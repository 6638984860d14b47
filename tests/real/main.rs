//! Tests with real agent clients and servers. `.ci/run` installs those and runs these.

#[path = "../support/mod.rs"]
mod support;

mod claude_distill;
mod claude_faults;
mod claude_main_job;
mod claude_parity;
mod claude_rig;
mod dashboard;
mod usage_clients;
