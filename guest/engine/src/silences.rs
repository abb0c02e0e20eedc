//! The periods in which a conversation was forgotten while it was still going on. Their latest
//! turns may not have been captured yet, and must not be captured afterwards.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ops::RangeInclusive;

use crate::fault::Result;
use crate::index::{Index, Term};
use crate::keys;
use crate::record::Record;
use crate::transaction::Transaction;

/// How far capture is taken to lag at most, in microseconds: a day.
const LAG: i64 = 86_400_000_000;

type Periods = Vec<RangeInclusive<i64>>;

/// Notes that what was said in this thread and period, up to now, is forgotten.
pub fn note(tx: &mut Transaction, thread: Term, period: &RangeInclusive<i64>) -> Result<()> {
    let (key, now) = (keys::silence(thread.0), tx.now.0);
    let period = now.saturating_sub(LAG).max(*period.start())..=now.min(*period.end());
    if !period.is_empty() {
        let mut periods: Periods = tx.index.value(key.clone())?.unwrap_or_default();
        periods.push(period);
        tx.changes.silences.insert(key, periods);
    }
    Ok(())
}

/// The forgotten periods of the threads that an import has met so far.
#[derive(Default)]
pub struct Silences(BTreeMap<Term, Periods>);

impl Silences {
    pub fn cover(&mut self, index: &Index, record: &Record) -> Result<bool> {
        if record.extras.speaker().is_none() {
            return Ok(false);
        }
        let periods = match self.0.entry(Term::name(record.thread.as_deref())) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let stored = index.value(keys::silence(new.key().0))?;
                new.insert(stored.unwrap_or_default())
            }
        };
        Ok(periods.iter().any(|period| period.contains(&record.life.recorded_at.0)))
    }
}
