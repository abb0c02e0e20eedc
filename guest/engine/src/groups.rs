//! The current memories, counted for each pair of a scope and a category.

use std::rc::Rc;

use crate::fault::Result;
use crate::index::{Card, Index, Item, Span, Term, Way};
use crate::instant::Instant;
use crate::keys::Seq;
use crate::memory::Status;
use crate::reach::Reach;

const BATCH: usize = 256;

/// For each pair of a scope and a category: one sample card, and the number of current memories,
/// which may be 0.
pub fn counted(index: &Index, reach: Reach, now: Instant) -> Result<Vec<(Rc<Card>, u64)>> {
    let mut samples = samples(index)?;
    samples.retain(|card| reach.admits(card));
    let current = |card: &Rc<Card>| (Status::Current, Term::group(card.scope, card.category));
    let counts = index.count_statuses(&samples.iter().map(current).collect::<Vec<_>>(), now)?;
    Ok(samples.into_iter().zip(counts).collect())
}

fn samples(index: &Index) -> Result<Vec<Rc<Card>>> {
    let (mut seqs, mut rest) = (Vec::new(), Span::of(Term::GROUPS));
    loop {
        let mut items = index.first(rest, BATCH)?;
        let last = items.get(BATCH - 1).map(|item| item.key.at);
        items.dedup_by_key(|item| item.key.at);
        seqs.extend(items.iter().map(Item::seq));
        let Some(last) = last else { return index.cards(seqs) };
        rest = rest.beyond((last, Seq::MAX), Way::Up);
    }
}
