//! The values that an instance has read lately, up to a budget.

use std::any::Any;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use crate::keys::Part;

/// The bookkeeping cost of one entry, in bytes.
const OVERHEAD: usize = 128;

pub trait Weighed: Any {
    /// About how many bytes of memory it holds.
    fn weight(&self) -> usize;
}

/// A cache in two generations. When the newer one fills half the budget, the older one is dropped.
/// Using a value moves it to the newer one.
#[derive(Default)]
pub struct Cache {
    newer: FxHashMap<Part, Rc<dyn Weighed>>,
    older: FxHashMap<Part, Rc<dyn Weighed>>,
    weight: usize,
    budget: usize,
}

impl Cache {
    pub fn new(budget: usize) -> Self {
        Self { budget, ..Self::default() }
    }

    pub fn clear(&mut self) {
        *self = Self::new(self.budget);
    }

    pub fn get(&mut self, part: Part) -> Option<Rc<dyn Weighed>> {
        if let Some(value) = self.newer.get(&part) {
            return Some(value.clone());
        }
        let value = self.older.remove(&part)?;
        self.insert(part, value.clone());
        Some(value)
    }

    pub fn insert(&mut self, part: Part, value: Rc<dyn Weighed>) {
        self.remove(part);
        if self.weight > self.budget / 2 {
            self.older = std::mem::take(&mut self.newer);
            self.weight = 0;
        }
        self.weight += value.weight() + OVERHEAD;
        self.newer.insert(part, value);
    }

    pub fn remove(&mut self, part: Part) {
        self.older.remove(&part);
        self.weight -= self.newer.remove(&part).map_or(0, |old| old.weight() + OVERHEAD);
    }
}
