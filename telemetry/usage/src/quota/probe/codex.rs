//! `codex app-server`, over JSON-RPC. No thread is started, so no hook, MCP server or model runs.

use std::process::Stdio;

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::Failure;
use super::program::{Program, Running};
use crate::Account;
use crate::quota::{CodexLimits, Reading, Source};

/// A release without the subcommand would take its name for a prompt.
pub(super) const OLDEST_VERSION: [u32; 3] = [0, 100, 0];

pub(super) fn ask(
    program: &Program,
    account: &Account,
    _version: &str,
) -> Result<Vec<Reading>, Failure> {
    let mut server = program.start(
        &["-s", "read-only", "-a", "never", "app-server"],
        Stdio::piped(),
    )?;
    let client = json!({"clientInfo": {"name": "reins", "version": env!("CARGO_PKG_VERSION")}});
    call(
        &mut server,
        json!({"id": 1, "method": "initialize", "params": client}),
    )?;
    server.send(&json!({"method": "initialized"}));
    let result = call(
        &mut server,
        json!({"id": 2, "method": "account/rateLimits/read"}),
    )?;

    let main = CodexLimits::deserialize(&result["rateLimits"]).ok();
    let pools = result["rateLimitsByLimitId"]
        .as_object()
        .into_iter()
        .flatten()
        .filter_map(|(id, limits)| {
            let mut limits = CodexLimits::deserialize(limits).ok()?;
            limits.limit_id = Some(id.clone());
            Some(limits)
        });
    let (all, now): (Vec<_>, _) = (main.into_iter().chain(pools).collect(), Timestamp::now());
    let readings: Vec<_> = all
        .iter()
        .flat_map(|limits| limits.readings(&account.root, now, Source::Probe))
        .collect();
    if readings.is_empty() {
        Err(Failure::NoFigures)
    } else {
        Ok(readings)
    }
}

fn call(server: &mut Running, request: Value) -> Result<Value, Failure> {
    server.send(&request);
    while let Some(line) = server.next_line()? {
        let Ok(mut message @ Value::Object(_)) = serde_json::from_str(&line) else {
            continue;
        };
        if message["id"] == request["id"] && message["method"].is_null() {
            return match &message["error"] {
                Value::Null => Ok(message["result"].take()),
                error => Err(Failure::from_answer(&error["message"].to_string())),
            };
        }
    }
    Err(Failure::from_answer(&server.complaints()))
}
