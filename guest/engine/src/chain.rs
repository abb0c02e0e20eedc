//! Supersession: how versions of a fact are linked, take effect, and are taken out again.

use std::collections::{BTreeSet, VecDeque};

use crate::conflicts;
use crate::fault::Result;
use crate::id::Id;
use crate::index::Term;
use crate::instant::Instant;
use crate::keys::Seq;
use crate::mark::Mark;
use crate::record::{Life, Record};
use crate::transaction::Transaction;

#[derive(Clone, Copy)]
pub enum Direction {
    Earlier,
    Later,
}

impl Direction {
    fn links(self, record: &Record) -> &[Id] {
        match self {
            Self::Earlier => &record.supersedes,
            Self::Later => &record.superseded_by,
        }
    }
}

/// The time at which this successor replaces its predecessors. `None` if it has expired or been
/// superseded before then.
pub fn effect(life: &Life, now: Instant) -> Option<Instant> {
    let start = life.start(now);
    (life.is_kept(start) && life.superseded_at.is_none_or(|end| end >= start)).then_some(start)
}

/// Makes `at` the time of supersession, unless there is an earlier one.
pub fn end_by(life: &mut Life, at: Option<Instant>, now: Instant) {
    life.superseded_at = life.superseded_at.into_iter().chain(at).min();
    life.settled = life.is_superseded(now);
}

fn add(ids: &mut Vec<Id>, id: Id) {
    if !ids.contains(&id) {
        ids.push(id);
    }
}

/// Links two versions. If `old` already has this link and a time of supersession, it keeps that
/// time. Otherwise the time is worked out from `new`.
pub fn join(old: &mut Record, new: &mut Record, now: Instant) {
    let is_known = old.superseded_by.contains(&new.id) && old.life.superseded_at.is_some();
    add(&mut old.superseded_by, new.id);
    add(&mut new.supersedes, old.id);
    if !is_known {
        let at = effect(&new.life, now).map(|at| at.max(old.life.recorded_at.min(now)));
        end_by(&mut old.life, at, now);
    }
}

/// Every version that `from` leads to, nearest first.
pub fn versions(
    tx: &mut Transaction,
    from: &[Record],
    direction: Direction,
) -> Result<Vec<Record>> {
    versions_up_to(tx, from, direction, usize::MAX)
}

pub fn versions_up_to(
    tx: &mut Transaction,
    from: &[Record],
    direction: Direction,
    most: usize,
) -> Result<Vec<Record>> {
    let mut seen: BTreeSet<Id> = from.iter().map(|record| record.id).collect();
    let mut waiting: VecDeque<Id> =
        from.iter().flat_map(|record| direction.links(record)).copied().collect();
    let mut versions = Vec::new();
    while versions.len() < most
        && let Some(id) = waiting.pop_front()
    {
        if seen.insert(id)
            && let Some(version) = tx.by_id(id)?
        {
            waiting.extend(direction.links(&version));
            versions.push(version);
        }
    }
    Ok(versions)
}

/// The unsuperseded memories that would hold `record`'s key at the same time as it does, and are
/// not linked to it.
pub fn rivals(tx: &mut Transaction, record: &Record) -> Result<Vec<Record>> {
    let tenure = record.life.tenure();
    other_holders(tx, record, |life| life.tenure().overlaps(tenure))
}

pub fn other_holders(
    tx: &mut Transaction,
    record: &Record,
    keep: impl Fn(&Life) -> bool,
) -> Result<Vec<Record>> {
    let Some(term) = Term::open_key(record) else { return Ok(Vec::new()) };
    let now = tx.now;
    let mut holders = tx.find_where(term, |life| !life.is_superseded(now) && keep(life))?;
    holders.retain(|holder| {
        holder.id != record.id
            && (&holder.key, &holder.scope) == (&record.key, &record.scope)
            && !record.is_linked_to(holder)
    });
    Ok(holders)
}

/// Makes `new` the successor of `old`, and pins it if `old` was pinned. With `cancels`, a pending
/// `old` never takes effect, and `new` supersedes its predecessors instead.
pub fn supersede(tx: &mut Transaction, old: Seq, new: Seq, cancels: bool) -> Result<()> {
    let (mut old, mut successor) = (tx.current(old)?, tx.current(new)?);
    let new = successor.id;
    let is_first = old.superseded_by.is_empty() && successor.seq >= tx.index.head.next_seq;
    if is_first && successor.key.is_none() && successor.extras.lineage().is_none() {
        successor.extras.set_lineage(old.extras.lineage().unwrap_or(old.id));
    }
    successor.extras.set_pinned(successor.extras.is_pinned() || old.extras.is_pinned());
    tx.put(successor);
    let is_pending = old.life.validity.from.is_some_and(|from| tx.now < from);
    if cancels && is_pending && !old.life.is_superseded(tx.now) {
        let inherited = std::mem::take(&mut old.supersedes);
        end_by(&mut old.life, Some(tx.now), tx.now);
        tx.put(old.clone());
        inherited.into_iter().try_for_each(|id| relink(tx, id, Some(old.id), &[new]))?;
    }
    relink(tx, old.id, None, &[new])
}

