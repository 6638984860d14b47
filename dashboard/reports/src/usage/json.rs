//! The JSON of `reins usage`. Period reports have ccusage's shape, with some fields added.

use jiff::Timestamp;
use reins_usage::quota::{Pace, Reading};
use reins_usage::report::{BLOCK_LENGTH, Period, Query, Report, Row, Split, Sum, Unit};
use reins_usage::{Overview, Tokens, Totals};
use serde_json::{Value, json};

use super::periods::period_name;

pub fn periods(report: &Report, query: &Query, skipped_lines: u64, now: Timestamp) -> Value {
    let name = match query.unit {
        Unit::Day => "daily",
        Unit::Week => "weekly",
        Unit::Month => "monthly",
        Unit::Session => "session",
        Unit::Block => "blocks",
    };
    let rows = report
        .rows
        .iter()
        .map(|row| period(row, query, now))
        .collect();
    let totals = with_parts(totals(&report.sum), &report.parts, query.split);
    Value::from_iter([
        (name, Value::Array(rows)),
        ("totals", totals),
        ("skippedLines", skipped_lines.into()),
    ])
}

/// `host` is the caller's to add.
pub fn overview(overview: &Overview, skipped_lines: u64, now: Timestamp) -> Value {
    let by = |report: &Report, split| with_parts(totals(&report.sum), &report.parts, Some(split));
    let current = overview
        .readings
        .iter()
        .filter(|reading| !reading.has_expired(now));
    let failures = overview.failed_probes.iter().map(|(account, attempt)| {
        json!({
            "agent": account.agent,
            "account": account.root.to_string_lossy(),
            "error": attempt.failure.as_ref().map(ToString::to_string),
            "tried_at": to_the_second(attempt.started_at),
            "next_at": to_the_second(attempt.next_at()),
        })
    });
    let blocks = overview
        .open_blocks
        .iter()
        .map(|row| joined(breakdown(&row.sum), block(row, now)));
    json!({
        "timestamp": to_the_second(now),
        "quotas": Value::from_iter(current.map(|reading| quota(reading, now))),
        "probe_failures": Value::from_iter(failures),
        "tokens": {
            "today": joined(by(&overview.today, Split::Agent), by(&overview.projects_today, Split::Project)),
            "last7Days": by(&overview.week, Split::Agent),
            "last30Days": by(&overview.month, Split::Agent),
            "allTime": by(&overview.all_time, Split::Agent),
            "activeBlocks": Value::from_iter(blocks),
            "skippedLines": skipped_lines,
        },
    })
}

pub fn quota(reading: &Reading, now: Timestamp) -> Value {
    let (runs_out_at, percent_at_reset) = match reading.pace(now) {
        Some(Pace::RunsOutAt(time)) => (Some(to_the_second(time)), None),
        Some(Pace::Lasts { percent_at_reset }) => (None, Some(percent_at_reset)),
        Some(Pace::Exhausted) | None => (None, None),
    };
    json!({
        "agent": reading.agent,
        "account": reading.account.to_string_lossy(),
        "pool": reading.pool,
        "window_minutes": reading.window_minutes,
        "used_percent": reading.used_percent,
        "resets_at": reading.resets_at,
        "seen_at": to_the_second(reading.seen_at),
        "source": reading.source,
        "stale": reading.is_stale(now),
        "runs_out_at": runs_out_at,
        "percent_at_reset": percent_at_reset,
    })
}

fn period(row: &Row, query: &Query, now: Timestamp) -> Value {
    let agent = match row.period {
        Period::Session(_, agent) | Period::Block(_, agent) => Some(agent),
        Period::From(_) => query.agent,
    };
    let head = json!({"period": period_name(&row.period, query.unit), "agent": agent.map_or("all", |agent| agent.name())});
    let mut value = joined(head, breakdown(&row.sum));
    value["metadata"] = json!({"agents": row.sum.agents, "firstActivity": row.first_request, "lastActivity": row.last_request});
    if query.unit == Unit::Session {
        value["metadata"]["project"] = row.project.as_str().into();
    }
    with_parts(joined(value, block(row, now)), &row.parts, query.split)
}

/// The fields that only a block has, else null.
fn block(row: &Row, now: Timestamp) -> Value {
    let Period::Block(start, agent) = row.period else {
        return Value::Null;
    };
    json!({
        "agent": agent,
        "startTime": start,
        "endTime": start.checked_add(BLOCK_LENGTH).ok(),
        "isActive": row.remaining(now).is_some(),
        "burnRate": row.burn_rate().map(|rate| json!({"tokensPerMinute": rate.tokens_per_minute, "costPerHour": rate.cost_per_hour})),
        "projection": row.projection(now).map(|end| {
            json!({"totalTokens": end.tokens, "totalCost": end.cost, "remainingMinutes": end.remaining.as_mins()})
        }),
    })
}

fn classes(tokens: Tokens) -> Value {
    json!({
        "inputTokens": tokens.input,
        "outputTokens": tokens.output,
        "cacheCreationTokens": tokens.cache_creation,
        "cacheReadTokens": tokens.cache_read,
    })
}

fn totals(sum: &Sum) -> Value {
    let Totals {
        tokens, requests, ..
    } = sum.totals;
    let more = json!({"totalTokens": tokens.total(), "totalCost": sum.totals.cost(), "requests": requests, "cacheHitRate": tokens.cache_hit_rate()});
    let mut value = joined(classes(tokens), more);
    if sum.totals.unpriced_requests > 0 {
        value["unpricedModels"] = sum.unpriced_models().collect();
    }
    value
}

fn breakdown(sum: &Sum) -> Value {
    let mut value = totals(sum);
    value["modelsUsed"] = sum.models.keys().map(String::as_str).collect();
    let models = sum.models.iter().map(|(model, totals)| {
        let mut entry = joined(json!({"modelName": model}), classes(totals.tokens));
        entry["cost"] = totals.cost().into();
        if totals.unpriced_requests > 0 {
            entry["missingPricing"] = true.into();
        }
        entry
    });
    value["modelBreakdowns"] = models.collect();
    value
}

fn with_parts(mut value: Value, parts: &[(String, Sum)], split: Option<Split>) -> Value {
    let (list, field) = match split {
        Some(Split::Project) => ("projects", "project"),
        Some(Split::Branch) => ("branches", "branch"),
        Some(Split::Model) => ("models", "model"),
        Some(Split::Agent) => ("agents", "agent"),
        None => return value,
    };
    value[list] = parts
        .iter()
        .map(|(name, sum)| joined(json!({field: name}), breakdown(sum)))
        .collect();
    value
}

/// Some parsers refuse nine decimals.
fn to_the_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}

fn joined(mut value: Value, more: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (value.as_object_mut(), more) {
        fields.extend(more);
    }
    value
}
