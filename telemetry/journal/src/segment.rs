//! The reader's side: sealing what was appended, and reading it back.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use fs2::FileExt;

use crate::{Journal, Record};

const SEALED_SUFFIX: &str = ".sealed";
const MAX_LINE_BYTES: u64 = 256 * 1024;
/// A writer holds its lock for microseconds, unless it is descheduled or stopped.
const WRITER_PATIENCE: Duration = Duration::from_millis(500);

/// A part of a journal that no writer will add to.
pub struct Segment {
    /// Unique for all time, so that a store can note that it has read this segment.
    pub name: String,
    pub path: PathBuf,
    file: File,
}

pub enum Entry {
    Record(Box<Record>),
    /// A line that was cut short, is too long, or is no record.
    Unreadable,
}

impl Journal {
    pub fn has_pending(&self) -> bool {
        fs::symlink_metadata(self.current()).is_ok() || self.sealed_names().next().is_some()
    }

    /// Seals what has been appended, and returns all sealed segments, oldest first.
    /// The caller keeps other readers out.
    pub fn seal(&self) -> io::Result<Vec<Segment>> {
        let sealed = self.dir.join(crate::unique_id() + SEALED_SUFFIX);
        match fs::rename(self.current(), sealed) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut names: Vec<_> = self.sealed_names().collect();
        names.sort();
        Ok(names
            .into_iter()
            .filter_map(|name| self.open_segment(name))
            .collect())
    }

    fn sealed_names(&self) -> impl Iterator<Item = String> {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let names = entries.filter_map(|entry| entry.file_name().into_string().ok());
        names.filter(|name| name.ends_with(SEALED_SUFFIX))
    }

    /// `None` leaves the segment for a later drain.
    fn open_segment(&self, name: String) -> Option<Segment> {
        let path = self.dir.join(&name);
        if !fs::symlink_metadata(&path).ok()?.is_file() {
            let _ = fs::remove_file(&path);
            return None;
        }
        let mut options = File::options();
        options
            .read(true)
            .write(true)
            .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
        let file = options.open(&path).ok()?;
        let deadline = Instant::now() + WRITER_PATIENCE;
        while file.try_lock_exclusive().is_err() {
            if Instant::now() > deadline {
                return None;
            }
            std::thread::sleep(Duration::from_millis(1));
        }
        Some(Segment { name, path, file })
    }
}

impl Segment {
    pub fn entries(&self) -> impl Iterator<Item = io::Result<Entry>> + '_ {
        let mut reader = BufReader::with_capacity(64 * 1024, &self.file);
        let mut line = Vec::new();
        std::iter::from_fn(move || next_entry(&mut reader, &mut line).transpose())
    }

    /// Call only once the store has committed the segment's records.
    pub fn remove(self) -> io::Result<()> {
        fs::remove_file(self.path)
    }
}

fn next_entry(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<Option<Entry>> {
    loop {
        line.clear();
        match reader.take(MAX_LINE_BYTES).read_until(b'\n', line)? as u64 {
            0 => return Ok(None),
            MAX_LINE_BYTES if !line.ends_with(b"\n") => {
                reader.skip_until(b'\n')?;
                return Ok(Some(Entry::Unreadable));
            }
            _ if line.trim_ascii().is_empty() => {}
            _ => {
                return Ok(Some(
                    serde_json::from_slice(line).map_or(Entry::Unreadable, Entry::Record),
                ));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;
    use crate::{Event, Origin};

    fn record(digest: i64) -> Record {
        Record {
            time_ms: 1,
            origin: Origin::default(),
            event: Event::AwaitingApproval {
                digest,
                transcript: None,
            },
        }
    }

    fn drain(journal: &Journal) -> Vec<Option<i64>> {
        let mut digests = Vec::new();
        for segment in journal.seal().unwrap() {
            digests.extend(segment.entries().map(|entry| match entry.unwrap() {
                Entry::Record(record) => match record.event {
                    Event::AwaitingApproval { digest, .. } => Some(digest),
                    other => panic!("{other:?} was never written"),
                },
                Entry::Unreadable => None,
            }));
            segment.remove().unwrap();
        }
        digests
    }

    #[test]
    fn a_torn_or_huge_line_costs_no_other_record() {
        let dir = tempfile::tempdir().unwrap();
        let journal = Journal::new(dir.path().join("journal"));
        for (digest, damage) in [
            (1, b"{\"time_ms\":1,\"ori".to_vec()),
            (2, vec![b'x'; 600_000]),
        ] {
            journal.append([record(digest)]).unwrap();
            File::options()
                .append(true)
                .open(journal.current())
                .unwrap()
                .write_all(&damage)
                .unwrap();
        }
        journal.append([record(3)]).unwrap();
        assert_eq!(drain(&journal), [Some(1), None, Some(2), None, Some(3)]);
        assert!(!journal.has_pending());
    }

    #[test]
    fn sealing_beside_writers_yields_each_record_once() {
        let dir = tempfile::tempdir().unwrap();
        let journal = &Journal::new(dir.path().into());
        let mut seen = Vec::new();
        std::thread::scope(|scope| {
            let write = |writer: i64| {
                (0..500).for_each(|n| journal.append([record(writer * 500 + n)]).unwrap())
            };
            let writers: Vec<_> = (0..8)
                .map(|writer| scope.spawn(move || write(writer)))
                .collect();
            while writers.iter().any(|writer| !writer.is_finished()) {
                seen.extend(drain(journal));
            }
        });
        seen.extend(drain(journal));
        seen.sort();
        assert_eq!(seen, (0..4000).map(Some).collect::<Vec<_>>());
    }
}
