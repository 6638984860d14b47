//! Which logs have changed, as the kernel tells it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use notify::{Config, Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher};

/// With more changed files than this, looking at all of them is no slower.
const MAX_PATHS: usize = 1000;

#[derive(Default)]
pub struct Changed {
    pub paths: BTreeSet<PathBuf>,
    /// Something may have changed that is not in `paths`.
    pub unknown: bool,
}

pub struct Changes {
    watcher: Option<RecommendedWatcher>,
    /// Each root, and whether it is being watched.
    roots: Vec<(PathBuf, bool)>,
    pending: Arc<Mutex<Changed>>,
}

impl Changes {
    pub fn new(roots: Vec<PathBuf>) -> Self {
        let pending = Arc::new(Mutex::new(Changed::default()));
        let shared = Arc::clone(&pending);
        let note = move |event: notify::Result<Event>| {
            let mut changed = shared.lock().unwrap_or_else(PoisonError::into_inner);
            match event {
                Ok(event) if !event.need_rescan() && changed.paths.len() < MAX_PATHS => {
                    changed.paths.extend(event.paths);
                }
                _ => changed.unknown = true,
            }
        };
        // Our own reading of a log must not count as a change.
        let watcher = RecommendedWatcher::new(
            note,
            Config::default().with_event_kinds(EventKindMask::CORE),
        );
        let roots = roots.into_iter().map(|root| (root, false)).collect();
        Self {
            watcher: watcher.ok(),
            roots,
            pending,
        }
    }

    /// What has changed since the last call. A root that cannot be watched is always `unknown`.
    pub fn take(&mut self) -> Changed {
        let mut changed =
            std::mem::take(&mut *self.pending.lock().unwrap_or_else(PoisonError::into_inner));
        for (root, watched) in &mut self.roots {
            // An event on the root itself means that it was removed or replaced.
            *watched &= !changed.paths.contains(root);
            if !*watched && root.is_dir() {
                let watcher = self.watcher.as_mut();
                *watched = watcher.is_some_and(|w| w.watch(root, RecursiveMode::Recursive).is_ok());
                changed.unknown = true;
            }
        }
        changed
    }
}
