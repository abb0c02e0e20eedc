//! The memories nearest in meaning. Their codes pick them out, and their vectors put them in order.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashSet};

use super::best::Best;
use super::filter::Filter;
use super::meaning::{Meaning, View};
use crate::fault::Result;
use crate::index::{Card, Item, Place, Probe, Span, Term, Walk, Way};

/// Reading a list is about as much work as reading this many cards with their vectors.
const CARDS_A_LIST: usize = 4;

pub struct Nearest<'a> {
    pub query: &'a Meaning,
    pub filter: &'a Filter<'a>,
    /// A further condition.
    pub keep: &'a dyn Fn(&Card) -> bool,
    pub size: usize,
}

impl Nearest<'_> {
    /// For each model, up to `size` current memories and as many others, each with its similarity.
    pub fn find(&self) -> Result<Vec<(f32, Place)>> {
        let mut found = Vec::new();
        for view in &self.query.views {
            match self.by_codes(view)? {
                Some(more) => found.extend(more),
                None => return self.scan(),
            }
        }
        found.sort_by_key(|(_, place)| place.seq());
        found.dedup_by_key(|(_, place)| place.seq());
        Ok(found)
    }

    /// Searches the nearest lists of codes. `None` if a scan is less work.
    fn by_codes(&self, view: &View) -> Result<Option<Vec<(f32, Place)>>> {
        let (index, members) = (self.filter.index, self.filter.members()?);
        let enough = self.size * index.tuning.rescored;
        let candidates = members.map_or(index.head.cards() as usize, |members| members.len());
        // The fewer memories pass the filter, the further away the nearest are, so more lists are
        // read.
        let rarity = (index.head.cards() as f32 / candidates.max(1) as f32).sqrt();
        let all = index.lists(view.model);
        let mut lists = ((index.tuning.probes as f32 * rarity) as usize).min(all);

        let (probe, may_pass) = (Probe::new(&view.vector), self.filter.sieve()?);
        let (mut best, mut seen) = (self.best(), HashSet::new());
        // Codes are worth reading only if they save reading most of the cards.
        while candidates > (2 * enough).max(lists * CARDS_A_LIST) {
            let codes = index.nearest_lists(view.model, &view.vector, lists)?;
            let codes = codes.iter().flat_map(|codes| probe.measure(codes));
            let codes = codes.filter(|&(_, seq)| may_pass(seq));
            let mut waiting: BinaryHeap<_> =
                codes.map(|(distance, seq)| (Reverse(distance), seq)).collect();
            let seqs = std::iter::from_fn(|| waiting.pop()).map(|(_, seq)| seq);
            if best.consider(seqs.filter(|&seq| seen.insert(seq)), enough, |it| {
                self.query.likeness(it)
            })? || lists == all
            {
                return Ok(Some(best.finish()));
            }
            // Too few current memories were found, so widen the search. These lists may hold mostly
            // history, or the many windows of a few long texts.
            lists = all.min(4 * lists.max(1));
        }
        Ok(None)
    }

    /// Like [`Self::find`], but exact: it reads every vector that may pass.
    pub fn scan(&self) -> Result<Vec<(f32, Place)>> {
        let (index, mut best) = (self.filter.index, self.best());
        if let Some(members) = self.filter.members()? {
            best.consider(members.iter().copied(), usize::MAX, |it| self.query.likeness(it))?;
            return Ok(best.finish());
        }
        let mut walk = Walk::new(index, &[Span::of(Term::STORED)], Way::Up, usize::MAX);
        while let Some(items) = walk.next_batch()? {
            best.consider(items.iter().map(Item::seq), usize::MAX, |it| self.query.likeness(it))?;
        }
        Ok(best.finish())
    }

    fn best(&self) -> Best<'_> {
        Best::new(self.filter, self.keep, self.size)
    }
}
