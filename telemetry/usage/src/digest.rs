//! Stable 64-bit digests. They are stored, so the function must never change.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use xxhash_rust::xxh3::xxh3_64_with_seed;

#[derive(Clone, Copy)]
pub(crate) struct Digest(u64);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(0).and(bytes)
    }

    pub fn of_path(path: &Path) -> Self {
        Self::of(path.as_os_str().as_bytes())
    }

    pub fn and(self, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), self.0))
    }

    pub fn and_number(self, number: i64) -> Self {
        self.and(number.to_le_bytes())
    }

    /// Signed, as SQLite's integers are.
    pub fn finish(self) -> i64 {
        self.0.cast_signed()
    }
}
