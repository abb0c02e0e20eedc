//! Correcting a memory: with a new version of its text, or by editing its labels in place.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::chain::{self, Direction};
use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::keys::Seq;
use crate::memory::Memory;
use crate::reach::{self, Reach};
use crate::record::{DEFAULT_CATEGORY, Record, Validity};
use crate::request::{Caller, Request};
use crate::screen::{self, Allowed};
use crate::transaction::Transaction;
use crate::{input, naming, search, takeover, twins};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct CorrectRequest {
    pub id: String,
    /// The whole corrected fact
    pub text: Option<String>,
    pub key: Option<String>,
    /// Move it. "" for everywhere
    pub scope: Option<String>,
    pub thread: Option<String>,
    #[schemars(with = "Option<Map<String, Value>>")]
    pub metadata: Option<String>,
    pub category: Option<String>,
    /// Replace the old tags
    pub tags: Option<Vec<String>>,
    /// 0 removes the expiry
    pub ttl_seconds: Option<u64>,
    pub pinned: Option<bool>,
    pub source: Option<String>,
    pub event_at: Option<String>,
    /// The old memory stays current until then
    pub valid_from: Option<String>,
    pub valid_to: Option<String>,
    /// Even if it is already superseded
    #[serde(default)]
    pub force: bool,
    /// Keep a card, bank or ID number. Only if asked
    #[serde(default)]
    pub allow_sensitive: bool,
    /// Only if the user insists
    #[serde(default)]
    pub allow_secret: bool,
    /// A new version does not inherit the source, the thread or the metadata.
    #[serde(default)]
    #[schemars(skip)]
    pub drops_origin: bool,
}

#[derive(Debug, Serialize)]
pub struct CorrectReply {
    pub memory: Memory,
    /// The memory that the request named, as it was before this call.
    pub before: Memory,
}

impl Request for CorrectRequest {
    type Reply = CorrectReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| correct(tx, self, caller))
    }
}

fn correct(
    tx: &mut Transaction,
    request: &CorrectRequest,
    caller: &Caller,
) -> Result<CorrectReply> {
    let reach = Reach::new(tx.index, &caller.scope)?;
    let old = naming::named(tx, "id", &request.id, reach)?;
    if !request.force {
        refuse_if_succeeded(tx, &old, reach)?;
    }
    let seq = match &request.text {
        Some(text) => {
            let new = next_draft(tx, &old, text, request, caller)?;
            succeed(tx, &old, new, reach)?
        }
        None => edit(tx, &old, request)?,
    };
    if let Some(pinned) = request.pinned {
        let mut record = tx.current(seq)?;
        record.extras.set_pinned(pinned);
        tx.put(record);
    }
    Ok(CorrectReply { memory: tx.current(seq)?.show(tx.view()), before: old.show(tx.view()) })
}

fn refuse_if_succeeded(tx: &mut Transaction, old: &Record, reach: Reach) -> Result<()> {
    if old.superseded_by.is_empty() && old.life.superseded_at.is_none() {
        return Ok(());
    }
    let later = chain::versions(tx, std::slice::from_ref(old), Direction::Later)?;
    let end = later.iter().filter(|version| reach.reads(version)).max_by_key(|version| {
        (version.superseded_by.is_empty(), version.life.recorded_at, version.seq)
    });
    let message = match end {
        Some(end) => format!(
            "{} is already superseded by {}; correct that one, or set `force`",
            old.id, end.id
        ),
        None => format!(
            "{} is already superseded by a memory that is gone; store a new one, or set `force`",
            old.id
        ),
    };
    Err(Fault::new(ErrorCode::AlreadySuperseded, message))
}

fn next_draft(
    tx: &Transaction,
    old: &Record,
    text: &str,
    request: &CorrectRequest,
    caller: &Caller,
) -> Result<Record> {
    let Record { key, scope, category, tags, source, thread, metadata, .. } = old.clone();
    let mut new = Record::new(Id::random(&*tx.host.entropy), input::text(text)?.to_owned(), tx.now);
    (new.key, new.scope, new.category, new.tags) = (key, scope, category, tags);
    new.extras.set_origin(input::origin(&caller.origin)?);
    if !request.drops_origin {
        (new.source, new.thread, new.metadata) = (source, thread, metadata);
    }
    new.source = input::name("source", &request.source)?.or(new.source);
    new.event_at = input::instant("event_at", &request.event_at)?.or(old.event_at);
    let Validity { from, to } = old.life.validity;
    let future =
        Validity { from: from.filter(|&at| at > tx.now), to: to.filter(|&at| at > tx.now) };
    new.life.validity = input::validity(&request.valid_from, &request.valid_to, future)?;
    new.life.expires_at = old.life.expires_at;
    amend(tx, &mut new, request)?;
    screen::admit(&mut new, Some(old), Allowed::secrets_if(request.allow_secret))?;
    Ok(new)
}

