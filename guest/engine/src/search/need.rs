//! Whether a prompt needs memories at all.
//!
//! The strength of the best match is not enough to tell. A question that is worded differently from
//! its answer matches no better than "rename this variable" matches some note on naming.

use super::filter::Filter;
use super::meaning::Meaning;
use super::query::Query;
use super::timeline::Timeline;
use crate::fault::Result;
use crate::index::{Place, Way};
use crate::memory::Status;
use crate::text::{self, Ask};
use crate::transaction::Transaction;

/// The newest memories stand for what the user is working on.
const RECENT: usize = 32;
/// The weight of a prompt's mean cosine to the newest memories. In a new store, each missing one
/// counts as `USUAL_COSINE`. The mean is capped at `MOST_COSINE`, so that a store on one subject
/// does not answer every prompt.
const TOPIC: f32 = 2.0;
const USUAL_COSINE: f32 = 0.06;
const MOST_COSINE: f32 = 0.15;
/// The bonus for each keyword that is not small talk, up to `KEYWORDS` of them.
const KEYWORD: f32 = 0.04;
const KEYWORDS: usize = 6;
/// The bonus if the prompt has several keywords, and the best match has them all.
const EVERY_KEYWORD: f32 = 0.1;
/// The bonus for a "we" or an "our" in the prompt.
const OURS: f32 = 0.2;
/// The strength that is enough by itself where the model cannot read the prompt.
const BY_KEYWORDS: f32 = 0.36;

pub struct Need<'a> {
    filter: &'a Filter<'a>,
    recent: Option<Vec<Place>>,
}

impl<'a> Need<'a> {
    pub fn new(filter: &'a Filter<'a>) -> Self {
        Self { filter, recent: None }
    }

    /// Whether this piece of the prompt needs memories, given its best match's strength and share
    /// of the keywords.
    pub fn is_there(
        &mut self,
        tx: &mut Transaction,
        ask: Ask,
        query: &Query,
        (strength, share): (f32, f32),
    ) -> Result<bool> {
        let floors = &tx.host.model.description().floors;
        if query.meaning.is_blank() {
            return Ok(strength >= BY_KEYWORDS);
        }
        if strength < floors.prompt {
            return Ok(false);
        }
        let idleness = query.meaning.idleness(tx)?;
        let keywords =
            query.keywords.all.iter().filter(|it| !text::is_small_talk(&it.text)).count();
        let is_ours = text::words(&text::fold(ask.text)).any(text::is_first_person_plural);
        let signs = TOPIC * self.topic(&query.meaning)?
            + KEYWORD * keywords.min(KEYWORDS) as f32
            + if keywords > 1 && share > 0.99 { EVERY_KEYWORD } else { 0.0 }
            + if is_ours { OURS } else { 0.0 };
        Ok(strength + signs - idleness >= floors.need)
    }

    fn topic(&mut self, prompt: &Meaning) -> Result<f32> {
        if self.recent.is_none() {
            let cards = Timeline::recorded(self.filter, |all| all, Way::Down, RECENT)?
                .take(RECENT, |_, status| status == Status::Current)?;
            self.recent = Some(self.filter.index.places(cards)?);
        }
        let cosines = self.recent.iter().flatten().filter_map(|it| prompt.likeness_to_start(it));
        let sum: f32 = cosines.chain(std::iter::repeat(USUAL_COSINE)).take(RECENT).sum();
        Ok((sum / RECENT as f32).min(MOST_COSINE))
    }
}
