//! Defaults, then the user's file, the project's file and `REINS_SECTION_KEY` variables.

use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::files::{read_optional, remove_if_present, write_atomic};
use crate::layer::{MAX_FILE_BYTES, SettingsError, merge, parse_file};
use crate::{Paths, Project, name_for_path};

/// All that a project's file may set before `reins trust`: these can only show the agent more.
const HARMLESS: [(&str, &str); 2] = [("distill", "enabled"), ("distill", "exclude")];

pub struct Cascade<'a> {
    paths: &'a Paths,
    user_file: PathBuf,
    project_file: Option<PathBuf>,
    variables: Vec<(String, String)>,
}

impl<'a> Cascade<'a> {
    pub fn new(paths: &'a Paths, project: Option<&Project>) -> Self {
        let ours =
            std::env::vars_os().filter(|(name, _)| name.as_encoded_bytes().starts_with(b"REINS_"));
        let variables = ours.filter_map(|(name, value)| {
            Some((name.into_string().ok()?, value.into_string().ok()?))
        });
        let user_file = paths.settings_file();
        Self {
            paths,
            // With REINS_HOME=~/.reins, the user's file would be read as a project's too.
            project_file: project
                .and_then(Project::settings_file)
                .filter(|file| *file != user_file),
            user_file,
            variables: variables.filter(|(name, _)| name != "REINS_HOME").collect(),
        }
    }

    /// Reads `file` in place of the user's settings.
    pub fn with_user_file(mut self, file: PathBuf) -> Self {
        self.user_file = file;
        self
    }

    /// The settings, or the first fault in them.
    pub fn load<T: Default + Serialize + DeserializeOwned>(&self) -> Result<T, SettingsError> {
        match self.load_last_valid() {
            (settings, None) => Ok(settings),
            (_, Some(fault)) => Err(fault),
        }
    }

    /// For hot paths, which must carry on: a faulty file counts as it stood when last valid.
    pub fn load_last_valid<T: Default + Serialize + DeserializeOwned>(
        &self,
    ) -> (T, Option<SettingsError>) {
        let mut fault = None;
        let user = self.read_layer::<T>(&self.user_file, &mut fault);
        let project = self.project_file.as_ref().and_then(|file| {
            let (layer, digest) = self.read_layer::<T>(file, &mut fault)?;
            Some(if self.trusts(file, &digest) {
                layer
            } else {
                harmless_part(&layer)
            })
        });
        if user.is_none() && project.is_none() && self.variables.is_empty() {
            return (T::default(), fault);
        }

        let mut merged = serde_json::to_value(T::default()).unwrap_or_default();
        for layer in user.map(|(layer, _)| layer).into_iter().chain(project) {
            merge(&mut merged, layer);
        }
        for (name, text) in &self.variables {
            if let Err(problem) = apply_variable::<T>(&mut merged, name, text) {
                fault.get_or_insert(SettingsError {
                    place: name.clone(),
                    problem,
                });
            }
        }
        match serde_json::from_value(merged) {
            Ok(settings) => (settings, fault),
            Err(error) => (
                T::default(),
                Some(SettingsError::in_file(&self.user_file, error)),
            ),
        }
    }

    /// The project's file, if it sets keys that wait for `reins trust`.
    pub fn untrusted_file<T: Serialize + DeserializeOwned>(&self) -> Option<&Path> {
        let file = self.project_file.as_ref()?;
        let (layer, digest) = self.read_layer::<T>(file, &mut None)?;
        (!self.trusts(file, &digest) && harmless_part(&layer) != layer).then_some(file)
    }

    /// Trusts the project's file as it stands now. Returns it, or `None` if there is none.
    pub fn trust_project_file(&self) -> io::Result<Option<&Path>> {
        let Some(file) = &self.project_file else {
            return Ok(None);
        };
        let Some(bytes) = read_optional(file, MAX_FILE_BYTES)? else {
            return Ok(None);
        };
        write_atomic(
            &self.state_of(file, "trusted"),
            digest_of(&bytes).as_bytes(),
        )?;
        Ok(Some(file))
    }

    fn trusts(&self, file: &Path, digest: &str) -> bool {
        std::fs::read(self.state_of(file, "trusted")).is_ok_and(|known| known == digest.as_bytes())
    }

