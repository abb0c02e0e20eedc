//! Choosing the memories that go into a prompt unasked, within a budget.

use std::collections::HashSet;
use std::ops::Not;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Card, Flag, Span, Term, Way};
use crate::input;
use crate::instant::Zone;
use crate::memory::{Memory, Status};
use crate::reach::Reach;
use crate::record::{Record, View};
use crate::request::{Caller, Request};
use crate::search::{
    self, Filter, Floor, Order, Present, Ranking, Search, Timeline, passage, prompt,
};
use crate::transaction::Transaction;

const DEFAULT_BUDGET: u32 = 500;
const MEMORIES: usize = 100;
/// The sizes to try for a passage, in bytes. A text within the first size is given whole or not at
/// all.
const PASSAGE_BYTES: [usize; 2] = [600, 200];
/// The most bytes given from each end of the last conversation. They do not count against the
/// budget.
const CARRIED_BYTES: usize = 280;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ContextRequest {
    /// Fills the budget with its matches. With neither this nor `prompt`: the pinned memories, then the newest
    pub query: Option<String>,
    /// What a user typed, of any length. Gives only the few memories that it needs, and often none
    pub prompt: Option<String>,
    /// Ids that the conversation already has. They are left out, and no others take their place
    pub given: Option<Vec<String>>,
    /// The id of the conversation that is asking, whose own turns are never quoted back to it
    pub conversation: Option<String>,
    /// When it was last compacted. What was said before that may be quoted
    pub compacted_at: Option<String>,
    /// Also say how the last conversation in this scope went
    #[serde(default)]
    pub carry_on: bool,
    /// In tokens; 500 by default
    pub budget: Option<u32>,
    pub category: Option<String>,
    pub tags: Option<Vec<String>>,
    /// Only the standing rules
    #[serde(default)]
    pub pinned: bool,
    /// A long match that does not fit is left out, instead of being cut down to its passage.
    #[serde(default)]
    #[schemars(skip)]
    pub whole_only: bool,
    /// Answer as for a caller with this scope. A caller that has one of its own cannot give it
    pub scope: Option<String>,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct ContextReply {
    /// Current, never `sensitive`, and most relevant first. What may update a memory comes before it.
    pub memories: Vec<Memory>,
    /// With `carry_on`: the start of what was first asked in it, and of what was last said.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub last_conversation: Vec<Memory>,
    /// An estimate of what their keys and texts cost.
    pub tokens: u32,
    /// How many pinned memories did not fit into the budget.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned_omitted: Option<usize>,
    /// For an `impatient` caller: nothing is given until another call has rebuilt the index.
    #[serde(skip_serializing_if = "Not::not")]
    pub awaits_rebuild: bool,
}

impl Request for ContextRequest {
    type Reply = ContextReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        if caller.impatient && engine.faces_long_rebuild()? {
            return Ok(ContextReply { awaits_rebuild: true, ..ContextReply::default() });
        }
        engine.call(|tx| context(tx, self, caller))
    }
}

fn context(
    tx: &mut Transaction,
    request: &ContextRequest,
    caller: &Caller,
) -> Result<ContextReply> {
    if caller.scope.is_some() && request.scope.is_some() {
        return Err(Fault::invalid("`scope` is only for a caller that has none"));
    }
    let reach = Reach::new(tx.index, &caller.scope.clone().or(request.scope.clone()))?;
    let budget = request.budget.unwrap_or(DEFAULT_BUDGET);
    if budget == 0 {
        return Err(Fault::invalid("`budget` must be at least 1 token"));
    }
    let view = View { zone: Zone::east_by(caller.utc_offset), ..tx.view() };
    let mut filter =
        Filter::new(tx.index, view, reach).labelled(&request.category, &request.tags)?.only_facts();
    filter.pinned_only = request.pinned;
    let present = Present {
        thread: Term::name(input::name("conversation", &request.conversation)?.as_deref()),
        compacted_at: input::instant("compacted_at", &request.compacted_at)?,
    };
    let (shown, rankings) = choose(tx, request, &filter, &present)?;

    let host = tx.host;
    let focus = |record: &Record| {
        rankings.iter().filter(|_| !request.whole_only).find_map(|ranking| {
            let hit = ranking.hits.iter().find(|hit| hit.place.seq() == record.seq)?;
            Some(passage::focus(record, hit, &ranking.query, host))
        })
    };
    let given: HashSet<Id> =
        request.given.iter().flatten().filter_map(|id| Id::parse(id)).collect();
    let (mut reply, mut left) = (ContextReply::default(), budget);
    if request.carry_on {
        let everything = Filter::new(tx.index, view, reach);
        for mut turn in search::last_conversation(tx, &everything, present.thread)? {
            let truncated = turn.text.len() > CARRIED_BYTES;
            turn.text = passage::excerpt(&turn.text, 0, CARRIED_BYTES);
            reply.tokens += tokens(&turn.text, &turn);
            reply.last_conversation.push(Memory { truncated, ..turn.show(view) });
        }
    }
    for mut record in tx.records(shown.iter().map(|card| card.seq))? {
        let (mut truncated, is_turn) = (false, record.extras.speaker().is_some());
        if (is_turn || tokens(&record.text, &record) > left)
            && record.text.len() > PASSAGE_BYTES[0]
            && let Some(focus) = focus(&record).or(is_turn.then_some(0))
            && let Some(passage) = (PASSAGE_BYTES.into_iter())
                .map(|room| passage::excerpt(&record.text, focus, room))
                .find(|passage| tokens(passage, &record) <= left)
        {
            record.text = passage;
            truncated = true;
        }
        let cost = tokens(&record.text, &record);
        if cost <= left {
            left -= cost;
            if !given.contains(&record.id) {
                reply.tokens += cost;
                reply.memories.push(Memory { truncated, ..record.show(view) });
            }
        } else if record.extras.is_pinned() && rankings.is_empty() {
            *reply.pinned_omitted.get_or_insert(0) += 1;
        }
    }
    Ok(reply)
}

