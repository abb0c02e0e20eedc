//! The index at one revision, and the ways to look into it.

use std::collections::BTreeSet;
use std::rc::Rc;

use serde::de::DeserializeOwned;

use super::card::{ByModel, Card, Place, Vectors};
use super::head::{Head, read_head};
use super::pages::Pages;
use super::term::Term;
use super::tree::{self, Item, Span, Way};
use super::vectors::Codes;
use crate::alias::{Alias, Renames};
use crate::envelope::Opened;
use crate::fault::{Fault, Result};
use crate::host::{Host, Model, Revision, Storage};
use crate::id::Prefix;
use crate::instant::Instant;
use crate::keys::{self, ModelId, Part, Seq};
use crate::memory::Status;
use crate::record::Record;
use crate::text::Language;
use crate::tuning::Tuning;
use crate::vector::Vector;

#[derive(Clone)]
pub struct Index {
    pub head: Head,
    pub(super) pages: Pages,
    /// The models that this instance has, each with whether a namespace uses it without adding it.
    /// The namespace may use others too.
    at_hand: Rc<[(ModelId, bool)]>,
    pub tuning: Rc<Tuning>,
    /// How much damage was mended here and waits to be stored.
    pub repairs: u32,
}

impl Index {
    /// The index of a namespace before its first commit.
    pub fn empty(
        storage: Rc<dyn Storage>,
        at_hand: Rc<[(ModelId, bool)]>,
        tuning: Rc<Tuning>,
    ) -> Self {
        let pages = Pages::new(storage, 0, Default::default(), tuning.cache_bytes);
        Self { head: Head::default(), pages, at_hand, tuning, repairs: 0 }
    }

    /// The same namespace with nothing read, so that the next call starts from what is stored.
    pub fn unloaded(&self) -> Self {
        Self::empty(self.pages.storage.clone(), self.at_hand.clone(), self.tuning.clone())
    }

    pub fn revision(&self) -> Revision {
        self.pages.revision
    }

    /// Moves to the latest revision. If another writer has committed, the cache is dropped.
    pub fn catch_up(&mut self) -> Result<()> {
        let storage = self.pages.storage.clone();
        if self.revision() != 0 && storage.get(&[])?.revision == self.revision() {
            return Ok(());
        }
        let (revision, head) = read_head(&*storage)?;
        let is_lost = head.is_none() && revision != 0;
        self.head = head.unwrap_or_default();
        self.pages = Pages::new(storage, revision, self.head.moment, self.tuning.cache_bytes);
        (self.pages.next, self.repairs) = (self.head.next_page, 0);
        if is_lost {
            self.start_again();
        }
        Ok(())
    }

    /// Empties a damaged index, for a rebuild to fill.
    pub fn start_again(&mut self) {
        self.head = self.head.emptied();
        self.pages.discard();
        self.repairs += 1;
    }

    pub fn count(&self, spans: &[Span]) -> Result<Vec<u64>> {
        tree::count(&self.pages, &self.head.root, spans)
    }

    /// For each span, its first `limit` items when going that way.
    pub fn read(&self, spans: &[(Span, Way)], limit: usize) -> Result<Vec<Vec<Item>>> {
        tree::read(&self.pages, &self.head.root, spans, limit)
    }

    pub fn first(&self, span: Span, limit: usize) -> Result<Vec<Item>> {
        Ok(self.read(&[(span, Way::Up)], limit)?.concat())
    }

    /// All the items of each span in turn.
    pub fn all(&self, spans: impl IntoIterator<Item = Span>) -> Result<Vec<Item>> {
        let spans: Vec<_> = spans.into_iter().map(|span| (span, Way::Up)).collect();
        Ok(self.read(&spans, usize::MAX)?.concat())
    }

    /// How many records have each status, within a group or within [`Term::STORED`].
    pub fn count_statuses(&self, asked: &[(Status, Term)], now: Instant) -> Result<Vec<u64>> {
        let so_far = |term| Span::of(term).within(i64::MIN..=now.0);
        let spans = asked.iter().flat_map(|&(status, among)| {
            [Term::enters(status, among), Term::leaves(status, among)].map(so_far)
        });
        let counts = self.count(&spans.collect::<Vec<_>>())?;
        Ok(counts.chunks(2).map(|pair| pair[0].saturating_sub(pair[1])).collect())
    }

