//! Forgetting history for good, although the logs still hold it.
//!
//! A forgotten request keeps its key and nothing else, which keeps out its copies in resumed and
//! forked sessions. A rule in a file of its own covers logs read later, even by a new index.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use reins_config::Paths;
use reins_config::files::{read_optional, write_atomic};
use serde::{Deserialize, Serialize};

use super::Index;
use super::quarters::Tally;
use crate::digest::Digest;

/// What to forget: the requests that meet every condition given.
#[derive(Clone, Copy, Debug, Default)]
pub struct Forget<'a> {
    /// A project's root.
    pub project: Option<&'a Path>,
    pub session: Option<&'a str>,
    pub before: Option<Timestamp>,
}

/// The time before which history is forgotten, by a digest of the project and session meant.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(transparent)]
pub(crate) struct Forgotten(BTreeMap<i64, i64>);

impl Forgotten {
    fn path(paths: &Paths) -> PathBuf {
        paths.data_dir.join("usage-forgotten.json")
    }

    fn key(project: Option<&str>, session: Option<&str>) -> i64 {
        let with = |digest: Digest, name: Option<&str>| {
            digest
                .and([u8::from(name.is_some())])
                .and(name.unwrap_or_default())
        };
        with(with(Digest::of(""), project), session).finish()
    }

    pub fn load(paths: &Paths) -> Result<Self> {
        let path = Self::path(paths);
        let load = || -> Result<Self> {
            Ok(read_optional(&path, 64 << 20)?
                .map(|text| serde_json::from_slice(&text))
                .transpose()?
                .unwrap_or_default())
        };
        load().with_context(|| {
            format!(
                "cannot read {}; without it, forgotten history may come back",
                path.display()
            )
        })
    }

    /// Whatever this session did in this project before the returned time is forgotten.
    pub fn before_ms(&self, project: &str, session: &str) -> i64 {
        let rules = [
            (None, None),
            (Some(project), None),
            (None, Some(session)),
            (Some(project), Some(session)),
        ];
        let times = rules
            .into_iter()
            .filter_map(|(project, session)| self.0.get(&Self::key(project, session)));
        times.copied().max().unwrap_or(i64::MIN)
    }
}

impl Index {
    /// The roots of all projects that have usage.
    pub fn projects(&self) -> Result<Vec<String>> {
        let mut statement = self
            .connection
            .prepare("SELECT DISTINCT project FROM origins WHERE project != ''")?;
        Ok(statement
            .query_map([], |row| row.get(0))?
            .collect::<Result<_, _>>()?)
    }

    /// Returns how many requests were forgotten. Later activity is counted again.
    pub fn forget(&mut self, what: Forget) -> Result<u64> {
        self.refresh(&mut |_| {})?;
        let _lock = self.lock()?;
        let project = what.project.map(Path::to_string_lossy);
        let before_ms = what.before.map_or(i64::MAX, Timestamp::as_millisecond);

        let mut rules = Forgotten::load(&self.paths)?;
        let rule = rules
            .0
            .entry(Forgotten::key(project.as_deref(), what.session))
            .or_insert(i64::MIN);
        *rule = before_ms
            .min(Timestamp::now().as_millisecond() + 1)
            .max(*rule);
        write_atomic(&Forgotten::path(&self.paths), &serde_json::to_vec(&rules)?)?;

        let transaction = self.connection.unchecked_transaction()?;
        let count = transaction.execute(
            "UPDATE requests SET time_ms = 0, origin = NULL, input = 0, output = 0, cache_creation = 0, cache_read = 0,
                 hour_cache = 0, logged_cost = NULL, flags = 8, file_born = 0
             WHERE time_ms < ?3 AND origin IN
                 (SELECT id FROM origins WHERE project = coalesce(?1, project) AND session = coalesce(?2, session))",
            (project.as_deref(), what.session, before_ms),
        )?;
        Tally::new(&transaction, &self.prices).rebuild()?;
        transaction.execute(
            "DELETE FROM origins WHERE id NOT IN (SELECT origin FROM quarters)",
            [],
        )?;
        transaction.execute(
            "UPDATE basis SET digest = 0 WHERE digest != ?",
            [self.basis],
        )?;
        transaction.commit()?;
        self.purge_deleted()?;
        Ok(count as u64)
    }

    /// Rewrites the file, so that deleted names linger neither in free pages nor in the log.
    pub(super) fn purge_deleted(&self) -> Result<()> {
        self.connection.execute_batch("VACUUM")?;
        Ok(self
            .connection
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?)
    }
}
