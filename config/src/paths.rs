//! The user's folders. Every path that reins writes derives from these.

use std::env;
use std::io;
use std::path::{Path, PathBuf};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Paths {
    pub home: PathBuf,
    pub config_dir: PathBuf,
    pub data_dir: PathBuf,
}

impl Paths {
    pub fn from_env() -> io::Result<Self> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        let home = env::home_dir().filter(|home| home.is_absolute());
        if let Some(root) = variable("REINS_HOME") {
            let root = std::path::absolute(root)?;
            return Ok(Self {
                home: home.unwrap_or_else(|| root.clone()),
                config_dir: root.clone(),
                data_dir: root,
            });
        }
        let home =
            home.ok_or_else(|| io::Error::other("no home folder: set HOME or REINS_HOME"))?;
        // The XDG specification has relative values ignored.
        let base = |name, default| {
            let given = variable(name).map(PathBuf::from);
            let base = given.filter(|path| path.is_absolute());
            base.unwrap_or_else(|| home.join(default)).join("reins")
        };
        Ok(Self {
            config_dir: base("XDG_CONFIG_HOME", ".config"),
            data_dir: base("XDG_DATA_HOME", ".local/share"),
            home,
        })
    }

    /// The default layout below `home`, whatever the environment says.
    pub fn under(home: &Path) -> Self {
        Self {
            home: home.to_owned(),
            config_dir: home.join(".config/reins"),
            data_dir: home.join(".local/share/reins"),
        }
    }

    pub fn settings_file(&self) -> PathBuf {
        self.config_dir.join("config.yaml")
    }

    pub fn journal_dir(&self) -> PathBuf {
        self.data_dir.join("journal")
    }

    /// Full texts of outputs that `exec` and `distill` shortened.
    pub fn saved_dir(&self) -> PathBuf {
        self.data_dir.join("saved")
    }

    /// Notes of which full texts were read back.
    pub fn fetch_dir(&self) -> PathBuf {
        self.data_dir.join("fetched")
    }

    /// Resolves a leading `~`, as people write it in settings.
    pub fn expand(&self, path: &Path) -> PathBuf {
        match path.strip_prefix("~") {
            Ok(rest) => self.home.join(rest).components().collect(),
            Err(_) => path.to_owned(),
        }
    }

    /// The reverse of [`expand`](Self::expand), for display.
    pub fn abbreviate(&self, path: &Path) -> String {
        match path.strip_prefix(&self.home) {
            Ok(rest) if rest.as_os_str().is_empty() => "~".into(),
            Ok(rest) => format!("~/{}", rest.display()),
            Err(_) => path.display().to_string(),
        }
    }
}
