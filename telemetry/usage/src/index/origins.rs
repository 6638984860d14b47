//! The names that requests are filed under.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use anyhow::Result;
use reins_config::Project;
use rusqlite::{Connection, OptionalExtension, params};

use super::Index;
use crate::Agent;
use crate::accounts::resolved;
use crate::logs::Speaker;

/// Unknown and excluded names are empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Origin {
    pub agent: Agent,
    pub session: String,
    pub project: String,
    pub branch: String,
    pub model: String,
    pub context_window: u64,
}

impl Origin {
    pub fn load(connection: &Connection, id: i64) -> Result<Self> {
        let sql = "SELECT agent, session, project, branch, model, context_window FROM origins WHERE id = ?";
        let mut statement = connection.prepare_cached(sql)?;
        let (agent, session, project, branch, model, context_window): (String, _, _, _, _, _) =
            statement.query_row([id], |row| row.try_into())?;
        let agent = agent.parse().map_err(anyhow::Error::msg)?;
        Ok(Self {
            agent,
            session,
            project,
            branch,
            model,
            context_window,
        })
    }

    /// Its id, under which it is stored if it is new.
    pub(super) fn intern(&self, connection: &Connection) -> Result<i64> {
        let values = params![
            self.agent.name(),
            self.session,
            self.project,
            self.branch,
            self.model,
            self.context_window
        ];
        let find = "SELECT id FROM origins
            WHERE (agent, session, project, branch, model, context_window) = (?, ?, ?, ?, ?, ?)";
        let add = "INSERT INTO origins (agent, session, project, branch, model, context_window)
            VALUES (?, ?, ?, ?, ?, ?)";
        Ok(
            match connection
                .prepare_cached(find)?
                .query_row(values, |row| row.get(0))
                .optional()?
            {
                Some(id) => id,
                None => connection.prepare_cached(add)?.insert(values)?,
            },
        )
    }
}

/// Turns the folders that logs name into projects.
pub(crate) struct Places<'a> {
    excluded: &'a [PathBuf],
    projects: HashMap<String, Option<String>>,
}

impl<'a> Places<'a> {
    pub fn new(excluded: &'a [PathBuf]) -> Self {
        Self {
            excluded,
            projects: HashMap::new(),
        }
    }

    /// `None` for an excluded folder.
    pub fn project(&mut self, folder: &str) -> Option<String> {
        if let Some(known) = self.projects.get(folder) {
            return known.clone();
        }
        let path = Path::new(folder);
        let real = if path.is_absolute() {
            resolved(path)
        } else {
            path.to_owned()
        };
        let root = if real.is_absolute() {
            Project::containing(&real).root
        } else {
            real.clone()
        };
        let hidden = [path, &real, &root]
            .into_iter()
            .any(|place| self.is_excluded(place));
        let project = (!hidden).then(|| root.to_string_lossy().into_owned());
        self.projects.insert(folder.to_owned(), project.clone());
        project
    }

    fn is_excluded(&self, place: &Path) -> bool {
        // Where a line names no folder, Claude Code's spelling of it as one word stands in.
        let slug = |path: &Path| {
            path.to_string_lossy()
                .replace(|letter: char| !letter.is_ascii_alphanumeric(), "-")
                + "-"
        };
        self.excluded.iter().any(|folder| {
            place.starts_with(folder)
                || place.is_relative() && slug(place).starts_with(&slug(folder))
        })
    }

    pub(super) fn origin(&mut self, speaker: &Speaker) -> Origin {
        let project = self.project(&speaker.folder);
        let unless_excluded = |name: &String| {
            if project.is_some() {
                name.clone()
            } else {
                String::new()
            }
        };
        Origin {
            agent: speaker.agent,
            session: unless_excluded(&speaker.session),
            branch: unless_excluded(&speaker.branch),
            project: project.unwrap_or_default(),
            model: speaker.model.clone(),
            context_window: speaker.context_window,
        }
    }
}

impl Index {
    /// Removes the names of projects that were indexed before they were excluded, and says if any were.
    pub(super) fn erase_excluded(&self) -> Result<bool> {
        let (places, mut projects) = (Places::new(&self.excluded), self.projects()?);
        projects.retain(|project| places.is_excluded(Path::new(project)));
        let erase = "UPDATE origins SET session = '', project = '', branch = '' WHERE project = ?";
        for project in &projects {
            self.connection.execute(erase, [project])?;
        }
        Ok(!projects.is_empty())
    }
}
