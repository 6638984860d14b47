//! Writes the full text of one output, but only once something is to be cut from it.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use super::{FILE_NAME_LENGTH, Saved, create_private, discard, new_id, prune};
use crate::marker;

/// How much of the start is kept on disk.
const HEAD: u64 = 28 << 20;
/// How much of it is kept while there is no file.
const HEAD_IN_MEMORY: usize = 2 << 20;
const TAIL: usize = 4 << 20;

pub(crate) struct Spool {
    dir: PathBuf,
    key: u32,
    copy: Option<(Saved, File)>,
    failed: bool,
    written: u64,
    /// The start of the output while there is no file.
    head: Vec<u8>,
    tail: VecDeque<u8>,
    /// Bytes that fell out between the head and the tail.
    lost: u64,
    has_gap: bool,
}

impl Spool {
    pub fn new(dir: &Path, key: u32) -> Spool {
        let (head, tail) = Default::default();
        Spool {
            dir: dir.to_owned(),
            key,
            copy: None,
            failed: false,
            written: 0,
            head,
            tail,
            lost: 0,
            has_gap: false,
        }
    }

    pub fn path_length(&self) -> usize {
        self.dir.as_os_str().len() + FILE_NAME_LENGTH
    }

    pub fn is_whole(&self) -> bool {
        !self.failed && !self.has_gap
    }

    fn is_open(&self) -> bool {
        self.copy.is_some()
    }

    pub fn has_failed(&self) -> bool {
        self.failed
    }

    /// Creates the file at once if memory will not hold an output of this size.
    pub fn expect(&mut self, bytes: u64) {
        if bytes > (HEAD_IN_MEMORY + TAIL) as u64 {
            self.open();
        }
    }

    pub fn discard(&mut self) {
        self.copy.take().inspect(|(saved, _)| discard(saved));
    }

    /// Takes a piece of up to 4 MB. Returns false once the copy can no longer be written.
    pub fn append(&mut self, bytes: &[u8]) -> bool {
        if self.failed {
            return false;
        }
        if self.is_open() && self.written < HEAD {
            return self.attempt(|spool| spool.write(bytes));
        }
        if !self.is_open() && self.head.len() < HEAD_IN_MEMORY {
            self.head.extend_from_slice(bytes);
            return true;
        }
        if self.tail.is_empty() {
            self.tail.reserve_exact(TAIL);
        }
        let excess = (self.tail.len() + bytes.len()).saturating_sub(TAIL);
        self.tail.drain(..excess);
        self.lost += excess as u64;
        self.tail.extend(bytes);
        true
    }

    /// Creates the file with all that has come so far. Returns false, leaving no file, if it cannot.
    pub fn open(&mut self) -> bool {
        if !self.is_open() && !self.failed && !self.attempt(Self::create) {
            self.discard();
        }
        self.is_open()
    }

    pub fn close(&mut self) -> Option<Saved> {
        if self.open() && !self.failed {
            self.attempt(Self::write_tail);
        }
        let (saved, _) = self.copy.as_ref()?;
        // Listing the folder costs more than a small call does, so one in sixteen does it.
        if self.written > 1 << 20 || saved.id.ends_with('0') {
            prune(&self.dir);
        }
        Some(saved.clone())
    }

    fn attempt(&mut self, work: impl FnOnce(&mut Self) -> io::Result<()>) -> bool {
        if let Err(error) = work(self) {
            tracing::debug!(%error, dir = %self.dir.display(), "cannot save the full output");
            self.failed = true;
        }
        !self.failed
    }

    fn create(&mut self) -> io::Result<()> {
        let id = new_id(self.key);
        let path = super::path_of(&self.dir, &id);
        let file = create_private(&path)?;
        self.copy = Some((Saved { id, path }, file));
        let head = std::mem::take(&mut self.head);
        self.write(&head)?;
        self.write_tail()
    }

    fn write_tail(&mut self) -> io::Result<()> {
        if self.lost > 0 {
            self.has_gap = true;
            let note = marker::unsaved(std::mem::take(&mut self.lost));
            self.write(note.as_bytes())?;
        }
        let tail = std::mem::take(&mut self.tail);
        let (older, newer) = tail.as_slices();
        self.write(older)?;
        self.write(newer)
    }

    fn write(&mut self, bytes: &[u8]) -> io::Result<()> {
        self.written += bytes.len() as u64;
        self.copy
            .as_mut()
            .map_or(Ok(()), |(_, file)| file.write_all(bytes))
    }
}
