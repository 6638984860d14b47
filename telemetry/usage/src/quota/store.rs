//! Readings on disk, shared by all processes without a lock.
//!
//! A writer merges every file in the folder with its news, writes the result under a new name and
//! deletes the files that it read. Writers that meet leave a file each, which the next reader
//! merges. So a status line never waits, and no reading is lost.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;
use std::{fs, process};

use jiff::Timestamp;
use reins_config::Paths;
use reins_config::files::{create_private_dir, remove_if_present};
use serde::{Deserialize, Serialize};

use super::Reading;
use crate::Agent;
use crate::digest::Digest;

const MAX_SESSIONS: usize = 64;
/// Each retry means that another writer has finished, so a few are enough.
const MAX_LOAD_ATTEMPTS: usize = 16;

/// What a session last told the status line.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SessionNote {
    pub noted_ms: i64,
    /// Changes when the session gets a reply, and with it new quota figures.
    pub activity: i64,
    pub context_window: Option<u64>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct State {
    pub readings: Vec<Reading>,
    /// By a digest of the session's id.
    sessions: BTreeMap<i64, SessionNote>,
}

impl State {
    pub fn session(&self, id: &str) -> Option<&SessionNote> {
        self.sessions.get(&Digest::of(id).finish())
    }

    pub fn context_window(&self, session: &str) -> Option<u64> {
        self.session(session)?.context_window
    }

    pub(super) fn of(readings: Vec<Reading>, session: Option<(&str, SessionNote)>) -> Self {
        Self {
            readings,
            sessions: session
                .map(|(id, note)| (Digest::of(id).finish(), note))
                .into_iter()
                .collect(),
        }
    }

    pub(super) fn merge(&mut self, other: Self) {
        let mut all = std::mem::take(&mut self.readings);
        all.extend(other.readings);
        all.sort_by(|one, other| {
            (one.window_key(), one.seen_at).cmp(&(other.window_key(), other.seen_at))
        });
        let windows = all.chunk_by(|one, other| one.window_key() == other.window_key());
        let latest: Vec<_> = windows
            .filter_map(|window| window.iter().cloned().reduce(Reading::followed_by))
            .collect();
        // Codex reports a pool's windows together, so one that it has stopped reporting is gone.
        let is_dropped = |reading: &Reading| {
            let replaces = |other: &Reading| {
                other.confirmed
                    && other.pool_key() == reading.pool_key()
                    && other.seen_at > reading.seen_at
            };
            reading.agent == Agent::Codex && latest.iter().any(replaces)
        };
        self.readings = latest
            .iter()
            .filter(|reading| !is_dropped(reading))
            .cloned()
            .collect();

        for (session, note) in other.sessions {
            self.sessions
                .entry(session)
                .and_modify(|known| *known = note.max(*known))
                .or_insert(note);
        }
        while self.sessions.len() > MAX_SESSIONS {
            let oldest = self
                .sessions
                .iter()
                .min_by_key(|(_, note)| **note)
                .map(|(&session, _)| session);
            self.sessions.remove(&oldest.unwrap_or_default());
        }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Loaded {
    pub state: State,
    files: Vec<OsString>,
}

pub(crate) struct Store {
    folder: PathBuf,
}

impl Store {
    pub fn new(paths: &Paths) -> Self {
        Self {
            folder: paths.data_dir.join("quotas"),
        }
    }

    fn list(&self) -> Vec<OsString> {
        let names = fs::read_dir(&self.folder)
            .into_iter()
            .flatten()
            .flatten()
            .map(|entry| entry.file_name());
        let mut names: Vec<_> = names
            .filter(|name| name.as_encoded_bytes().ends_with(b".json"))
            .collect();
        names.sort();
        names
    }

    /// Files are never changed in place, so their names tell.
    pub(super) fn is_unchanged(&self, loaded: &Loaded) -> bool {
        self.list() == loaded.files
    }

    /// A damaged file counts as empty: its readings will be seen again.
    pub fn load(&self) -> Loaded {
        let mut loaded = Loaded::default();
        for _ in 0..MAX_LOAD_ATTEMPTS {
            loaded.files = self.list();
            let mut is_whole = true;
            for name in &loaded.files {
                match fs::read(self.folder.join(name)) {
                    Ok(text) => loaded
                        .state
                        .merge(serde_json::from_slice(&text).unwrap_or_default()),
                    Err(error) => is_whole &= error.kind() != io::ErrorKind::NotFound,
                }
            }
            if is_whole {
                break;
            }
        }
        loaded
    }

    pub fn record(&self, mut readings: Vec<Reading>) -> io::Result<()> {
        if readings.is_empty() {
            return Ok(());
        }
        // A reading dated in the future would outrank every real one until then.
        let now = Timestamp::now();
        readings.sort_by_key(|reading| reading.seen_at);
        readings
            .iter_mut()
            .for_each(|reading| reading.seen_at = reading.seen_at.min(now));
        self.update(&mut self.load(), State::of(readings, None), now)
    }

    /// Merges `news` into `loaded`, and stores the result if it differs.
    pub(super) fn update(
        &self,
        loaded: &mut Loaded,
        news: State,
        now: Timestamp,
    ) -> io::Result<()> {
        let before = loaded.state.clone();
        loaded.state.merge(news);
        loaded
            .state
            .readings
            .retain(|reading| !reading.is_obsolete(now));
        if loaded.state == before && loaded.files.len() <= 1 {
            return Ok(());
        }
        create_private_dir(&self.folder)?;
        // Not synced: that would cost a status line more than all else, to save a passing figure.
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&serde_json::to_vec(&loaded.state)?)?;
        let random = Digest::of_path(file.path()).finish();
        file.persist(self.folder.join(format!(
            "{}-{}-{random:x}.json",
            now.as_millisecond(),
            process::id()
        )))?;
        loaded
            .files
            .iter()
            .try_for_each(|name| remove_if_present(&self.folder.join(name)).map(drop))
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;

    use super::super::reading::tests::five_hours;
    use super::*;

    #[test]
    fn writers_that_meet_lose_nothing() {
        let home = tempfile::tempdir().unwrap();
        let store = Store::new(&Paths::under(home.path()));
        let resets_at = Timestamp::now()
            .checked_add(SignedDuration::from_hours(1))
            .ok();
        std::thread::scope(|scope| {
            for writer in 0..8 {
                let store = &store;
                scope.spawn(move || {
                    for used in 0..=30 {
                        let reading = five_hours(used.into(), 0, 0, false);
                        store
                            .record(vec![Reading {
                                account: format!("/{writer}").into(),
                                resets_at,
                                ..reading
                            }])
                            .unwrap();
                    }
                });
            }
        });
        let used: Vec<_> = store
            .load()
            .state
            .readings
            .iter()
            .map(|reading| reading.used_percent)
            .collect();
        assert_eq!(used, [30.0; 8]);
    }

    #[test]
    fn a_window_that_codex_stops_reporting_is_dropped() {
        let codex = |minutes, seen| Reading {
            agent: Agent::Codex,
            window_minutes: Some(minutes),
            ..five_hours(5.0, seen, 99, true)
        };
        let mut state = State::of(vec![codex(300, 0), codex(10_080, 0)], None);
        state.merge(State::of(vec![codex(10_080, 1)], None));
        assert_eq!(state.readings, [codex(10_080, 1)]);
    }
}