/// The memories to give if the budget allows, in order, and the searches that found them.
fn choose(
    tx: &mut Transaction,
    request: &ContextRequest,
    filter: &Filter,
    present: &Present,
) -> Result<(Vec<Rc<Card>>, Vec<Ranking>)> {
    let is_open = |card: &Card| !card.is(Flag::Sensitive);
    // A key's holder in the caller's scope comes first, and hides the holder that has no scope.
    let mut keys = HashSet::new();
    let mut is_shown = |card: &Card| {
        (!card.has_key() || !filter.reach.is_scoped() || keys.insert(card.key.0)) && is_open(card)
    };
    let query = request.query.as_deref().filter(|query| !query.trim().is_empty());
    let (places, rankings) = match (query, &request.prompt) {
        (None, None) => return Ok((briefing(filter, is_shown)?, Vec::new())),
        (None, Some(prompt)) => prompt::needed(tx, prompt, filter, present, &is_open)?,
        (Some(query), None) => {
            let query = input::query("query", query)?;
            let search = Search::new(query, filter, MEMORIES, Order::CurrentFirst);
            let search = Search { current_only: true, floor: Floor::Unasked, ..search };
            let ranking = search::rank(tx, &search)?;
            (ranking.hits.iter().map(|hit| hit.place.clone()).collect(), vec![ranking])
        }
        (Some(_), Some(_)) => return Err(Fault::invalid("give `query` or `prompt`, not both")),
    };
    Ok((places.into_iter().map(|it| it.card).filter(|it| is_shown(it)).collect(), rankings))
}

/// The current memories that `is_shown` takes. The pinned ones lead, from the oldest. Then comes the
/// caller's own scope before the others, in each those with a key before the rest, and the newest first.
fn briefing(filter: &Filter, mut is_shown: impl FnMut(&Card) -> bool) -> Result<Vec<Rc<Card>>> {
    let mut pinned = Timeline::along(filter, &[Span::of(Term::PINNED)], Way::Up, MEMORIES)
        .take(usize::MAX, |_, status| status == Status::Current)?;
    pinned.sort_by_key(|card| !filter.reach.owns(card));
    let mut cards = Vec::new();
    for card in pinned {
        if !is_overridden(&card, filter)? && is_shown(&card) {
            cards.push(card);
        }
    }
    if filter.pinned_only {
        return Ok(cards);
    }

    let scopes = filter.reach.scopes().map(|scopes| scopes.map(Term::in_scope).into());
    for label in scopes.unwrap_or_else(|| vec![Term::RECORDED]) {
        for (term, has_key) in [(Term::keyed(label), true), (filter.part_of(label), false)] {
            let room = MEMORIES.saturating_sub(cards.len());
            let mut timeline = Timeline::along(filter, &[Span::of(term)], Way::Down, room);
            if filter.labels().len() > usize::from(filter.reach.is_scoped()) {
                timeline = timeline.sieved()?;
            }
            cards.extend(timeline.take(room, |card, status| {
                let is_left = card.has_key() == has_key && !card.is(Flag::Pinned);
                status == Status::Current && is_left && is_shown(card)
            })?);
        }
    }
    Ok(cards)
}

/// Whether the card has no scope, and the caller's own scope has a current value for its key.
fn is_overridden(card: &Card, filter: &Filter) -> Result<bool> {
    if !card.has_key() || !filter.reach.is_scoped() || filter.reach.owns(card) {
        return Ok(false);
    }
    let is_own =
        |it: &Rc<Card>| filter.reach.owns(it) && it.life.status(filter.view) == Status::Current;
    Ok(filter.index.find(card.key)?.iter().any(is_own))
}

/// Estimates the tokens that showing this text costs, as clients' tokenisers differ. A token is
/// four ASCII characters or one other character, and the line around the text adds a few.
fn tokens(text: &str, record: &Record) -> u32 {
    let chars = text.chars().chain(record.key.iter().flat_map(|key| key.chars()));
    chars.map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<u32>().div_ceil(4) + 8
}
