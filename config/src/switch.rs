//! `reins off` and `reins on`. Hot paths look at these files on every call, so a change reaches
//! open sessions at once.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::files::{remove_if_present, write_atomic};
use crate::{Paths, name_for_path};

pub struct Switch {
    dir: PathBuf,
}

impl Switch {
    pub fn new(paths: &Paths) -> Self {
        Self {
            dir: paths.data_dir.join("off"),
        }
    }

    /// Whether reins is off everywhere, or for the project whose root is `project`.
    pub fn is_off(&self, project: Option<&Path>) -> bool {
        // Outside git each folder is its own project, and one that is off covers those below it.
        let covering = |root: &Path| {
            root.ancestors()
                .take(if root.join(".git").exists() {
                    1
                } else {
                    usize::MAX
                })
                .any(|folder| self.marker(Some(folder)).exists())
        };
        self.dir.exists() && (self.marker(None).exists() || project.is_some_and(covering))
    }

    /// Switches one project, or with `None` everything.
    pub fn set_off(&self, project: Option<&Path>, off: bool) -> io::Result<()> {
        let marker = self.marker(project);
        if off {
            let root = project.unwrap_or(Path::new(""));
            write_atomic(&marker, root.as_os_str().as_encoded_bytes())
        } else {
            remove_if_present(&marker).map(drop)
        }
    }

    pub fn projects_off(&self) -> Vec<PathBuf> {
        let markers = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let roots = markers.filter_map(|marker| fs::read_to_string(marker.path()).ok());
        let mut roots: Vec<_> = roots
            .filter(|root| !root.is_empty())
            .map(PathBuf::from)
            .collect();
        roots.sort();
        roots
    }

    fn marker(&self, project: Option<&Path>) -> PathBuf {
        self.dir
            .join(project.map_or_else(|| "all".into(), name_for_path))
    }
}
