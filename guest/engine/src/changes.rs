//! What a call has written, and how that becomes one commit.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;
use std::rc::Rc;

use serde::Serialize;

use crate::alias::{Alias, Renames};
use crate::embeddings::{Embeddings, Pace};
use crate::fault::Result;
use crate::feed::FeedEntry;
use crate::host::{self, Change, Host};
use crate::id::Id;
use crate::index::membership::{self, Membership};
use crate::index::write::{self, Replacement};
use crate::index::{Card, Index, Vectors};
use crate::instant::Instant;
use crate::keys::{self, ModelId, Seq};
use crate::mark::Mark;
use crate::moment::Moment;
use crate::record::Record;
use crate::{edits, envelope};

#[derive(Default)]
pub struct Changes {
    pub records: BTreeMap<Seq, Record>,
    pub erased: BTreeSet<Seq>,
    pub forgotten: BTreeMap<Id, Mark>,
    /// Ids whose marks are to be deleted: the memory had expired here, but another store has a
    /// later expiry for it.
    pub revived: BTreeSet<Id>,
    /// The `records` that a sync produced. They are not counted as local edits.
    pub merged: BTreeSet<Seq>,
    /// Where the changes come from, if a sync has brought them.
    pub source: Option<u64>,
    /// Ids to list in the feed as local changes, so that every peer looks at them again, even
    /// `source`.
    pub announced: BTreeSet<Id>,
    /// Replaces the stored renames. If it is `None`, they are updated from `aliases`.
    pub renames: Option<Renames>,
    /// Replaces a thread's stored periods of forgotten conversation, by storage key.
    pub silences: BTreeMap<String, Vec<RangeInclusive<i64>>>,
    /// A storage key, and the sync bookmark to put under it.
    pub bookmark: Option<(String, String)>,
    /// The aliases to write, by name. `None` deletes one.
    pub aliases: BTreeMap<String, Option<Alias>>,
    /// Replaces the stored names of the scopes that are not captured.
    pub uncaptured: Option<BTreeSet<String>>,
    /// Newly computed vectors for some of `records`.
    pub vectors: BTreeMap<(Seq, ModelId), Vectors>,
    /// The model has embedded every record before this position, except any unfinished ones in
    /// `records`.
    pub embedded_below: Option<(ModelId, Seq)>,
    pub membership: Option<Membership>,
    pub scrub: bool,
    /// Commit even if nothing else has changed, to store the index's repairs.
    pub repairs: bool,
    /// These changes are maintenance that ran before the caller's own operation.
    pub is_maintenance: bool,
}

