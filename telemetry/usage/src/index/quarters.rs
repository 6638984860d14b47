//! Sums per quarter of an hour and origin, kept in step with `requests`.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use rusqlite::{Connection, params};

use super::requests::{COLUMNS, Stored};
use super::{Index, Origin};
use crate::prices::{Price, Prices};
use crate::{Tokens, Totals};

const QUARTER_MS: i64 = 15 * 60_000;

/// What one origin used in one quarter of an hour.
#[derive(Clone, Debug)]
pub(crate) struct Slice {
    pub origin: Arc<Origin>,
    pub totals: Totals,
    pub first_ms: i64,
    pub last_ms: i64,
}

impl Index {
    /// Visits the slices of the quarters that begin in `time_ms`, earlier quarters first.
    pub(crate) fn each_slice(
        &self,
        time_ms: Range<i64>,
        mut visit: impl FnMut(Slice) -> Result<()>,
    ) -> Result<()> {
        let mut statement = self.connection.prepare_cached(
            "SELECT origin, requests, unpriced, input, output, cache_creation, cache_read, nanodollars, first_ms, last_ms
             FROM quarters WHERE quarter >= ? AND quarter < ? ORDER BY quarter",
        )?;
        let quarter =
            |time: i64| time.div_euclid(QUARTER_MS) + i64::from(time.rem_euclid(QUARTER_MS) > 0);
        let mut rows = statement.query([quarter(time_ms.start), quarter(time_ms.end)])?;
        let mut origins = BTreeMap::new();
        while let Some(row) = rows.next()? {
            let (
                id,
                requests,
                unpriced_requests,
                input,
                output,
                cache_creation,
                cache_read,
                nanodollars,
                first_ms,
                last_ms,
            ) = row.try_into()?;
            let origin = match origins.entry(id) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(Arc::new(Origin::load(&self.connection, id)?)),
            };
            let tokens = Tokens {
                input,
                output,
                cache_creation,
                cache_read,
            };
            let totals = Totals {
                tokens,
                requests,
                unpriced_requests,
                nanodollars,
            };
            visit(Slice {
                origin: Arc::clone(origin),
                totals,
                first_ms,
                last_ms,
            })?;
        }
        Ok(())
    }
}

struct Change {
    /// In the order of the table's columns.
    sums: [i64; 7],
    first_ms: i64,
    last_ms: i64,
}

/// Changes to `quarters` that are not yet written.
pub(super) struct Tally<'a> {
    connection: &'a Connection,
    prices: &'a Prices,
    price_by_origin: HashMap<i64, Option<&'a Price>>,
    changes: BTreeMap<(i64, i64), Change>,
}

impl<'a> Tally<'a> {
    pub fn new(connection: &'a Connection, prices: &'a Prices) -> Self {
        Self {
            connection,
            prices,
            price_by_origin: HashMap::new(),
            changes: BTreeMap::new(),
        }
    }

    /// Sums everything anew, at today's prices.
    pub fn rebuild(mut self) -> Result<()> {
        let connection = self.connection;
        connection.execute("DELETE FROM quarters", [])?;
        let mut statement = connection.prepare(&format!("SELECT {COLUMNS} FROM requests"))?;
        for request in statement.query_map([], Stored::from_row)? {
            self.add(&request?)?;
        }
        self.write()
    }

    pub fn add(&mut self, request: &Stored) -> Result<()> {
        self.count(request, 1)
    }

    pub fn remove(&mut self, request: &Stored) -> Result<()> {
        self.count(request, -1)
    }

    fn count(&mut self, request: &Stored, sign: i64) -> Result<()> {
        let Some(origin) = request.origin else {
            return Ok(());
        };
        let price = match self.price_by_origin.get(&origin) {
            Some(&known) => known,
            None => {
                let price = self
                    .prices
                    .of(&Origin::load(self.connection, origin)?.model);
                *self.price_by_origin.entry(origin).or_insert(price)
            }
        };
        let (spend, tokens) = (request.spend, request.spend.tokens);
        let cost = spend
            .logged_nanodollars
            .or_else(|| Some(price?.nanodollars(tokens, spend.hour_cache, spend.fast)));
        let amounts = [
            1,
            cost.is_none().into(),
            tokens.input,
            tokens.output,
            tokens.cache_creation,
            tokens.cache_read,
            cost.unwrap_or(0),
        ];
        let change = self.changes.entry((request.time_ms / QUARTER_MS, origin));
        let change = change.or_insert(Change {
            sums: [0; 7],
            first_ms: request.time_ms,
            last_ms: request.time_ms,
        });
        for (sum, amount) in change.sums.iter_mut().zip(amounts) {
            *sum = sum.saturating_add(sign * i64::try_from(amount).unwrap_or(i64::MAX));
        }
        change.first_ms = change.first_ms.min(request.time_ms);
        change.last_ms = change.last_ms.max(request.time_ms);
        Ok(())
    }

    pub fn write(self) -> Result<()> {
        let mut add = self.connection.prepare_cached(
            "INSERT INTO quarters VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11)
             ON CONFLICT DO UPDATE SET requests = requests + ?3, unpriced = unpriced + ?4, input = input + ?5,
                 output = output + ?6, cache_creation = cache_creation + ?7, cache_read = cache_read + ?8,
                 nanodollars = CAST(max(nanodollars + ?9, 0) AS INTEGER),
                 first_ms = min(first_ms, ?10), last_ms = max(last_ms, ?11)",
        )?;
        let mut drop_empty = self.connection.prepare_cached(
            "DELETE FROM quarters WHERE quarter = ? AND origin = ? AND requests = 0",
        )?;
        for (
            (quarter, origin),
            Change {
                sums,
                first_ms,
                last_ms,
            },
        ) in self.changes
        {
            let [requests, unpriced, input, output, written, read, cost] = sums;
            add.execute(params![
                quarter, origin, requests, unpriced, input, output, written, read, cost, first_ms,
                last_ms
            ])?;
            if requests <= 0 {
                drop_empty.execute([quarter, origin])?;
            }
        }
        Ok(())
    }
}
