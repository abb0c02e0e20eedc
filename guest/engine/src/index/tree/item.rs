//! What the tree holds, and the stretches of it that calls ask for.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

use crate::index::term::Term;
use crate::keys::Seq;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Key {
    pub term: Term,
    /// What orders the records of the term, such as a time. It is 0 for stored order.
    pub at: i64,
    pub seq: Seq,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Item {
    pub key: Key,
    /// For a keyword: how often it occurs in the record, and (`length`) the record's total of
    /// keywords.
    pub count: u8,
    pub length: u16,
}

impl Item {
    pub fn new(term: Term, at: i64, seq: Seq) -> Self {
        Self { key: Key { term, at, seq }, count: 0, length: 0 }
    }

    pub fn seq(&self) -> Seq {
        self.key.seq
    }

    /// Its place among the items of its term.
    pub fn position(&self) -> (i64, Seq) {
        (self.key.at, self.key.seq)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Way {
    Up,
    Down,
}

/// Some items of one term: from `first` to `last`, both included.
#[derive(Clone, Copy)]
pub struct Span {
    pub(super) first: Key,
    pub(super) last: Key,
}

impl Span {
    pub fn of(term: Term) -> Self {
        let (first, last) = ((i64::MIN, Seq::MIN), (i64::MAX, Seq::MAX));
        let key = |(at, seq)| Key { term, at, seq };
        Self { first: key(first), last: key(last) }
    }

    pub fn only(key: Key) -> Self {
        Self { first: key, last: key }
    }

    /// The part of the span whose `at` is in this range.
    pub fn within(self, at: RangeInclusive<i64>) -> Self {
        self.from((*at.start(), Seq::MIN)).to((*at.end(), Seq::MAX))
    }

    pub fn from(self, (at, seq): (i64, Seq)) -> Self {
        Self { first: self.first.max(Key { at, seq, ..self.first }), ..self }
    }

    pub fn to(self, (at, seq): (i64, Seq)) -> Self {
        Self { last: self.last.min(Key { at, seq, ..self.last }), ..self }
    }

    /// The part of the span that lies beyond a position, in the direction `way`.
    pub fn beyond(self, (at, seq): (i64, Seq), way: Way) -> Self {
        let number = i128::from(at) << 64 | i128::from(seq);
        let position = |number: i128| ((number >> 64) as i64, number as Seq);
        match (way, number.checked_add(if way == Way::Up { 1 } else { -1 })) {
            (Way::Up, Some(next)) => self.from(position(next)),
            (Way::Down, Some(next)) => self.to(position(next)),
            (_, None) => self.from((1, 0)).to((0, 0)),
        }
    }

    pub fn has(&self, (at, seq): (i64, Seq)) -> bool {
        (self.first..=self.last).contains(&Key { at, seq, ..self.first })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.first > self.last
    }
}
