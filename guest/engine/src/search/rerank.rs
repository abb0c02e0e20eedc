//! A second opinion on the best candidates, from a model that reads them with the query.

use std::collections::BTreeMap;

use super::rank::{Pool, Search};
use super::score::Candidate;
use crate::fault::{Fault, Result};
use crate::record::{Record, Seq};
use crate::text;
use crate::transaction::Transaction;

const RERANK_TOKENS: usize = 800;
const RERANK_TEXTS: usize = 40;
/// The reranker's logit for a text that is plainly no answer is below this.
const NO_ANSWER: f32 = -5.0;

impl<'a> Transaction<'a> {
    /// What the reranker adds to the best candidates.
    pub(super) fn rerank(
        &mut self,
        pool: &Pool<'a>,
        search: &Search<'a, '_>,
    ) -> Result<BTreeMap<Seq, f32>> {
        let best = search.best(pool, |candidate| candidate.nearest.is_some());
        let records =
            self.records(best.iter().take(RERANK_TEXTS).map(|candidate| candidate.place.seq()))?;
        let passages: Vec<String> =
            records.iter().map(|record| passage(record, &pool[&record.seq])).collect();
        let passages: Vec<&str> = passages.iter().map(String::as_str).collect();
        let logits = self
            .host
            .model
            .rerank(search.query, &passages, RERANK_TOKENS)
            .map_err(Fault::internal)?;
        let gain = |logit: f32| self.tuning.weights.reranker * (logit - NO_ANSWER).max(0.0);
        Ok(records.iter().zip(logits).map(|(record, logit)| (record.seq, gain(logit))).collect())
    }
}

/// What the reranker reads of a memory: its key, and its text from about the window that matched.
fn passage(record: &Record, candidate: &Candidate) -> String {
    let windows = candidate.place.vectors().len()
        - usize::from(record.key.as_deref().and_then(text::readable).is_some());
    let window = candidate.nearest.filter(|&at| at < windows).unwrap_or(0);
    let text = &record.text
        [record.text.floor_char_boundary(record.text.len() * window / windows.max(1))..];
    let text = &text[..text.floor_char_boundary(1024)];
    record.key.as_ref().map_or_else(|| text.into(), |key| format!("{key}: {text}"))
}
