//! The node's side of the stream.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};

use jiff::Timestamp;

use super::wire::{self, Line, Report, STREAM_VERSION, Usage};
use crate::quotas::{self, Quotas};
use crate::settings::Interval;
use crate::sources::Sources;
use crate::tokens::{self, Tokens};
use crate::worker::{Control, Worker};

/// Writes a line to `out` at every interval, until that fails.
pub fn stream(sources: &Sources, interval: Interval, out: &mut impl Write) -> io::Result<()> {
    let latest = Arc::new(Mutex::new((Quotas::default(), Tokens::default())));
    let (shared, own) = (Arc::clone(&latest), sources.clone());
    let _quotas = Worker::spawn("quotas", move |control| {
        let note = |quotas| shared.lock().unwrap_or_else(PoisonError::into_inner).0 = quotas;
        quotas::collect::watch(control, &own, note);
    });
    let (shared, own) = (Arc::clone(&latest), sources.clone());
    let _tokens = Worker::spawn("tokens", move |control| {
        let note = |indexed| {
            shared
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .1
                .update(indexed)
        };
        tokens::collect::watch(control, &own, note);
    });

    let mut written = Ok(());
    crate::host::collect::watch(&Control::default(), interval.duration(), |host| {
        let time = Timestamp::now();
        let usage = usage(&latest.lock().unwrap_or_else(PoisonError::into_inner), time);
        let line = Line {
            version: STREAM_VERSION,
            time,
            report: Report {
                host,
                usage: Some(usage),
            },
        };
        written = serde_json::to_string(&line)
            .map_err(io::Error::from)
            .and_then(|json| writeln!(out, "{json}"))
            .and_then(|()| out.flush());
        written.is_ok()
    });
    written
}

fn usage((quotas, tokens): &(Quotas, Tokens), now: Timestamp) -> Usage {
    let current = quotas
        .readings
        .iter()
        .filter(|reading| !reading.has_expired(now));
    let quotas = current.map(|reading| wire::Quota {
        agent: reading.agent.to_string(),
        window: quotas.window_name(reading),
        used_percent: reading.used_percent,
        resets_at: reading.resets_at,
        seen_at: reading.seen_at,
    });
    let tokens = tokens.settled().map(|snapshot| wire::Tokens {
        per_minute: tokens.total_rate(now),
        today: snapshot.today.tokens.total(),
        today_cost_usd: snapshot.today.cost(),
        today_unpriced_requests: snapshot.today.unpriced_requests,
    });
    Usage {
        quotas: quotas.collect(),
        tokens,
    }
}
