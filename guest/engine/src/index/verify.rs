//! Checking the index against the records, a batch at a time, so that writers need not wait.
//!
//! Each check fails with `Fault::Damaged` if the index is wrong.

use std::collections::BTreeSet;

use super::card::{Card, Flag, Vectors};
use super::items::items;
use super::state::Index;
use super::term::Term;
use super::tree::{Item, Span};
use super::vectors::Codes;
use crate::fault::{Fault, Result};
use crate::keys::{self, Part, Seq};
use crate::record::Record;

const RECORDS: usize = 256;
const LISTS: usize = 16;

pub struct Checked {
    /// How many records were there to read.
    pub records: u32,
    /// The records that are damaged or missing, and not yet set aside.
    pub damaged: Vec<Seq>,
    /// Where the next batch starts.
    pub next: Option<Seq>,
}

pub fn records_from(index: &Index, first: Seq) -> Result<Checked> {
    let after = first.checked_sub(1).map(keys::record);
    let page = index.pages.storage.scan(keys::RECORDS, after.as_deref(), RECORDS as u32)?;
    let stored: Vec<Seq> =
        page.entries.iter().filter_map(|it| keys::seq_of_record(&it.key)).collect();
    let mut known = index.first(Span::of(Term::STORED).from((0, first)), RECORDS)?;
    let ends = [
        stored.last().filter(|_| page.entries.len() == RECORDS).copied(),
        known.get(RECORDS - 1).map(Item::seq),
    ];
    let last = ends.into_iter().flatten().min();
    let is_in_batch = |seq: Seq| last.is_none_or(|last| seq <= last);
    known.retain(|item| is_in_batch(item.seq()));
    let known: BTreeSet<Seq> = known.iter().map(Item::seq).collect();

    let stored: Vec<Seq> = stored.into_iter().filter(|&seq| is_in_batch(seq)).collect();
    let is_newer = |seq: Seq| page.revision != index.revision() && seq >= index.head.next_seq;
    if !stored.iter().all(|&seq| known.contains(&seq) || is_newer(seq)) {
        return Err(Fault::Damaged);
    }
    let cards = index.cards(known.iter().copied())?;
    let mut damaged = Vec::new();
    for (card, record) in cards.iter().zip(index.records(known)?) {
        match record {
            Some(record) if !describes(card, &record) => return Err(Fault::Damaged),
            None if !card.is(Flag::SetAside) => damaged.push(card.seq),
            _ => {}
        }
    }
    let vectors =
        cards.iter().flat_map(|card| card.models.iter().map(|&it| Part::Vectors(card.seq, it)));
    index.pages.read::<Vectors>(vectors)?;
    expect(index, cards.iter().flat_map(|card| items(card)).collect())?;
    Ok(Checked {
        records: stored.len() as u32,
        damaged,
        next: last.and_then(|it| it.checked_add(1)),
    })
}

fn describes(card: &Card, record: &Record) -> bool {
    *card == Card::new(record).embedded_like(card)
}

/// Checks the lists from the one on this page, and returns the page of the next.
pub fn lists_from(index: &Index, first: u64) -> Result<Option<u64>> {
    let mut lists = Vec::new();
    for (&model, atlas) in &index.head.models {
        let own = atlas.all_lists(&index.pages)?.into_iter().filter(|&list| list >= first);
        lists.extend(own.map(|list| (list, model)));
    }
    lists.sort();
    let batch = &lists[..lists.len().min(LISTS)];
    let codes = index.pages.read::<Codes>(batch.iter().map(|&(list, _)| Part::Page(list)))?;
    let items = batch.iter().zip(&codes).flat_map(|(&(list, model), codes)| {
        codes.seqs().map(move |seq| Item::new(Term::listed(model), seq.cast_signed(), list))
    });
    expect(index, items.collect())?;
    Ok(lists.get(LISTS).map(|&(list, _)| list).filter(|&next| next > first))
}

fn expect(index: &Index, items: Vec<Item>) -> Result<()> {
    let found = index.all(items.iter().map(|item| Span::only(item.key)))?;
    (found == items).then_some(()).ok_or(Fault::Damaged)
}