fn relink(tx: &mut Transaction, id: Id, remove: Option<Id>, successors: &[Id]) -> Result<()> {
    link(tx, id, remove, successors)?;
    retime(tx, vec![id])
}

/// Changes the successors of `id`, at both ends of each link.
fn link(tx: &mut Transaction, id: Id, remove: Option<Id>, successors: &[Id]) -> Result<()> {
    let Some(mut record) = tx.by_id(id)? else { return Ok(()) };
    record.superseded_by.retain(|&other| Some(other) != remove);
    for &successor in successors.iter().filter(|&&successor| successor != id) {
        add(&mut record.superseded_by, successor);
        if let Some(mut successor) = tx.by_id(successor)? {
            successor.supersedes.retain(|&other| Some(other) != remove);
            add(&mut successor.supersedes, id);
            tx.put(successor);
        }
    }
    tx.put(record);
    Ok(())
}

/// Recomputes when each `waiting` record is superseded, unless it already is, and passes any change
/// on to its predecessors.
///
/// This terminates even if the links form a cycle, because a record is kept from taking effect only
/// by a successor that starts earlier.
fn retime(tx: &mut Transaction, mut waiting: Vec<Id>) -> Result<()> {
    let now = tx.now;
    while let Some(id) = waiting.pop() {
        let Some(mut record) = tx.by_id(id)? else { continue };
        let before = record.life;
        if !before.is_superseded(now) {
            record.life.superseded_at = None;
            for &successor in &record.superseded_by {
                let at = tx.by_id(successor)?.and_then(|next| effect(&next.life, now));
                end_by(&mut record.life, at.map(|at| at.max(now)), now);
            }
        }
        end_by(&mut record.life, None, now);
        tx.put(record.clone());

        if effect(&record.life, now) != effect(&before, now) {
            waiting.extend(&record.supersedes);
        }
        // If the record now lasts longer, it may overlap later holders of its key. They become its
        // successors.
        let end = record.life.superseded_at;
        if before.superseded_at.is_some_and(|before| end.is_none_or(|end| end > before)) {
            let rivals: Vec<Id> = rivals(tx, &record)?.iter().map(|rival| rival.id).collect();
            link(tx, id, None, &rivals)?;
            waiting.extend((!rivals.is_empty()).then_some(id));
        }
    }
    Ok(())
}

/// Call this after an edit that may have changed whether `record` will take effect.
pub fn retime_predecessors(tx: &mut Transaction, record: &Record) -> Result<()> {
    if record.life.start(tx.now) <= tx.now {
        return Ok(());
    }
    retime(tx, record.supersedes.clone())
}

/// Erases one version, and links its predecessors to its successors. A pending version then never
/// takes effect.
pub fn erase(tx: &mut Transaction, seq: Seq, id: Id) -> Result<()> {
    conflicts::confirm(tx, seq)?;
    let record = tx.record(seq)?;
    tx.delete(seq);
    let mark = record.as_ref().map(|record| Mark::of(record, tx.now));
    tx.changes.forgotten.insert(id, mark.unwrap_or_default());
    let Some(record) = record else {
        // The record is damaged, so its links can be found only from its neighbours.
        let mut waiting = tx.find(Term::link(id))?;
        waiting
            .retain(|other| other.superseded_by.contains(&id) && !other.life.is_superseded(tx.now));
        return waiting.iter().try_for_each(|other| relink(tx, other.id, Some(id), &[]));
    };
    let took_effect = effect(&record.life, tx.now).is_some_and(|at| at <= tx.now);
    for &predecessor in &record.supersedes {
        let mut successors = record.superseded_by.clone();
        let is_replaced = tx.by_id(predecessor)?.is_some_and(|p| p.life.is_superseded(tx.now));
        if took_effect && is_replaced && successors.is_empty() {
            // The link stays, as the reason why the predecessor is superseded.
            continue;
        }
        successors.retain(|&successor| successor != id);
        relink(tx, predecessor, Some(id), &successors)?;
    }
    Ok(())
}
