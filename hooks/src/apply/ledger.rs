//! The ownership ledger: for each file that reins edited, what `revert` needs beyond the file itself.
//!
//! It holds no copy of the user's file, which may have API keys in it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use reins_config::files::{open_lock, read_optional, remove_if_present, write_atomic};
use reins_config::{Paths, name_for_path, stable_hash};
use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};

const FORMAT: u32 = 1;

pub struct Ledger(PathBuf);

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Ownership {
    pub created_file: bool,
    /// The deepest first.
    pub created_folders: Vec<PathBuf>,
    pub created_containers: BTreeSet<Vec<String>>,
    pub layout: Layout,
}

#[derive(Serialize, Deserialize)]
struct Page {
    format: u32,
    file: PathBuf,
    ownership: Ownership,
}

impl Ledger {
    pub fn new(paths: &Paths) -> Self {
        Self(paths.data_dir.join("ledger"))
    }

    /// Keeps other runs of `apply` and `revert` out while it is held.
    pub fn lock(&self) -> Result<File> {
        let lock = open_lock(&self.0.join("lock"))
            .with_context(|| format!("cannot write in {}", self.0.display()))?;
        fs2::FileExt::lock_exclusive(&lock)?;
        Ok(lock)
    }

    pub fn ownership(&self, file: &Path) -> Result<Option<Ownership>> {
        let path = self.page(file);
        let Some(bytes) = read_optional(&path, super::MAX_FILE_BYTES)? else {
            return Ok(None);
        };
        let damaged = || {
            format!(
                "{} is damaged; delete it, and reins will find its entries without it",
                path.display()
            )
        };
        let page: serde_json::Value = serde_json::from_slice(&bytes).with_context(damaged)?;
        ensure!(
            page["format"].as_u64() <= Some(FORMAT.into()),
            "{} was written by a newer reins: upgrade reins",
            path.display()
        );
        Ok(Some(
            Page::deserialize(page).with_context(damaged)?.ownership,
        ))
    }

    pub fn set(&self, file: &Path, ownership: Option<&Ownership>) -> Result<()> {
        let path = self.page(file);
        let written = match ownership.cloned() {
            Some(ownership) => write_atomic(
                &path,
                &serde_json::to_vec(&Page {
                    format: FORMAT,
                    file: file.to_owned(),
                    ownership,
                })?,
            ),
            None => remove_if_present(&path).map(drop),
        };
        written.with_context(|| format!("cannot write {}", path.display()))
    }

    fn page(&self, file: &Path) -> PathBuf {
        self.0.join(name_for_path(file) + ".json")
    }
}

/// What removing our entries does not undo: an object that was on one line stays spread out.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Layout {
    /// Of the text that `splices` apply to.
    hash: u64,
    /// A range of characters and what to put there, in ascending order.
    splices: Vec<(usize, usize, String)>,
}

impl Layout {
    pub fn between(stripped: &str, original: &str) -> Self {
        let [from, to] = [stripped, original].map(|text| text.chars().collect::<Vec<_>>());
        let steps = capture_diff_slices(Algorithm::Myers, &from, &to)
            .into_iter()
            .map(|step| step.as_tag_tuple());
        let changes = steps.filter(|(tag, ..)| *tag != DiffTag::Equal);
        Self {
            hash: stable_hash(stripped.as_bytes()),
            splices: changes
                .map(|(_, old, new)| (old.start, old.end, to[new].iter().collect()))
                .collect(),
        }
    }

    /// The original bytes, or `None` if the user has edited the file since.
    pub fn restore(&self, stripped: &str) -> Option<String> {
        (stable_hash(stripped.as_bytes()) == self.hash).then_some(())?;
        let characters: Vec<_> = stripped.chars().collect();
        let (mut restored, mut copied) = (String::new(), 0);
        for (start, end, text) in &self.splices {
            restored.extend(characters.get(copied..*start)?);
            restored.push_str(text);
            copied = *end;
        }
        restored.extend(characters.get(copied..)?);
        Some(restored)
    }
}
