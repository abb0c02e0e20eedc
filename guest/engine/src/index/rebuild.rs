//! Building the index from the records, in steps that each make one small commit. This both mends
//! damage and migrates a store of format 1.
//!
//! First the rebuild sweeps what is stored. It deletes the old pages, keeps every intact vector so
//! that no text is embedded again, and notes each position that has a record, a card or vectors.
//! Then it indexes those positions in order. Records are only read.

use std::rc::Rc;

use super::card::{ByModel, Card, Vectors};
use super::format1;
use super::head::Progress;
use super::state::Index;
use super::term::Term;
use super::tree::{Edits, Item, Span};
use super::write::{self, Replacement};
use crate::envelope;
use crate::fault::{Fault, Result};
use crate::host::Entry;
use crate::id::Id;
use crate::instant::Instant;
use crate::keys::{self, ModelId, Part, Seq};
use crate::record::Record;

/// The prefixes to sweep, each with about how many records' worth of work one value is. The pages
/// come first, because the later sweeps write new ones.
const KINDS: [(&str, usize); 6] = [
    (keys::PAGES, 4),
    (keys::ENTRIES, 1),
    (format1::BLOCKS, 500),
    (format1::GRAPH, 100),
    (format1::LOOSE, 1),
    (keys::RECORDS, 1),
];
/// Records may be large, so only this many are read at a time.
const RECORDS_A_READ: usize = 128;
/// A record costs one unit of work, and one more for every this many bytes of its text.
const BYTES_A_UNIT: usize = 1024;

/// Whether a rebuild is under way that may take more than a step. A lost head does not say how many
/// records there are.
pub fn is_long(index: &Index) -> bool {
    let few = 1..=index.tuning.rebuild_step as u64 / 2;
    index.head.rebuild.is_some() && !few.contains(&index.head.next_seq)
}

pub fn step(index: &mut Index) -> Result<()> {
    // The cache mostly holds the cards and vectors of the previous step, which no later step reads.
    index.pages.empty_cache();
    let mut budget = index.tuning.rebuild_step;
    while budget > 0
        && let Some(progress) = index.head.rebuild.take()
    {
        let (progress, work) = match progress {
            Progress::Sweeping { kind, after } => sweep(index, kind, after, budget)?,
            Progress::Indexing(first) => index_from(index, first, budget)?,
        };
        index.head.rebuild = progress;
        budget = budget.saturating_sub(work);
    }
    Ok(())
}

/// What is left to do, and how much work was done.
type Advance = (Option<Progress>, usize);

fn sweep(index: &mut Index, kind: usize, after: Option<String>, budget: usize) -> Result<Advance> {
    let Some(&(prefix, weight)) = KINDS.get(kind) else {
        return Ok((Some(Progress::Indexing(0)), 0));
    };
    let limit = budget.div_ceil(weight).min(2 * RECORDS_A_READ);
    let page = index.pages.storage.scan(prefix, after.as_deref(), limit as u32)?;
    if page.revision != index.revision() {
        return Err(Fault::Stale);
    }
    let progress = match page.entries.get(limit - 1) {
        Some(last) => Progress::Sweeping { kind, after: Some(last.key.clone()) },
        None => Progress::Sweeping { kind: kind + 1, after: None },
    };
    let (mut places, mut work) = (Vec::new(), 0);
    for entry in page.entries {
        // Passing over a value is far less work than indexing a record.
        work += if weight == 1 { 1 } else { entry.value.len().div_ceil(BYTES_A_UNIT) * 8 };
        places.extend(sweep_one(index, entry)?);
    }
    let end = places.iter().map(|seq| seq.saturating_add(1)).max();
    index.head.next_seq = index.head.next_seq.max(end.unwrap_or(0));
    let items = places.into_iter().map(|seq| Item::new(Term::STORED, 0, seq));
    write::edit_tree(index, items.map(|item| (item.key, Some(item))).collect())?;
    Ok((Some(progress), work.div_ceil(8)))
}

