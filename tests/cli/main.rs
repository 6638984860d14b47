//! Tests through the built binary. They need nothing but a POSIX system with git and bash.

mod dashboard;
mod distill;
#[path = "../support/mod.rs"]
mod support;

mod apply;
mod durability;
mod exec;
mod faults;
mod hook;
mod privacy;
mod quotas;
mod stats;
mod usage;
