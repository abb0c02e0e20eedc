//! Applying writes to the index, and working out what storage must be told.

use std::collections::BTreeMap;
use std::rc::Rc;

use super::card::{ByModel, Card, Flag};
use super::items::items;
use super::state::Index;
use super::term::Term;
use super::tree::{self, Edits, Item, Span};
use super::vectors;
use crate::envelope;
use crate::fault::Result;
use crate::host::{self, Change, Revision};
use crate::instant::Instant;
use crate::keys::{self, ModelId, Part, Seq};
use crate::vector::Vector;

const LOG_LENGTH: usize = 64;

/// What becomes of one record's entry.
pub struct Replacement {
    pub old: Option<Rc<Card>>,
    pub new: Option<Card>,
    /// Newly computed vectors. Those of the other models in `new` stay as they are.
    pub vectors: ByModel,
}

impl Replacement {
    pub fn of(old: Rc<Card>, new: Option<Card>) -> Self {
        Self { old: Some(old), new, vectors: Vec::new() }
    }
}

/// For one model: the records whose codes are removed, and the vectors whose codes are added.
type Traffic = (Vec<Seq>, Vec<(Seq, Vector)>);

/// An entry that is taken out leaves no trace in the index.
pub fn replace(index: &mut Index, replacements: Vec<Replacement>) -> Result<()> {
    let (mut edits, mut traffic) = (Edits::new(), BTreeMap::<ModelId, Traffic>::new());
    for Replacement { old, new, vectors } in replacements {
        let [before, after] =
            [old.as_deref(), new.as_ref()].map(|it| it.map(items).unwrap_or_default());
        note_difference(&mut edits, before, after);
        if let Some(old) = old {
            for &model in &old.models {
                let stays = new.as_ref().is_some_and(|new| new.models.contains(&model));
                if !stays || vectors.iter().any(|(other, _)| *other == model) {
                    traffic.entry(model).or_default().0.push(old.seq);
                    index.pages.delete(Part::Vectors(old.seq, model));
                }
                if !stays && new.as_ref().is_some_and(|new| !new.is(Flag::SetAside)) {
                    let atlas = index.head.models.entry(model).or_default();
                    atlas.complete_below = atlas.complete_below.min(old.seq);
                }
            }
            let size = &mut index.head.sizes[old.kind() as usize];
            size.cards = size.cards.saturating_sub(1);
            size.keywords = size.keywords.saturating_sub(old.length.into());
            index.pages.delete(Part::Card(old.seq));
        }
        if let Some(new) = new {
            for (model, vectors) in vectors {
                let codes = vectors.all.iter().map(|vector| (new.seq, vector.clone()));
                traffic.entry(model).or_default().1.extend(codes);
                index.pages.put(Part::Vectors(new.seq, model), vectors);
            }
            let size = &mut index.head.sizes[new.kind() as usize];
            size.cards = size.cards.saturating_add(1);
            size.keywords = size.keywords.saturating_add(new.length.into());
            index.pages.put(Part::Card(new.seq), Rc::new(new));
        }
    }
    for (model, traffic) in traffic {
        update_lists(index, model, traffic, &mut edits)?;
    }
    edit_tree(index, edits)
}

fn note_difference(edits: &mut Edits, before: Vec<Item>, after: Vec<Item>) {
    let mut before: BTreeMap<_, _> = before.into_iter().map(|item| (item.key, item)).collect();
    for item in after {
        if before.remove(&item.key) != Some(item) {
            edits.insert(item.key, Some(item));
        }
    }
    edits.extend(before.into_keys().map(|key| (key, None)));
}

fn update_lists(
    index: &mut Index,
    model: ModelId,
    traffic: Traffic,
    edits: &mut Edits,
) -> Result<()> {
    let ((gone, new), term) = (traffic, Term::listed(model));
    let of_record = |seq: Seq| Span::of(term).within(seq.cast_signed()..=seq.cast_signed());
    let gone = index.all(gone.into_iter().map(of_record))?;
    let gone = gone.iter().map(|item| (item.key.at.cast_unsigned(), item.seq())).collect();
    let atlas = index.head.models.entry(model).or_default();
    let (before, after) = vectors::update(&mut index.pages, atlas, &gone, new, &index.tuning)?;
    let item = |&(seq, list): &(Seq, u64)| Item::new(term, seq.cast_signed(), list);
    edits.extend(before.difference(&after).map(item).map(|item| (item.key, None)));
    edits.extend(after.difference(&before).map(item).map(|item| (item.key, Some(item))));
    Ok(())
}

pub(super) fn edit_tree(index: &mut Index, edits: Edits) -> Result<()> {
    if edits.is_empty() {
        return Ok(());
    }
    let moves_due = edits.keys().any(|key| key.term == Term::DUE);
    tree::edit(&mut index.pages, &mut index.head.root, edits, &index.tuning)?;
    if moves_due {
        let first = index.first(Span::of(Term::DUE), 1)?.pop();
        index.head.next_due = first.map(|item| Instant(item.key.at));
    }
    Ok(())
}

/// Hides damaged records from everything but `forget`.
pub fn set_aside(index: &mut Index, seqs: impl IntoIterator<Item = Seq>) -> Result<()> {
    let cards = index.cards(seqs)?.into_iter();
    let replacements: Vec<_> =
        cards.map(|old| Replacement::of(old.clone(), Some(old.to_set_aside()))).collect();
    index.repairs += replacements.len() as u32;
    replace(index, replacements)
}

/// Notes that the model has embedded every record before `seq`.
pub fn mark_embedded_below(index: &mut Index, model: ModelId, seq: Seq) {
    index.head.models.entry(model).or_default().complete_below = seq;
}

/// The change that brings storage to this index, as the revision `next` and at the head's moment.
pub fn change(index: &mut Index, next: Revision) -> Result<Change> {
    // An unfinished rebuild or queue is reported as due now, so that a host that runs `maintain` on
    // time finishes it.
    index.head.has_queue = index.is_behind();
    let is_due_now =
        index.head.rebuild.is_some() || index.head.has_queue || index.head.leaving().is_some();
    let (expected, head) = (index.revision(), &mut index.head);
    head.next_page = index.pages.next;
    head.log.extend(head.log.is_empty().then_some(expected));
    head.log.push(next);
    head.log.drain(..head.log.len().saturating_sub(LOG_LENGTH));
    let (mut puts, deletes) = index.pages.unsaved(head.moment)?;
    let value = envelope::encode(keys::HEAD, head.moment, head)?;
    puts.push(host::Entry { key: keys::HEAD.into(), value });
    let next_due = if is_due_now { Some(0) } else { head.next_due.map(|due| due.0) };
    Ok(Change { expected, next, puts, deletes, erase: false, next_due })
}

/// Call this once the change is committed. Returns how many repairs it stored.
pub fn saved(index: &mut Index, change: &Change) -> u32 {
    index.pages.saved(change.next, index.head.moment);
    std::mem::take(&mut index.repairs)
}
