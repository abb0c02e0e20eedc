//! One attempt at a call. This file has all of its methods: operations are functions over it.
//!
//! It reads the store as it is at the index's revision, and fails with `Fault::Stale` if another
//! writer has since changed a value that it needs. What it writes stays in `changes`, where its own
//! reads see it, until the engine commits all of that at once. After a lost race, the engine starts
//! a new one.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use crate::changes::Changes;
use crate::embeddings::Embeddings;
use crate::envelope;
use crate::fault::{Fault, Result};
use crate::host::Host;
use crate::id::Id;
use crate::index::{Card, Flag, Index, Term};
use crate::instant::Instant;
use crate::keys::{self, Seq};
use crate::mark::Mark;
use crate::record::{Life, Record, View};
use crate::tuning::Tuning;

pub struct Transaction<'a> {
    pub host: &'a Host,
    pub tuning: &'a Tuning,
    pub index: &'a Index,
    pub embeddings: &'a mut Embeddings,
    pub now: Instant,
    pub changes: Changes,
    /// An index of the records in `changes`, by term.
    lookups: BTreeSet<(Term, Seq)>,
    /// What the index has for each term that was looked up. An import asks for one key's versions
    /// again for each line.
    glimpsed: BTreeMap<Term, Vec<Rc<Card>>>,
    next_seq: Seq,
    damaged: BTreeSet<Seq>,
}

/// What is known of a record without reading it.
pub struct Glimpse<'a> {
    pub seq: Seq,
    pub life: &'a Life,
    pub scope: Term,
}

impl<'a> Transaction<'a> {
    pub fn new(
        host: &'a Host,
        index: &'a Index,
        embeddings: &'a mut Embeddings,
        now: Instant,
    ) -> Self {
        let (changes, lookups, glimpsed, damaged) = Default::default();
        let (tuning, next_seq) = (&*index.tuning, index.head.next_seq);
        Self { host, tuning, index, embeddings, now, changes, lookups, glimpsed, next_seq, damaged }
    }

    /// What to commit, and the records that were found damaged.
    pub fn finish(self) -> (Changes, BTreeSet<Seq>) {
        (self.changes, self.damaged)
    }

    pub fn view(&self) -> View {
        View::present(self.now)
    }

    /// The records at these positions, in the same order. Erased and damaged ones are left out.
    pub fn records(&mut self, seqs: impl IntoIterator<Item = Seq>) -> Result<Vec<Record>> {
        let seqs: Vec<Seq> =
            seqs.into_iter().filter(|seq| !self.changes.erased.contains(seq)).collect();
        let unchanged = seqs.iter().copied().filter(|&seq| !self.changes.touches(seq));
        let mut stored = self.index.records(unchanged)?.into_iter();
        let (mut records, mut damaged) = (Vec::with_capacity(seqs.len()), Vec::new());
        for seq in seqs {
            match self.changes.records.get(&seq).cloned().or_else(|| stored.next().flatten()) {
                Some(record) => records.push(record),
                None => damaged.push(seq),
            }
        }
        let cards = self.index.cards(damaged)?.into_iter();
        self.damaged.extend(cards.filter(|card| !card.is(Flag::SetAside)).map(|card| card.seq));
        Ok(records)
    }

    pub fn record(&mut self, seq: Seq) -> Result<Option<Record>> {
        Ok(self.records([seq])?.pop())
    }

    /// The records that have or had the term and have not expired, in stored order. A term is only
    /// a hash, so the caller checks them.
    pub fn find(&mut self, term: Term) -> Result<Vec<Record>> {
        self.find_where(term, |_| true)
    }

    /// Like [`Self::find`], without reading the records that `keep` rejects.
    pub fn find_where(&mut self, term: Term, keep: impl Fn(&Life) -> bool) -> Result<Vec<Record>> {
        let wanted = self.glimpses(term)?.filter(|it| keep(it.life));
        let wanted: BTreeSet<Seq> = wanted.map(|it| it.seq).collect();
        self.records(wanted)
    }

    /// Like [`Self::find`], without reading any record, and in no particular order.
    pub fn glimpses(&mut self, term: Term) -> Result<impl Iterator<Item = Glimpse<'_>>> {
        let stored: &[Rc<Card>] = match self.glimpsed.entry(term) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) => entry.insert(intact_cards(self.index, term)?),
        };
        let (changes, now) = (&self.changes, self.now);
        let staged = |seq: Seq| {
            let Record { life, scope, .. } = changes.records.get(&seq)?;
            Some(Glimpse { seq, life, scope: Term::name(scope.as_deref()) })
        };
        let old = stored.iter().filter(|it| !changes.erased.contains(&it.seq));
        let old = old.map(move |it| {
            staged(it.seq).unwrap_or(Glimpse { seq: it.seq, life: &it.life, scope: it.scope })
        });
        let new = self.lookups.range((term, 0)..=(term, Seq::MAX)).map(|it| it.1);
        let new = new.filter(|seq| stored.binary_search_by_key(seq, |it| it.seq).is_err());
        Ok(old.chain(new.filter_map(staged)).filter(move |it| it.life.is_kept(now)))
    }

    pub fn by_id(&mut self, id: Id) -> Result<Option<Record>> {
        Ok(self.find(Term::id(id))?.into_iter().find(|record| record.id == id))
    }

    /// The stored marks of these ids. Only forgotten and expired memories have one.
    pub fn forgotten(&self, ids: impl IntoIterator<Item = Id>) -> Result<BTreeMap<Id, Mark>> {
        let (ids, keys): (Vec<Id>, Vec<_>) =
            ids.into_iter().map(|id| (id, keys::forgotten(id))).unzip();
        let marks = if ids.is_empty() { Vec::new() } else { self.host.storage.get(&keys)?.values };
        let mut forgotten = BTreeMap::new();
        for ((id, key), mark) in ids.into_iter().zip(keys).zip(marks) {
            if let Some(mark) = mark {
                forgotten.insert(id, Mark::of_stored(envelope::open(&key, &mark)?));
            }
        }
        Ok(forgotten)
    }

    pub fn insert(&mut self, mut record: Record) -> Seq {
        record.seq = self.next_seq;
        self.next_seq += 1;
        // Only a new record's links are indexed here. A link added later joins two records that
        // both exist, so nothing looks it up.
        self.lookups.extend(Term::links(&record).map(|term| (term, record.seq)));
        self.put(record);
        self.next_seq - 1
    }

    pub fn put(&mut self, record: Record) {
        self.lookups.extend(Term::lookups(&record).into_iter().map(|term| (term, record.seq)));
        self.changes.records.insert(record.seq, record);
    }

    /// Like [`Self::put`], for a record that was only joined to other versions. That gives it no new
    /// terms, which are slow to work out for one with many links.
    pub fn put_joined(&mut self, record: Record) {
        self.changes.records.insert(record.seq, record);
    }

    /// The latest copy of a record that this transaction has read or written, and so must exist.
    pub fn current(&mut self, seq: Seq) -> Result<Record> {
        self.record(seq)?.ok_or_else(|| Fault::internal("a record vanished during a call"))
    }

    pub fn delete(&mut self, seq: Seq) {
        self.changes.records.remove(&seq);
        self.changes.erased.insert(seq);
        self.changes.scrub = true;
    }
}

/// In stored order.
fn intact_cards(index: &Index, term: Term) -> Result<Vec<Rc<Card>>> {
    let mut cards = index.find(term)?;
    cards.retain(|card| !card.is(Flag::SetAside));
    cards.sort_by_key(|card| card.seq);
    Ok(cards)
}
