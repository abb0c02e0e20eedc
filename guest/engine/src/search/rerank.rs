//! A second opinion on the best candidates, from a model that reads them with the query.

use std::collections::BTreeMap;

use super::passage::nearest_window;
use super::pool::{Pool, Search};
use super::score::Candidate;
use crate::fault::{Fault, Result};
use crate::host::Host;
use crate::keys::Seq;
use crate::record::Record;
use crate::transaction::Transaction;

const RERANK_TOKENS: usize = 800;
const RERANK_TEXTS: usize = 40;

/// The reranker's bonus for each of the best candidates.
pub fn rerank(tx: &mut Transaction, pool: &Pool, search: &Search) -> Result<BTreeMap<Seq, f32>> {
    // The reranker reads the same alphabet as the built-in model.
    let built_in = tx.host.model.description().id();
    let best = search.best(pool, |candidate| !candidate.place.vectors(built_in).is_empty());
    let records =
        tx.records(best.iter().take(RERANK_TEXTS).map(|candidate| candidate.place.seq()))?;
    let passages: Vec<String> =
        records.iter().map(|record| passage(record, &pool[&record.seq], tx.host)).collect();
    let passages: Vec<&str> = passages.iter().map(String::as_str).collect();
    let logits =
        tx.host.model.rerank(search.query, &passages, RERANK_TOKENS).map_err(Fault::internal)?;
    let gain = |logit: f32| tx.tuning.weights.reranker * logit.max(0.0);
    Ok(records.iter().zip(logits).map(|(record, logit)| (record.seq, gain(logit))).collect())
}

/// What the reranker reads of a memory: its key, and its text from about the window that matched.
fn passage(record: &Record, candidate: &Candidate, host: &Host) -> String {
    let text = &record.text[nearest_window(record, candidate, host)..];
    let text = &text[..text.floor_char_boundary(1024)];
    record.key.as_ref().map_or_else(|| text.into(), |key| format!("{key}: {text}"))
}
