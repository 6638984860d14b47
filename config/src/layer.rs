//! One source of settings, checked on its own so that an error can name its place.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

pub(crate) const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Debug, Clone, thiserror::Error)]
#[error("{place}: {problem}")]
pub struct SettingsError {
    /// A file with line and column, or a variable's name.
    pub place: String,
    pub problem: String,
}

impl SettingsError {
    pub(crate) fn in_file(path: &Path, problem: impl ToString) -> Self {
        Self {
            place: path.display().to_string(),
            problem: problem.to_string(),
        }
    }
}

/// The keys that a file sets, after checking it against the schema `T`.
pub(crate) fn parse_file<T: DeserializeOwned + serde::Serialize>(
    path: &Path,
    bytes: &[u8],
) -> Result<Value, SettingsError> {
    let describe = |error| describe(path, &error);
    let written: Option<Value> = serde_saphyr::from_slice(bytes).map_err(describe)?;
    let written = written.unwrap_or_default();
    let typed = serde_saphyr::from_slice::<Option<T>>(bytes).or_else(|error| {
        // A key whose entries are all commented out has no value, and counts as absent.
        let filled = only_written(written.clone(), &written).unwrap_or_default();
        serde_json::from_value(filled).map_err(|_| describe(error))
    })?;
    // Untyped YAML guesses (`no` is false, `1.10` a number), so values come from the typed reading.
    let typed = serde_json::to_value(typed).map_err(|error| SettingsError::in_file(path, error))?;
    Ok(only_written(typed, &written).unwrap_or_else(|| Map::new().into()))
}

fn only_written(typed: Value, written: &Value) -> Option<Value> {
    match (typed, written) {
        (_, Value::Null) => None,
        (Value::Object(typed), Value::Object(written)) => {
            let kept = typed.into_iter().filter_map(|(key, value)| {
                let value = only_written(value, written.get(&key)?)?;
                Some((key, value))
            });
            Some(Value::Object(kept.collect()))
        }
        (typed, _) => Some(typed),
    }
}

fn describe(path: &Path, error: &serde_saphyr::Error) -> SettingsError {
    let problem = match error.original_error() {
        serde_saphyr::Error::SerdeUnknownField {
            field, expected, ..
        } => {
            format!(
                "unknown key `{}`; {}",
                field.escape_debug(),
                suggestion(field, expected)
            )
        }
        other => {
            let text = other.to_string();
            let bare = text
                .rsplit_once(" at line ")
                .map_or(&*text, |(bare, _)| bare);
            bare.to_owned()
        }
    };
    let place = match error.location() {
        Some(at) => format!("{}:{}:{}", path.display(), at.line(), at.column()),
        None => path.display().to_string(),
    };
    SettingsError { place, problem }
}

fn suggestion(given: &str, known: &[&str]) -> String {
    let given = given.to_lowercase();
    let scored = known
        .iter()
        .map(|key| (strsim::jaro_winkler(&given, key), key));
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((likeness, key)) if likeness > 0.8 => format!("did you mean `{key}`?"),
        _ => format!("the keys here are {}", known.join(", ")),
    }
}

/// Mappings merge key by key; any other value replaces the one below it.
pub(crate) fn merge(base: &mut Value, layer: Value) {
    match (base, layer) {
        (Value::Object(base), Value::Object(layer)) => {
            for (key, value) in layer {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, layer) => *base = layer,
    }
}
