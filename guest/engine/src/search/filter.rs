//! Which memories a call may see.

use std::cell::OnceCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use crate::fault::Result;
use crate::index::{Card, Flag, Index, Item, Span, Term};
use crate::keys::Seq;
use crate::memory::{Kind, Status};
use crate::reach::{self, Reach};
use crate::record::View;
use crate::{input, text};

/// The spans that, between them, have every memory that meets some condition.
pub type Label = Vec<Span>;

#[derive(Clone)]
pub struct Filter<'a> {
    pub index: &'a Index,
    pub view: View,
    pub reach: Reach,
    pub current_only: bool,
    pub pinned_only: bool,
    kind: Option<Kind>,
    category: Option<Term>,
    scope: Option<Term>,
    thread: Option<Term>,
    tags: Vec<Term>,
    corrections_only: bool,
    /// Further labels, for conditions that the caller checks itself.
    hints: Vec<Label>,
    members: OnceCell<Option<Rc<[Seq]>>>,
}

impl<'a> Filter<'a> {
    pub fn new(index: &'a Index, view: View, reach: Reach) -> Self {
        Self {
            index,
            view,
            reach,
            current_only: false,
            pinned_only: false,
            kind: None,
            category: None,
            scope: None,
            thread: None,
            tags: Vec::new(),
            corrections_only: false,
            hints: Vec::new(),
            members: OnceCell::new(),
        }
    }

    pub fn labelled(
        mut self,
        category: &Option<String>,
        tags: &Option<Vec<String>>,
    ) -> Result<Self> {
        self.category = input::name("category", category)?.map(|name| Term::name(Some(&name)));
        self.tags = input::tags(tags)?.iter().flatten().map(|tag| Term::tag(tag)).collect();
        Ok(self)
    }

    /// A blank scope means the unscoped memories.
    pub fn narrowed(mut self, scope: &Option<String>, thread: &Option<String>) -> Result<Self> {
        let name = reach::scope(self.index, "only_scope", scope)?;
        self.scope = scope.is_some().then(|| Term::name(name.as_deref()));
        self.thread = input::name("thread", thread)?.map(|name| Term::name(Some(&name)));
        Ok(self)
    }

    /// This filter, narrowed to one kind. `None` lets both kinds pass.
    pub fn only(&self, kind: Option<Kind>) -> Self {
        Self { kind, members: OnceCell::new(), ..self.clone() }
    }

    pub fn only_facts(&self) -> Self {
        self.only(Some(Kind::Facts))
    }

    /// The kinds that pass, and that the store may have.
    pub fn kinds(&self) -> Vec<Kind> {
        match self.kind {
            Some(kind) => vec![kind],
            None if self.index.head.turns() == 0 => vec![Kind::Facts],
            None => vec![Kind::Facts, Kind::Conversations],
        }
    }

    /// The kind that passes, unless the filter on kind excludes nothing in this store.
    fn telling_kind(&self) -> Option<Kind> {
        self.kind.filter(|&kind| kind != Kind::Facts || self.index.head.turns() > 0)
    }

    /// Narrows a scope or [`Term::RECORDED`] to the kind that passes.
    pub fn part_of(&self, label: Term) -> Term {
        self.telling_kind().map_or(label, |kind| label.of_kind(kind))
    }

    pub fn corrections_only(self, corrections_only: bool) -> Self {
        Self { corrections_only, ..self }
    }

    /// This filter, with a hint that the caller will reject every memory outside this label.
    pub fn among(&self, label: Label) -> Self {
        let hints = self.hints.iter().cloned().chain([label]).collect();
        Self { hints, members: OnceCell::new(), ..self.clone() }
    }

    /// This filter, with a hint that the caller will reject every memory that lacks one of these
    /// words.
    pub fn having(self, words: &[&str]) -> Self {
        words.iter().filter_map(|word| text::indexed_stem(word)).fold(self, |filter, stem| {
            let postings = filter.kinds().into_iter().map(|kind| Term::word(&stem).posted(kind));
            filter.among(postings.chain([Term::mention(&stem)]).map(Span::of).collect())
        })
    }

