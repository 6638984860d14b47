//! The index of all logs: `usage.db`. It is a file of its own, so that a long first build never
//! holds up the recording of tool calls.

mod build;
mod forget;
mod lineage;
mod origins;
mod quarters;
mod refresh;
mod requests;
mod writer;

use std::fs::File;
use std::path::PathBuf;

use anyhow::Result;
use reins_config::Paths;
use reins_telemetry::database;
use rusqlite::Connection;

pub use self::forget::Forget;
pub(crate) use self::forget::Forgotten;
pub(crate) use self::origins::{Origin, Places};
pub(crate) use self::quarters::Slice;
pub use self::refresh::{Problem, Progress, Refreshed};
use crate::digest::Digest;
use crate::lock::wait_for_lock;
use crate::logs::files::LogFolder;
use crate::prices::Prices;
use crate::{Accounts, Settings};

const MIGRATIONS: [&str; 1] = [include_str!("../../migrations/001_index.sql")];
const FILE_NAME: &str = "usage.db";

/// An open index. Any number of processes may have it open; they take turns to write.
pub struct Index {
    pub(crate) connection: Connection,
    pub(crate) paths: Paths,
    pub(crate) folders: Vec<LogFolder>,
    pub(crate) excluded: Vec<PathBuf>,
    prices: Prices,
    /// A digest of the prices and exclusions.
    basis: i64,
}

impl Index {
    /// Opens the index as it stands, without reading any log. Usage in the `excluded` folders is
    /// counted under no project, branch or session name.
    pub fn open(
        paths: &Paths,
        settings: &Settings,
        accounts: &Accounts,
        excluded: &[PathBuf],
    ) -> Result<Self> {
        let spellings = |folder: PathBuf| [crate::accounts::resolved(&folder), folder];
        let excluded: Vec<_> = excluded
            .iter()
            .flat_map(|folder| spellings(paths.expand(folder)))
            .collect();
        let prices = Prices(settings.prices.clone());
        let with_folder =
            |basis: Digest, folder: &PathBuf| basis.and_number(Digest::of_path(folder).finish());
        Ok(Self {
            connection: database::open(&paths.data_dir.join(FILE_NAME), &MIGRATIONS)?,
            paths: paths.clone(),
            folders: LogFolder::all(accounts),
            basis: excluded.iter().fold(prices.digest(), with_folder).finish(),
            excluded,
            prices,
        })
    }

    /// The folders whose changes, at any depth, [`refresh_paths`](Self::refresh_paths) wants to
    /// hear of. Some may not exist yet.
    pub fn watch_roots(&self) -> Vec<PathBuf> {
        self.folders
            .iter()
            .map(|folder| folder.path.clone())
            .collect()
    }

    /// Runs `work`. If that finds the database damaged, sets it aside and runs `work` on a new one.
    pub fn repairing<T>(&mut self, mut work: impl FnMut(&mut Self) -> Result<T>) -> Result<T> {
        match work(self) {
            Err(error) if database::is_corruption(&error) => {
                self.connection = Connection::open_in_memory()?;
                let path = self.paths.data_dir.join(FILE_NAME);
                self.connection = database::replace_if_damaged(&path, &MIGRATIONS)?;
                work(self)
            }
            done => done,
        }
    }

    /// Waits for the right to write, which lasts until the file is dropped.
    fn lock(&self) -> Result<File> {
        wait_for_lock(&self.paths.data_dir.join("usage.lock"))
    }
}
