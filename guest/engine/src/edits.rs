//! When each field of a record was last edited, and merging two copies of it field by field.
//!
//! The later edit of a field wins. An edit always gets a later moment than the one it replaces,
//! whatever the clock says, so a device with a fast clock cannot block the edits of others.

use crate::instant::Instant;
use crate::links::{End, Links};
use crate::moment::Moment;
use crate::record::Record;

struct Field {
    /// The field as bytes, which break the tie between two edits at the same moment.
    value: fn(&Record) -> Vec<u8>,
    copy: fn(&mut Record, &Record),
}

macro_rules! field {
    ($($path:ident).+) => {
        Field {
            value: |record| postcard::to_stdvec(&record.$($path).+).unwrap_or_default(),
            copy: |to, from| to.$($path).+.clone_from(&from.$($path).+),
        }
    };
}

/// A field's position here is its stored number, so new ones go at the end. The text never changes.
const FIELDS: [Field; 11] = [
    field!(life.expires_at),
    field!(key),
    field!(scope),
    field!(category),
    field!(tags),
    field!(source),
    field!(metadata),
    field!(thread),
    field!(event_at),
    field!(sensitive),
    Field {
        value: |record| vec![record.extras.is_pinned().into()],
        copy: |to, from| to.extras.set_pinned(from.extras.is_pinned()),
    },
];
const EXPIRES_AT: u32 = 0;

/// Stamps the fields and links of `new` that differ from `old` as edited now.
pub fn note(new: &mut Record, old: Option<&Record>, now: Instant) {
    let Some(old) = old else {
        // Store the links now, so that settling the record later does not look like an edit.
        new.extras.set_links(new.life.superseded_at.map(|_| links(new)));
        return;
    };
    let mut edits = old.extras.edits();
    for (number, _) in (0..).zip(FIELDS).filter(|(_, it)| (it.value)(old) != (it.value)(new)) {
        let moment = edits.entry(number).or_default();
        *moment = moment.next(now);
    }
    new.extras.set_edits(edits);
    if new.extras.verdict().is_none() {
        let (before, mut after) = (links(old), links(old));
        after.update(&new.supersedes, &new.superseded_by, end(new), Moment::of(now));
        let is_kept = after != before || old.extras.links().is_some() || end(new) != End::default();
        new.extras.set_links(is_kept.then_some(after));
    }
}

fn end(record: &Record) -> End {
    End { at: record.life.superseded_at, settled: record.life.settled }
}

/// The record's links as callers stated them, without those that a verdict adds.
pub fn links(record: &Record) -> Links {
    record.extras.links().unwrap_or_else(|| {
        let mut links = Links::default();
        links.update(&record.supersedes, &record.superseded_by, end(record), Moment::default());
        links
    })
}

/// Gives the record exactly these links, and no verdict. If it was settled and its time of
/// supersession is unchanged, it stays settled.
pub fn restate(record: &mut Record, links: Links, now: Instant) {
    let (End { at, settled }, life) = (links.end(), &mut record.life);
    let was_seen_to_pass = at.is_some() && life.settled && life.superseded_at == at;
    life.settled = settled || was_seen_to_pass || at.is_some_and(|at| at <= now);
    life.superseded_at = at;
    (record.supersedes, record.superseded_by) = (links.earlier(), links.later());
    record.extras.set_verdict(Default::default());
    record.extras.set_links(Some(links).filter(|links| *links != Links::default()));
}

/// The record without the effects of its verdict.
pub fn stated(mut record: Record, now: Instant) -> Record {
    let links = links(&record);
    restate(&mut record, links, now);
    record
}

/// Merges two copies of one record that have the same text. Their order does not matter.
pub fn merge(mut own: Record, other: &Record, now: Instant) -> Record {
    let (mut edits, others) = (own.extras.edits(), other.extras.edits());
    for (number, field) in (0..).zip(FIELDS) {
        if (others.get(&number), (field.value)(other)) > (edits.get(&number), (field.value)(&own)) {
            (field.copy)(&mut own, other);
        }
    }
    for (number, moment) in others {
        edits.entry(number).and_modify(|own| *own = moment.max(*own)).or_insert(moment);
    }
    own.extras.set_edits(edits);
    own.extras.absorb(&other.extras);
    // One line may have been imported on two machines, each at its own time.
    let birth = |it: &Record| (it.life.recorded_at, it.life.validity.from, it.life.validity.to);
    if birth(other) < birth(&own) {
        (own.life.recorded_at, own.life.validity) = (other.life.recorded_at, other.life.validity);
    }
    let mut all = links(&own);
    all.merge(links(other));
    restate(&mut own, all, now);
    own
}

/// When a record's expiry was last edited, if ever, and the expiry itself.
pub type Expiry = (Option<Moment>, Instant);

pub fn expiry(record: &Record) -> Option<Expiry> {
    Some((record.extras.edits().remove(&EXPIRES_AT), record.life.expires_at?))
}

/// Merges in the expiry from another store's mark, which is all that is left of its copy.
pub fn merge_expiry(own: Record, (edited, at): Expiry, now: Instant) -> Record {
    let mut other = own.clone();
    other.life.expires_at = Some(at);
    other.extras.set_edits(edited.map(|it| (EXPIRES_AT, it)).into_iter().collect());
    merge(own, &other, now)
}
