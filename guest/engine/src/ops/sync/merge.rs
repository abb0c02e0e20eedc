//! Merging in a parcel from another store. The result is the same if parcels arrive twice, or in
//! any order.

use std::collections::{BTreeMap, BTreeSet};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::parcel::{Packed, Parcel};
use super::share::Share;
use super::{bookmark, changes, renames};
use crate::changes::Changes;
use crate::embeddings::Pace;
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Span, Term};
use crate::mark::{Mark, shared_in};
use crate::record::Record;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;
use crate::{conflicts, edits, scopes};

const BOOKMARK_BYTES: usize = 1 << 20;
/// A bound on a record's windows. The longest text has fewer.
const MOST_WINDOWS: usize = 8192;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct SyncMergeRequest {
    /// From `sync_pack`
    pub parcel: Option<String>,
    /// Take only the facts of this scope
    pub scope: Option<String>,
    /// Where it is from, as the `except` of `sync_changes` will name that
    pub source: Option<String>,
    /// Any name for the other side, to keep the bookmark under
    pub peer: Option<String>,
    /// What `sync_bookmark` is to give from now on, such as the cursor of the other side
    pub bookmark: Option<String>,
    /// Take only what was erased, and keep no bookmark. A server allows this when its user's space is full
    #[serde(default)]
    pub only_erase: bool,
    /// Count, and write nothing
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Debug, Default, Serialize, JsonSchema)]
pub struct SyncMergeReply {
    /// Memories that this store did not have.
    pub added: u32,
    /// Those that it had, and that are now edited or superseded.
    pub changed: u32,
    /// Those that it had, and has now erased.
    pub forgotten: u32,
}

impl Request for SyncMergeRequest {
    type Reply = SyncMergeReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        let mut parcel =
            self.parcel.as_deref().map(Parcel::decode).transpose()?.unwrap_or_default();
        if self.only_erase {
            parcel = Parcel { gone: parcel.gone, ..Parcel::default() };
        }
        if self.bookmark.as_ref().is_some_and(|it| it.len() > BOOKMARK_BYTES) {
            return Err(Fault::too_large("bookmark", "1 MiB").into());
        }
        // Memories that arrive without vectors for this store's models are queued.
        engine.set_pace(Pace::Later);
        let reply = engine.call(|tx| merge(tx, &parcel, self, caller))?;
        // If a memory arrived under a scope name that is an alias here, move it to that alias's
        // scope.
        let named = parcel.memories.iter().filter_map(|it| it.record().scope);
        let renamed = parcel.renames.values().filter_map(|it| Some(it.1.clone()?.name));
        for name in named.chain(renamed).filter(|_| !self.dry_run).collect::<BTreeSet<_>>() {
            let follow = |tx: &mut Transaction| match tx.index.alias(&name)? {
                Some(alias) if alias.scope != name => {
                    scopes::move_batch(tx, &name, Some(&alias.scope))
                }
                _ => Ok(0),
            };
            while engine.call(follow)? > 0 {}
        }
        Ok(reply)
    }
}

fn merge(
    tx: &mut Transaction,
    parcel: &Parcel,
    request: &SyncMergeRequest,
    caller: &Caller,
) -> Result<SyncMergeReply> {
    let share = Share::new(tx.index, &request.scope, caller)?;
    if share.is_whole() {
        renames::merge(tx, &parcel.renames)?;
    }
    let ids = || parcel.gone.iter().map(|it| it.0).chain(parcel.memories.iter().map(Packed::id));
    // Prefetch what every memory will look up, so that storage is called once for all of them.
    let groups = parcel.memories.iter().flat_map(|it| conflicts::groups(&it.record()));
    tx.index.all(ids().map(Term::id).chain(groups).map(Span::of))?;
    let marks = tx.forgotten(ids())?;
    let (touched, reply) = Default::default();
    let mut merger = Merger { tx, share, marks, touched, reply };
    parcel.gone.iter().try_for_each(|&(id, mark)| merger.take_mark(id, mark))?;
    parcel.memories.iter().try_for_each(|packed| merger.take_memory(packed.record(), packed))?;
    let Merger { touched, reply, .. } = merger;
    conflicts::decide(tx, &touched)?;

    tx.changes.source = request.source.as_deref().map(changes::source);
    let key = request.peer.as_deref().map(|peer| bookmark::key(peer, caller));
    tx.changes.bookmark = key.zip(request.bookmark.clone()).filter(|_| !request.only_erase);
    if request.dry_run {
        tx.changes = Changes::default();
    }
    Ok(reply)
}