    /// The memory's status, if it passes.
    pub fn admits(&self, card: &Card) -> Option<Status> {
        let passes = self.reach.admits(card)
            && self.kind.is_none_or(|kind| card.kind() == kind)
            && self.category.is_none_or(|category| card.category == category)
            && self.scope.is_none_or(|scope| card.scope == scope)
            && self.thread.is_none_or(|thread| card.thread == thread)
            && self.tags.iter().all(|tag| card.tags.contains(tag))
            && (card.is(Flag::Correction) || !self.corrections_only)
            && (card.is(Flag::Pinned) || !self.pinned_only)
            && card.life.is_visible(self.view)
            && !card.is(Flag::SetAside);
        passes
            .then(|| card.life.status(self.view))
            .filter(|&status| status == Status::Current || !self.current_only)
    }

    /// The labels that a memory must be under to pass. Each is ordered by `recorded_at`.
    pub fn labels(&self) -> Vec<Label> {
        let single = (self.tags.iter().copied())
            .chain(self.category.map(Term::in_category))
            .chain(self.scope.map(Term::in_scope))
            .chain(self.thread.map(Term::in_thread))
            .chain(self.corrections_only.then_some(Term::CORRECTIONS))
            .chain(self.pinned_only.then_some(Term::PINNED))
            .chain(self.view.as_of.map(|_| Term::RECORDED));
        let reach = match self.reach.scopes() {
            Some(scopes) => Some(scopes.map(|it| self.part_of(Term::in_scope(it))).into()),
            None => self.telling_kind().map(|kind| vec![Term::RECORDED.of_kind(kind)]),
        };
        let so_far = i64::MIN..=self.view.as_of.map_or(i64::MAX, |at| at.0);
        let label = |terms: Vec<Term>| {
            terms.iter().map(|&it| Span::of(it).within(so_far.clone())).collect()
        };
        single.map(|term| vec![term]).chain(reach).map(label).collect()
    }

    pub fn has_hints(&self) -> bool {
        !self.hints.is_empty()
    }

    /// The labels with how many memories each has, the smallest first.
    pub fn by_size(&self, labels: Vec<Label>) -> Result<Vec<(u64, Label)>> {
        let mut counts = self.index.count(&labels.concat())?.into_iter();
        let size =
            |label: Label| (counts.by_ref().take(label.len()).fold(0, u64::saturating_add), label);
        let mut sized: Vec<_> = labels.into_iter().map(size).collect();
        sized.sort_by_key(|&(size, _)| size);
        Ok(sized)
    }

    /// The only records that can pass, ascending, if the filter is narrow enough to list them. A
    /// wide filter gives `None`, and is left to [`Self::admits`], which then rejects few.
    pub fn members(&self) -> Result<Option<Rc<[Seq]>>> {
        if let Some(members) = self.members.get() {
            return Ok(members.clone());
        }
        let mut labels = self.by_size([self.labels(), self.hints.clone()].concat())?;
        labels.retain(|&(size, _)| size <= self.index.head.cards() / 2);
        let mut members: Option<Vec<Seq>> = None;
        for (size, label) in labels {
            // With so few members left, reading their cards is less work than reading another
            // label.
            if members.as_ref().is_some_and(|members| (members.len() as u64) < size / 64) {
                break;
            }
            let seqs: BTreeSet<Seq> = self.index.all(label)?.iter().map(Item::seq).collect();
            match &mut members {
                Some(members) => members.retain(|seq| seqs.contains(seq)),
                None => members = Some(seqs.into_iter().collect()),
            }
        }
        Ok(self.members.get_or_init(|| members.map(Rc::from)).clone())
    }

    /// Tells, without reading its card, whether a record may pass.
    pub fn sieve(&self) -> Result<impl Fn(Seq) -> bool + use<>> {
        let members = self.members()?;
        Ok(move |seq| members.as_ref().is_none_or(|members| members.binary_search(&seq).is_ok()))
    }
}
