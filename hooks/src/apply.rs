//! Putting our entries into an agent's settings file, and taking them out again.
//!
//! Each change is planned in memory, noted in the ledger, written all at once and read back.

mod document;
mod ledger;

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, io};

use anyhow::{Context, Result, bail, ensure};
use reins_config::Paths;
use reins_config::files::{read_optional, write_atomic};

pub use self::document::Document;
use self::ledger::{Layout, Ledger, Ownership};

const MAX_FILE_BYTES: u64 = 16 << 20;
/// The agent may be saving the file at this moment.
const ATTEMPTS: u32 = 4;
const RETRY_AFTER: Duration = Duration::from_millis(30);

/// What one adapter wants in a file. Both steps change nothing when run again.
pub trait Entries {
    fn add(&self, document: &mut Document) -> Result<()>;
    fn remove(&self, document: &mut Document) -> Result<()>;
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Direction {
    Apply,
    Revert,
}

/// A file's text before and after. `None` is no file.
#[derive(Debug)]
pub struct Change {
    pub before: Option<String>,
    pub after: Option<String>,
    /// What the ledger is to say afterwards.
    ownership: Option<Ownership>,
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.before == self.after
    }

    pub fn unified_diff(&self, name: &str) -> String {
        let [before, after] =
            [&self.before, &self.after].map(|text| text.as_deref().unwrap_or_default());
        similar::TextDiff::from_lines(before, after)
            .unified_diff()
            .header(name, name)
            .to_string()
    }
}

/// Works out the change, and writes nothing.
pub fn plan(
    paths: &Paths,
    file: &Path,
    entries: &dyn Entries,
    direction: Direction,
) -> Result<Change> {
    let target = resolve(file)?;
    let known = Ledger::new(paths).ownership(&target)?;
    let mut attempt = 1;
    loop {
        let planned =
            read(&target).and_then(|before| plan_text(before, known.clone(), entries, direction));
        let may_be_half_saved = planned
            .as_ref()
            .map_or(true, |change| change.before.as_deref() == Some(""));
        if !may_be_half_saved || attempt == ATTEMPTS {
            return planned.with_context(|| format!("{} was left alone", file.display()));
        }
        attempt += 1;
        std::thread::sleep(RETRY_AFTER);
    }
}

/// Makes the change, and returns it.
pub fn carry_out(
    paths: &Paths,
    file: &Path,
    entries: &dyn Entries,
    direction: Direction,
) -> Result<Change> {
    let ledger = Ledger::new(paths);
    let _lock = ledger.lock()?;
    let target = resolve(file)?;
    for _ in 0..ATTEMPTS {
        let mut change = plan(paths, file, entries, direction)?;
        if change.is_empty() && direction == Direction::Apply {
            return Ok(change);
        }
        let known = ledger.ownership(&target)?;
        if !change.is_empty()
            && fs::metadata(&target).is_ok_and(|metadata| metadata.permissions().readonly())
        {
            bail!(
                "{} is read-only; `reins diff` shows what to change where it is made",
                file.display()
            );
        }
        // The ledger is written before the file and cleared after it, so it never knows too little.
        if let Some(ownership) = &mut change.ownership {
            let missing = target
                .ancestors()
                .skip(1)
                .take_while(|folder| !folder.exists());
            ownership
                .created_folders
                .extend(missing.map(Path::to_owned));
            ledger.set(&target, Some(ownership))?;
        }
        let written = match read(&target) {
            Ok(current) if current == change.before => write(&target, &change).map(|()| true),
            other => other.map(|_| false),
        };
        if !matches!(written, Ok(true)) {
            ledger.set(&target, known.as_ref())?;
            written.with_context(|| {
                format!(
                    "cannot write {}; `reins diff` shows the change",
                    file.display()
                )
            })?;
            continue;
        }
        ensure!(
            read(&target)? == change.after,
            "another program changed {} at the same moment; run this again",
            file.display()
        );
        if direction == Direction::Revert {
            for folder in known.iter().flat_map(|known| &known.created_folders) {
                // Fails, as it should, once the agent has put files of its own there.
                let _ = fs::remove_dir(folder);
            }
            ledger.set(&target, None)?;
        }
        return Ok(change);
    }
    bail!(
        "{} keeps changing; close the program that is writing it and run this again",
        file.display()
    )
}

pub(crate) fn read_value(file: &Path) -> Result<serde_json::Value> {
    Ok(Document::parse(&read(file)?.unwrap_or_default())?.value())
}

fn plan_text(
    before: Option<String>,
    known: Option<Ownership>,
    entries: &dyn Entries,
    direction: Direction,
) -> Result<Change> {
    let mut ownership = known.unwrap_or_default();
    let original = match &before {
        Some(text) => without_ours(text, &ownership, entries)?,
        None => None,
    };
    if direction == Direction::Revert {
        return Ok(Change {
            before,
            after: original,
            ownership: None,
        });
    }
    let mut document = Document::parse(before.as_deref().unwrap_or_default())?;
    entries.add(&mut document)?;
    let after = document.text();
    Document::parse(&after).context("the edited text does not parse")?;
    ownership.created_file = original.is_none();
    ownership.created_containers.extend(document.created);
    ownership.layout = Layout::between(
        &stripped(&after, &ownership, entries)?.text(),
        &original.unwrap_or_default(),
    );
    Ok(Change {
        before,
        after: Some(after),
        ownership: Some(ownership),
    })
}

/// The file as it would be had reins never touched it.
fn without_ours(
    text: &str,
    ownership: &Ownership,
    entries: &dyn Entries,
) -> Result<Option<String>> {
    let document = stripped(text, ownership, entries)?;
    let stripped = document.text();
    if ownership.created_file && stripped.split_whitespace().collect::<String>() == "{}" {
        return Ok(None);
    }
    if document.value() == Document::parse(text)?.value() {
        return Ok(Some(text.to_owned()));
    }
    Ok(Some(
        ownership.layout.restore(&stripped).unwrap_or(stripped),
    ))
}

fn stripped(text: &str, ownership: &Ownership, entries: &dyn Entries) -> Result<Document> {
    let mut document = Document::parse(text)?;
    entries.remove(&mut document)?;
    // The set is ordered, so in reverse each container comes before the one that holds it.
    for container in ownership.created_containers.iter().rev() {
        let path: Vec<_> = container.iter().map(String::as_str).collect();
        if document.is_empty(&path) {
            document.remove(&path)?;
        }
    }
    Ok(document)
}

fn read(file: &Path) -> Result<Option<String>> {
    let bytes = read_optional(file, MAX_FILE_BYTES)?;
    bytes
        .map(String::from_utf8)
        .transpose()
        .context("it is not UTF-8 text")
}

fn write(target: &Path, change: &Change) -> Result<()> {
    match &change.after {
        _ if change.is_empty() => Ok(()),
        Some(text) => Ok(write_atomic(target, text.as_bytes())?),
        None => Ok(fs::remove_file(target)?),
    }
}

/// Where `path` leads, also through a link to what does not exist yet: a link is never replaced.
fn resolve(path: &Path) -> io::Result<PathBuf> {
    let path = std::path::absolute(path)?;
    match (path.canonicalize(), path.parent().zip(path.file_name())) {
        (Err(error), Some((folder, name))) if error.kind() == io::ErrorKind::NotFound => {
            match fs::read_link(&path) {
                Ok(link) => resolve(&folder.join(link)),
                Err(_) => Ok(resolve(folder)?.join(name)),
            }
        }
        (resolved, _) => resolved,
    }
}

#[cfg(test)]
mod tests;