struct Merger<'m, 't> {
    tx: &'m mut Transaction<'t>,
    share: Share,
    /// The marks of the parcel's ids, kept up to date as the merge goes on.
    marks: BTreeMap<Id, Mark>,
    /// The old and new copies of each changed record. Conflicts around them are decided again.
    touched: Vec<Record>,
    reply: SyncMergeReply,
}

impl Merger<'_, '_> {
    /// This store's record with the id, even if it has expired and is not yet erased.
    fn held(&mut self, id: Id) -> Result<Option<Record>> {
        if let Some(record) = self.tx.by_id(id)? {
            return Ok(Some(record));
        }
        let cards = self.tx.index.find(Term::id(id))?;
        Ok(self.tx.records(cards.iter().filter(|it| it.id == id).map(|it| it.seq))?.pop())
    }

    /// Erases the record with this id, even a damaged one of which only the card is left.
    fn erase(&mut self, id: Id, held: Option<Record>) -> Result<()> {
        let cards = self.tx.index.find(Term::id(id))?;
        let seqs = cards.iter().filter(|it| it.id == id).map(|it| it.seq);
        seqs.chain(held.as_ref().map(|it| it.seq)).for_each(|seq| self.tx.delete(seq));
        self.touched.extend(held);
        Ok(())
    }

    fn set_mark(&mut self, id: Id, mark: Mark) {
        let mark = self.marks.get(&id).map_or(mark, |own| own.merge(mark));
        if self.marks.insert(id, mark) != Some(mark) {
            self.tx.changes.revived.remove(&id);
            self.tx.changes.forgotten.insert(id, mark);
        }
    }

    fn take_mark(&mut self, id: Id, mut mark: Mark) -> Result<()> {
        let held = self.held(id)?;
        if !held.as_ref().map_or(self.share.has_mark(id, &mark), |it| self.share.has(shared_in(it)))
        {
            return Ok(());
        }
        if let Some((own, expiry)) = held.as_ref().zip(mark.expiry) {
            let merged = edits::merge_expiry(own.clone(), expiry, self.tx.now);
            if merged.life.is_kept(self.tx.now) {
                // The memory has not expired here: its expiry was extended, or the other clock is
                // ahead.
                self.tx.changes.announced.insert(id);
                self.replace(own.clone(), merged);
                return Ok(());
            }
            mark = Mark::of(&merged, self.tx.now);
        }
        // Tag the mark with the memory's scope here, so that it reaches the peers who share that
        // scope.
        mark.tag = held.as_ref().map_or(mark.tag, |it| Mark::tag(id, shared_in(it)));
        self.reply.forgotten += u32::from(held.is_some());
        self.set_mark(id, mark);
        self.erase(id, held)
    }

