//! The results that say more than the engine's replies, or that are cut to fit a model's context.

use std::ops::Not;

use memorandum_engine::{
    CorrectRequest, Error, ForgetRequest, GetReply, GetRequest, HealthReply, HealthRequest,
    KeepRequest, Memory, Outcome, RecallReply, RecallRequest, RecentReply, RecentRequest, Similar,
    StoreReply, StoreRequest,
};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use crate::changes;
use crate::session::Session;

#[derive(Serialize, JsonSchema)]
pub struct Bounded<T> {
    #[serde(flatten)]
    reply: T,
    /// How many memories were left out to keep the reply short.
    #[serde(skip_serializing_if = "Option::is_none")]
    omitted: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Written {
    memory: Memory,
    /// Each field of an existing memory that this call changed, with what it `was` and is `now`.
    #[serde(skip_serializing_if = "Map::is_empty")]
    changed: Map<String, Value>,
    /// Whether the store is encrypted. Present if the memory is `sensitive`.
    #[serde(skip_serializing_if = "Option::is_none")]
    encrypted: Option<bool>,
}

impl Written {
    fn new(session: &Session, memory: Memory, before: Option<Memory>) -> Self {
        Self {
            changed: before.map(|before| changes::changed(&before, &memory)).unwrap_or_default(),
            encrypted: memory.sensitive.then_some(session.caller.encrypted),
            memory,
        }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Stored {
    outcome: Outcome,
    #[serde(flatten)]
    written: Written,
    /// The arguments that the duplicate which was found did not take.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    ignored: Vec<&'static str>,
    /// Up to three.
    similar: Vec<Similar>,
}

pub fn store(session: &mut Session, request: &StoreRequest) -> Result<Bounded<Stored>, Error> {
    let mut stored = session.run(request)?;
    let omitted = session.fit([&mut stored.similar]);
    let reply = Stored {
        outcome: stored.outcome,
        ignored: changes::ignored(request, &stored.memory),
        written: Written::new(session, stored.memory, stored.before),
        similar: stored.similar,
    };
    Ok(Bounded { reply, omitted })
}

pub fn keep(session: &mut Session, request: &KeepRequest) -> Result<Stored, Error> {
    let StoreReply { outcome, memory, mut similar, before } = session.run(request)?;
    session.fit([&mut similar]);
    Ok(Stored {
        outcome,
        written: Written::new(session, memory, before),
        ignored: Vec::new(),
        similar,
    })
}

pub fn recall(
    session: &mut Session,
    request: &RecallRequest,
) -> Result<Bounded<RecallReply>, Error> {
    let mut reply = session.run(request)?;
    Ok(Bounded { omitted: session.fit([&mut reply.results]), reply })
}

pub fn correct(session: &mut Session, request: &CorrectRequest) -> Result<Written, Error> {
    let corrected = session.run(request)?;
    Ok(Written::new(session, corrected.memory, Some(corrected.before)))
}

pub fn get(session: &mut Session, request: &GetRequest) -> Result<Bounded<GetReply>, Error> {
    let mut reply = session.run(request)?;
    // Shortening drops the last items, so put the newest first to keep the end of the chain.
    reply.replaced_by.reverse();
    reply.before.reverse();
    let GetReply { replaced, replaced_by, before, after, .. } = &mut reply;
    let omitted = session.fit([replaced, replaced_by, before, after]);
    reply.replaced_by.reverse();
    reply.before.reverse();
    Ok(Bounded { reply, omitted })
}

pub fn recent(session: &mut Session, request: &RecentRequest) -> Result<RecentReply, Error> {
    let mut request = request.clone();
    loop {
        let mut page = session.run(&request)?;
        if session.fit([&mut page.results]).is_none() {
            return Ok(page);
        }
        // Ask again for a shorter page, so that its cursor leads to what was left out.
        request.limit = Some(page.results.len() as u32);
    }
}

/// Enough to recognise a memory by.
#[derive(Serialize, JsonSchema)]
pub struct Brief {
    id: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    key: Option<String>,
    text: String,
    #[serde(skip_serializing_if = "Not::not")]
    truncated: bool,
}

impl Brief {
    fn of(Memory { id, key, text, truncated, .. }: &Memory) -> Self {
        Self { id: id.clone(), key: key.clone(), text: text.clone(), truncated: *truncated }
    }
}

#[derive(Serialize, JsonSchema)]
pub struct Forgotten {
    deleted_ids: Vec<String>,
    deleted: Vec<Brief>,
    /// Other versions and near misses. They were not erased.
    candidates: Vec<Brief>,
    #[serde(skip_serializing_if = "Not::not")]
    #[schemars(extend("enum" = [true]))]
    dry_run: bool,
}

pub fn forget(session: &mut Session, request: &ForgetRequest) -> Result<Bounded<Forgotten>, Error> {
    let mut forgotten = session.run(request)?;
    let deleted_ids = forgotten.deleted.iter().map(|memory| memory.id.clone()).collect();
    let omitted = session.fit_as([&mut forgotten.deleted, &mut forgotten.candidates], Brief::of);
    let reply = Forgotten {
        deleted_ids,
        deleted: forgotten.deleted.iter().map(Brief::of).collect(),
        candidates: forgotten.candidates.iter().map(Brief::of).collect(),
        dry_run: request.dry_run,
    };
    Ok(Bounded { reply, omitted })
}

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Condition {
    Ok,
    Degraded,
}

/// The host adds what only it knows.
#[derive(Default, Serialize, JsonSchema)]
struct StoreFacts {
    encrypted: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<u64>,
}

/// If the store cannot be read, the host answers `degraded`, with the cause and little else.
#[derive(Serialize, JsonSchema)]
#[schemars(extend("required" = ["status", "version", "namespace"]))]
pub struct Health {
    status: Condition,
    #[serde(flatten)]
    found: HealthReply,
    #[serde(skip_serializing_if = "Option::is_none")]
    cause: Option<&'static str>,
    namespace: String,
    store: StoreFacts,
}

pub fn health(session: &mut Session, request: &HealthRequest) -> Result<Health, Error> {
    let found = session.run(request)?;
    let cause = (found.dead_letter > 0).then_some(
        "damaged records were set aside; import an export to restore them, or erase them with `maintain --discard-damaged` (`discard_damaged` in code)",
    );
    Ok(Health {
        status: if cause.is_some() { Condition::Degraded } else { Condition::Ok },
        found,
        cause,
        namespace: session.namespace().into(),
        store: StoreFacts { encrypted: session.caller.encrypted, ..StoreFacts::default() },
    })
}
