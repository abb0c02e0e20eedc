//! How strongly a memory matches a piece of a prompt.

use super::keywords::Keywords;
use super::query::Query;
use super::score::{Candidate, Signal};
use crate::text::{self, Ask};

/// What each of these adds to a cosine, to make a match's strength.
const ALL_KEYWORDS: f32 = 0.25;
const IDENTIFIER: f32 = 0.3;
const DATE: f32 = 0.25;
/// The penalty for a pasted line, or a prompt of nothing but small talk.
const DOUBT: f32 = 0.2;
/// If no model can read the pair, the share of the keywords replaces the cosine, with this weight.
const BLIND: f32 = 0.9;
/// An identifier in more memories than this is too common to single one out.
const RARE: u64 = 3;

/// Measures a match on an absolute scale. A hit's score is comparable only within one query.
pub struct Scale<'q> {
    keywords: &'q Keywords,
    /// For each keyword, its share of those that are not small talk.
    shares: Vec<f32>,
    /// For each keyword, whether it is a rare identifier.
    identifiers: Vec<bool>,
    doubt: f32,
}

impl<'q> Scale<'q> {
    pub fn new(ask: Ask, query: &'q Query) -> Self {
        let keywords = &query.keywords.all;
        let weights =
            keywords.iter().map(|it| if text::is_small_talk(&it.text) { 0.0 } else { it.weight });
        let total: f32 = weights.clone().sum();
        let named = text::identifiers(ask.text);
        Self {
            keywords: &query.keywords,
            shares: weights.map(|weight| if total > 0.0 { weight / total } else { 0.0 }).collect(),
            identifiers: (keywords.iter())
                .map(|it| it.frequency <= RARE && named.contains(&it.text))
                .collect(),
            doubt: if ask.is_pasted || total == 0.0 { DOUBT } else { 0.0 },
        }
    }

    /// The share of the query's keywords that the hit has, small talk aside.
    pub fn share(&self, hit: &Candidate) -> f32 {
        hit.matches.iter().map(|&(at, _)| self.shares[at]).sum()
    }

    pub fn strength(&self, hit: &Candidate) -> f32 {
        let matched = || hit.matches.iter().map(|&(at, _)| at);
        let keywords = match hit.nearest {
            Some(_) => ALL_KEYWORDS * self.share(hit),
            None => BLIND * self.keywords.coverage(&hit.matches),
        };
        let identifier = if matched().any(|at| self.identifiers[at]) { IDENTIFIER } else { 0.0 };
        let lent = DATE * hit.get(Signal::Date) + hit.get(Signal::Replacement);
        hit.similarity + keywords + identifier + lent - self.doubt
    }
}
