//! What hot paths record, and how: one redacted line, appended to a file. No SQLite here.

mod append;
mod process;
mod record;
mod redact;
mod segment;

pub use append::Journal;
pub use process::{Process, Stat};
pub use record::*;
pub use redact::{redact, redact_bounded};
pub use segment::{Entry, Segment};

/// Milliseconds since the Unix epoch, the unit of every time in a record.
pub fn now_ms() -> i64 {
    epoch_ms(std::time::SystemTime::now())
}

pub fn epoch_ms(time: std::time::SystemTime) -> i64 {
    time.duration_since(std::time::UNIX_EPOCH)
        .map_or(0, |since| since.as_millis() as i64)
}

/// An id that no other process makes: the time, then random bits.
pub fn unique_id() -> String {
    // `fastrand` seeds from the clock and the thread's number, which two processes can share.
    let random = fastrand::u64(..) ^ (u64::from(std::process::id()) << 32);
    format!("{:011x}{random:016x}", now_ms())
}
