//! The `reins` binary.
//!
//! It has C's `main`, not Rust's, whose start-up ignores SIGPIPE and reopens closed descriptors:
//! a command under `reins exec` must inherit exactly what its caller gave.

#![no_main]

mod cli;
mod commands;
mod context;
mod diagnostics;
mod hot;
mod output;
mod progress;
mod schema;
mod when;

use std::ffi::{CStr, OsStr, OsString, c_char, c_int};
use std::os::unix::ffi::OsStrExt;

// With the unwinder linked in, each start has one shared library less to load.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[link(name = "gcc_eh")]
unsafe extern "C" {}

#[unsafe(no_mangle)]
extern "C" fn main(count: c_int, values: *const *const c_char) -> c_int {
    // SAFETY: the C runtime passes `count` pointers to strings that end in NUL.
    let argument = |index| unsafe { CStr::from_ptr(*values.add(index)) };
    let arguments: Vec<OsString> = (0..count as usize)
        .map(|index| OsStr::from_bytes(argument(index).to_bytes()).into())
        .collect();
    let run = || hot::run(&arguments).unwrap_or_else(|| cli::run(&arguments));
    // Unlike a return, this flushes Rust's stdout.
    std::process::exit(std::panic::catch_unwind(run).unwrap_or(101))
}
