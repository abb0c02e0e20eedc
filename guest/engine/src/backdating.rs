//! Placing a backdated value: one that is stored after a later value of its key goes into the key's
//! history, in date order.

use crate::chain::{self, end_by, join};
use crate::fault::Result;
use crate::index::Term;
use crate::memory::Status;
use crate::record::{Life, Record};
use crate::transaction::{Glimpse, Transaction};

/// Whether the first is an earlier value of its key than the second.
pub type Precedes = fn(&Life, &Life) -> bool;

/// The order for `store`. Unless both values say when they start, neither precedes the other, and
/// the newer write wins.
pub fn starts_before(a: &Life, b: &Life) -> bool {
    a.validity.from.zip(b.validity.from).is_some_and(|(a, b)| a < b)
}

/// The order for `import`, whose lines come in any order: by start, or else by `recorded_at`.
pub fn comes_before(a: &Life, b: &Life) -> bool {
    starts_before(a, b) || (!starts_before(b, a) && a.recorded_at < b.recorded_at)
}

/// The version that `record` belongs just before, if it starts before its key's current value.
pub fn backdated(tx: &mut Transaction, record: &Record) -> Result<Option<Record>> {
    let (own, view) = (&record.life, tx.view());
    let is_later = |life: &Life| {
        // A correction has no start of its own, so the version before it decides the order.
        (life.validity.from.is_none() || starts_before(own, life))
            && life.validity.overlaps(own.validity)
            && life.status(view) == Status::Current
    };
    if own.validity.from.is_none() || chain::other_holders(tx, record, is_later)?.is_empty() {
        return Ok(None);
    }
    next_version(tx, record, starts_before)
}

/// The earliest version of `record`'s key that has taken effect and that `record` precedes.
pub fn next_version(
    tx: &mut Transaction,
    record: &Record,
    precedes: Precedes,
) -> Result<Option<Record>> {
    let Some(key) = &record.key else { return Ok(None) };
    let (own, scope, now) = (&record.life, Term::name(record.scope.as_deref()), tx.now);
    let has_begun = |life: &Life| {
        let was_reached = |from| from <= life.superseded_at.unwrap_or(now).min(now);
        life.validity.from.is_none_or(was_reached)
    };
    let later =
        tx.glimpses(Term::key(key))?.filter(|Glimpse { life, scope: its_scope, .. }| {
            *its_scope == scope
                && precedes(own, life)
                && life.validity.overlaps(own.validity)
                && has_begun(life)
        });
    let position =
        |life: &Life| own.validity.from.and(life.validity.from).unwrap_or(life.recorded_at);
    let next = later.min_by_key(|it| (position(it.life), it.life.recorded_at, it.seq));
    let next = next.map(|it| it.seq);
    tx.records(next).map(|mut found| found.pop())
}

/// Links `record` in before `next`, and after those of `next`'s predecessors that are older
/// still. The caller writes `record`.
pub fn put_before(
    tx: &mut Transaction,
    record: &mut Record,
    mut next: Record,
    precedes: Precedes,
) -> Result<()> {
    let now = tx.now;
    for id in next.supersedes.clone() {
        let Some(mut older) = tx.by_id(id)? else { continue };
        if (&older.key, &older.scope) != (&record.key, &record.scope)
            || !older.life.is_superseded(now)
            || precedes(&record.life, &older.life)
        {
            continue;
        }
        next.supersedes.retain(|&other| other != id);
        older.superseded_by.retain(|&other| other != next.id);
        join(&mut older, record, now);
        tx.put(older);
    }
    join(record, &mut next, now);
    end_by(&mut record.life, Some(now), now);
    tx.put(next);
    Ok(())
}
