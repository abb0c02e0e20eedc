//! Packing memories as they are now, or their marks, for another store.

use std::rc::Rc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::parcel::{MOST_IDS, Packed, Parcel};
use super::share::Share;
use crate::edits;
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{ByModel, Card, Item, Span, Term};
use crate::mark::Mark;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;

/// A parcel is closed at this size. Even with one more memory, and in base64, it then fits a
/// request's 4 MiB.
const BYTES: usize = 1 << 20;
const RECORDS_A_READ: usize = 32;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SyncPackRequest {
    /// From `sync_changes`
    pub ids: Option<Vec<String>>,
    /// Only the facts of this scope
    pub scope: Option<String>,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct SyncPackReply {
    /// For `sync_merge`, in base64.
    pub parcel: String,
    /// How many of the first ids it has dealt with. Ask again for the rest.
    pub taken: usize,
}

impl Request for SyncPackRequest {
    type Reply = SyncPackReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| pack(tx, self, caller))
    }
}

fn pack(tx: &mut Transaction, request: &SyncPackRequest, caller: &Caller) -> Result<SyncPackReply> {
    let share = Share::new(tx.index, &request.scope, caller)?;
    let ids = request.ids.iter().flatten().take(MOST_IDS).map(|id| Id::parse(id));
    let ids: Vec<Id> =
        ids.collect::<Option<_>>().ok_or_else(|| Fault::invalid("`ids` must be whole ids"))?;
    let renames = if share.is_whole() { tx.index.renames()? } else { Default::default() };
    let (mut parcel, mut taken, mut bytes) = (Parcel { renames, ..Parcel::default() }, 0, 0);
    for ids in ids.chunks(RECORDS_A_READ) {
        let (marks, held) = (tx.forgotten(ids.iter().copied())?, held(tx, ids, share)?);
        let mut held = held.into_iter().peekable();
        for id in ids {
            if bytes >= BYTES {
                break;
            }
            taken += 1;
            parcel
                .gone
                .extend(marks.get(id).filter(|it| share.has_mark(*id, it)).map(|&it| (*id, it)));
            match held.next_if(|packed| packed.id() == *id).map(|it| (it.record(), it)) {
                Some((record, _)) if !record.life.is_kept(tx.now) => {
                    parcel.gone.push((*id, Mark::of(&record, tx.now)))
                }
                Some((_, packed)) => {
                    bytes += postcard::experimental::serialized_size(&packed)
                        .map_err(Fault::internal)?;
                    parcel.memories.push(packed);
                }
                None => {}
            }
        }
        if bytes >= BYTES {
            break;
        }
    }
    Ok(SyncPackReply { parcel: parcel.encode()?, taken })
}

/// Packs the memories with these ids, in the same order. Damaged and missing ones are left out.
fn held(tx: &mut Transaction, ids: &[Id], share: Share) -> Result<Vec<Packed>> {
    let items = tx.index.all(ids.iter().map(|&id| Span::of(Term::id(id))))?;
    let mut cards = tx.index.cards(items.iter().map(Item::seq))?;
    cards.retain(|card| share.admits(card) && ids.contains(&card.id));
    let mut records = tx.records(cards.iter().map(|card| card.seq))?.into_iter().peekable();
    let pack = |(card, vectors): (&Rc<Card>, ByModel)| {
        let record = edits::stated(records.next_if(|it| it.seq == card.seq)?, tx.now);
        let vectors = vectors.into_iter().map(|(model, it)| (model, Rc::unwrap_or_clone(it)));
        Some(Packed::new(record, vectors.collect()))
    };
    Ok(cards.iter().zip(tx.index.vectors(&cards)?).filter_map(pack).collect())
}
