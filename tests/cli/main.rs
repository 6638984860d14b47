//! Tests through the built binary. They need nothing but a POSIX system with git and bash.

mod distill;
#[path = "../support/mod.rs"]
mod support;

mod quotas;
mod usage;