/// If another memory already says what `new` does, that one becomes the successor.
fn succeed(tx: &mut Transaction, old: &Record, new: Record, reach: Reach) -> Result<Seq> {
    let alike = search::alike(tx, &new.text, reach)?;
    // A twin that has no successor cannot be an earlier version of `old`, so no cycle can form.
    let twin = twins::twins(tx, &new, &alike)?
        .into_iter()
        .find(|twin| twin.id != old.id && twin.superseded_by.is_empty() && can_merge(twin, &new));
    let seq = match twin {
        Some(twin) => {
            let twin = merged(twin, new)?;
            tx.put(twin.clone());
            chain::retime_predecessors(tx, &twin)?;
            twin.seq
        }
        None => tx.insert(new),
    };
    chain::supersede(tx, old.seq, seq, true)?;
    takeover::take_key(tx, seq, false)?;
    Ok(seq)
}

fn edit(tx: &mut Transaction, old: &Record, request: &CorrectRequest) -> Result<Seq> {
    let fixed = [
        ("source", &request.source),
        ("event_at", &request.event_at),
        ("valid_from", &request.valid_from),
        ("valid_to", &request.valid_to),
    ];
    if let Some((field, _)) = fixed.iter().find(|(_, value)| value.is_some()) {
        return Err(Fault::invalid(format!(
            "`{field}` cannot be edited in place; give `text` too, even the same"
        )));
    }
    let CorrectRequest { key, scope, thread, metadata, category, tags, ttl_seconds, .. } = request;
    let has_names = [key, scope, thread, metadata, category].iter().any(|name| name.is_some());
    if !has_names && tags.is_none() && ttl_seconds.is_none() && request.pinned.is_none() {
        return Err(Fault::invalid(
            "nothing to correct; give `text`, `key`, `category`, `tags`, `pinned` or `ttl_seconds`",
        ));
    }
    let mut record = old.clone();
    amend(tx, &mut record, request)?;
    screen::admit(&mut record, Some(old), Allowed::secrets_if(request.allow_secret))?;
    if !record.life.is_superseded(tx.now)
        && let Some(rival) = chain::rivals(tx, &record)?.first()
    {
        return Err(Fault::invalid(format!(
            "{} holds that key; choose another, or give `text` too to replace that memory",
            rival.id
        )));
    }
    tx.put(record.clone());
    chain::retime_predecessors(tx, &record)?;
    Ok(record.seq)
}

/// Applies what both kinds of correction can change.
fn amend(tx: &Transaction, record: &mut Record, request: &CorrectRequest) -> Result<()> {
    if request.key.is_some() {
        record.key = input::name("key", &request.key)?;
    }
    if request.scope.is_some() {
        record.scope = reach::scope(tx.index, "scope", &request.scope)?;
    }
    if request.thread.is_some() {
        record.thread = input::name("thread", &request.thread)?;
    }
    if request.metadata.is_some() {
        record.metadata = input::metadata(request.metadata.as_deref())?;
    }
    if let Some(category) = input::category(&request.category)? {
        record.category = category;
    }
    if let Some(tags) = input::tags(&request.tags)? {
        record.tags = tags;
    }
    if let Some(seconds) = request.ttl_seconds {
        record.life.expires_at = input::expiry(seconds, tx.now)?;
    }
    record.sensitive |= request.allow_sensitive;
    Ok(())
}

/// Whether two memories with one text are one fact: none of these fields tells them apart.
fn can_merge(a: &Record, b: &Record) -> bool {
    fn agree<T: PartialEq>(a: &Option<T>, b: &Option<T>) -> bool {
        a.is_none() || b.is_none() || a == b
    }
    agree(&a.key, &b.key) && agree(&a.thread, &b.thread) && agree(&a.event_at, &b.event_at)
}

/// `twin`, with its missing fields filled in from `new`, and the later of the two expiries.
fn merged(mut twin: Record, new: Record) -> Result<Record> {
    twin.key = twin.key.or(new.key);
    twin.thread = twin.thread.or(new.thread);
    twin.event_at = twin.event_at.or(new.event_at);
    twin.source = twin.source.or(new.source);
    twin.metadata = input::merged_metadata(twin.metadata, new.metadata)?;
    if new.category != DEFAULT_CATEGORY {
        twin.category = new.category;
    }
    let more: Vec<String> = new.tags.into_iter().filter(|tag| !twin.tags.contains(tag)).collect();
    twin.tags = input::tags(&Some([twin.tags, more].concat()))?.unwrap_or_default();
    twin.life.expires_at = twin.life.expires_at.zip(new.life.expires_at).map(|(a, b)| a.max(b));
    twin.sensitive |= new.sensitive;
    Ok(twin)
}
