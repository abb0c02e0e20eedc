//! The names under which the tree finds records.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::id::Id;
use crate::keys::ModelId;
use crate::memory::{Kind, Status};
use crate::record::Record;

/// A hash, or one of the small numbers below. Unless its comment gives another order, the records
/// of a term are in stored order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Term(#[serde(with = "postcard::fixint::le")] pub u64);

impl Term {
    pub const NONE: Self = Self(0);
    /// Every record.
    pub const STORED: Self = Self(1);
    /// Damaged records. They keep only their terms for id, key and expiry.
    pub const SET_ASIDE: Self = Self(2);
    /// Every record, ordered by the first eight bytes of its id.
    pub const IDS: Self = Self(3);
    /// Records that will expire or be superseded, ordered by when that is due.
    pub const DUE: Self = Self(4);
    /// Records ordered by `recorded_at`.
    pub const RECORDED: Self = Self(5);
    /// Records ordered by `event_at`, or else `recorded_at`.
    pub const HAPPENED: Self = Self(6);
    /// Records that supersede another, ordered by `recorded_at`.
    pub const CORRECTIONS: Self = Self(7);
    /// Records that are current at some time, ordered by [`Self::group`].
    pub const GROUPS: Self = Self(8);
    /// Pinned records, ordered by `recorded_at`.
    pub const PINNED: Self = Self(9);
    /// Records that are not in English, ordered by the number of their language.
    pub const FOREIGN: Self = Self(10);
    /// Records that lost a conflict with a memory from another store, and that nobody has reviewed.
    pub const OVERRULED: Self = Self(11);

    fn new(kind: u8, bytes: impl AsRef<[u8]>) -> Self {
        Self(xxh3_64_with_seed(bytes.as_ref(), kind.into()))
    }

    fn of_pair(kind: u8, a: u64, b: u64) -> Self {
        Self::new(kind, [a.to_le_bytes(), b.to_le_bytes()].as_flattened())
    }

    /// A scope, category or thread, as a card holds it.
    pub fn name(name: Option<&str>) -> Self {
        name.map_or(Self::NONE, |name| Self::new(b'n', name))
    }

    pub fn word(keyword: &str) -> Self {
        Self::new(b'w', keyword)
    }

    /// The term of this keyword's posting list for records of this kind. Turns have lists of their
    /// own, so that they never change how facts are ranked.
    pub fn posted(self, kind: Kind) -> Self {
        if kind == Kind::Facts { self } else { Self::of_pair(b'W', self.0, 0) }
    }

    /// Narrows a scope or [`Self::RECORDED`] to the records of one kind, ordered by `recorded_at`.
    pub fn of_kind(self, kind: Kind) -> Self {
        Self::of_pair(b'F', self.0, kind as u64)
    }

    /// A word that is not a keyword of the record, but occurs in one of its labels.
    pub fn mention(stem: &str) -> Self {
        Self::new(b'm', stem)
    }

    /// Records whose text starts with this word.
    pub fn subject(word: &str) -> Self {
        Self::new(b's', word)
    }

    pub fn id(id: Id) -> Self {
        Self::new(b'i', id.0)
    }

    /// Records that name this id as a predecessor or a successor.
    pub fn link(id: Id) -> Self {
        Self::new(b'l', id.0)
    }

    pub fn key(key: &str) -> Self {
        Self::new(b'k', key)
    }

    /// The holders of the record's key in its scope that are not settled as superseded. A write
    /// looks here, and so skips the key's history.
    pub fn open_key(record: &Record) -> Option<Self> {
        let scope = Self::name(record.scope.as_deref());
        record.key.as_deref().map(|key| Self::of_pair(b'o', Self::key(key).0, scope.0))
    }

    /// Possible duplicates that are not settled as superseded.
    pub fn substance(record: &Record) -> Self {
        Self::new(b'd', postcard::to_stdvec(&record.substance()).unwrap_or_default())
    }

    /// The corrections of one fact that are not settled as superseded.
    pub fn lineage(first: Id) -> Self {
        Self::new(b'c', first.0)
    }

    /// The turns of a thread. Threads of one name in two scopes are two threads.
    pub fn turns(thread: Self, scope: Self) -> Self {
        Self::of_pair(b'h', thread.0, scope.0)
    }

    /// Records with this tag, ordered by `recorded_at`.
    pub fn tag(tag: &str) -> Self {
        Self::new(b't', tag)
    }

    /// Records in this scope, ordered by `recorded_at`.
    pub fn in_scope(name: Self) -> Self {
        Self::of_pair(b'S', name.0, 0)
    }

    /// Records in this category, ordered by `recorded_at`.
    pub fn in_category(name: Self) -> Self {
        Self::of_pair(b'C', name.0, 0)
    }

    /// Records in this thread, ordered by `recorded_at`.
    pub fn in_thread(name: Self) -> Self {
        Self::of_pair(b'T', name.0, 0)
    }

    /// Narrows a scope, a category or [`Self::RECORDED`] to the records that have a key and are not
    /// settled, ordered by `recorded_at`.
    pub fn keyed(among: Self) -> Self {
        Self::of_pair(b'K', among.0, 0)
    }

    /// The records of one scope and one category.
    pub fn group(scope: Self, category: Self) -> Self {
        Self::of_pair(b'G', scope.0, category.0)
    }

    /// The records of a group or of [`Self::STORED`], ordered by when they take on the status.
    pub fn enters(status: Status, among: Self) -> Self {
        Self::of_pair(b'+', status as u64, among.0)
    }

    /// Like [`Self::enters`], ordered by when they lose the status.
    pub fn leaves(status: Status, among: Self) -> Self {
        Self::of_pair(b'-', status as u64, among.0)
    }

    /// Records that the model has embedded to the end.
    pub fn embedded(model: ModelId) -> Self {
        Self::of_pair(b'E', model.0, 0)
    }

    /// Which lists hold a record's codes. In these items, `at` is the record's position and `seq`
    /// is the list's page.
    pub fn listed(model: ModelId) -> Self {
        Self::of_pair(b'L', model.0, 0)
    }

    pub fn links(record: &Record) -> impl Iterator<Item = Self> {
        record.supersedes.iter().chain(&record.superseded_by).map(|&id| Self::link(id))
    }

    /// The terms, other than its links, by which writes look for a record.
    pub fn lookups(record: &Record) -> Vec<Self> {
        let mut terms = vec![Self::id(record.id)];
        terms.extend(record.key.as_deref().map(Self::key));
        terms.extend(record.extras.verdict().and_then(|it| it.lost_to).map(|_| Self::OVERRULED));
        // A record that only the clock or a verdict has settled may still conflict with a memory
        // from another store.
        if !record.life.settled || record.extras.links().is_some_and(|it| !it.end().settled) {
            terms.extend(
                record.extras.lineage().filter(|_| record.key.is_none()).map(Self::lineage),
            );
            // Turns are not checked for duplicates: two may well say the same.
            terms.extend(record.extras.speaker().is_none().then(|| Self::substance(record)));
            terms.extend(Self::open_key(record));
        }
        terms
    }
}
