//! Erasing memories, by their ids or by a key.

use std::collections::BTreeSet;
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::chain::{self, Direction};
use crate::conflicts;
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Card, Flag, Term};
use crate::memory::{Kind, Memory, Status};
use crate::reach::Reach;
use crate::record::Record;
use crate::request::{Caller, Request};
use crate::search::{self, Filter, Order, Search};
use crate::transaction::Transaction;
use crate::{input, naming, text};

const DEFAULT_TOP_K: u32 = 3;
/// Similar turns are listed for this many of the forgotten memories. Each gets up to this many by
/// meaning, and as many by keyword.
const SAID_TOO: usize = 3;
const IDS: usize = 1000;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ForgetRequest {
    /// Exactly these versions
    pub ids: Option<Vec<String>>,
    /// Every holder of this key, with its earlier versions
    pub key: Option<String>,
    /// Near misses to list if none holds the key
    #[schemars(extend("default" = DEFAULT_TOP_K))]
    pub top_k: Option<u32>,
    #[serde(default)]
    pub dry_run: bool,
    /// Never looks beyond the holders of `key`.
    #[serde(default)]
    #[schemars(skip)]
    pub exact: bool,
}

#[derive(Debug, Serialize)]
pub struct ForgetReply {
    pub deleted: Vec<Memory>,
    /// Other versions and near misses. They were not erased.
    pub candidates: Vec<Memory>,
}

impl Request for ForgetRequest {
    type Reply = ForgetReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| forget(tx, self, caller))
    }
}

fn forget(tx: &mut Transaction, request: &ForgetRequest, caller: &Caller) -> Result<ForgetReply> {
    let reach = Reach::new(tx.index, &caller.scope)?;
    let top_k = input::limit("top_k", request.top_k, DEFAULT_TOP_K)?;
    let (mut doomed, mut candidates) =
        match (request.ids.as_deref().unwrap_or_default(), &request.key) {
            (ids @ [_, ..], None) => (with_ids(tx, ids, reach)?, Vec::new()),
            ([], Some(key)) => {
                let key = input::query("key", key)?;
                let holders = with_key(tx, key, reach)?;
                let is_final = !holders.is_empty() || request.exact;
                let (mut named, near) = if is_final {
                    (holders, Vec::new())
                } else {
                    with_words(tx, key, top_k, reach)?
                };
                named.append(&mut chain::versions(tx, &named, Direction::Earlier)?);
                // A scoped caller can read memories that have no scope, but can erase them only by
                // id.
                let scopes = tx.index.cards(named.iter().map(|record| record.seq))?;
                let mut scopes = scopes.iter().map(|card| card.scope);
                named.retain(|_| scopes.next().is_some_and(|scope| reach.is_home(scope)));
                let others = naming::holders(tx, key, reach)?.into_iter();
                let others = others.filter(|card| !reach.is_home(card.scope)).map(|card| card.seq);
                (named, [tx.records(others)?, near].concat())
            }
            _ => return Err(Fault::invalid("give either `ids` or `key`")),
        };
    doomed.append(&mut conflicts::twins(tx, &doomed)?);
    doomed.retain(|record| reach.reads(record));
    for direction in [Direction::Later, Direction::Earlier] {
        candidates.append(&mut chain::versions(tx, &doomed, direction)?);
    }
    candidates.append(&mut said_too(tx, &doomed, reach)?);
    let mut seen = BTreeSet::new();
    doomed.retain(|record| seen.insert(record.id));
    candidates.retain(|record| reach.reads(record) && seen.insert(record.id));

    if !request.dry_run {
        doomed.iter().try_for_each(|record| chain::erase(tx, record.seq, record.id))?;
        // Scrub even if nothing was erased: this may be the retry of a call whose scrub failed.
        tx.changes.scrub = tx.index.revision() != 0;
        candidates = tx.records(candidates.iter().map(|record| record.seq))?;
    }
    let show =
        |records: Vec<Record>| records.into_iter().map(|record| record.show(tx.view())).collect();
    Ok(ForgetReply { deleted: show(doomed), candidates: show(candidates) })
}

