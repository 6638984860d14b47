//! Adding calls from before reins was installed.

use anyhow::Result;
use reins_journal::{Call, Ending, Event, Origin, Record};

use crate::blocks;
use crate::drain::rows;
use crate::forget::hash_of;
use crate::store::{Store, select};

/// A finished call, as an agent's log has it.
#[derive(Debug, Clone)]
pub struct PastCall {
    pub start_ms: i64,
    pub origin: Origin,
    pub call: Call,
    pub ending: Ending,
}

impl Store {
    /// Redacts and adds those of `calls` that are neither known nor forgotten. Returns how many.
    /// A call is known by agent and id alone, since a forked session repeats its parent's calls.
    pub fn import(&mut self, calls: impl IntoIterator<Item = PastCall>) -> Result<usize> {
        let transaction = self.connection.transaction()?;
        let mut added = 0;
        for PastCall {
            start_ms,
            origin,
            call,
            ending,
        } in calls
        {
            let names = (
                hash_of(origin.project.as_deref()),
                hash_of(origin.session.as_deref()),
            );
            let barred = select(
                &transaction,
                "SELECT 1 FROM calls WHERE id = ?1 AND agent = ?2 UNION ALL SELECT 1 FROM forgotten
                 WHERE (project IS NULL OR project = ?3) AND (session IS NULL OR session = ?4) AND ?5 < before_ms LIMIT 1",
                (&call.id, &origin.agent, names.0, names.1, start_ms),
                |_| Ok(()),
            )?;
            if !barred.is_empty() {
                continue;
            }
            let mut record = Record {
                time_ms: start_ms,
                origin,
                event: Event::Ended(call, ending),
            };
            record.scrub();
            if let Event::Ended(call, ending) = &record.event
                && let Some(seq) =
                    rows::insert(&transaction, "import", start_ms, &record.origin, call)?
            {
                rows::set_outcome(&transaction, seq, start_ms, ending)?;
                rows::set_measures(&transaction, seq, start_ms, ending, false)?;
                added += 1;
            }
        }
        transaction.commit()?;
        blocks::pack_missing(&self.connection)?;
        Ok(added)
    }
}
