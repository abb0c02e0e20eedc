//! A memory as it is stored, and its status in time.

use serde::{Deserialize, Serialize};

use crate::envelope::{self, Opened};
use crate::extras::Extras;
use crate::fault::Result;
use crate::host::Entry;
use crate::id::Id;
use crate::instant::{Instant, Zone};
use crate::keys::{self, Seq};
use crate::memory::{Memory, Origin, Status};
use crate::moment::Moment;
use crate::text;

pub const DEFAULT_CATEGORY: &str = "user_facts";
pub const TURN_CATEGORY: &str = "conversations";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub seq: Seq,
    pub id: Id,
    pub text: String,
    pub key: Option<String>,
    pub scope: Option<String>,
    pub category: String,
    pub tags: Vec<String>,
    pub source: Option<String>,
    pub metadata: Option<String>,
    pub thread: Option<String>,
    pub event_at: Option<Instant>,
    pub life: Life,
    pub supersedes: Vec<Id>,
    pub superseded_by: Vec<Id>,
    pub sensitive: bool,
    /// Stored after the fields above, which are all that format 1 has.
    #[serde(skip)]
    pub extras: Extras,
}

impl Record {
    /// A record with default fields. It gets its position when it is inserted.
    pub fn new(id: Id, text: String, recorded_at: Instant) -> Self {
        Self {
            seq: 0,
            id,
            text,
            key: None,
            scope: None,
            category: DEFAULT_CATEGORY.into(),
            tags: Vec::new(),
            source: None,
            metadata: None,
            thread: None,
            event_at: None,
            life: Life {
                recorded_at,
                validity: Validity::default(),
                expires_at: None,
                superseded_at: None,
                settled: false,
            },
            supersedes: Vec::new(),
            superseded_by: Vec::new(),
            sensitive: false,
            extras: Extras::default(),
        }
    }

    /// `None` if the value is damaged, or is not the record that belongs under this key.
    pub fn of_stored(key: &str, value: Opened) -> Option<Self> {
        let (mut record, rest): (Self, _) = postcard::take_from_bytes(value.payload).ok()?;
        if value.format > 1 {
            record.extras = postcard::from_bytes(rest).ok()?;
        }
        (Some(record.seq) == keys::seq_of_record(key)).then_some(record)
    }

    pub fn to_stored(&self, written: Moment) -> Result<Entry> {
        let key = keys::record(self.seq);
        Ok(Entry { value: envelope::encode(&key, written, &(self, &self.extras))?, key })
    }

    /// What two memories must share to be duplicates.
    pub fn substance(&self) -> impl Serialize + '_ {
        (&self.text, &self.key, &self.scope, &self.thread, self.life.validity, self.event_at)
    }

    /// Whether the two have the same [`Self::substance`], apart from spacing in the text.
    pub fn repeats(&self, other: &Self) -> bool {
        (&self.key, &self.scope, &self.thread) == (&other.key, &other.scope, &other.thread)
            && (self.life.validity, self.event_at) == (other.life.validity, other.event_at)
            && text::is_same_text(&self.text, &other.text)
    }

    pub fn is_linked_to(&self, other: &Self) -> bool {
        self.supersedes.contains(&other.id) || self.superseded_by.contains(&other.id)
    }

    pub fn show(self, view: View) -> Memory {
        let instant = |instant: Option<Instant>| instant.as_ref().map(Instant::to_string);
        let ids = |ids: &[Id]| ids.iter().map(Id::to_string).collect();
        Memory {
            id: self.id.to_string(),
            text: self.text,
            speaker: self.extras.speaker(),
            key: self.key,
            scope: self.scope,
            category: self.category,
            tags: self.tags,
            source: self.source,
            metadata: self.metadata,
            thread: self.thread,
            stored_by: Some(self.extras.origin()).filter(|origin| *origin != Origin::default()),
            recorded_at: self.life.recorded_at.to_string(),
            event_at: instant(self.event_at),
            valid_from: instant(self.life.validity.from),
            valid_to: instant(self.life.validity.to),
            expires_at: instant(self.life.expires_at),
            supersedes: ids(&self.supersedes),
            superseded_by: ids(&self.superseded_by),
            superseded_at: instant(self.life.superseded_at),
            sensitive: self.sensitive,
            pinned: self.extras.is_pinned(),
            status: self.life.status(view),
            truncated: false,
            focus: 0,
        }
    }
}

/// When a memory is true: `[from, to)`. A missing bound is open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Validity {
    pub from: Option<Instant>,
    pub to: Option<Instant>,
}

impl Validity {
    pub fn overlaps(self, other: Self) -> bool {
        let (from, to) = (self.from.max(other.from), self.to.into_iter().chain(other.to).min());
        from.zip(to).is_none_or(|(from, to)| from < to)
    }
}

/// The moment from which a call looks at the store.
#[derive(Clone, Copy)]
pub struct View {
    pub now: Instant,
    pub as_of: Option<Instant>,
    pub zone: Zone,
}

impl View {
    pub fn present(now: Instant) -> Self {
        Self { now, as_of: None, zone: Zone::UTC }
    }

    pub fn at(self) -> Instant {
        self.as_of.unwrap_or(self.now)
    }
}

/// Everything that decides a memory's status.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Life {
    pub recorded_at: Instant,
    pub validity: Validity,
    pub expires_at: Option<Instant>,
    pub superseded_at: Option<Instant>,
    /// A call has seen `superseded_at` pass, so a clock that goes back does not undo it. An import
    /// can also settle a memory without giving a time.
    pub settled: bool,
}

impl Life {
    pub fn is_kept(&self, now: Instant) -> bool {
        self.expires_at.is_none_or(|expiry| now < expiry)
    }

    pub fn is_visible(&self, view: View) -> bool {
        self.is_kept(view.now.max(view.at())) && view.as_of.is_none_or(|at| self.recorded_at <= at)
    }

    pub fn is_superseded(&self, now: Instant) -> bool {
        self.status(View::present(now)) == Status::Superseded
    }

    pub fn has_end(&self) -> bool {
        self.validity.to.is_some() || self.expires_at.is_some()
    }

    /// When the memory replaces its predecessors. One that was recorded by a clock that ran ahead
    /// is current already, so it does not wait for `recorded_at`.
    pub fn start(&self, now: Instant) -> Instant {
        let recorded = self.recorded_at.min(now);
        self.validity.from.map_or(recorded, |from| from.max(recorded))
    }

    /// The part of its validity before a successor takes over. It may be empty.
    pub fn tenure(&self) -> Validity {
        Validity {
            to: self.validity.to.into_iter().chain(self.superseded_at).min(),
            ..self.validity
        }
    }

    /// When it next needs a write: to be erased, or to be settled.
    pub fn due(&self) -> Option<Instant> {
        self.expires_at.into_iter().chain(self.superseded_at.filter(|_| !self.settled)).min()
    }

    pub fn status(&self, view: View) -> Status {
        let at = view.at();
        if self.superseded_at.is_some_and(|end| end <= at)
            || (self.settled && (at >= view.now || self.superseded_at.is_none()))
        {
            Status::Superseded
        } else if self.validity.to.is_some_and(|to| to <= at) {
            Status::Expired
        } else if self.validity.from.is_some_and(|from| at < from) {
            Status::NotYetValid
        } else {
            Status::Current
        }
    }
}
