//! Reading one memory, with its history.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::chain::{self, Direction};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Card, Flag, Way};
use crate::memory::{Memory, Status};
use crate::reach::Reach;
use crate::record::Record;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;
use crate::{conversations, input, naming};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct GetRequest {
    pub id: Option<String>,
    pub key: Option<String>,
    /// Add this many turns before and after
    pub around: Option<u32>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct GetReply {
    pub memory: Memory,
    /// Oldest last.
    pub replaced: Vec<Memory>,
    /// Newest last.
    pub replaced_by: Vec<Memory>,
    /// With `around`: its neighbours in its thread, in the order in which they were said.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<Memory>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<Memory>,
}

impl Request for GetRequest {
    type Reply = GetReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| get(tx, self, caller))
    }
}

fn get(tx: &mut Transaction, request: &GetRequest, caller: &Caller) -> Result<GetReply> {
    let reach = Reach::new(tx.index, &caller.scope)?;
    let record = match (&request.id, input::name("key", &request.key)?) {
        (Some(id), None) => naming::named(tx, "id", id, reach)?,
        (None, Some(key)) => holder(tx, &key, reach)?,
        _ => return Err(Fault::invalid("give either `id` or `key`")),
    };
    let mut replaced = history(tx, &record, Direction::Earlier, reach)?;
    replaced.reverse();
    let replaced_by = history(tx, &record, Direction::Later, reach)?;
    let [mut before, mut after] = Default::default();
    if let Some(count @ 1..) = request.around {
        let count = input::limit("around", Some(count), count)?;
        let card = tx.index.cards([record.seq])?.remove(0);
        before = neighbours(tx, &card, Way::Down, count)?;
        after = neighbours(tx, &card, Way::Up, count)?;
    }
    Ok(GetReply { memory: record.show(tx.view()), replaced, replaced_by, before, after })
}

fn neighbours(tx: &mut Transaction, card: &Card, way: Way, count: usize) -> Result<Vec<Memory>> {
    let (view, mut cards) = (tx.view(), conversations::beside(tx, card, way, count)?);
    cards.sort_by_key(|card| card.seq);
    Ok(tx.records(cards.iter().map(|it| it.seq))?.into_iter().map(|it| it.show(view)).collect())
}

/// Oldest first.
fn history(
    tx: &mut Transaction,
    record: &Record,
    direction: Direction,
    reach: Reach,
) -> Result<Vec<Memory>> {
    let mut versions = chain::versions(tx, std::slice::from_ref(record), direction)?;
    versions = in_order(versions);
    versions.retain(|version| reach.reads(version));
    Ok(versions.into_iter().map(|version| version.show(tx.view())).collect())
}

/// The key's current holder, or else its next one, or else its last.
fn holder(tx: &mut Transaction, key: &str, reach: Reach) -> Result<Record> {
    let view = tx.view();
    let standing = |card: &Rc<Card>| match card.life.status(view) {
        Status::Current => 0,
        Status::NotYetValid => 1,
        Status::Expired => 2,
        Status::Superseded => 3,
    };
    let mut holders = naming::holders(tx, key, reach)?;
    holders.retain(|card| !card.is(Flag::SetAside));
    let best = holders.iter().map(standing).min();
    holders.retain(|card| Some(standing(card)) == best);
    let nearest_now = |card: &Rc<Card>| {
        let life = card.life;
        (life.validity.from.filter(|&from| from > view.now), Reverse((life.recorded_at, card.seq)))
    };
    let holder = naming::of_one_scope(tx, holders, reach)?.into_iter().min_by_key(nearest_now);
    tx.records(holder.map(|card| card.seq))?.pop().ok_or_else(|| {
        Fault::new(ErrorCode::NotFound, "no memory holds that key; recall searches by meaning")
    })
}

/// Sorts by `recorded_at`, except that a version always comes after those that it supersedes.
fn in_order(mut versions: Vec<Record>) -> Vec<Record> {
    versions.sort_by_key(|version| (version.life.recorded_at, version.seq));
    let mut waiting: Vec<Id> = versions.iter().rev().map(|version| version.id).collect();
    let mut unplaced: BTreeMap<Id, Record> = versions.into_iter().map(|it| (it.id, it)).collect();
    let (mut ordered, mut opened) = (Vec::new(), BTreeSet::new());
    while let Some(id) = waiting.pop() {
        match unplaced.get(&id) {
            Some(version) if opened.insert(id) => {
                waiting.push(id);
                waiting.extend(version.supersedes.iter().rev().filter(|id| !opened.contains(id)));
            }
            _ => ordered.extend(unplaced.remove(&id)),
        }
    }
    ordered
}
