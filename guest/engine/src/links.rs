//! A record's links to its other versions, each with when it was made or taken away, so that two
//! copies of the record can merge them one by one.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

use crate::id::Id;
use crate::instant::Instant;
use crate::moment::Moment;

/// Stands for the successor of a memory that is superseded by none that is known.
const NOBODY: Id = Id([0; 16]);

/// When a record is superseded, and whether that had already happened when it was written.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct End {
    pub at: Option<Instant>,
    pub settled: bool,
}

/// One link. When two copies are merged, the greater by `Ord` wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Link {
    written: Moment,
    /// When it was made and at which position, which orders the links. `None` once it is taken away.
    made: Option<(Moment, u32)>,
    end: End,
}

type Side = BTreeMap<Id, Link>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Links {
    earlier: Side,
    later: Side,
}

impl Links {
    /// Notes that the record now has these links and this end.
    pub fn update(&mut self, earlier: &[Id], later: &[Id], end: End, now: Moment) {
        let all = self.earlier.values().chain(self.later.values());
        let moment = all.map(|link| link.written.after()).fold(now, Moment::max);
        let later = if later.is_empty() && end != End::default() { &[NOBODY] } else { later };
        let was_settled = self.end().settled;
        update(&mut self.earlier, earlier, End::default(), moment);
        update(&mut self.later, later, end, moment);
        // Settling by the clock alone does not count as an edit.
        if self.end().at != end.at || (was_settled && !self.end().settled) {
            let made = self.later.values_mut().filter(|link| link.made.is_some());
            made.for_each(|link| *link = Link { written: moment, end, ..*link });
        }
    }

    pub fn merge(&mut self, other: Self) {
        for (own, other) in [(&mut self.earlier, other.earlier), (&mut self.later, other.later)] {
            for (id, link) in other {
                own.entry(id).and_modify(|own| *own = link.max(*own)).or_insert(link);
            }
        }
    }

    pub fn earlier(&self) -> Vec<Id> {
        in_order(&self.earlier)
    }

    pub fn later(&self) -> Vec<Id> {
        in_order(&self.later)
    }

    /// The earliest end that any successor gives the record.
    pub fn end(&self) -> End {
        let ends = || self.later.values().filter(|link| link.made.is_some()).map(|link| link.end);
        End { at: ends().filter_map(|end| end.at).min(), settled: ends().any(|end| end.settled) }
    }
}

fn update(side: &mut Side, ids: &[Id], end: End, written: Moment) {
    let kept: BTreeSet<&Id> = ids.iter().collect();
    for (_, link) in side.iter_mut().filter(|(id, it)| it.made.is_some() && !kept.contains(id)) {
        *link = Link { written, made: None, end: End::default() };
    }
    for (position, &id) in (0..).zip(ids) {
        if side.get(&id).is_none_or(|link| link.made.is_none()) {
            side.insert(id, Link { written, made: Some((written, position)), end });
        }
    }
}

fn in_order(side: &Side) -> Vec<Id> {
    let made = side.iter().filter(|(id, _)| **id != NOBODY);
    let mut made: Vec<_> = made.filter_map(|(&id, link)| Some((link.made?, id))).collect();
    made.sort();
    made.into_iter().map(|(_, id)| id).collect()
}
