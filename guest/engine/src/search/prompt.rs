//! The few memories that a user's prompt needs, which are often none.

use super::filter::Filter;
use super::need::Need;
use super::pool::{Order, Search};
use super::quotes::{self, Present};
use super::rank::{Ranking, rank};
use super::strength::Scale;
use super::updates;
use crate::fault::Result;
use crate::index::{Card, Place};
use crate::text;
use crate::transaction::Transaction;

/// How many of a search's hits are weighed.
const WEIGHED: usize = 20;
const FEW: usize = 4;
/// A further match needs this share of the best one's strength.
const NEAR_THE_BEST: f32 = 0.65;

/// The memories, best first, except that a likely update of a match comes before it. Quoted turns
/// come last. Also returns the searches that were made, each with its hits.
pub fn needed(
    tx: &mut Transaction,
    prompt: &str,
    filter: &Filter,
    present: &Present,
    is_shown: &dyn Fn(&Card) -> bool,
) -> Result<(Vec<Place>, Vec<Ranking>)> {
    let (mut need, mut quote) = (Need::new(filter), None);
    let (mut matches, mut rankings) = (Vec::<(f32, Place)>::new(), Vec::new());
    for ask in text::asks(prompt) {
        let search = Search::new(ask.text, filter, WEIGHED, Order::CurrentFirst);
        let ranking = rank(tx, &Search { current_only: true, ..search })?;
        let hits = ranking.hits.iter().filter(|hit| is_shown(&hit.place.card));
        if ranking.query.is_listing() && ask.text == prompt.trim() {
            return Ok((hits.map(|hit| hit.place.clone()).collect(), vec![ranking]));
        }
        let scale = Scale::new(ask, &ranking.query);
        let weighed: Vec<_> = hits.map(|hit| (scale.strength(hit), hit)).collect();
        let top = weighed.iter().max_by(|a, b| a.0.total_cmp(&b.0));
        let (best, share) = top.map_or((0.0, 0.0), |&(it, hit)| (it.max(0.0), scale.share(hit)));
        if need.is_there(tx, ask, &ranking.query, (best, share))? {
            let near = weighed.iter().filter(|it| it.0 >= NEAR_THE_BEST * best);
            matches.extend(near.map(|&(strength, hit)| (strength, hit.place.clone())));
        }
        if quote.is_none() {
            quote = quotes::answering(tx, ask, &ranking.query, best, filter, present)?;
        }
        rankings.push(ranking);
    }
    matches.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = matches.first().map(|(_, best)| updates::of(tx, best, filter, is_shown));
    let mut chosen: Vec<Place> = Vec::new();
    for place in best.transpose()?.flatten().into_iter().chain(matches.into_iter().map(|it| it.1)) {
        if chosen.len() < FEW && chosen.iter().all(|other| other.seq() != place.seq()) {
            updates::insert(&mut chosen, place, tx.host);
        }
    }
    // No quotation takes the place of a stated fact.
    if let Some(quote) = quote.filter(|quote| chosen.is_empty() || quote.outdoes_facts) {
        let room = if chosen.is_empty() { FEW } else { 1 };
        let update = quote.update.as_ref().map(Place::seq);
        let turns = quote.turns.into_iter().take(room).filter(|it| Some(it.seq()) != update);
        chosen.extend(quote.update.into_iter().chain(turns));
        rankings.push(quote.ranking);
    }
    Ok((chosen, rankings))
}