/// The turns in which the first few of these memories may have been said. The caller is told of
/// them, because they could still be quoted.
fn said_too(tx: &mut Transaction, doomed: &[Record], reach: Reach) -> Result<Vec<Record>> {
    if tx.index.head.turns() == 0 {
        return Ok(Vec::new());
    }
    let filter = Filter::new(tx.index, tx.view(), reach).only(Some(Kind::Conversations));
    let (floor, mut turns) = (tx.host.model.description().floors.review, Vec::new());
    let cards = tx.index.cards(doomed.iter().take(SAID_TOO).map(|it| it.seq))?;
    let places = tx.index.places(cards)?.into_iter().zip(doomed);
    for (place, record) in places.filter(|(place, _)| !place.card.is(Flag::SetAside)) {
        let is_another = |card: &Card| card.seq != place.seq();
        turns.extend(search::akin(tx.host, &place, &filter, &is_another, SAID_TOO, floor)?);
        turns.extend(search::akin_in_words(tx.host, &place, &record.text, &filter, SAID_TOO)?);
    }
    tx.records(turns.iter().map(|(_, place)| place.seq()))
}

fn with_ids(tx: &mut Transaction, ids: &[String], reach: Reach) -> Result<Vec<Record>> {
    if ids.len() > IDS {
        return Err(Fault::too_large("ids", "1,000 items"));
    }
    let mut cards = Vec::new();
    for id in ids {
        match naming::locate(tx, "ids", id, reach)? {
            Some(card) => cards.push(card),
            None if !tx.forgotten(Id::parse(id))?.is_empty() => {}
            None => return Err(naming::unknown_id("ids")),
        }
    }
    even_if_damaged(tx, &cards)
}

fn with_key(tx: &mut Transaction, key: &str, reach: Reach) -> Result<Vec<Record>> {
    let holders = naming::of_one_scope(tx, naming::holders(tx, key, reach)?, reach)?;
    even_if_damaged(tx, &holders)
}

/// A damaged record's bytes may still be read by others, so it too can be forgotten.
fn even_if_damaged(tx: &mut Transaction, cards: &[Rc<Card>]) -> Result<Vec<Record>> {
    let (damaged, intact): (Vec<_>, Vec<_>) =
        cards.iter().partition(|card| card.is(Flag::SetAside));
    let mut records = tx.records(intact.iter().map(|card| card.seq))?;
    records.extend(damaged.iter().map(|card| Record {
        seq: card.seq,
        life: card.life,
        ..Record::new(card.id, "(damaged)".into(), tx.now)
    }));
    Ok(records)
}

/// Searches for the phrase. Returns the one fact that it names in other words, if there is one, and
/// the nearest facts.
fn with_words(
    tx: &mut Transaction,
    phrase: &str,
    top_k: usize,
    reach: Reach,
) -> Result<(Vec<Record>, Vec<Record>)> {
    let view = tx.view();
    let filter = Filter::new(tx.index, view, reach).only_facts();
    let hits = search::rank(tx, &Search::new(phrase, &filter, top_k, Order::CurrentFirst))?.hits;
    let nearest = tx.records(hits.iter().map(|hit| hit.place.seq()))?;

    let says_the_same = |record: &&Record| {
        reach.is_home(Term::name(record.scope.as_deref()))
            && text::names_the_same(record.key.as_ref().unwrap_or(&record.text), phrase)
    };
    let mut matches: Vec<&Record> = nearest.iter().filter(says_the_same).collect();
    let is_current = |record: &&Record| record.life.status(view) == Status::Current;
    if matches.iter().any(is_current) {
        matches.retain(is_current);
    }
    let doomed = match matches[..] {
        [Record { key: key @ Some(name), .. }, ..]
            if matches.iter().all(|other| other.key == *key) =>
        {
            with_key(tx, name, reach)?
        }
        [only] => vec![only.clone()],
        _ => Vec::new(),
    };
    Ok((doomed, nearest))
}