impl Changes {
    pub fn of_repairs() -> Self {
        Self { repairs: true, ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.records.is_empty()
            && self.forgotten.is_empty()
            && self.announced.is_empty()
            && self.renames.is_none()
            && self.bookmark.is_none()
            && self.silences.is_empty()
            && self.aliases.is_empty()
            && self.uncaptured.is_none()
            && self.embedded_below.is_none()
            && self.membership.is_none()
            && !self.scrub
            && !self.repairs
    }

    pub fn touches(&self, seq: Seq) -> bool {
        self.records.contains_key(&seq)
    }

    /// Updates `index`, and returns the change that does the same to storage.
    pub fn apply(
        mut self,
        index: &mut Index,
        host: &Host,
        embeddings: &mut Embeddings,
    ) -> Result<Change> {
        let (now, end) = (Instant(host.clock.now()), index.head.next_seq);
        let (moment, revision) = (index.head.moment.next(now), host.entropy.next().max(1));
        let edited = || self.records.range(..end).map(|(&seq, _)| seq);
        let mut olds = index.cards(edited())?.into_iter().zip(index.records(edited())?);
        let erased = index.cards(self.erased.range(..end).copied())?.into_iter();
        let mut replacements: Vec<_> = erased.map(|old| Replacement::of(old, None)).collect();

        let (mut puts, mut changed) =
            (Vec::new(), self.forgotten.keys().copied().collect::<BTreeSet<_>>());
        for (seq, mut record) in std::mem::take(&mut self.records) {
            let (old_card, old) = olds.next().map_or((None, None), |(card, old)| (Some(card), old));
            if old.as_ref() != Some(&record) {
                if !self.merged.contains(&seq) {
                    edits::note(&mut record, old.as_ref(), now);
                }
                puts.push(record.to_stored(moment)?);
                changed.insert(record.id);
            }
            let made = &mut self.vectors;
            replacements.push(replacement(&record, old_card, made, index, host, embeddings)?);
            index.head.next_seq = index.head.next_seq.max(seq + 1);
        }
        let mut others = Writes { moment, puts, deletes: Vec::new() };
        let has_renamed = self.write_aliases(index, &mut others, now)?;
        self.write_the_rest(&mut others)?;
        // The first commit always writes a feed entry, by which a peer recognises the store later.
        if has_renamed
            || !changed.is_empty()
            || !self.announced.is_empty()
            || index.head.feed.is_none()
        {
            let mut own = std::mem::take(&mut self.announced);
            let is_relayed = |id: &Id| self.source.is_some() && !own.contains(id);
            let (relayed, mut edited) = changed.into_iter().partition(is_relayed);
            own.append(&mut edited);
            let entry = FeedEntry { revision, own, relayed, source: self.source.unwrap_or(0) };
            others.put(keys::change(moment), &entry)?;
            index.head.feed = Some((moment, revision));
        }

        let mark = |model: ModelId| {
            let said = self.embedded_below.filter(|it| it.0 == model).map(|it| it.1);
            let below = said.unwrap_or(index.embedded_below(model));
            let below = if below < end { below } else { index.head.next_seq };
            let mut cards = replacements.iter().filter_map(|it| it.new.as_ref());
            let unfinished = cards.find(|card| !card.is_embedded_by(model));
            (model, unfinished.map_or(below, |card| below.min(card.seq)))
        };
        let marks: Vec<_> = index.models().map(mark).collect();
        write::replace(index, replacements)?;
        if index.head.rebuild.is_none() {
            marks.into_iter().for_each(|(it, seq)| write::mark_embedded_below(index, it, seq));
        }
        self.membership.map_or(Ok(()), |it| membership::change(index, it))?;
        index.head.moment = moment;
        let mut change = write::change(index, revision)?;
        change.puts.append(&mut others.puts);
        change.deletes.append(&mut others.deletes);
        change.erase = self.scrub;
        Ok(change)
    }

    /// Returns whether a permanent alias has changed.
    fn write_aliases(&mut self, index: &Index, writes: &mut Writes, now: Instant) -> Result<bool> {
        if self.renames.is_none() && !self.aliases.is_empty() {
            let (before, mut after) = (index.renames()?, index.renames()?);
            for (name, alias) in &self.aliases {
                let (key, alias) = (keys::alias(name), alias.clone().filter(|it| !it.is_folder));
                let (moment, old) = before.get(&key).cloned().unwrap_or_default();
                after.extend((alias != old).then(|| (key, (moment.next(now), alias))));
            }
            self.renames = Some(after).filter(|after| *after != before);
        }
        for (name, alias) in &self.aliases {
            match alias {
                Some(alias) => writes.put(keys::alias(name), alias)?,
                None => writes.deletes.push(keys::alias(name)),
            }
        }
        self.renames.iter().try_for_each(|renames| writes.put(keys::RENAMES.into(), renames))?;
        Ok(self.renames.is_some())
    }

    fn write_the_rest(&self, writes: &mut Writes) -> Result<()> {
        self.forgotten.iter().try_for_each(|(&id, mark)| writes.put(keys::forgotten(id), mark))?;
        self.uncaptured.iter().try_for_each(|names| writes.put(keys::UNCAPTURED.into(), names))?;
        self.bookmark.iter().try_for_each(|(key, bookmark)| writes.put(key.clone(), bookmark))?;
        self.silences.iter().try_for_each(|(key, periods)| writes.put(key.clone(), periods))?;
        writes.deletes.extend(self.erased.iter().copied().map(keys::record));
        writes.deletes.extend(self.revived.iter().copied().map(keys::forgotten));
        Ok(())
    }
}

/// What a commit writes beside the index.
struct Writes {
    moment: Moment,
    puts: Vec<host::Entry>,
    deletes: Vec<String>,
}

impl Writes {
    fn put(&mut self, key: String, value: &impl Serialize) -> Result<()> {
        self.puts.push(host::Entry { value: envelope::encode(&key, self.moment, value)?, key });
        Ok(())
    }
}

/// The index's new entry for a record. Its old vectors are kept unless its key changed, or it
/// joined or left a thread. If they are dropped, the vectors of models that this host lacks are
/// made again later, by a host that has them.
fn replacement(
    record: &Record,
    old: Option<Rc<Card>>,
    made: &mut BTreeMap<(Seq, ModelId), Vectors>,
    index: &Index,
    host: &Host,
    embeddings: &mut Embeddings,
) -> Result<Replacement> {
    let (mut card, mut all) = (Card::new(record), Vec::new());
    let basis = |card: &Card| (card.key, card.is_in_thread());
    if let Some(old) = old.as_deref().filter(|old| basis(old) == basis(&card)) {
        card = card.embedded_like(old);
    }
    for model in index.readers(host) {
        let id = model.description().id();
        let vectors = match made.remove(&(record.seq, id)) {
            Some(vectors) => vectors,
            None if card.models.contains(&id) || embeddings.pace == Pace::Later => continue,
            None => embeddings.of_record(model, record)?,
        };
        card.note(id, &vectors);
        all.push((id, Rc::new(vectors)));
    }
    Ok(Replacement { old, new: Some(card), vectors: all })
}
