//! Searching facts and conversations together. Each kind is ranked by itself, so that no number of
//! turns can crowd out a fact.

use super::pool::{Order, Search};
use super::query::Query;
use super::rank::{Ranking, rank};
use super::score::Candidate;
use crate::fault::Result;
use crate::memory::Status;
use crate::transaction::Transaction;

/// A fact comes before a turn if its score is at least this share of the turn's own score. Among
/// many turns, some match well by chance.
const LEAD: f32 = 0.75;

/// Ranks each kind separately. The facts' ranking is first.
pub fn rank_each_kind(tx: &mut Transaction, search: &Search) -> Result<Vec<Ranking>> {
    let kinds = search.filter.kinds();
    if kinds.len() == 1 || search.order == Order::Similarity {
        return Ok(vec![rank(tx, search)?]);
    }
    let filters = kinds.into_iter().map(|kind| search.filter.only(Some(kind)));
    filters.map(|filter| rank(tx, &Search { filter: &filter, ..*search })).collect()
}

/// The hits in one list, each with its query. Each kind keeps its own order.
pub fn facts_leading<'r>(
    rankings: &'r [Ranking],
    search: &Search,
) -> Vec<(&'r Candidate, &'r Query)> {
    let hits = |at: usize| {
        let ranking = rankings.get(at).into_iter();
        ranking.flat_map(|it| it.hits.iter().map(move |hit| (hit, &it.query))).peekable()
    };
    let (mut facts, mut turns) = (hits(0), hits(1));
    let leads = |fact: &Candidate, turn: &Candidate| {
        let share = if fact.status == Status::Current { LEAD } else { 1.0 };
        !turn.is_identified && fact.score() >= share * turn.own()
    };
    let next = || match turns.peek() {
        Some(&(turn, query)) if !query.is_listing() => {
            facts.next_if(|(fact, _)| leads(fact, turn)).or_else(|| turns.next())
        }
        _ => facts.next().or_else(|| turns.next()),
    };
    std::iter::from_fn(next).take(search.limit).collect()
}
