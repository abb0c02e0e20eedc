//! A memory's score: a weighted sum of signals.

use schemars::JsonSchema;
use serde::Serialize;

use super::keywords::Matches;
use super::meaning::Window;
use super::query::Query;
use crate::index::{Flag, Place};
use crate::memory::{Status, rounded};
use crate::tuning::Weights;

/// The share of the date's weight for a memory that was only stored then. "Where do I park today"
/// is seldom about what was stored today.
const DATE_IF_ONLY_RECORDED: f32 = 0.5;

#[derive(Clone, Copy)]
pub enum Signal {
    Meaning,
    Keywords,
    Thread,
    Subject,
    Date,
    TellsWhen,
    Question,
    Reranker,
    Replacement,
}

/// Each signal's name and what it means, in the order of [`Signal`].
const SIGNALS: [(&str, &str); 9] = [
    ("meaning", "it is close in meaning"),
    ("keywords", "it has"),
    ("thread", "its neighbours in the thread match"),
    ("subject", "it starts with a word that the query names"),
    ("date", "it happened or was stored at the time that the query names"),
    ("when", "the query asks when, and it names a time"),
    ("question", "it is a question, not an answer"),
    ("reranker", "the reranker takes it, or a neighbour, for an answer"),
    ("replacement", "it replaces a memory that matches"),
];

/// One part of a hit's score. The set of signals may change between releases.
#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct Reason {
    pub signal: String,
    #[serde(serialize_with = "rounded")]
    pub score: f32,
    pub detail: String,
}

pub struct Candidate {
    pub place: Place,
    pub status: Status,
    pub similarity: f32,
    /// The window nearest to the query. `None` if no model can read both the memory and the query.
    pub nearest: Option<Window>,
    pub matches: Matches,
    pub holds_key: bool,
    /// Whether the query has this memory's id.
    pub is_identified: bool,
    /// How surely the memory is related to the query. Unlike the score, this does not depend on
    /// other memories.
    pub relatedness: f32,
    signals: [f32; SIGNALS.len()],
}

impl Candidate {
    /// A candidate with the signals that do not depend on other candidates.
    pub fn new(place: Place, status: Status, query: &Query, weights: &Weights) -> Self {
        let card = place.card.clone();
        let nearest = query.meaning.nearest_window(&place);
        let holds_key = card.key == query.key;
        let is_identified = query.identified.iter().any(|other| other.seq == card.seq);
        let similarity = if holds_key || is_identified {
            1.0
        } else {
            query.meaning.likeness(&place).unwrap_or(0.0)
        };
        let matches = query.keywords.matches(&card);
        let keywords = query.keywords.score(&matches);
        let event = card.event_at.map(|at| query.zone.local_event(at));
        let happened = query.period.zip(event).map_or(0.0, |(period, at)| period.fit(at));
        let was_recorded = (event.is_none() || query.asks_what_was_stored)
            && query.period.is_some_and(|it| it.contains(query.zone.local(card.life.recorded_at)));
        let recorded = match (was_recorded, query.asks_what_was_stored) {
            (false, _) => 0.0,
            (true, false) => DATE_IF_ONLY_RECORDED,
            (true, true) => 1.0,
        };

        let relatedness = match nearest {
            None if !holds_key && !is_identified => query.keywords.coverage(&matches) * 0.75,
            _ => similarity + 0.5 * keywords.max(query.keywords.share(&matches)) + 0.1 * happened,
        };
        let mut candidate = Self {
            place,
            status,
            similarity,
            nearest,
            matches,
            holds_key,
            is_identified,
            relatedness,
            signals: Default::default(),
        };
        let when = |condition: bool, weight: f32| if condition { weight } else { 0.0 };
        candidate.set(Signal::Meaning, similarity);
        // If no model can read the pair, keywords get the full weight.
        candidate.set(
            Signal::Keywords,
            keywords * if nearest.is_some() { weights.keywords } else { 1.0 },
        );
        candidate.set(
            Signal::Subject,
            when(query.subject.is_some_and(|subject| card.has(subject)), weights.subject),
        );
        candidate.set(Signal::Date, happened.max(recorded) * weights.date);
        candidate.set(
            Signal::TellsWhen,
            when(query.asks_when && card.is(Flag::TellsTime), weights.tells_when),
        );
        candidate.set(Signal::Question, when(card.is(Flag::EndsAsking), weights.question));
        candidate
    }

    pub fn get(&self, signal: Signal) -> f32 {
        self.signals[signal as usize]
    }

    pub fn set(&mut self, signal: Signal, value: f32) {
        self.signals[signal as usize] = value;
    }

    /// This candidate, with one signal in place of all others.
    pub fn only(mut self, signal: Signal, value: f32) -> Self {
        self.signals = Default::default();
        self.set(signal, value);
        self
    }

    /// The score from the memory's own meaning and keywords alone.
    pub fn own(&self) -> f32 {
        self.get(Signal::Meaning) + self.get(Signal::Keywords)
    }

    pub fn score(&self) -> f32 {
        self.signals.iter().sum()
    }

    pub fn reasons(&self, query: &Query) -> Vec<Reason> {
        let words: Vec<&str> =
            self.matches.iter().map(|&(at, _)| &*query.keywords.all[at].text).collect();
        let reason = |at: usize, (signal, detail): (&str, &str)| Reason {
            signal: signal.into(),
            score: self.signals[at],
            detail: match at {
                _ if at == Signal::Keywords as usize => format!("{detail} {}", words.join(", ")),
                _ if at == Signal::Meaning as usize && self.holds_key => {
                    "its key is the query".into()
                }
                _ if at == Signal::Meaning as usize && self.is_identified => {
                    "the query gives its id".into()
                }
                _ => detail.into(),
            },
        };
        let reasons = SIGNALS.into_iter().enumerate().map(|(at, names)| reason(at, names));
        reasons.filter(|reason| reason.score.abs() > 1e-6).collect()
    }
}
