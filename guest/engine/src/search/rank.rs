//! Gathering a pool of candidates, and putting it in order.

use std::rc::Rc;

use super::best::Best;
use super::dates::DAYS_LATE;
use super::meaning::{Meaning, View};
use super::nearest::Nearest;
use super::pool::{self, Order, Pool, Search};
use super::query::Query;
use super::score::{Candidate, Signal};
use super::threads::Threads;
use super::{bare, listing, periods, replacements, rerank};
use crate::fault::Result;
use crate::index::{Card, Item, Span, Term};
use crate::memory::Status;
use crate::transaction::Transaction;
use crate::vector::Vector;

/// How many candidates are taken by meaning, and again by keyword. `thorough` takes twice as many.
const POOL: usize = 100;
/// How many of the top hits are used for relevance feedback.
const FEEDBACK: usize = 10;

/// A memory that is not current is a strong match from this share of the best score.
const STRONG: f32 = 0.8;
/// A current memory is weak beside a strong match if it has less than this share of its score.
const WEAK: f32 = 0.6;

pub struct Ranking {
    pub query: Query,
    pub hits: Vec<Candidate>,
    pub reranked: bool,
}

pub fn rank(tx: &mut Transaction, search: &Search) -> Result<Ranking> {
    let (filter, weights) = (search.filter, &tx.tuning.weights);
    let query = Query::new(tx, search.query, filter)?;
    if let Some(period) = query.period
        && query.is_only_period
        && search.order != Order::Similarity
    {
        let hits = listing::list(period, &query, search, weights)?;
        return Ok(Ranking { query, hits, reranked: false });
    }
    let mut pool = Pool::new();
    pool::admit(&mut pool, gather(&query, search)?, &query, filter)?;

    let threads = Threads::of_best(&pool, filter)?;
    if search.order != Order::Similarity {
        let neighbours = pool.keys().flat_map(|&seq| threads.around(seq)).cloned().collect();
        pool::admit(&mut pool, neighbours, &query, filter)?;
    }
    feed_back(&mut pool, &query.meaning, weights.feedback);
    threads.lend_context(&mut pool, &query, weights);

    let floor = search.floor.relatedness(&tx.host.model.description().floors);
    pool.retain(|_, candidate| candidate.relatedness >= floor);
    bare::leave_out_bare(tx, &mut pool)?;
    let built_in = tx.host.model.description().id();
    let is_readable = query.meaning.views.iter().any(|view| view.model == built_in);
    let reranked = search.thorough && is_readable && tx.host.model.can_rerank();
    if reranked {
        let gains = rerank::rerank(tx, &pool, search)?;
        threads.lend_reranking(&mut pool, &gains, weights);
    }
    if search.order == Order::CurrentFirst || search.current_only {
        replacements::bring_up_replacements(tx, &mut pool, &query, search)?;
    }

    let mut hits: Vec<_> = pool
        .into_values()
        .filter(|c| c.status == Status::Current || !search.current_only)
        .collect();
    hits.sort_by(|a, b| search.compare(a, b));
    if search.order == Order::CurrentFirst {
        lift_strong_history(&mut hits, search.limit);
    }
    hits.truncate(search.limit);
    Ok(Ranking { query, hits, reranked })
}

fn gather(query: &Query, search: &Search) -> Result<Vec<Rc<Card>>> {
    let (filter, size) = (search.filter, if search.thorough { 2 * POOL } else { POOL });
    let find = |nearest: Nearest| if search.exhaustive { nearest.scan() } else { nearest.find() };
    let mut scored = query.keywords.best(filter, size)?;
    let meaning = &query.meaning;
    if !meaning.is_blank() {
        // When ordering by cosine, keywords and dates cannot find anything nearer than the vector
        // search does.
        let by_cosine = search.order == Order::Similarity;
        scored.retain(|(_, place)| !by_cosine || meaning.likeness(place).is_none());
        scored.extend(find(Nearest { query: meaning, filter, keep: &|_| true, size })?);
        if let Some(period) = query.period.filter(|_| !by_cosine) {
            let filter = &filter.among(periods::spans(filter, Term::HAPPENED, period, DAYS_LATE)?);
            let keep = &|card: &Card| period.fit(periods::happened(card, query.zone)) > 0.0;
            scored.extend(find(Nearest { query: meaning, filter, keep, size: size / 2 })?);
        }
    }
    let (mut holders, all) =
        (Best::new(filter, &|_| true, size), filter.index.all([Span::of(query.key)])?);
    holders.consider(all.iter().rev().map(Item::seq), size, |_| Some(0.0))?;
    let cards = scored.into_iter().chain(holders.finish()).map(|(_, place)| place.card);
    Ok(cards.chain(query.identified.iter().cloned()).collect())
}

/// Moves strong matches that are not current above the weak ones that are. The best current memory
/// keeps its lead unless there is room for just one, and history gets at most half of the room.
fn lift_strong_history(hits: &mut [Candidate], limit: usize) {
    let best = hits.iter().map(Candidate::score).fold(0.0, f32::max);
    let is_current = |hit: &Candidate| hit.status == Status::Current;
    let history = hits.iter().rposition(is_current).map_or(hits.len(), |last| last + 1);
    for from in (history..hits.len()).take(limit.div_ceil(2)) {
        let score = hits[from].score();
        let is_weak = |hit: &Candidate| is_current(hit) && hit.score() < WEAK * score;
        let first = usize::from(limit > 1);
        if score >= STRONG * best
            && let Some(to) = (first..from).find(|&at| is_weak(&hits[at]))
        {
            hits[to..=from].rotate_right(1);
        }
    }
}

/// Pseudo-relevance feedback: blends each cosine with the similarity to the top hits. Those are
/// closer in style to the wanted memory than a question is.
fn feed_back(pool: &mut Pool, meaning: &Meaning, weight: f32) {
    let mut best: Vec<&Candidate> = pool.values().filter(|it| it.nearest.is_some()).collect();
    best.sort_by(|a, b| b.similarity.total_cmp(&a.similarity));
    let Some(top) = best.first().map(|it| it.similarity) else { return };
    let count = best.iter().take(FEEDBACK).filter(|it| it.similarity >= top / 2.0).count().max(1);
    let centre = |view: &View| {
        let vectors = best[..count].iter().filter_map(|it| view.nearest_vector(&it.place));
        let vectors: Vec<&Vector> = vectors.collect();
        (!vectors.is_empty()).then(|| (view.model, Vector::mean(vectors.into_iter())))
    };
    let centres: Vec<_> = meaning.views.iter().filter_map(centre).collect();
    for candidate in pool.values_mut() {
        let cosine = |view: &View| {
            let (_, centre) = centres.iter().find(|it| it.0 == view.model)?;
            Some(centre.dot(view.nearest_vector(&candidate.place)?))
        };
        if let Some(likeness) = meaning.blend(&candidate.place.card, cosine) {
            let blended = (candidate.similarity + weight * likeness) / (1.0 + weight);
            candidate.set(Signal::Meaning, blended);
        }
    }
}
