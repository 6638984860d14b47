//! `agy -p /usage`.

use jiff::Timestamp;
use serde_json::Value;

use super::Failure;
use super::program::Program;
use crate::Account;
use crate::quota::status_input::antigravity_bucket;
use crate::quota::{Reading, Source};

/// Older releases send `/usage` to the model as a prompt.
pub(super) const OLDEST_VERSION: [u32; 3] = [1, 1, 11];

pub(super) fn ask(
    program: &Program,
    account: &Account,
    _version: &str,
) -> Result<Vec<Reading>, Failure> {
    let (stdout, stderr) = program.output(&["-p", "/usage", "--output-format", "json"])?;
    let (answer, now) = (super::json_in(&stdout, &["command"]), Timestamp::now());
    fn list(value: &Value) -> impl Iterator<Item = &Value> {
        value.as_array().into_iter().flatten()
    }
    let buckets =
        list(&answer["command"]["data"]["groups"]).flat_map(|group| list(&group["buckets"]));
    let reading = |bucket: &Value| {
        antigravity_bucket(
            bucket["id"].as_str()?,
            bucket,
            &account.root,
            now,
            Source::Probe,
        )
    };
    let readings: Vec<_> = buckets.filter_map(reading).collect();
    if readings.is_empty() {
        Err(Failure::from_answer(&(stdout + &stderr)))
    } else {
        Ok(readings)
    }
}
