//! Keeping the best of the candidates that pass a filter.

use std::cmp::Ordering;
use std::rc::Rc;

use super::filter::Filter;
use crate::fault::Result;
use crate::index::{Card, Place};
use crate::keys::Seq;
use crate::memory::Status;

/// The most candidates that are read at once.
const BATCH: usize = 1024;

/// The order of scored places. Ties go to the newer.
pub fn better_first(a: &(f32, Place), b: &(f32, Place)) -> Ordering {
    b.0.total_cmp(&a.0).then(b.1.seq().cmp(&a.1.seq()))
}

/// The top `size` current memories and, separately, the top `size` others, so that neither crowds
/// out the other.
pub struct Best<'f> {
    filter: &'f Filter<'f>,
    /// A further condition.
    keep: &'f dyn Fn(&Card) -> bool,
    size: usize,
    /// The memories that are not current, and those that are.
    lists: [Vec<(f32, Place)>; 2],
    /// How many current memories have passed so far.
    current: usize,
}

impl<'f> Best<'f> {
    pub fn new(filter: &'f Filter<'f>, keep: &'f dyn Fn(&Card) -> bool, size: usize) -> Self {
        Self { filter, keep, size, lists: Default::default(), current: 0 }
    }

    /// Reads candidates, likeliest first, until `enough` current ones have passed. Returns false if
    /// they run out first.
    pub fn consider(
        &mut self,
        mut candidates: impl Iterator<Item = Seq>,
        enough: usize,
        score: impl Fn(&Place) -> Option<f32>,
    ) -> Result<bool> {
        let mut batch = enough.saturating_add(enough / 8).min(BATCH);
        while self.current < enough {
            let cards = self.filter.index.cards(candidates.by_ref().take(batch))?;
            if cards.is_empty() {
                return Ok(false);
            }
            self.offer(cards, &score)?;
            batch = BATCH.min(batch * 2);
        }
        Ok(true)
    }

    fn offer(
        &mut self,
        mut cards: Vec<Rc<Card>>,
        score: impl Fn(&Place) -> Option<f32>,
    ) -> Result<()> {
        cards.retain(|card| self.filter.admits(card).is_some() && (self.keep)(card));
        for place in self.filter.index.places(cards)? {
            let is_current = self.filter.admits(&place.card) == Some(Status::Current);
            self.current += usize::from(is_current);
            self.lists[usize::from(is_current)].extend(score(&place).map(|score| (score, place)));
        }
        for list in self.lists.iter_mut().filter(|list| list.len() > self.size) {
            list.select_nth_unstable_by(self.size, better_first);
            list.truncate(self.size);
        }
        Ok(())
    }

    /// In no particular order.
    pub fn finish(self) -> Vec<(f32, Place)> {
        self.lists.into_iter().flatten().collect()
    }
}
