//! How the last conversation went, for a new one to carry on from.

use std::rc::Rc;

use super::filter::Filter;
use super::timeline::Timeline;
use crate::conversations::{first_of, may_be_quoted, turns};
use crate::fault::Result;
use crate::index::{Card, Flag, Span, Term, Way};
use crate::memory::Kind;
use crate::record::Record;
use crate::text;
use crate::transaction::Transaction;

/// How many turns are looked through, for another conversation and at each of its ends.
const LOOKED_AT: usize = 64;

/// Two turns of the latest conversation in the caller's own scope, other than `present`: the first
/// thing of substance that the user said, and the last thing that was said.
pub fn last_conversation(
    tx: &mut Transaction,
    filter: &Filter,
    present: Term,
) -> Result<Vec<Record>> {
    let home = filter.reach.scopes().map_or(Term::RECORDED, |[own, _]| Term::in_scope(own));
    let spans = [Span::of(home.of_kind(Kind::Conversations))];
    let newest = Timeline::along(filter, &spans, Way::Down, 1).take(LOOKED_AT, |_, _| true)?;
    let is_other = |card: &Rc<Card>| card.thread != present && may_be_quoted(tx.view(), card);
    let Some(end) = newest.into_iter().find(is_other) else { return Ok(Vec::new()) };

    let mut opening = first_of(tx, turns(&end), Way::Up, LOOKED_AT)?;
    opening.retain(|card| {
        card.is(Flag::ByUser) && card.seq != end.seq && may_be_quoted(tx.view(), card)
    });
    let opening = tx.records(opening.iter().map(|card| card.seq))?;
    let asked = opening.iter().find(|turn| !text::says_nothing(&turn.text)).or(opening.first());
    Ok(asked.cloned().into_iter().chain(tx.record(end.seq)?).collect())
}
