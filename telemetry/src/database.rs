//! Opening one of our SQLite files: private, migrated, and safe beside other processes.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use reins_config::files::{open_lock, open_private, remove_if_present};
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

const PATIENCE: Duration = Duration::from_secs(10);

/// Opens `path` and runs those of `migrations` that it has not had; `user_version` counts them.
/// A file that is not a sound database is set aside, and a new one takes its place.
pub fn open(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let opened = match try_open(path, migrations) {
        Err(error) if is_corruption(&error) => replace_if_damaged(path, migrations),
        opened => opened,
    };
    opened.with_context(|| format!("cannot open {}", path.display()))
}

/// Checks the whole file, and sets it aside if it is damaged. Close other connections first.
pub fn replace_if_damaged(path: &Path, migrations: &[&str]) -> Result<Connection> {
    // Of several processes that find the damage, only the first may move the file.
    let lock = open_lock(&with_suffix(path, ".lock"))?;
    fs2::FileExt::lock_exclusive(&lock)?;
    let checked = try_open(path, migrations).and_then(|connection| {
        let verdict: String =
            connection.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0))?;
        Ok((verdict == "ok").then_some(connection))
    });
    match checked {
        Ok(Some(sound)) => Ok(sound),
        Err(error) if !is_corruption(&error) => Err(error),
        _ => set_aside(path).and_then(|_| try_open(path, migrations)),
    }
}

pub fn is_corruption(error: &anyhow::Error) -> bool {
    matches!(
        code_of(error),
        Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase)
    )
}

fn code_of(error: &anyhow::Error) -> Option<ErrorCode> {
    let sqlite = error
        .chain()
        .find_map(|cause| cause.downcast_ref::<rusqlite::Error>())?;
    sqlite.sqlite_error_code()
}

/// Renames a damaged database, which `sqlite3 FILE .recover` may still read, and returns its name.
pub fn set_aside(path: &Path) -> Result<PathBuf> {
    let suffix = format!(".corrupt-{}", reins_journal::now_ms());
    let aside = with_suffix(path, &suffix);
    let _ = fs::rename(with_suffix(path, "-wal"), with_suffix(&aside, "-wal"));
    remove_if_present(&with_suffix(path, "-shm"))?;
    fs::rename(path, &aside)?;
    tracing::warn!(
        "{} was damaged; it is kept as {}",
        path.display(),
        aside.display()
    );
    Ok(aside)
}

/// The databases in `folder` that were set aside.
pub fn damaged_copies(folder: &Path) -> Vec<PathBuf> {
    let files = fs::read_dir(folder).into_iter().flatten().flatten();
    files
        .filter(|file| file.file_name().to_string_lossy().contains(".db.corrupt-"))
        .map(|file| file.path())
        .collect()
}

/// For a folder that we may not write in, as inside an agent's sandbox. WAL needs its side files,
/// which exist only while a writer has the database open; without them the file is at rest.
pub(crate) fn open_read_only(path: &Path, migrations: &[&str]) -> Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI;
    let escaped: String = path
        .as_os_str()
        .as_encoded_bytes()
        .iter()
        .map(|byte| format!("%{byte:02x}"))
        .collect();
    let is_at_rest = !with_suffix(path, "-wal").exists();
    let connection = Connection::open_with_flags(
        format!("file:{escaped}?immutable={}", u8::from(is_at_rest)),
        flags,
    )?;
    version_of(&connection, migrations)?;
    Ok(connection)
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

fn try_open(path: &Path, migrations: &[&str]) -> Result<Connection> {
    // SQLite gives its side files the mode of the database. An existing file is not opened here,
    // because closing it would drop the locks of this process's other connections.
    if !path.exists() {
        open_private(path, File::options().append(true).create(true))?;
    }
    let mut connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_prepared_statement_cache_capacity(64);
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    let version = version_of(&connection, migrations)?;
    set_journal_mode(
        &connection,
        if is_on_network(path) { "delete" } else { "wal" },
    )?;
    connection
        .execute_batch("PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608;")?;
    if version < migrations.len() {
        let transaction = connection.transaction()?;
        for migration in &migrations[version_of(&transaction, migrations)?..] {
            transaction.execute_batch(migration)?;
        }
        transaction.pragma_update(None, "user_version", migrations.len())?;
        transaction.commit()?;
    }
    Ok(connection)
}

