//! Reading a hook's JSON a field at a time.
//!
//! Clients add fields and tools choose their own input, so a field of an unexpected type must cost
//! only that field. What is not asked for, such as a whole file in a result, is never decoded.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{Deserializer, Visitor};
use serde_json::value::RawValue;

#[derive(Default)]
pub struct Object<'a>(BTreeMap<String, &'a RawValue>);

impl<'a> Object<'a> {
    pub fn parse(json: &'a str) -> serde_json::Result<Self> {
        serde_json::from_str(json).map(Self)
    }

    /// An empty one if the field is missing or no object.
    pub fn object(&self, key: &str) -> Object<'a> {
        self.0
            .get(key)
            .and_then(|raw| Self::parse(raw.get()).ok())
            .unwrap_or_default()
    }

    pub fn objects(&self, key: &str) -> Vec<Object<'a>> {
        let items: Vec<&RawValue> = self.get(key).unwrap_or_default();
        items
            .into_iter()
            .filter_map(|raw| Self::parse(raw.get()).ok())
            .collect()
    }

    pub fn get<T: serde::Deserialize<'a>>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.0.get(key)?.get()).ok()
    }

    pub fn has(&self, key: &str) -> bool {
        self.0.get(key).is_some_and(|raw| raw.get() != "null")
    }

    pub fn is_true(&self, key: &str) -> bool {
        self.get(key) == Some(true)
    }

    /// A client that cuts text between the halves of an emoji leaves a lone surrogate, which
    /// serde_json accepts only when asked for bytes.
    pub fn text(&self, key: &str) -> Option<String> {
        serde_json::Deserializer::from_str(self.0.get(key)?.get())
            .deserialize_bytes(LossyText)
            .ok()
    }
}

struct LossyText;

impl Visitor<'_> for LossyText {
    type Value = String;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a string")
    }

    fn visit_bytes<E>(self, bytes: &[u8]) -> Result<String, E> {
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }
}
