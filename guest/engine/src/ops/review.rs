//! Finding pairs of current memories that may repeat or contradict each other. It changes nothing.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::Error;
use crate::fault::Result;
use crate::index::{Card, Item, Place, Span, Term, Walk, Way};
use crate::memory::{Memory, rounded};
use crate::reach::Reach;
use crate::record::Record;
use crate::request::{Caller, Request};
use crate::search::{self, Filter, Timeline};
use crate::transaction::Transaction;
use crate::{cursor, input};

const DEFAULT_LIMIT: u32 = 20;
/// The most memories that one call looks at, as each costs a search.
const MEMORIES: usize = 200;
/// The most pairs in which one memory is the newer.
const PAIRS_A_MEMORY: usize = 2;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ReviewRequest {
    /// It stops at the memory that brings the pairs to this many: 1-100
    #[schemars(extend("default" = DEFAULT_LIMIT))]
    pub limit: Option<u32>,
    pub cursor: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Pair {
    pub older: Memory,
    pub newer: Memory,
    #[serde(serialize_with = "rounded")]
    pub similarity: f32,
    /// They come from two stores that have since synced. The newer has superseded the older.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    #[schemars(default)]
    pub made_apart: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ReviewReply {
    /// From the newest.
    pub pairs: Vec<Pair>,
    /// Present if there are more memories to look at, even if these had no pair.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cursor: Option<String>,
}

impl Request for ReviewRequest {
    type Reply = ReviewReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| review(tx, self, caller))
    }
}

fn review(tx: &mut Transaction, request: &ReviewRequest, caller: &Caller) -> Result<ReviewReply> {
    let limit = input::limit("limit", request.limit, DEFAULT_LIMIT)?;
    let mut filter =
        Filter::new(tx.index, tx.view(), Reach::new(tx.index, &caller.scope)?).only_facts();
    filter.current_only = true;
    let after = cursor::read(&request.cursor)?;
    let bound = |span: Span| after.map_or(span, |position| span.beyond(position, Way::Down));
    let cards =
        Timeline::recorded(&filter, bound, Way::Down, MEMORIES)?.take(MEMORIES + 1, |_, _| true)?;

    let first = if after.is_none() { made_apart(tx, filter.reach, limit)? } else { Vec::new() };
    let mut reply = ReviewReply { pairs: first, cursor: None };
    for (looked_at, place) in tx.index.places(cards)?.iter().enumerate() {
        if looked_at == MEMORIES || (looked_at > 0 && reply.pairs.len() >= limit) {
            return Ok(reply);
        }
        reply.pairs.extend(pairs(tx, place, &filter)?);
        reply.cursor = Some(cursor::write(place.card.position()));
    }
    Ok(ReviewReply { cursor: None, ..reply })
}

/// The latest conflicts whose winners are current. One fact that was stored twice needs no decision.
fn made_apart(tx: &mut Transaction, reach: Reach, limit: usize) -> Result<Vec<Pair>> {
    let (view, mut pairs) = (tx.view(), Vec::new());
    let mut losers = Walk::new(tx.index, &[Span::of(Term::OVERRULED)], Way::Down, MEMORIES);
    while pairs.len() < limit
        && let Some(batch) = losers.next_batch()?
    {
        for older in
            tx.records(batch.iter().map(Item::seq))?.into_iter().filter(|it| reach.reads(it))
        {
            let Some(id) = older.extras.verdict().and_then(|it| it.lost_to) else { continue };
            let is_open = |it: &Record| it.text != older.text && !it.life.is_superseded(view.now);
            let Some(newer) = tx.by_id(id)?.filter(is_open) else { continue };
            let places = tx.index.places(tx.index.cards([older.seq, newer.seq])?)?;
            let similarity = search::likeness(tx.host, &places[0], &places[1]).unwrap_or(0.0);
            let (older, newer) = (older.show(view), newer.show(view));
            pairs.push(Pair { older, newer, similarity, made_apart: true });
        }
    }
    pairs.truncate(limit);
    Ok(pairs)
}

/// Pairs `newer` with the older memories most like it, unless someone has chosen to keep both.
fn pairs(tx: &mut Transaction, newer: &Place, filter: &Filter) -> Result<Vec<Pair>> {
    let own = &newer.card;
    // The turns of one conversation are alike by nature, and two projects may well differ.
    let is_rival = |card: &Card| {
        card.position() < own.position()
            && card.scope == own.scope
            && (card.thread != own.thread || own.thread == Term::NONE)
    };
    let floor = tx.host.model.description().floors.review;
    let rivals = search::akin(tx.host, newer, filter, &is_rival, PAIRS_A_MEMORY, floor)?;
    if rivals.is_empty() {
        return Ok(Vec::new());
    }
    let (view, Some(newer)) = (tx.view(), tx.record(own.seq)?) else { return Ok(Vec::new()) };
    let records = tx.records(rivals.iter().map(|(_, place)| place.seq()))?;
    let kept = newer.extras.kept_with();
    let undecided = records.into_iter().zip(rivals).filter(|(older, _)| !kept.contains(&older.id));
    Ok(undecided
        .map(|(older, (similarity, _))| Pair {
            older: older.show(view),
            newer: newer.clone().show(view),
            similarity,
            made_apart: false,
        })
        .collect())
}
