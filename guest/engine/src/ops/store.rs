//! Storing a memory, unless it is there already.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::chain::{self, Direction};
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::Card;
use crate::keys::Seq;
use crate::memory::{Memory, Status, rounded};
use crate::reach::{self, Reach};
use crate::record::{Record, Validity};
use crate::request::{Caller, Request};
use crate::screen::{self, Allowed};
use crate::transaction::Transaction;
use crate::{backdating, input, naming, search, takeover, twins};

const SIMILAR: usize = 3;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct StoreRequest {
    /// The fact, understandable without this conversation
    pub text: String,
    /// 1-5 words naming a fact with one current value, like `home city`
    pub key: Option<String>,
    /// Default: this project. "" for everywhere
    pub scope: Option<String>,
    /// Default user_facts
    pub category: Option<String>,
    pub tags: Option<Vec<String>>,
    pub source: Option<String>,
    /// Its conversation or document
    pub thread: Option<String>,
    #[schemars(with = "Option<Map<String, Value>>")]
    pub metadata: Option<String>,
    /// When it happened (RFC 3339 or a date)
    pub event_at: Option<String>,
    pub valid_from: Option<String>,
    /// When it stops being true (exclusive)
    pub valid_to: Option<String>,
    /// Erase it after this long
    pub ttl_seconds: Option<u64>,
    /// Ids of memories that it replaces
    pub supersedes: Option<Vec<String>>,
    /// Start every conversation with it. Only if asked
    #[serde(default)]
    pub pinned: bool,
    /// Keep a card, bank or ID number. Only if asked
    #[serde(default)]
    pub allow_sensitive: bool,
    /// Only if the user insists
    #[serde(default)]
    pub allow_secret: bool,
    /// Lets a memory with an end replace a holder of its key that has none, without naming it.
    #[serde(default)]
    #[schemars(skip)]
    pub overwrite: bool,
}

/// A `duplicate` was there already. `replaced` means that it superseded a holder of its key.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Stored,
    Duplicate,
    Replaced,
}

/// A current memory that the new one may repeat or contradict.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Similar {
    #[serde(flatten)]
    pub memory: Memory,
    #[serde(serialize_with = "rounded")]
    pub similarity: f32,
}

impl AsMut<Memory> for Similar {
    fn as_mut(&mut self) -> &mut Memory {
        &mut self.memory
    }
}

#[derive(Debug, Serialize)]
pub struct StoreReply {
    pub outcome: Outcome,
    pub memory: Memory,
    pub similar: Vec<Similar>,
    /// For a duplicate, the memory as it was before this call.
    pub before: Option<Memory>,
}

impl Request for StoreRequest {
    type Reply = StoreReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| store(tx, self, caller))
    }
}

fn store(tx: &mut Transaction, request: &StoreRequest, caller: &Caller) -> Result<StoreReply> {
    let reach = Reach::new(tx.index, &caller.scope)?;
    let mut draft = draft(tx, request, caller)?;
    screen::admit(&mut draft, None, Allowed::secrets_if(request.allow_secret))?;
    let named = input::list("supersedes", &request.supersedes)?.iter();
    let named: Vec<Record> =
        named.map(|id| naming::named(tx, "supersedes", id, reach)).collect::<Result<_>>()?;
    let overwrite = request.overwrite;

    let alike = search::alike(tx, &draft.text, reach)?;
    let mut twin = twins::twins(tx, &draft, &alike)?.into_iter().find(|other| {
        let would_outlast =
            overwrite && draft.life.expires_at.is_some() && other.life.expires_at.is_none();
        other.repeats(&draft) && !would_outlast
    });
    if twin.is_none() && named.is_empty() {
        twin = twin_in_history(tx, &draft)?;
    }
    let is_duplicate = twin.is_some();
    let seq = match &twin {
        Some(twin) => refresh(tx, twin, draft, request, &named)?,
        None => tx.insert(draft),
    };
    for old in named.iter().filter(|old| old.seq != seq) {
        chain::supersede(tx, old.seq, seq, true)?;
    }
    let took_key = !is_duplicate && takeover::take_key(tx, seq, overwrite)?;

    let record = tx.current(seq)?;
    let held_key = |old: &Record| {
        old.key.is_some()
            && (&old.key, &old.scope) == (&record.key, &record.scope)
            && !old.life.is_superseded(tx.now)
    };
    let outcome = if is_duplicate {
        Outcome::Duplicate
    } else if took_key || named.iter().any(held_key) {
        Outcome::Replaced
    } else {
        Outcome::Stored
    };
    let (similar, view) = (similar(tx, seq, alike)?, tx.view());
    let before = twin.map(|twin| twin.show(view));
    Ok(StoreReply { outcome, memory: record.show(view), similar, before })
}

