//! A search, and the pool of candidates that it gathers.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::filter::Filter;
use super::query::Query;
use super::score::Candidate;
use crate::description::Floors;
use crate::fault::Result;
use crate::index::Card;
use crate::keys::Seq;
use crate::memory::Status;

pub type Pool = BTreeMap<Seq, Candidate>;

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Order {
    /// Current memories by score, then the others.
    #[default]
    CurrentFirst,
    /// By score, whatever the status.
    Relevance,
    /// By cosine alone, whatever the status.
    Similarity,
}

#[derive(Clone, Copy)]
pub enum Floor {
    Asked,
    /// For what goes into a prompt that did not ask for it.
    Unasked,
}

impl Floor {
    /// The relatedness below which a candidate is dropped.
    pub fn relatedness(self, floors: &Floors) -> f32 {
        match self {
            Self::Asked => floors.asked,
            Self::Unasked => floors.unasked,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub query: &'a str,
    pub filter: &'a Filter<'a>,
    pub limit: usize,
    pub order: Order,
    pub floor: Floor,
    pub thorough: bool,
    pub exhaustive: bool,
    /// Applies last, so that a hit on a superseded memory still brings up its replacement.
    pub current_only: bool,
}

impl<'a> Search<'a> {
    pub fn new(query: &'a str, filter: &'a Filter<'a>, limit: usize, order: Order) -> Self {
        Self {
            query,
            filter,
            limit,
            order,
            floor: Floor::Asked,
            thorough: false,
            exhaustive: false,
            current_only: false,
        }
    }

    pub fn compare(&self, a: &Candidate, b: &Candidate) -> Ordering {
        let class = |c: &Candidate| {
            let leads = self.order == Order::CurrentFirst && c.status == Status::Current;
            (c.is_identified, leads, c.holds_key)
        };
        let measure =
            |c: &Candidate| if self.order == Order::Similarity { c.similarity } else { c.score() };
        let owns = |c: &Candidate| self.filter.reach.owns(&c.place.card);
        let tie = |c: &Candidate| (owns(c), c.status == Status::Current, c.place.seq());
        (class(b).cmp(&class(a)))
            .then((b.holds_key && owns(b)).cmp(&(a.holds_key && owns(a))))
            .then(measure(b).total_cmp(&measure(a)))
            .then(b.score().total_cmp(&a.score()))
            .then(tie(b).cmp(&tie(a)))
    }

    pub fn best<'p>(
        &self,
        pool: &'p Pool,
        keep: impl Fn(&Candidate) -> bool,
    ) -> Vec<&'p Candidate> {
        let mut best: Vec<_> = pool.values().filter(|candidate| keep(candidate)).collect();
        best.sort_by(|a, b| self.compare(a, b));
        best
    }
}

/// Adds the cards that pass the filter and are not yet in the pool.
pub fn admit(
    pool: &mut Pool,
    mut cards: Vec<Rc<Card>>,
    query: &Query,
    filter: &Filter,
) -> Result<()> {
    cards.sort_by_key(|card| card.seq);
    cards.dedup_by_key(|card| card.seq);
    cards.retain(|card| !pool.contains_key(&card.seq));
    for place in filter.index.places(cards)? {
        if let Some(status) = filter.admits(&place.card) {
            pool.insert(
                place.seq(),
                Candidate::new(place, status, query, &filter.index.tuning.weights),
            );
        }
    }
    Ok(())
}