    /// The keys that `file` sets and the digest of its text. The last valid reading is kept as
    /// JSON, which also spares hot paths the YAML parser while the file stays the same.
    fn read_layer<T: Serialize + DeserializeOwned>(
        &self,
        file: &Path,
        fault: &mut Option<SettingsError>,
    ) -> Option<(Value, String)> {
        let kept_at = self.state_of(file, "last-valid");
        let read = read_optional(file, MAX_FILE_BYTES)
            .map_err(|error| SettingsError::in_file(file, error));
        let Some(read) = read.transpose() else {
            let _ = remove_if_present(&kept_at);
            return None;
        };
        let kept: Option<(Value, String)> = std::fs::read(&kept_at)
            .ok()
            .and_then(|bytes| serde_json::from_slice(&bytes).ok())
            .filter(|(layer, _): &(Value, String)| T::deserialize(layer).is_ok());
        let mut written = None;
        let current = read.and_then(|bytes| {
            let digest = digest_of(&bytes);
            if let Some(kept) = kept.as_ref().filter(|kept| kept.1 == digest) {
                return Ok(kept.clone());
            }
            let parsed = parse_file::<T>(file, &bytes)
                .inspect_err(|_| written = serde_saphyr::from_slice(&bytes).ok());
            let reading = (parsed?, digest);
            if let Err(error) = write_atomic(&kept_at, json!(reading).to_string().as_bytes()) {
                tracing::debug!(%error, "cannot keep the last valid settings");
            }
            Ok(reading)
        });
        let last_valid = || with_exclusions::<T>(kept.clone(), written);
        current
            .map_err(|error| fault.get_or_insert(error))
            .ok()
            .or_else(last_valid)
    }

    fn state_of(&self, file: &Path, kind: &str) -> PathBuf {
        self.paths
            .data_dir
            .join("settings")
            .join(format!("{}.{kind}", name_for_path(file)))
    }
}

/// A typo elsewhere in the file must not have us record what the user has just excluded.
fn with_exclusions<T: DeserializeOwned>(
    kept: Option<(Value, String)>,
    written: Option<Value>,
) -> Option<(Value, String)> {
    let (mut layer, digest) = kept.unwrap_or_else(|| (json!({}), String::new()));
    let listed = |layer: &Value| match &layer["telemetry"]["exclude"] {
        Value::Array(folders) => folders.clone(),
        single => vec![single.clone()],
    };
    let mut folders = [listed(&layer), listed(&written.unwrap_or_default())].concat();
    folders.retain(|folder| T::deserialize(json!({"telemetry": {"exclude": [folder]}})).is_ok());
    if !folders.is_empty() {
        layer["telemetry"]["exclude"] = folders.into();
    }
    Some((layer, digest))
}

fn digest_of(bytes: &[u8]) -> String {
    format!("{:x}", Sha256::digest(bytes))
}

fn harmless_part(layer: &Value) -> Value {
    let mut harmless = json!({});
    for (section, key) in HARMLESS {
        if let Some(value) = layer.get(section).and_then(|section| section.get(key)) {
            harmless[section][key] = value.clone();
        }
    }
    harmless
}

/// Variables that name no key are left alone: `REINS_RAW` and the like are not settings.
fn apply_variable<T: DeserializeOwned>(
    merged: &mut Value,
    name: &str,
    text: &str,
) -> Result<(), String> {
    let path = name.trim_start_matches("REINS_").to_lowercase();
    let Some((section, key)) = path.split_once('_') else {
        return Ok(());
    };
    if text.is_empty()
        || merged
            .get(section)
            .and_then(|section| section.get(key))
            .is_none()
    {
        return Ok(());
    }
    let as_yaml = serde_saphyr::from_str::<Value>(text).ok();
    let as_flag = matches!(text, "0" | "1").then(|| json!(text == "1"));
    let mut problem = String::new();
    for value in [as_yaml, as_flag, Some(json!([text])), Some(json!(text))]
        .into_iter()
        .flatten()
    {
        let mut candidate = merged.clone();
        candidate[section][key] = value;
        match T::deserialize(&candidate) {
            Ok(_) => {
                *merged = candidate;
                return Ok(());
            }
            Err(error) => problem = error.to_string(),
        }
    }
    Err(problem)
}

#[cfg(test)]
mod tests;