/// Refuses a database that a newer reins has migrated, before anything is written to it.
pub(crate) fn version_of(connection: &Connection, migrations: &[&str]) -> Result<usize> {
    let version: usize = connection.pragma_query_value(None, "user_version", |row| row.get(0))?;
    if version > migrations.len() {
        bail!(
            "it was written by a newer reins (format {version}; this one knows {}): upgrade reins",
            migrations.len()
        );
    }
    Ok(version)
}

/// The switch to WAL can ignore the busy timeout when many processes meet on a new file.
fn set_journal_mode(connection: &Connection, mode: &str) -> Result<()> {
    let deadline = Instant::now() + PATIENCE;
    loop {
        match connection.pragma_update(None, "journal_mode", mode) {
            Err(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && Instant::now() < deadline =>
            {
                std::thread::sleep(Duration::from_millis(5));
            }
            done => return Ok(done?),
        }
    }
}

/// WAL needs memory shared between all users of the file, which two machines do not have.
#[cfg(target_os = "linux")]
fn is_on_network(path: &Path) -> bool {
    const NFS: u32 = 0x6969;
    const SMB: u32 = 0x517b;
    const SMB2: u32 = 0xfe53_4d42;
    const CIFS: u32 = 0xff53_4d42;
    const AFS: u32 = 0x5346_414f;
    const KAFS: u32 = 0x6b41_4653;
    const CEPH: u32 = 0x00c3_6400;
    const LUSTRE: u32 = 0x0bd0_0bd0;
    const GPFS: u32 = 0x4750_4653;
    const PLAN9: u32 = 0x0102_1997;
    let network = [NFS, SMB, SMB2, CIFS, AFS, KAFS, CEPH, LUSTRE, GPFS, PLAN9];
    rustix::fs::statfs(path).is_ok_and(|system| network.contains(&(system.f_type as u32)))
}

#[cfg(not(target_os = "linux"))]
fn is_on_network(path: &Path) -> bool {
    const MNT_LOCAL: u64 = 0x1000;
    rustix::fs::statfs(path).is_ok_and(|system| system.f_flags as u64 & MNT_LOCAL == 0)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    const MIGRATIONS: [&str; 2] = [
        "CREATE TABLE t (a); INSERT INTO t VALUES (1);",
        "ALTER TABLE t ADD b;",
    ];

    fn rows(connection: &Connection) -> u32 {
        connection
            .query_row("SELECT count(*) FROM t", [], |row| row.get(0))
            .unwrap()
    }

    #[test]
    fn many_openers_migrate_a_new_file_once() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("data/x.db");
        std::thread::scope(|scope| {
            for _ in 0..32 {
                scope.spawn(|| assert_eq!(rows(&open(&path, &MIGRATIONS).unwrap()), 1));
            }
        });
        assert_eq!(
            fs::metadata(&path).unwrap().permissions().mode() & 0o777,
            0o600
        );
    }

    #[test]
    fn an_older_file_is_migrated_and_a_newer_one_left_alone() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("x.db");
        drop(open(&path, &MIGRATIONS[..1]).unwrap());
        assert_eq!(rows(&open(&path, &MIGRATIONS).unwrap()), 1);
        let before = fs::read(&path).unwrap();
        let refusal = open(&path, &MIGRATIONS[..1]).unwrap_err();
        assert!(format!("{refusal:#}").contains("newer reins"));
        assert_eq!(fs::read(&path).unwrap(), before);
    }

    #[test]
    fn a_damaged_file_is_kept_beside_a_new_one() {
        let dir = tempfile::tempdir().unwrap();
        let path = dir.path().join("x.db");
        fs::write(&path, [7; 5000]).unwrap();
        assert_eq!(rows(&open(&path, &MIGRATIONS).unwrap()), 1);
        let mut files = fs::read_dir(dir.path()).unwrap().flatten();
        assert!(files.any(|file| fs::read(file.path()).unwrap() == [7; 5000]));
    }
}
