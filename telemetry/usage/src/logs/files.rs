//! Finding session logs.

use std::fs::{File, Metadata};
use std::io::{self, Read};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use walkdir::WalkDir;

use crate::digest::Digest;
use crate::{Account, Accounts, Agent};

/// A folder that holds one account's logs.
#[derive(Clone, Debug)]
pub(crate) struct LogFolder {
    pub account: Account,
    pub path: PathBuf,
}

#[derive(Debug)]
pub(crate) struct LogFile<'a> {
    pub folder: &'a LogFolder,
    pub path: PathBuf,
    pub size: u64,
    /// Changes whenever the contents may have.
    pub signature: i64,
    /// When it was made, in Unix seconds. Of two files with the same lines, the older is the original.
    pub born: i64,
}

impl LogFolder {
    pub fn all(accounts: &Accounts) -> Vec<Self> {
        let of_account = |account: &Account| {
            let account = account.clone();
            account.log_folders().into_iter().map(move |path| Self {
                account: account.clone(),
                path,
            })
        };
        accounts.iter().flat_map(of_account).collect()
    }

    /// The logs at or under `start`, through symbolic links, and what could not be listed.
    pub fn find<'a>(
        &'a self,
        start: &Path,
        logs: &mut Vec<LogFile<'a>>,
        failures: &mut Vec<(PathBuf, io::Error)>,
    ) {
        let walk = WalkDir::new(start).follow_links(true).into_iter();
        for entry in walk.filter_entry(|entry| self.may_hold_logs(entry.path())) {
            let found = entry.and_then(|entry| {
                let is_log = entry.file_type().is_file() && self.is_log(entry.path());
                let metadata = is_log.then(|| entry.metadata()).transpose()?;
                Ok(metadata.map(|metadata| LogFile::new(self, entry.into_path(), &metadata)))
            });
            match found {
                Ok(log) => logs.extend(log),
                // A missing folder, a dangling link or a loop hides nothing.
                Err(error) => {
                    let path = error.path().unwrap_or(start).to_owned();
                    let denied = error
                        .into_io_error()
                        .filter(|cause| cause.kind() == io::ErrorKind::PermissionDenied);
                    failures.extend(denied.map(|cause| (path, cause)));
                }
            }
        }
    }

    /// Gemini keeps much else beside `<project>/chats`, some of it large.
    fn may_hold_logs(&self, path: &Path) -> bool {
        self.account.agent != Agent::Gemini
            || path
                .strip_prefix(&self.path)
                .is_ok_and(|inner| inner.iter().nth(1).is_none_or(|name| name == "chats"))
    }

    fn is_log(&self, path: &Path) -> bool {
        let name = path.as_os_str().as_encoded_bytes();
        name.ends_with(b".jsonl")
            || name.ends_with(b".jsonl.zst")
            || self.account.agent == Agent::Gemini && name.ends_with(b".json")
    }
}

impl<'a> LogFile<'a> {
    fn new(folder: &'a LogFolder, path: PathBuf, metadata: &Metadata) -> Self {
        let stamps = [
            metadata.mtime(),
            metadata.mtime_nsec(),
            metadata.ctime(),
            metadata.ctime_nsec(),
        ];
        let signature = stamps
            .into_iter()
            .fold(Digest::of(metadata.len().to_le_bytes()), Digest::and_number);
        let created = metadata
            .created()
            .ok()
            .and_then(|time| time.duration_since(UNIX_EPOCH).ok());
        let born = created
            .map_or(i64::MAX, |age| age.as_secs().cast_signed())
            .min(metadata.mtime());
        Self {
            folder,
            path,
            size: metadata.len(),
            signature: signature.finish(),
            born,
        }
    }

    pub fn agent(&self) -> Agent {
        self.folder.account.agent
    }

    pub fn is_compressed(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| extension == "zst")
    }

    /// One JSON document, not one record a line.
    pub fn is_document(&self) -> bool {
        self.path
            .extension()
            .is_some_and(|extension| extension == "json")
    }

    /// The file's name without its extensions.
    pub fn stem(&self) -> String {
        let name = self.path.file_name().unwrap_or_default().to_string_lossy();
        name.split_once(".json")
            .map_or(&*name, |(stem, _)| stem)
            .to_owned()
    }

    /// The names between the log folder and the file.
    pub fn parents(&self) -> Vec<String> {
        let inner = self
            .path
            .parent()
            .and_then(|parent| parent.strip_prefix(&self.folder.path).ok());
        inner
            .into_iter()
            .flatten()
            .map(|name| name.to_string_lossy().into_owned())
            .collect()
    }

    /// The text in `file`, which is this log, from its current position.
    pub fn text<'f>(&self, file: &'f File) -> io::Result<Box<dyn Read + 'f>> {
        Ok(if self.is_compressed() {
            Box::new(zstd::Decoder::new(file)?)
        } else {
            Box::new(file)
        })
    }
}