    /// The cards at these positions, in the same order. A missing one means that the index is
    /// damaged.
    pub fn cards(&self, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<Rc<Card>>> {
        let seqs: Vec<Seq> = seqs.into_iter().collect();
        let cards = self.pages.read::<Card>(seqs.iter().copied().map(Part::Card))?;
        cards.iter().map(|card| card.seq).eq(seqs).then_some(cards).ok_or(Fault::Damaged)
    }

    pub fn find(&self, term: Term) -> Result<Vec<Rc<Card>>> {
        self.cards(self.all([Span::of(term)])?.iter().map(Item::seq))
    }

    pub fn with_prefix(&self, prefix: &Prefix) -> Result<Vec<Rc<Card>>> {
        let items = self.all([Span::of(Term::IDS).within(prefix.starts())])?;
        let mut cards = self.cards(items.iter().map(Item::seq))?;
        cards.retain(|card| prefix.matches(card.id));
        Ok(cards)
    }

    pub fn places(&self, cards: Vec<Rc<Card>>) -> Result<Vec<Place>> {
        let models: Vec<ModelId> = self.models().collect();
        let of =
            |card: &Card| models.iter().copied().filter(|it| card.models.contains(it)).collect();
        let makers: Vec<Vec<ModelId>> = cards.iter().map(|card| of(card)).collect();
        let parts = (cards.iter().zip(&makers))
            .flat_map(|(card, makers)| makers.iter().map(|&it| Part::Vectors(card.seq, it)));
        let mut vectors = self.pages.read::<Vectors>(parts)?.into_iter();
        let place = |(card, makers): (Rc<Card>, Vec<ModelId>)| Place {
            card,
            vectors: makers.into_iter().zip(vectors.by_ref()).collect(),
        };
        Ok(cards.into_iter().zip(makers).map(place).collect())
    }

    /// `None` for each that is damaged or missing.
    pub fn records(&self, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<Option<Record>>> {
        self.pages.get(&seqs.into_iter().map(keys::record).collect::<Vec<_>>(), Record::of_stored)
    }

    pub fn alias(&self, name: &str) -> Result<Option<Alias>> {
        let alias = self.pages.get(&[keys::alias(name)], Alias::of_stored)?.pop().flatten();
        Ok(alias.filter(|alias| alias.name == name))
    }

    /// The scope that this name leads to: the name itself, unless it is an alias.
    pub fn scope_named(&self, name: String) -> Result<String> {
        Ok(self.alias(&name)?.map_or(name, |alias| alias.scope))
    }

    /// The names of the scopes whose conversations are not to be captured.
    pub fn uncaptured(&self) -> Result<BTreeSet<String>> {
        Ok(self.value(keys::UNCAPTURED.into())?.unwrap_or_default())
    }

    pub fn renames(&self) -> Result<Renames> {
        Ok(self.value(keys::RENAMES.into())?.unwrap_or_default())
    }

    /// `None` if it is missing or damaged.
    pub fn value<T: DeserializeOwned>(&self, key: String) -> Result<Option<T>> {
        let read = |_: &str, value: Opened| postcard::from_bytes(value.payload).ok();
        Ok(self.pages.get(&[key], read)?.pop().flatten())
    }

    /// Every model's vectors, for each card.
    pub fn vectors(&self, cards: &[Rc<Card>]) -> Result<Vec<ByModel>> {
        let parts =
            cards.iter().flat_map(|it| it.models.iter().map(|&by| Part::Vectors(it.seq, by)));
        let mut vectors = self.pages.read::<Vectors>(parts)?.into_iter();
        Ok(cards
            .iter()
            .map(|it| it.models.iter().copied().zip(vectors.by_ref()).collect())
            .collect())
    }

    pub fn not_english(&self) -> Result<u64> {
        Ok(self.count(&[Span::of(Term::FOREIGN)])?[0])
    }

    /// The Latin-script languages, other than English, in which more than a few records are
    /// written.
    pub fn languages(&self) -> Result<Vec<Language>> {
        let span = |it: Language| Span::of(Term::FOREIGN).within(it.number()..=it.number());
        let counts = self.count(&Language::latin().map(span).collect::<Vec<_>>())?;
        let few = (self.head.cards() / 200).min(20);
        Ok(Language::latin().zip(counts).filter(|it| it.1 > few).map(|it| it.0).collect())
    }

    /// The models that the namespace uses and this instance has. The built-in one is first.
    pub fn models(&self) -> impl Iterator<Item = ModelId> {
        let is_added = |model| self.head.models.get(model).is_some_and(|it| it.leaving.is_none());
        let is_leaving = |model| self.head.models.get(model).is_some_and(|it| it.leaving.is_some());
        let used = self.at_hand.iter();
        used.filter(move |(it, always)| is_added(it) || (*always && !is_leaving(it))).map(|it| it.0)
    }

    pub fn lists(&self, model: ModelId) -> usize {
        self.head.models.get(&model).map_or(0, |atlas| atlas.lists)
    }

    pub fn has_graph(&self, model: ModelId) -> bool {
        self.head.models.get(&model).is_some_and(|atlas| atlas.has_graph(&self.tuning))
    }

    pub fn nearest_lists(
        &self,
        model: ModelId,
        query: &Vector,
        count: usize,
    ) -> Result<Vec<Rc<Codes>>> {
        let atlas = self.head.models.get(&model);
        atlas.map_or(Ok(Vec::new()), |it| it.nearest(&self.pages, query, count, &self.tuning))
    }

    /// The model has embedded every record before this position.
    pub fn embedded_below(&self, model: ModelId) -> Seq {
        self.head.models.get(&model).map_or(0, |atlas| atlas.complete_below)
    }

    /// The first of [`Self::models`] that may still have records queued.
    pub fn behind(&self) -> Option<ModelId> {
        self.models().find(|&model| self.embedded_below(model) < self.head.next_seq)
    }

    pub fn is_behind(&self) -> bool {
        self.behind().is_some()
    }

    /// How many records wait for the model.
    pub fn queued_for(&self, model: ModelId) -> Result<u64> {
        let done = self.count(&[Term::embedded(model), Term::SET_ASIDE].map(Span::of))?;
        Ok(self.head.cards().saturating_sub(done.iter().sum()))
    }

    /// How many records wait for whichever of [`Self::models`] is furthest behind.
    pub fn queued(&self) -> Result<u64> {
        self.models().try_fold(0, |most, model| Ok(most.max(self.queued_for(model)?)))
    }

    /// The host's models among [`Self::models`].
    pub fn readers<'h>(&self, host: &'h Host) -> Vec<&'h dyn Model> {
        let is_used = |model: &&dyn Model| self.models().any(|it| it == model.description().id());
        host.models().filter(is_used).collect()
    }
}
