//! The writer's side. It never waits for a lock, and a line survives `kill -9` once `append` returns.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use fs2::FileExt;
use reins_config::files::{open_lock, open_private};

use crate::Record;

/// The folder of one journal: the file that is appended to, and segments sealed for draining.
#[derive(Debug, Clone)]
pub struct Journal {
    pub(crate) dir: PathBuf,
}

impl Journal {
    pub fn new(dir: PathBuf) -> Self {
        Self { dir }
    }

    pub fn dir(&self) -> &Path {
        &self.dir
    }

    pub(crate) fn current(&self) -> PathBuf {
        self.dir.join("current.jsonl")
    }

    /// Redacts `records` and appends them in one write.
    pub fn append(&self, records: impl IntoIterator<Item = Record>) -> io::Result<()> {
        // The leading newline ends whatever a writer on a full disk left half written.
        let mut lines = vec![b'\n'];
        for mut record in records {
            record.scrub();
            serde_json::to_writer(&mut lines, &record)?;
            lines.push(b'\n');
        }
        let path = self.current();
        // A drain renames the file and then locks it. So a writer whose shared lock is granted
        // while the name still leads to its file is sure to be read; any other starts again.
        for _ in 0..100 {
            let mut options = File::options();
            options
                .append(true)
                .create(true)
                .custom_flags(libc::O_NOFOLLOW | libc::O_NONBLOCK);
            let mut file = open_private(&path, &mut options)?;
            match FileExt::try_lock_shared(&file) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => continue,
                locked => locked?,
            }
            let inode = file.metadata()?.ino();
            if fs::symlink_metadata(&path).is_ok_and(|named| named.ino() == inode) {
                return file.write_all(&lines);
            }
        }
        Err(io::Error::other("the journal stays locked"))
    }

    /// The lock that a background drain holds, if none holds it now.
    pub fn claim_drain(&self) -> Option<File> {
        let lock = open_lock(&self.dir.join("background.lock")).ok()?;
        lock.try_lock_exclusive().ok().map(|()| lock)
    }

    /// Notes a journal that sandboxed commands write to, so that readers of this one drain it too.
    pub fn register_spool(&self, spool: &Journal) -> io::Result<()> {
        let link = self
            .spool_list()
            .join(reins_config::name_for_path(&spool.dir));
        if !link.is_symlink() {
            reins_config::files::create_private_dir(&self.spool_list())?;
            std::os::unix::fs::symlink(&spool.dir, link)?;
        }
        Ok(())
    }

    /// The registered spools that exist and are this user's alone. Others are dropped from the list.
    pub fn spools(&self) -> Vec<Journal> {
        let links = fs::read_dir(self.spool_list())
            .into_iter()
            .flatten()
            .flatten();
        let spools = links.filter_map(|link| {
            let dir = fs::read_link(link.path()).ok()?;
            if !dir.ancestors().nth(2).is_some_and(Path::exists) {
                let _ = fs::remove_file(link.path());
            }
            let folder = fs::symlink_metadata(&dir).ok()?;
            let ours = folder.is_dir() && folder.uid() == rustix::process::geteuid().as_raw();
            (ours && folder.mode() & 0o022 == 0).then(|| Journal::new(dir))
        });
        spools.collect()
    }

    fn spool_list(&self) -> PathBuf {
        self.dir.join("spools")
    }
}
