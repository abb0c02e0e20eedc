//! How much the store holds, and what work waits.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::models::{self, ModelState};
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::Result;
use crate::host::Model;
use crate::index::{Span, Term, Way};
use crate::memory::Status;
use crate::reach::Reach;
use crate::request::{Caller, Request};
use crate::search::{Filter, Timeline};
use crate::transaction::Transaction;

/// Suggest a multilingual model once at least 3 memories, and one in 10, are not in English.
const MUCH: (u64, u64) = (3, 10);

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct HealthRequest {}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct Counts {
    pub current: u32,
    pub superseded: u32,
    pub expired: u32,
    pub not_yet_valid: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct HealthReply {
    pub version: String,
    pub model: String,
    /// The further models in use.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub models: Option<Vec<String>>,
    /// A model that would find more.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggested_model: Option<String>,
    /// Whether `thorough` can rerank.
    pub reranker: bool,
    pub counts: Counts,
    /// How many of them are turns of conversations, if any are.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub turns: Option<u64>,
    /// By `recorded_at`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub oldest: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub newest: Option<String>,
    /// How many memories a search finds through the graph. A small store has none.
    pub graph_covers: u32,
    /// How many memories wait to be embedded, whole or in part. Until then, their keywords find them.
    pub queued: u32,
    /// Damaged records that were set aside.
    pub dead_letter: u32,
}

impl Request for HealthRequest {
    type Reply = HealthReply;

    fn run(&self, engine: &mut Engine, _: &Caller) -> Result<Self::Reply, Error> {
        engine.call(|tx| health(tx))
    }
}

fn health(tx: &Transaction) -> Result<HealthReply> {
    let index = tx.index;
    let statuses = [Status::Current, Status::Superseded, Status::Expired, Status::NotYetValid];
    let counts = index.count_statuses(&statuses.map(|status| (status, Term::STORED)), tx.now)?;
    let [current, superseded, expired, not_yet_valid] = std::array::from_fn(|at| counts[at] as u32);
    let (built_in, readers) = (tx.host.model.description().id(), index.readers(tx.host));
    let counts = index.count(&[Term::embedded(built_in), Term::SET_ASIDE].map(Span::of))?;
    let [embedded, dead_letter] = std::array::from_fn(|at| counts[at] as u32);

    let filter = Filter::new(index, tx.view(), Reach::ALL);
    let end = |way| -> Result<Option<String>> {
        let first = Timeline::along(&filter, &[Span::of(Term::RECORDED)], way, 1).next_card()?;
        Ok(first.map(|(card, _)| card.life.recorded_at.to_string()))
    };
    Ok(HealthReply {
        version: env!("CARGO_PKG_VERSION").into(),
        model: tx.host.model.description().identity.clone(),
        models: (readers.len() > 1)
            .then(|| readers[1..].iter().map(|it| it.description().name.clone()).collect()),
        suggested_model: suggestion(tx)?,
        reranker: tx.host.model.can_rerank(),
        counts: Counts { current, superseded, expired, not_yet_valid },
        turns: Some(index.head.turns()).filter(|&turns| turns > 0),
        oldest: end(Way::Up)?,
        newest: end(Way::Down)?,
        graph_covers: if index.has_graph(built_in) { embedded } else { 0 },
        queued: index.queued()? as u32,
        dead_letter,
    })
}

/// A model that the namespace uses and this host lacks, or else one for the memories that are not English.
fn suggestion(tx: &Transaction) -> Result<Option<String>> {
    let missing = models::list(tx)?.into_iter().find(|it| it.state == ModelState::Missing);
    let reads_them = |model: &&dyn Model| model.description().say.foreign >= 1.0;
    let foreign = tx.index.not_english()?;
    let is_much = foreign >= MUCH.0 && foreign * MUCH.1 >= tx.index.head.cards();
    let is_wanted = is_much && !tx.index.readers(tx.host).iter().any(reads_them);
    Ok(missing.map(|it| it.name).or(is_wanted.then(|| "multilingual".into())))
}
