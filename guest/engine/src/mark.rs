//! What is kept of a memory that is gone, so that no copy of it comes back.

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::edits::{self, Expiry};
use crate::envelope::Opened;
use crate::id::Id;
use crate::index::Term;
use crate::instant::Instant;
use crate::record::Record;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// From [`Self::tag`], so that a sync of one scope can leave the marks of others out.
    pub tag: u16,
    /// Set if the memory expired and was not forgotten. Each store judges expiry by its own clock.
    pub expiry: Option<Expiry>,
}

impl Mark {
    pub fn of(record: &Record, now: Instant) -> Self {
        let expiry = edits::expiry(record).filter(|_| !record.life.is_kept(now));
        Self { tag: Self::tag(record.id, shared_in(record)), expiry }
    }

    /// A 16-bit hash of the scope and the id. It is too short to reveal the scope's name, and
    /// differs from one memory to the next.
    pub fn tag(id: Id, scope: Term) -> u16 {
        if scope == Term::NONE { 0 } else { (xxh3_64_with_seed(&id.0, scope.0) as u16).max(1) }
    }

    /// Even a damaged mark keeps the memory out.
    pub fn of_stored(value: Option<Opened>) -> Self {
        let value = value.filter(|value| value.format > 1);
        value.and_then(|it| postcard::from_bytes(it.payload).ok()).unwrap_or_default()
    }

    /// Forgetting wins over any expiry. Of two expiries, the one edited later wins.
    pub fn merge(self, other: Self) -> Self {
        let expiry = self.expiry.zip(other.expiry).map(|(a, b)| a.max(b));
        Self { tag: self.tag.max(other.tag), expiry }
    }
}

/// The scope whose sync shares this record. A turn has none, because conversations are personal.
pub fn shared_in(record: &Record) -> Term {
    Term::name(record.scope.as_deref().filter(|_| record.extras.speaker().is_none()))
}
