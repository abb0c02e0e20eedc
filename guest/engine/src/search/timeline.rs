//! The memories that pass a filter, in the order of some time, read only as far as a call goes.

use std::collections::VecDeque;
use std::rc::Rc;

use super::filter::Filter;
use crate::fault::Result;
use crate::index::{Card, Item, Span, Term, Walk, Way};
use crate::keys::Seq;
use crate::memory::Status;

/// Up to this many members are simply read and sorted. That is less work than looking for them
/// along a label.
const FEW: usize = 256;

pub struct Timeline<'a> {
    filter: &'a Filter<'a>,
    walk: Walk<'a>,
    may_pass: Box<dyn Fn(Seq) -> bool>,
    ready: VecDeque<Rc<Card>>,
}

impl<'a> Timeline<'a> {
    /// A timeline over these spans. `expected` is about how many memories the caller will take.
    pub fn along(filter: &'a Filter, spans: &[Span], way: Way, expected: usize) -> Self {
        let walk = Walk::new(filter.index, spans, way, expected);
        Self { filter, walk, may_pass: Box::new(|_| true), ready: VecDeque::new() }
    }

    /// Checks the filter's members before reading cards. Use it for spans of which the filter may
    /// reject most.
    pub fn sieved(self) -> Result<Self> {
        Ok(Self { may_pass: Box::new(self.filter.sieve()?), ..self })
    }

    /// A timeline by `recorded_at`, over the part of that order that `bound` leaves.
    pub fn recorded(
        filter: &'a Filter,
        bound: impl Fn(Span) -> Span,
        way: Way,
        expected: usize,
    ) -> Result<Self> {
        let labels = filter.labels();
        let is_compound = labels.len() > 1 || filter.has_hints();
        let smallest = filter.by_size(labels)?.into_iter().next().map(|(_, label)| label);
        let label = smallest.unwrap_or_else(|| vec![Span::of(Term::RECORDED)]);
        let spans: Vec<Span> = label.into_iter().map(&bound).collect();
        let timeline = Self::along(filter, &spans, way, expected);
        if !is_compound {
            return Ok(timeline);
        }
        let Some(members) = filter.members()?.filter(|members| members.len() <= FEW) else {
            return timeline.sieved();
        };
        let mut cards = filter.index.cards(members.iter().copied())?;
        cards.retain(|card| bound(Span::of(Term::RECORDED)).has(card.position()));
        cards.sort_by_key(|card| card.position());
        if way == Way::Down {
            cards.reverse();
        }
        Ok(Self { ready: cards.into(), ..Self::along(filter, &[], way, expected) })
    }

    pub fn next_card(&mut self) -> Result<Option<(Rc<Card>, Status)>> {
        loop {
            while let Some(card) = self.ready.pop_front() {
                if let Some(status) = self.filter.admits(&card) {
                    return Ok(Some((card, status)));
                }
            }
            let Some(items) = self.walk.next_batch()? else { return Ok(None) };
            let seqs = items.iter().map(Item::seq).filter(|&seq| (self.may_pass)(seq));
            self.ready = self.filter.index.cards(seqs)?.into();
        }
    }

    /// The next `count` that `keep` takes, or as many as there are.
    pub fn take(
        &mut self,
        count: usize,
        mut keep: impl FnMut(&Card, Status) -> bool,
    ) -> Result<Vec<Rc<Card>>> {
        let mut cards = Vec::new();
        while cards.len() < count
            && let Some((card, status)) = self.next_card()?
        {
            cards.extend(keep(&card, status).then_some(card));
        }
        Ok(cards)
    }
}
