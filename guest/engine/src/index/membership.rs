//! A namespace gains a model, or loses one with all of its vectors.

use super::state::Index;
use super::term::Term;
use super::tree::{Item, Span};
use super::write::{self, Replacement};
use crate::fault::Result;
use crate::keys::ModelId;

/// How many cards one commit takes a model's vectors from.
const CARDS: usize = 512;

pub enum Membership {
    /// Add a model. Its name is stored for the hosts that lack it.
    Joins(ModelId, String),
    Leaves(ModelId),
    /// Delete the next batch of vectors of the model that is being removed.
    GoesOn,
}

pub fn change(index: &mut Index, membership: Membership) -> Result<()> {
    match membership {
        Membership::Joins(model, name) => {
            let atlas = index.head.models.entry(model).or_default();
            (atlas.name, atlas.leaving) = (name, None);
        }
        Membership::Leaves(model) => {
            index.head.models.entry(model).and_modify(|atlas| atlas.leaving = Some(0));
        }
        Membership::GoesOn => take_vectors(index)?,
    }
    Ok(())
}

fn take_vectors(index: &mut Index) -> Result<()> {
    let Some((model, first)) = index.head.leaving() else { return Ok(()) };
    let items = index.first(Span::of(Term::STORED).from((0, first)), CARDS + 1)?;
    let cards = index.cards(items.iter().take(CARDS).map(Item::seq))?.into_iter();
    let cards = cards.filter(|card| card.models.contains(&model));
    let stripped = cards.map(|old| Replacement::of(old.clone(), Some(old.without(model))));
    write::replace(index, stripped.collect())?;
    match items.get(CARDS) {
        Some(next) => index.head.models.entry(model).or_default().leaving = Some(next.seq()),
        None => _ = index.head.models.remove(&model),
    }
    Ok(())
}
