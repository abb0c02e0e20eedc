//! What the index knows of one record.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::cache::Weighed;
use super::term::Term;
use crate::fields::fields;
use crate::id::Id;
use crate::instant::Instant;
use crate::keys::{ModelId, Seq};
use crate::memory::{Kind, Speaker};
use crate::record::{Life, Record};
use crate::text::{self, Language};
use crate::vector::Vector;

#[derive(Clone, Copy)]
pub enum Flag {
    /// The record is damaged or missing. The card stays, so that it can still be forgotten.
    SetAside = 1,
    Sensitive = 2,
    Correction = 4,
    Asks = 8,
    EndsAsking = 16,
    TellsTime = 32,
    Pinned = 64,
    /// It is a turn of a conversation.
    Turn = 128,
    ByUser = 256,
}

/// The fields that filter and rank a record. The card determines every item that the tree has for
/// the record, so those can be removed even if the record is lost.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Card {
    pub seq: Seq,
    pub id: Id,
    pub life: Life,
    pub event_at: Option<Instant>,
    pub scope: Term,
    pub category: Term,
    pub key: Term,
    pub thread: Term,
    pub tags: Vec<Term>,
    pub language: Language,
    /// The number of keywords, counting repeats.
    pub length: u16,
    flags: u16,
    /// The keywords in ascending order, with how often each occurs.
    pub keywords: Vec<(Term, u8)>,
    /// The record's other terms whose posting lists are in stored order, ascending.
    pub lookups: Vec<Term>,
    /// The models that have vectors of the record.
    pub models: Vec<ModelId>,
    /// The `models` that have not yet embedded its text to the end.
    pub unfinished: Vec<ModelId>,
}

impl Card {
    pub fn new(record: &Record) -> Self {
        let folded = text::fold(&record.text);
        let searched = [&folded, &record.key.as_deref().map(text::fold).unwrap_or_default()];
        let keywords = searched.map(|text| text::terms(text)).concat();
        let short = searched.map(|text| text::short_terms(text)).concat();
        let language = Language::of(&record.text);
        let own: Vec<String> = text::own_stems(&record.text, language).collect();
        let mut counts = BTreeMap::<Term, u8>::new();
        for keyword in keywords.iter().chain(&short).chain(&own) {
            let count = counts.entry(Term::word(keyword)).or_default();
            *count = count.saturating_add(1);
        }

        let subject = text::words(&folded).next().filter(|word| !text::is_stop_word(word));
        let mentions = mentions(record).filter(|stem| !counts.contains_key(&Term::word(stem)));
        let lookups: BTreeSet<Term> = (Term::links(record).chain(Term::lookups(record)))
            .chain(subject.map(Term::subject))
            .chain(mentions.map(|stem| Term::mention(&stem)))
            .collect();
        let flags = [
            (Flag::Sensitive, record.sensitive),
            (Flag::Correction, !record.supersedes.is_empty()),
            (Flag::Asks, folded.contains('?')),
            (Flag::EndsAsking, folded.trim_end().ends_with('?')),
            (Flag::TellsTime, text::words(&folded).any(text::is_time_word)),
            (Flag::Pinned, record.extras.is_pinned()),
            (Flag::Turn, record.extras.speaker().is_some()),
            (Flag::ByUser, record.extras.speaker() == Some(Speaker::User)),
        ];
        Self {
            seq: record.seq,
            id: record.id,
            life: record.life,
            event_at: record.event_at,
            scope: Term::name(record.scope.as_deref()),
            category: Term::name(Some(&record.category)),
            key: record.key.as_deref().map_or(Term::NONE, Term::key),
            thread: Term::name(record.thread.as_deref()),
            tags: record.tags.iter().map(|tag| Term::tag(tag)).collect(),
            language,
            length: keywords.len().try_into().unwrap_or(u16::MAX),
            flags: flags.iter().filter(|(_, set)| *set).map(|&(flag, _)| flag as u16).sum(),
            keywords: counts.into_iter().collect(),
            lookups: lookups.into_iter().collect(),
            models: Vec::new(),
            unfinished: Vec::new(),
        }
    }

