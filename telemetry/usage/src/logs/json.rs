//! JSON as agents write it: mostly clean, but not always valid Unicode and never a contract.

use std::borrow::Cow;
use std::ops::Deref;

use jiff::Timestamp;
use serde::{Deserialize, Deserializer, de};
use serde_json::value::RawValue;

use super::Damaged;

/// No request comes near this, and sums of such counts stay far from overflow.
const MAX_COUNT: f64 = 1e12;
/// The year 9000, which leaves room for date arithmetic.
const MAX_TIME_MS: i64 = 221_845_392_000_000;

pub(crate) fn parse<'a, T: Deserialize<'a>>(line: &'a [u8]) -> Result<T, Damaged> {
    serde_json::from_slice(line).map_err(|_| Damaged)
}

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

pub(crate) fn time_ms(text: &str) -> Option<i64> {
    let time = text.parse::<Timestamp>().ok()?.as_millisecond();
    (0..MAX_TIME_MS).contains(&time).then_some(time)
}

/// Replaces invalid UTF-8 and escaped halves of surrogate pairs, if there are any.
pub(crate) fn repair_unicode(line: &[u8]) -> Option<Vec<u8>> {
    let mut text = String::from_utf8_lossy(line).into_owned().into_bytes();
    let unit_at = |text: &[u8], at: usize| {
        let digits = text.get(at..at + 6)?.strip_prefix(b"\\u")?;
        u16::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
    };
    let mut at = 0;
    while let Some(found) = text.get(at..).and_then(|rest| memchr::memchr(b'\\', rest)) {
        at += found;
        match (unit_at(&text, at), unit_at(&text, at + 6)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 6,
            (Some(0xD800..=0xDFFF), _) => text[at + 2..at + 6].copy_from_slice(b"fffd"),
            _ => {}
        }
        at += 2;
    }
    (text != line).then_some(text)
}

/// A string that borrows from the line where it can, which `Option<Cow<str>>` does not.
#[derive(Clone, Debug, Deserialize)]
pub(crate) struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl Deref for Text<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

/// A token count. Null is zero; a negative, fractional or absurd number is damage.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Count(pub u64);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let number = Option::<f64>::deserialize(deserializer)?.unwrap_or(0.0);
        let count = number as u64;
        if number <= MAX_COUNT && count as f64 == number {
            Ok(Self(count))
        } else {
            Err(de::Error::custom("not a token count"))
        }
    }
}

/// A field that is absent unless it has the expected shape. It is parsed twice: keep it small.
#[derive(Clone, Debug)]
pub(crate) struct Maybe<T>(pub Option<T>);

impl<T> Default for Maybe<T> {
    fn default() -> Self {
        Self(None)
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Maybe<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        Ok(Self(serde_json::from_str(raw.get()).ok()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_and_invalid_bytes_are_replaced() {
        let repaired =
            repair_unicode(b"\"\\ud83d\\ude00 \\ud83d \\ude00 \\\\ud83d \xff\"").unwrap();
        let text: String = serde_json::from_slice(&repaired).unwrap();
        assert_eq!(text, "\u{1f600} \u{fffd} \u{fffd} \\ud83d \u{fffd}");
        assert_eq!(repair_unicode(br#""\ud83d\ude00\"#), None);
    }

    #[test]
    fn counts_are_whole_and_plausible() {
        let count = |text: &str| {
            serde_json::from_str::<Count>(text)
                .ok()
                .map(|count| count.0)
        };
        assert_eq!(["7", "7.0", "null"].map(count), [Some(7), Some(7), Some(0)]);
        assert_eq!(["-1", "1.5", "1e30", "\"7\""].map(count), [None; 4]);
    }
}
