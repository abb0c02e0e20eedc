//! Captured conversations: the turns of a thread.

use std::rc::Rc;

use crate::fault::Result;
use crate::index::{Card, Flag, Item, Span, Term, Way};
use crate::memory::Status;
use crate::record::View;
use crate::transaction::Transaction;

pub fn turns(card: &Card) -> Span {
    Span::of(Term::turns(card.thread, card.scope))
}

pub fn first_of(tx: &Transaction, span: Span, way: Way, count: usize) -> Result<Vec<Rc<Card>>> {
    let items = tx.index.read(&[(span, way)], count)?.concat();
    let mut cards = tx.index.cards(items.iter().map(Item::seq))?;
    cards.retain(|card| card.life.is_kept(tx.now));
    Ok(cards)
}

/// Up to `count` turns on one side of `card` in its thread, the nearest first.
pub fn beside(tx: &Transaction, card: &Card, way: Way, count: usize) -> Result<Vec<Rc<Card>>> {
    first_of(tx, turns(card).beyond((0, card.seq), way), way, count)
}

pub fn may_be_quoted(view: View, card: &Card) -> bool {
    card.is(Flag::Turn) && !card.is(Flag::Sensitive) && card.life.status(view) == Status::Current
}
