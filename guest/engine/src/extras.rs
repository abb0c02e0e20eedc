//! The numbered fields that follow a record's fixed ones. A new field takes the next number and
//! needs no new format, because a release keeps the numbers that it does not know.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::id::Id;
use crate::links::Links;
use crate::memory::{Origin, Speaker};
use crate::moment::Moment;

const CLIENT: u32 = 1;
const CONVERSATION: u32 = 2;
const DEVICE: u32 = 3;
const EDITS: u32 = 4;
const PINNED: u32 = 5;
const KEPT_WITH: u32 = 6;
const SPEAKER: u32 = 7;
const LINKS: u32 = 8;
const LINEAGE: u32 = 9;
const VERDICT: u32 = 10;

/// How a conflict with memories from another store was decided here. It is never sent, because
/// every store works it out for itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub lost_to: Option<Id>,
    pub won_over: Vec<Id>,
}

impl Verdict {
    pub fn parties(&self) -> impl Iterator<Item = Id> {
        self.lost_to.into_iter().chain(self.won_over.iter().copied())
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Extras(BTreeMap<u32, ByteBuf>);

impl Extras {
    fn get<'a, T: Deserialize<'a>>(&'a self, field: u32) -> Option<T> {
        postcard::from_bytes(self.0.get(&field)?).ok()
    }

    fn set(&mut self, field: u32, value: Option<impl Serialize>) {
        match value.and_then(|value| postcard::to_stdvec(&value).ok()) {
            Some(bytes) => self.0.insert(field, bytes.into()),
            None => self.0.remove(&field),
        };
    }

    /// The client, the conversation and the device.
    pub fn origin_names(&self) -> [Option<&str>; 3] {
        [CLIENT, CONVERSATION, DEVICE].map(|field| self.get(field))
    }

    pub fn origin(&self) -> Origin {
        let [client, conversation, device] = self.origin_names().map(|it| it.map(str::to_owned));
        Origin { client, conversation, device }
    }

    pub fn set_origin(&mut self, Origin { client, conversation, device }: Origin) {
        self.set(CLIENT, client);
        self.set(CONVERSATION, conversation);
        self.set(DEVICE, device);
    }

    /// Only a turn of a conversation has one.
    pub fn speaker(&self) -> Option<Speaker> {
        self.get(SPEAKER)
    }

    pub fn set_speaker(&mut self, speaker: Option<Speaker>) {
        self.set(SPEAKER, speaker);
    }

    pub fn is_pinned(&self) -> bool {
        self.get(PINNED).unwrap_or_default()
    }

    pub fn set_pinned(&mut self, pinned: bool) {
        self.set(PINNED, pinned.then_some(true));
    }

    /// Older memories that are like this one, and that someone has chosen to keep beside it.
    pub fn kept_with(&self) -> BTreeSet<Id> {
        self.get(KEPT_WITH).unwrap_or_default()
    }

    pub fn keep_with(&mut self, other: Id) {
        let mut ids = self.kept_with();
        ids.insert(other);
        self.set(KEPT_WITH, Some(ids));
    }

    /// When each field was last written, by its number in `edits.rs`.
    pub fn edits(&self) -> BTreeMap<u32, Moment> {
        self.get(EDITS).unwrap_or_default()
    }

    pub fn set_edits(&mut self, edits: BTreeMap<u32, Moment>) {
        self.set(EDITS, Some(edits).filter(|edits| !edits.is_empty()));
    }

    /// `None` while the record has only the links that it was made with.
    pub fn links(&self) -> Option<Links> {
        self.get(LINKS)
    }

    pub fn set_links(&mut self, links: Option<Links>) {
        self.set(LINKS, links);
    }

    /// The first version of the fact that this is a correction of.
    pub fn lineage(&self) -> Option<Id> {
        self.get(LINEAGE)
    }

    pub fn set_lineage(&mut self, first: Id) {
        self.set(LINEAGE, Some(first));
    }

    pub fn verdict(&self) -> Option<Verdict> {
        self.get(VERDICT)
    }

    pub fn set_verdict(&mut self, verdict: Verdict) {
        self.set(VERDICT, Some(verdict).filter(|it| *it != Verdict::default()));
    }

    /// Merges in another copy's fields that are never edited, or that this release does not know.
    /// If both copies have a field, the greater bytes win.
    pub fn absorb(&mut self, other: &Self) {
        let edited = [EDITS, PINNED, KEPT_WITH, LINKS, VERDICT];
        for (&field, bytes) in other.0.iter().filter(|(field, _)| !edited.contains(field)) {
            let own = self.0.entry(field).or_default();
            *own = bytes.clone().max(own.clone());
        }
        other.kept_with().into_iter().for_each(|id| self.keep_with(id));
    }

    pub fn bytes(&self) -> usize {
        self.0.values().map(|bytes| bytes.len() + 1).sum()
    }
}