    fn take_memory(&mut self, record: Record, packed: &Packed) -> Result<()> {
        let (id, now, held) = (record.id, self.tx.now, self.held(record.id)?);
        if ![Some(&record), held.as_ref()]
            .into_iter()
            .flatten()
            .all(|it| self.share.has(shared_in(it)))
        {
            return Ok(());
        }
        let mut record = edits::stated(record, now);
        match self.marks.get(&id).map(|mark| mark.expiry) {
            Some(Some(expiry)) => record = edits::merge_expiry(record, expiry, now),
            Some(None) => {
                // The memory was forgotten here, and the other store does not know yet. Announce
                // the mark again.
                let mark = Mark { tag: Mark::tag(id, shared_in(&record)), expiry: None };
                self.tx.changes.forgotten.insert(id, mark);
                self.tx.changes.announced.insert(id);
                return Ok(());
            }
            None => {}
        }
        let seq = match held {
            Some(own) if own.text != record.text => return self.part(own, record, packed),
            Some(own) => {
                let (seq, merged) = (own.seq, edits::merge(own.clone(), &record, now));
                self.replace(own, merged);
                seq
            }
            None if !record.life.is_kept(now) => {
                self.set_mark(id, Mark::of(&record, now));
                return Ok(());
            }
            None => {
                if self.marks.remove(&id).is_some() {
                    self.tx.changes.forgotten.remove(&id);
                    self.tx.changes.revived.insert(id);
                }
                // A good copy replaces a damaged record.
                self.erase(id, None)?;
                self.reply.added += 1;
                self.touched.push(record.clone());
                let seq = self.tx.insert(record);
                self.tx.changes.merged.insert(seq);
                seq
            }
        };
        let record = self.tx.current(seq)?;
        self.take_vectors(record, packed)
    }

    fn replace(&mut self, own: Record, merged: Record) {
        if merged != edits::stated(own.clone(), self.tx.now) {
            self.reply.changed += 1;
            self.tx.changes.merged.insert(own.seq);
            self.touched.push(merged.clone());
            self.tx.put(merged);
        }
        self.touched.push(own);
    }

    /// Resolves two different texts that were imported under one id. The greater text keeps the id,
    /// and the other gets a derived one.
    fn part(&mut self, own: Record, other: Record, packed: &Packed) -> Result<()> {
        let lesser = if own.text < other.text { &own } else { &other };
        let id = Id::derived(&[&lesser.id.0, lesser.text.as_bytes()].concat());
        self.marks.extend(self.tx.forgotten([id])?);
        self.tx.changes.announced.extend([id, own.id]);
        self.take_memory(Record { id, ..lesser.clone() }, packed)?;
        if own.text < other.text {
            self.erase(own.id, Some(own))?;
            self.take_memory(other, packed)?;
        }
        Ok(())
    }

    /// Takes the parcel's vectors that fit the merged record and that this store lacks.
    fn take_vectors(&mut self, record: Record, packed: &Packed) -> Result<()> {
        let (tx, sent) = (&mut *self.tx, packed.record());
        let is_stored = record.seq < tx.index.head.next_seq;
        let card = tx.index.cards(is_stored.then_some(record.seq))?.pop();
        let key = record.key.as_deref().map_or(Term::NONE, Term::key);
        let card = card.filter(|it| (it.key, it.is_in_thread()) == (key, record.thread.is_some()));
        for model in tx.index.readers(tx.host).into_iter().map(|it| it.description()) {
            let Some((id, vectors)) = packed.vectors.iter().find(|it| it.0 == model.id()) else {
                continue;
            };
            let are_right = (vectors.id, vectors.key, sent.thread.is_some())
                == (record.id, key, record.thread.is_some())
                && vectors.lacking.start <= vectors.all.len()
                && vectors.lacking.end.max(vectors.all.len()) <= MOST_WINDOWS
                && vectors
                    .all
                    .iter()
                    .all(|it| it.values().len() == model.dimensions && it.dot(it) < 2.0);
            let are_wanted = card.as_ref().is_none_or(|card| {
                !card.models.contains(id)
                    || (!card.is_embedded_by(*id) && vectors.lacking.is_empty())
            });
            if are_right && are_wanted {
                tx.changes.vectors.insert((record.seq, *id), vectors.clone());
                tx.put(record.clone());
            }
        }
        Ok(())
    }
}
