//! The passage of a past conversation that answers a prompt, where no stated fact does.
//!
//! Among thousands of turns, one is like almost any prompt. So a quotation must clear a higher bar
//! than a fact, and only a prompt that asks for something gets one.

use std::rc::Rc;

use super::filter::Filter;
use super::pool::{Order, Search};
use super::query::Query;
use super::rank::{Ranking, rank};
use super::strength::Scale;
use super::updates;
use crate::conversations::{self, may_be_quoted};
use crate::fault::Result;
use crate::index::{Card, Flag, Place, Term, Way};
use crate::instant::Instant;
use crate::memory::Kind;
use crate::record::Record;
use crate::text::{self, Ask};
use crate::transaction::Transaction;

/// How many hits are weighed: enough to leave some once the present conversation's are taken out.
const WEIGHED: usize = 60;
/// How many of the strongest have their text read.
const READ: usize = 16;
const FEW: usize = 2;
const NEAR_THE_BEST: f32 = 0.85;
/// By how much a turn must be stronger than the best fact.
const MARGIN: f32 = 0.1;
/// The margin by which a turn must be stronger, to be quoted beside facts.
const MARGIN_BESIDE_FACTS: f32 = 0.25;
/// How many consecutive turns of the assistant are searched for the last, which has its conclusion.
const REPLIES: usize = 32;

/// The conversation that the prompt is part of.
pub struct Present {
    pub thread: Term,
    /// When the conversation was compacted. The assistant no longer has what was said before that.
    pub compacted_at: Option<Instant>,
}

impl Present {
    fn has(&self, card: &Card) -> bool {
        card.thread != Term::NONE
            && card.thread == self.thread
            && self.compacted_at.is_none_or(|at| card.life.recorded_at >= at)
    }
}

/// Turns of one sort, which are offered from the strongest down.
#[derive(Default)]
struct Group {
    best: Option<f32>,
    turns: Vec<Rc<Card>>,
}

impl Group {
    fn admits(&mut self, strength: f32, floor: f32) -> bool {
        let best = *self.best.get_or_insert(strength);
        best >= floor && strength >= NEAR_THE_BEST * best
    }
}

pub struct Quote {
    /// A later turn that may update the first of `turns`.
    pub update: Option<Place>,
    pub turns: Vec<Place>,
    /// Whether the quotation is so much stronger than the facts that it is shown beside them.
    pub outdoes_facts: bool,
    pub ranking: Ranking,
}

/// The turns to quote, if any. `query` is the search of the facts, and `fact` the strength of its
/// best hit.
pub fn answering(
    tx: &mut Transaction,
    ask: Ask,
    query: &Query,
    fact: f32,
    filter: &Filter,
    present: &Present,
) -> Result<Option<Quote>> {
    let floors = &tx.host.model.description().floors;
    if tx.index.head.turns() == 0 || fact >= floors.answered || !asks_for_something(ask, query) {
        return Ok(None);
    }
    let idleness = query.meaning.idleness(tx)?;
    let floor = (floors.quote + idleness.max(0.0)).max(fact + MARGIN);

    let filter = filter.only(Some(Kind::Conversations));
    let ranking = rank(tx, &Search::new(ask.text, &filter, WEIGHED, Order::Relevance))?;
    let scale = Scale::new(ask, &ranking.query);
    let view = tx.view();
    let is_open = |card: &Card| may_be_quoted(view, card) && !present.has(card);
    let hits = ranking.hits.iter().filter(|hit| is_open(&hit.place.card) && scale.share(hit) > 0.0);
    let mut weighed: Vec<_> = hits.map(|hit| (scale.strength(hit), &hit.place.card)).collect();
    weighed.sort_by(|a, b| b.0.total_cmp(&a.0).then(b.1.position().cmp(&a.1.position())));
    let strength = weighed.first().map_or(0.0, |best| best.0);

    // The same question, asked before, is nearer to the prompt than any answer can be. So questions
    // are weighed among themselves, and leave room for what was stated.
    let (mut stated, mut asked, mut texts) = (Group::default(), Group::default(), Vec::new());
    for &(own, card) in weighed.iter().take_while(|it| it.0 >= NEAR_THE_BEST * floor).take(READ) {
        let Some(Record { text, .. }) = tx.record(card.seq)? else { continue };
        if texts.contains(&text) {
            continue;
        }
        if card.is(Flag::ByUser) && is_question(&text) {
            if asked.admits(own, floor) && asked.turns.len() < FEW {
                let later = conversations::beside(tx, card, Way::Up, REPLIES)?.into_iter();
                let reply = later.take_while(|it| !it.is(Flag::ByUser)).last();
                asked.turns.extend(reply.filter(|it| is_open(it)));
            }
        } else if stated.admits(own, floor) {
            stated.turns.push(card.clone());
        }
        texts.push(text);
    }
    let (mut turns, rest) = if asked.best > stated.best {
        (asked.turns, stated.turns)
    } else {
        (stated.turns, asked.turns)
    };
    let second = turns.len().min(1);
    turns.splice(second..second, rest);
    turns.dedup_by_key(|card| card.seq);
    turns.truncate(FEW);
    let (turns, outdoes_facts) = (tx.index.places(turns)?, strength >= fact + MARGIN_BESIDE_FACTS);
    let Some(first) = turns.first() else { return Ok(None) };
    // A reply that only repeats what was said is no news.
    let is_news = |card: &Card| {
        let is_echo = card.thread == first.card.thread && !card.is(Flag::ByUser);
        is_open(card) && !is_echo && !card.is(Flag::EndsAsking)
    };
    let update = updates::of(tx, first, &filter, &is_news)?;
    Ok(Some(Quote { update, turns, outdoes_facts, ranking }))
}

/// People often leave the question mark out.
fn is_question(text: &str) -> bool {
    let (text, folded) = (text.trim_end(), text::fold(text));
    let opens_as_one = text::words(&folded).next().is_some_and(text::opens_a_question);
    text.ends_with('?') || (opens_as_one && !text.contains(['.', '\n']))
}

fn asks_for_something(ask: Ask, query: &Query) -> bool {
    let folded = text::fold(ask.text);
    let asks = folded.contains('?') || text::looks_back(&text::words(&folded).collect::<Vec<_>>());
    let names_something = query.keywords.all.iter().any(|it| !text::is_small_talk(&it.text));
    !ask.is_pasted && names_something && (asks || !text::identifiers(ask.text).is_empty())
}
