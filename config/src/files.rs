//! Files and folders that are private from their creation.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use atomic_write_file::AtomicWriteFile;

/// Creates `path` and its missing parents with mode 0700.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Opens `path`, creating it with mode 0600 if `options` ask for that, and its folder if need be.
pub fn open_private(path: &Path, options: &mut OpenOptions) -> io::Result<File> {
    match (options.mode(0o600).open(path), path.parent()) {
        (Err(error), Some(folder)) if error.kind() == ErrorKind::NotFound => {
            create_private_dir(folder)?;
            options.open(path)
        }
        (opened, _) => opened,
    }
}

/// Opens a file that exists only to be locked.
pub fn open_lock(path: &Path) -> io::Result<File> {
    open_private(path, File::options().read(true).write(true).create(true))
}

/// Replaces `path` all at once and durably. An existing file keeps its mode; a new one gets 0600.
/// A symbolic link is replaced, not followed.
pub fn write_atomic(path: &Path, contents: &[u8]) -> io::Result<()> {
    if let Some(folder) = path.parent() {
        create_private_dir(folder)?;
    }
    let mut file = AtomicWriteFile::options().mode(0o600).open(path)?;
    file.write_all(contents)?;
    file.commit()
}

/// The bytes of `path`, or `None` if there is no such file. Refuses more than `limit` bytes.
pub fn read_optional(path: &Path, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let metadata = match fs::metadata(path) {
        Ok(metadata) => metadata,
        Err(error) if is_absent(&error) => return Ok(None),
        Err(error) => return Err(error),
    };
    if metadata.len() > limit {
        return Err(io::Error::other(format!("larger than {limit} bytes")));
    }
    let mut bytes = Vec::with_capacity(metadata.len() as usize + 1);
    File::open(path)?.take(limit).read_to_end(&mut bytes)?;
    Ok(Some(bytes))
}

/// Removes a file, and says whether there was one.
pub fn remove_if_present(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if is_absent(&error) => Ok(false),
        Err(error) => Err(error),
    }
}

/// Removes the files in `folder` whose names start with `prefix` and that were last written `age` ago.
pub fn remove_older_than(folder: &Path, prefix: &str, age: Duration) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let written = entry
            .metadata()
            .and_then(|metadata| metadata.modified())
            .ok();
        let is_old = written.and_then(|written| written.elapsed().ok()) > Some(age);
        if is_old
            && entry
                .file_name()
                .as_encoded_bytes()
                .starts_with(prefix.as_bytes())
        {
            let _ = fs::remove_file(entry.path());
        }
    }
}

fn is_absent(error: &io::Error) -> bool {
    matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory)
}
