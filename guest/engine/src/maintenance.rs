//! The work that falls due by itself: erasing what has expired, settling supersessions, embedding
//! queued records, and deleting the vectors of a model that is being removed.

use std::collections::BTreeSet;

use crate::chain::{self, end_by};
use crate::fault::Result;
use crate::host::Model;
use crate::index::membership::Membership;
use crate::index::{Flag, Index, Item, Place, Span, Term, Way};
use crate::instant::Instant;
use crate::keys::Seq;
use crate::transaction::Transaction;

/// Bounds on the maintenance that one call does.
const DUE_A_CALL: usize = 256;
const WINDOWS_A_CALL: usize = 32;
/// How many records one step looks through for those to embed.
const LOOK_AHEAD: usize = 4096;

/// Without `embeds`, the queue is left to another call.
pub fn is_due(index: &Index, now: Instant, embeds: bool) -> bool {
    let is_timed = index.head.next_due.is_some_and(|due| due <= now);
    let is_leaving = index.head.leaving().is_some();
    needs_commit(index) || is_timed || is_leaving || (embeds && index.is_behind())
}

/// Whether repairs wait to be stored, or storage has not been told of a queue. A host that lacks a
/// model cannot report its queue, so the next host that has the model does.
fn needs_commit(index: &Index) -> bool {
    index.repairs > 0 || (index.is_behind() && !index.head.has_queue)
}

/// A bounded share of erasing, settling and embedding. Returns how many records it erased, and
/// how many it embedded to their end.
pub fn step(tx: &mut Transaction, embeds: bool) -> Result<(u32, u32)> {
    let (index, now) = (tx.index, tx.now);
    tx.changes.repairs = needs_commit(index);
    tx.changes.membership = index.head.leaving().map(|_| Membership::GoesOn);
    let due = index.first(Span::of(Term::DUE).within(i64::MIN..=now.0), DUE_A_CALL)?;
    let mut erased = 0;
    for card in index.cards(due.iter().map(Item::seq))? {
        if !card.life.is_kept(now) {
            chain::erase(tx, card.seq, card.id)?;
            erased += 1;
        } else if let Some(mut record) = tx.record(card.seq)? {
            end_by(&mut record.life, None, now);
            tx.put(record);
        }
    }
    let behind =
        tx.host.models().find(|it| embeds && Some(it.description().id()) == index.behind());
    Ok((erased, behind.map_or(Ok(0), |model| embed(tx, model))?))
}

fn embed(tx: &mut Transaction, model: &dyn Model) -> Result<u32> {
    let (index, id) = (tx.index, model.description().id());
    let ahead = |term| (Span::of(term).from((0, index.embedded_below(id))), Way::Up);
    let spans = [Term::STORED, Term::embedded(id)].map(ahead);
    let found = index.read(&spans, LOOK_AHEAD)?;
    let embedded: BTreeSet<Seq> = found[1].iter().map(Item::seq).collect();
    let lacking = found[0].iter().map(Item::seq).filter(|seq| !embedded.contains(seq));
    let lacking = index.places(index.cards(lacking.take(WINDOWS_A_CALL))?)?;

    let ends = [
        lacking.get(WINDOWS_A_CALL - 1).map(Place::seq),
        found[0].get(LOOK_AHEAD - 1).map(Item::seq),
    ];
    let end = ends.into_iter().flatten().min().map(|last| last.saturating_add(1));
    tx.changes.embedded_below = Some((id, end.unwrap_or(index.head.next_seq)));
    let (mut budget, mut finished) = (WINDOWS_A_CALL, 0);
    let readable = lacking.iter().filter(|it| !it.card.is(Flag::SetAside));
    for record in tx.records(readable.map(Place::seq))? {
        if budget == 0 {
            tx.changes.embedded_below = Some((id, record.seq));
            break;
        }
        let had = lacking.iter().find(|it| it.seq() == record.seq).and_then(|it| it.made_by(id));
        let vectors = tx.embeddings.continued(model, &record, had, budget)?;
        let made =
            vectors.lacking.start - had.map_or(0, |had| had.lacking.start.min(had.all.len()));
        budget = budget.saturating_sub(made.max(1));
        finished += u32::from(vectors.lacking.is_empty());
        tx.changes.vectors.insert((record.seq, id), vectors);
        tx.put(record);
    }
    Ok(finished)
}