/// Returns the positions of the records that the value belongs to.
fn sweep_one(index: &mut Index, Entry { key, value }: Entry) -> Result<Vec<Seq>> {
    let opened = envelope::open(&key, &value)?;
    // If the head was lost, time must still not go back.
    index.head.moment =
        index.head.moment.max(opened.as_ref().map(|it| it.written).unwrap_or_default());
    if key.starts_with(keys::RECORDS) {
        return Ok(keys::seq_of_record(&key).into_iter().collect());
    }
    match Part::parse(&key) {
        Some(Part::Card(seq)) => return Ok(vec![seq]),
        Some(Part::Vectors(seq, model)) => {
            index.head.models.entry(model).or_default();
            return Ok(vec![seq]);
        }
        _ => {}
    }
    let is_segment = key.starts_with(format1::BLOCKS) || key.starts_with(format1::LOOSE);
    let segment = opened.filter(|_| is_segment).and_then(|it| format1::segment(it.payload));
    index.pages.delete_key(key);
    let Some((model, entries)) = segment else { return Ok(Vec::new()) };
    index.head.models.entry(model).or_default();
    let keep = |(card, vectors): (Card, Option<Vectors>)| {
        let seq = card.seq;
        index.pages.put(Part::Card(seq), Rc::new(card));
        if let Some(vectors) = vectors {
            index.pages.put(Part::Vectors(seq, model), Rc::new(vectors));
        }
        seq
    };
    Ok(entries.into_iter().map(keep).collect())
}

fn index_from(index: &mut Index, first: Seq, budget: usize) -> Result<Advance> {
    let mut waiting = index.first(Span::of(Term::STORED).from((0, first)), budget + 1)?;
    let (mut replacements, mut absent, mut work) = (Vec::new(), Edits::new(), 0);
    while work < budget && !waiting.is_empty() {
        let items: Vec<Item> =
            waiting.drain(..RECORDS_A_READ.min(budget - work).min(waiting.len())).collect();
        let seqs: Vec<Seq> = items.iter().map(Item::seq).collect();
        let records = index.records(seqs.iter().copied())?;
        let vectors = take_vectors(index, &seqs, &records)?;
        for ((item, record), vectors) in items.iter().zip(records).zip(vectors) {
            work += 1 + record.as_ref().map_or(0, |record| record.text.len() / BYTES_A_UNIT);
            let new = match record {
                Some(record) => {
                    let mut card = Card::new(&record);
                    vectors.iter().for_each(|(model, vectors)| card.note(*model, vectors));
                    Some(card)
                }
                None => card_without_record(index, item.seq())?,
            };
            if new.is_none() {
                index.pages.delete(Part::Card(item.seq()));
                absent.insert(item.key, None);
            }
            replacements.push(Replacement { old: None, new, vectors });
        }
    }
    let next = waiting.first().map(Item::seq);
    let models: Vec<ModelId> = index.head.models.keys().copied().collect();
    for model in models {
        let lacks = |it: &&Card| !it.is_embedded_by(model);
        let gap = replacements.iter().filter_map(|it| it.new.as_ref()).find(lacks).map(|it| it.seq);
        let atlas = index.head.models.entry(model).or_default();
        if atlas.complete_below == first {
            atlas.complete_below = gap.or(next).unwrap_or(index.head.next_seq);
        }
    }
    write::edit_tree(index, absent)?;
    write::replace(index, replacements)?;
    Ok((next.map(Progress::Indexing), work))
}

/// Deletes all stored vectors at these positions, and returns those that still fit their records.
fn take_vectors(
    index: &mut Index,
    seqs: &[Seq],
    records: &[Option<Record>],
) -> Result<Vec<ByModel>> {
    let mut kept = vec![Vec::new(); seqs.len()];
    for &model in index.head.models.keys() {
        let parts: Vec<Part> = seqs.iter().map(|&seq| Part::Vectors(seq, model)).collect();
        let stored = index.pages.try_read::<Vectors>(&parts)?;
        parts.into_iter().for_each(|part| index.pages.delete(part));
        for ((kept, record), stored) in kept.iter_mut().zip(records).zip(stored) {
            let is_right = |vectors: &Rc<Vectors>| {
                record.as_ref().is_some_and(|record| {
                    (record.id, record.key.as_deref().map_or(Term::NONE, Term::key))
                        == (vectors.id, vectors.key)
                })
            };
            kept.extend(stored.filter(is_right).map(|vectors| (model, vectors)));
        }
    }
    Ok(kept)
}

/// A damaged record is set aside, and so is a missing one whose card is still there.
fn card_without_record(index: &Index, seq: Seq) -> Result<Option<Card>> {
    if let Some(Some(old)) = index.pages.try_read::<Card>(&[Part::Card(seq)])?.pop() {
        return Ok(Some(Card::set_aside(seq, old.id, old.life, old.scope, old.key)));
    }
    let is_there =
        index.pages.storage.get(&[keys::record(seq)])?.values.iter().any(Option::is_some);
    let Record { id, life, .. } =
        Record::new(Id::derived(&seq.to_le_bytes()), String::new(), Instant(0));
    Ok(is_there.then(|| Card::set_aside(seq, id, life, Term::NONE, Term::NONE)))
}