/// Finds the draft at its place in the key's history, so that a past value is not added twice.
fn twin_in_history(tx: &mut Transaction, draft: &Record) -> Result<Option<Record>> {
    let Some(next) = backdating::backdated(tx, draft)? else { return Ok(None) };
    let just_before = chain::versions_up_to(tx, &[next], Direction::Earlier, 1)?;
    Ok(just_before.into_iter().find(|version| version.repeats(draft)))
}

fn draft(tx: &Transaction, request: &StoreRequest, caller: &Caller) -> Result<Record> {
    let text = input::text(&request.text)?.to_owned();
    let mut record = Record::new(Id::random(&*tx.host.entropy), text, tx.now);
    record.key = input::name("key", &request.key)?;
    let scope = if request.scope.is_some() { &request.scope } else { &caller.scope };
    record.scope = reach::scope(tx.index, "scope", scope)?;
    record.category = input::category(&request.category)?.unwrap_or(record.category);
    record.tags = input::tags(&request.tags)?.unwrap_or_default();
    record.source = input::name("source", &request.source)?;
    record.thread = input::name("thread", &request.thread)?;
    record.metadata = input::metadata(request.metadata.as_deref())?;
    record.event_at = input::instant("event_at", &request.event_at)?;
    record.life.validity =
        input::validity(&request.valid_from, &request.valid_to, Validity::default())?;
    record.life.expires_at = input::expiry(request.ttl_seconds.unwrap_or(0), tx.now)?;
    record.sensitive = request.allow_sensitive;
    record.extras.set_pinned(request.pinned);
    record.extras.set_origin(input::origin(&caller.origin)?);
    Ok(record)
}

/// Updates the stored memory with the labels, expiry and pin of its duplicate.
fn refresh(
    tx: &mut Transaction,
    first: &Record,
    draft: Record,
    request: &StoreRequest,
    named: &[Record],
) -> Result<Seq> {
    let later = chain::versions(tx, std::slice::from_ref(first), Direction::Later)?;
    if later.iter().any(|version| named.iter().any(|old| old.id == version.id)) {
        return Err(Fault::invalid(format!(
            "this is already stored as {}, which `supersedes` is due to replace; forget the successor to call that off",
            first.id
        )));
    }
    let mut record = first.clone();
    record.category = input::category(&request.category)?.unwrap_or(record.category);
    if request.tags.is_some() {
        record.tags = draft.tags;
    }
    if first.life.expires_at.is_some() {
        record.life.expires_at = draft.life.expires_at.or(first.life.expires_at);
    }
    record.sensitive |= draft.sensitive;
    record.extras.set_pinned(first.extras.is_pinned() || request.pinned);
    if record != *first {
        tx.put(record.clone());
        chain::retime_predecessors(tx, &record)?;
    }
    Ok(first.seq)
}

fn similar(tx: &mut Transaction, stored: Seq, alike: Vec<(Rc<Card>, f32)>) -> Result<Vec<Similar>> {
    let view = tx.view();
    let is_shown = |card: &Card| {
        card.life.status(view) == Status::Current
            && card.seq != stored
            && !tx.changes.touches(card.seq)
    };
    let shown: Vec<_> =
        alike.into_iter().filter(|(card, _)| is_shown(card)).take(SIMILAR).collect();
    let records = tx.records(shown.iter().map(|(card, _)| card.seq))?;
    let similar =
        |(record, (_, similarity)): (Record, _)| Similar { memory: record.show(view), similarity };
    Ok(records.into_iter().zip(shown).map(similar).collect())
}