    /// The card of a record that cannot be read. It has just enough to find the record and forget
    /// it.
    pub fn set_aside(seq: Seq, id: Id, life: Life, scope: Term, key: Term) -> Self {
        let mut lookups = vec![Term::id(id), key];
        lookups.retain(|&term| term != Term::NONE);
        lookups.sort();
        Self {
            seq,
            id,
            life,
            event_at: None,
            scope,
            category: Term::NONE,
            key,
            thread: Term::NONE,
            tags: Vec::new(),
            language: Language::UNSURE,
            length: 0,
            flags: Flag::SetAside as u16,
            keywords: Vec::new(),
            lookups,
            models: Vec::new(),
            unfinished: Vec::new(),
        }
    }

    pub fn to_set_aside(&self) -> Self {
        Self::set_aside(self.seq, self.id, self.life, self.scope, self.key)
    }

    /// This card, with `other`'s account of which models have embedded the record.
    pub fn embedded_like(self, other: &Self) -> Self {
        Self { models: other.models.clone(), unfinished: other.unfinished.clone(), ..self }
    }

    /// Notes that these are now the model's vectors of the record.
    pub fn note(&mut self, model: ModelId, vectors: &Vectors) {
        self.models.extend((!self.models.contains(&model)).then_some(model));
        self.unfinished.retain(|&other| other != model);
        self.unfinished.extend((!vectors.lacking.is_empty()).then_some(model));
    }

    pub fn without(&self, model: ModelId) -> Self {
        let mut card = self.clone();
        card.models.retain(|&other| other != model);
        card.unfinished.retain(|&other| other != model);
        card
    }

    pub fn is_embedded_by(&self, model: ModelId) -> bool {
        self.models.contains(&model) && !self.unfinished.contains(&model)
    }

    pub fn is(&self, flag: Flag) -> bool {
        self.flags & flag as u16 != 0
    }

    pub fn kind(&self) -> Kind {
        if self.is(Flag::Turn) { Kind::Conversations } else { Kind::Facts }
    }

    /// The card's sort key in a listing by `recorded_at`.
    pub fn position(&self) -> (i64, Seq) {
        (self.life.recorded_at.0, self.seq)
    }

    pub fn is_in_thread(&self) -> bool {
        self.thread != Term::NONE
    }

    pub fn has_key(&self) -> bool {
        self.key != Term::NONE
    }

    pub fn has(&self, lookup: Term) -> bool {
        self.lookups.binary_search(&lookup).is_ok()
    }

    /// How often the keyword occurs in it.
    pub fn count(&self, keyword: Term) -> Option<u8> {
        let at = self.keywords.binary_search_by_key(&keyword, |&(term, _)| term).ok()?;
        Some(self.keywords[at].1)
    }
}

/// The stems of the words in a record's labels, which `recent` searches as well as its text and
/// key.
fn mentions(record: &Record) -> impl Iterator<Item = String> {
    let labels = fields(record).into_iter().filter(|(name, _)| !["text", "key"].contains(name));
    labels.flat_map(|(_, label)| {
        text::words(&text::fold(&label)).filter_map(text::indexed_stem).collect::<Vec<_>>()
    })
}

/// One model's vectors of a record: one for each window of its text, then those of its key.
#[derive(Clone, Serialize, Deserialize)]
pub struct Vectors {
    /// `id` and `key` tell a rebuild that these vectors still fit the record. A text never changes.
    pub id: Id,
    pub key: Term,
    pub all: Vec<Vector>,
    /// The last windows of the text, which are queued and not yet in `all`.
    pub lacking: Range<usize>,
}

/// A record's vectors.
pub type ByModel = Vec<(ModelId, Rc<Vectors>)>;

/// A card with the vectors that the models in use have made of its record.
#[derive(Clone)]
pub struct Place {
    pub card: Rc<Card>,
    pub(super) vectors: ByModel,
}

impl Place {
    pub fn seq(&self) -> Seq {
        self.card.seq
    }

    pub fn made_by(&self, model: ModelId) -> Option<&Vectors> {
        self.vectors.iter().find(|(other, _)| *other == model).map(|(_, vectors)| &**vectors)
    }

    pub fn vectors(&self, model: ModelId) -> &[Vector] {
        self.made_by(model).map_or(&[], |vectors| &vectors.all)
    }
}

impl Weighed for Card {
    fn weight(&self) -> usize {
        size_of::<Self>() + size_of_val(&self.keywords[..]) + size_of_val(&self.lookups[..])
    }
}

impl Weighed for Vectors {
    fn weight(&self) -> usize {
        self.all.iter().map(|vector| size_of::<Vector>() + vector.values().len()).sum()
    }
}
