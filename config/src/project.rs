//! Which project a folder belongs to, read from git's own files: starting `git` would cost more
//! than a whole hook.

use std::fs;
use std::path::{Path, PathBuf};

use crate::files::read_optional;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Project {
    /// The repository's main work tree, also for a folder in one of its linked worktrees.
    /// Outside git, the nearest folder with `.reins`, else the folder itself.
    pub root: PathBuf,
    /// The nearest folder with `.git` or `.reins`, where the project's settings are.
    pub settings_root: Option<PathBuf>,
    /// `None` outside git and on a detached head.
    pub branch: Option<String>,
}

impl Project {
    pub fn containing(folder: &Path) -> Self {
        let mut settings_root = None;
        for candidate in folder.ancestors() {
            if let Some(git_dir) = git_dir_of(candidate) {
                return Self {
                    root: main_work_tree(&git_dir).unwrap_or_else(|| candidate.to_owned()),
                    settings_root: settings_root.or_else(|| Some(candidate.to_owned())),
                    branch: branch_of(&git_dir),
                };
            }
            if settings_root.is_none() && candidate.join(".reins").is_dir() {
                settings_root = Some(candidate.to_owned());
            }
        }
        Self {
            root: settings_root.clone().unwrap_or_else(|| folder.to_owned()),
            settings_root,
            branch: None,
        }
    }

    pub fn settings_file(&self) -> Option<PathBuf> {
        Some(self.settings_root.as_ref()?.join(".reins/config.yaml"))
    }
}

fn git_dir_of(work_tree: &Path) -> Option<PathBuf> {
    let dot_git = work_tree.join(".git");
    if fs::metadata(&dot_git).ok()?.is_dir() {
        return Some(dot_git);
    }
    Some(work_tree.join(read_line(&dot_git)?.strip_prefix("gitdir: ")?))
}

/// Only a linked worktree has `commondir`. A submodule has none, and is a project of its own.
fn main_work_tree(git_dir: &Path) -> Option<PathBuf> {
    let common = git_dir.join(read_line(&git_dir.join("commondir"))?);
    let common = common.canonicalize().ok()?;
    if common.ends_with(".git") {
        common.parent().map(Path::to_owned)
    } else {
        Some(common)
    }
}

fn branch_of(git_dir: &Path) -> Option<String> {
    let head = read_line(&git_dir.join("HEAD"))?;
    let branch = head.strip_prefix("ref: refs/heads/")?;
    // A reftable repository keeps this placeholder in HEAD.
    (branch != ".invalid").then(|| branch.to_owned())
}

fn read_line(path: &Path) -> Option<String> {
    // Opening a named pipe would block.
    let bytes = path.is_file().then(|| read_optional(path, 8192))?.ok()??;
    Some(String::from_utf8(bytes).ok()?.trim_end().to_owned())
}
