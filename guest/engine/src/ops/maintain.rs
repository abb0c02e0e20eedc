//! Doing all the maintenance that waits, and checking what is stored.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::Error;
use crate::fault::Result;
use crate::index::{Span, Term, verify};
use crate::maintenance;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;

const DISCARDS_A_COMMIT: usize = 256;
/// A bound on the rounds of maintenance for one memory. The longest text needs fewer.
const ROUNDS_A_MEMORY: u32 = 64;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct MaintainRequest {
    /// First check every stored value, and rebuild derived data that is wrong
    #[serde(default)]
    pub verify: bool,
    /// Has no effect, as the search graph needs no separate build
    #[serde(default)]
    pub quick: bool,
    /// Verify, then erase the damaged records. An export can still restore them
    #[serde(default)]
    pub discard_damaged: bool,
    /// Embed what is queued for only about this long
    pub seconds: Option<u32>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct MaintainReply {
    /// Memories erased because they had expired.
    pub erased: u32,
    /// Queued memories that it embedded to their end.
    pub embedded: u32,
    /// How many still wait, because of `seconds`.
    pub queued: u32,
    /// Whether the index was built anew, after damage or from an older format.
    pub graph_rebuilt: bool,
    /// Records that `verify` read.
    pub verified: u32,
    /// Derived values that were damaged, and rebuilt.
    pub repaired: u32,
    /// Damaged records that `discard_damaged` erased.
    pub discarded: u32,
    pub dead_letter: u32,
}

impl Request for MaintainRequest {
    type Reply = MaintainReply;

    fn run(&self, engine: &mut Engine, _: &Caller) -> Result<Self::Reply, Error> {
        Ok(maintain(engine, self)?)
    }
}

fn maintain(engine: &mut Engine, request: &MaintainRequest) -> Result<MaintainReply> {
    let (repaired, rebuilt) = (engine.repaired, engine.rebuilt);
    let verified = if request.discard_damaged || request.verify { verify(engine)? } else { 0 };
    let mut discarded = 0;
    while request.discard_damaged
        && let more @ 1.. = engine.transact(discard_damaged)?
    {
        discarded += more;
    }
    let (mut erased, mut embedded) = (0, 0);
    engine.retry(Engine::catch_up_for_good)?;
    let until = request.seconds.map(|seconds| engine.now().0 + i64::from(seconds) * 1_000_000);
    // Each round settles or erases a memory, or embeds a part of one. The bound keeps a damaged
    // index from making the loop endless.
    for _ in 0..=engine.transact(|tx| count(tx, Term::STORED))?.saturating_mul(ROUNDS_A_MEMORY) {
        let embeds = until.is_none_or(|until| engine.now().0 < until);
        if !engine.needs_maintenance(embeds) {
            break;
        }
        let done = engine.transact(|tx| maintenance::step(tx, embeds));
        engine.embeddings.clear();
        let done = done?;
        (erased, embedded) = (erased + done.0, embedded + done.1);
    }
    Ok(MaintainReply {
        erased,
        embedded,
        queued: engine.transact(|tx| tx.index.queued())? as u32,
        verified,
        discarded,
        dead_letter: engine.transact(|tx| count(tx, Term::SET_ASIDE))?,
        graph_rebuilt: engine.rebuilt > rebuilt,
        repaired: engine.repaired - repaired,
    })
}

fn count(tx: &Transaction, term: Term) -> Result<u32> {
    Ok(tx.index.count(&[Span::of(term)])?[0] as u32)
}

/// Reads everything afresh. Returns how many records there are.
fn verify(engine: &mut Engine) -> Result<u32> {
    engine.unload();
    let (mut records, mut next) = (0, Some(0));
    while let Some(first) = next {
        let checked = engine.transact(|tx| {
            let checked = verify::records_from(tx.index, first)?;
            // Reading a record sets it aside if it is damaged or missing.
            tx.records(checked.damaged.iter().copied())?;
            Ok(checked)
        })?;
        (records, next) = (records + checked.records, checked.next);
    }
    next = Some(0);
    while let Some(first) = next {
        next = engine.transact(|tx| verify::lists_from(tx.index, first))?;
    }
    Ok(records)
}

/// Deletes a batch of damaged records. Their ids are not marked as forgotten, so an export can
/// still restore them.
fn discard_damaged(tx: &mut Transaction) -> Result<u32> {
    let damaged = tx.index.first(Span::of(Term::SET_ASIDE), DISCARDS_A_COMMIT)?;
    damaged.iter().for_each(|item| tx.delete(item.seq()));
    Ok(damaged.len() as u32)
}
