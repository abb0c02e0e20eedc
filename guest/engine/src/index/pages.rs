//! The index's stored values at one revision, with the changes that wait to be committed.

use std::any::Any;
use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::cache::{Cache, Weighed};
use crate::envelope::{self, Opened};
use crate::fault::{Fault, Result};
use crate::host::{self, Revision, Storage};
use crate::keys::Part;
use crate::moment::Moment;

pub trait Value: Weighed {
    fn encode(&self) -> postcard::Result<Vec<u8>>;
}

impl<T: Weighed + Serialize> Value for T {
    fn encode(&self) -> postcard::Result<Vec<u8>> {
        postcard::to_stdvec(self)
    }
}

#[derive(Clone)]
pub struct Pages {
    pub storage: Rc<dyn Storage>,
    pub revision: Revision,
    /// When that revision was committed.
    moment: Moment,
    /// The number of the next new page.
    pub next: u64,
    cache: Rc<RefCell<Cache>>,
    /// `None` stands for a deletion.
    unsaved: BTreeMap<Part, Option<Rc<dyn Value>>>,
    /// Keys to delete that do not name a [`Part`].
    litter: BTreeSet<String>,
}

impl Pages {
    pub fn new(storage: Rc<dyn Storage>, revision: Revision, moment: Moment, cache: usize) -> Self {
        let (cache, (unsaved, litter)) =
            (RefCell::new(Cache::new(cache)).into(), Default::default());
        Self { storage, revision, moment, next: 0, cache, unsaved, litter }
    }

    /// Reads the keys as of this revision, in one storage call, and decodes each intact value.
    ///
    /// Another writer may have committed since. A value written no later than this revision is
    /// still valid. Any other makes the call start again.
    pub fn get<T>(
        &self,
        keys: &[String],
        decode: impl Fn(&str, Opened) -> Option<T>,
    ) -> Result<Vec<Option<T>>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let reply = self.storage.get(keys)?;
        if reply.values.len() != keys.len() {
            return Err(Fault::internal("storage left out a value"));
        }
        let read = |(key, value): (&String, Option<Vec<u8>>)| {
            let value = value.unwrap_or_default();
            let opened = envelope::open(key, &value)?;
            let is_ours = opened.as_ref().is_some_and(|it| it.written <= self.moment);
            if reply.revision != self.revision && !is_ours {
                return Err(Fault::Stale);
            }
            Ok(opened.and_then(|opened| decode(key, opened)))
        };
        keys.iter().zip(reply.values).map(read).collect()
    }

    /// The part's value if it is in memory. This never calls storage.
    pub fn held<T: Weighed>(&self, part: Part) -> Option<Rc<T>> {
        let value: Rc<dyn Any> = match self.unsaved.get(&part) {
            Some(value) => value.clone()?,
            None => self.cache.borrow_mut().get(part)?,
        };
        value.downcast().ok()
    }

    /// `None` for each that is missing or damaged.
    pub fn try_read<T>(&self, parts: &[Part]) -> Result<Vec<Option<Rc<T>>>>
    where
        T: Weighed + DeserializeOwned,
    {
        let mut values: Vec<_> = parts.iter().map(|&part| self.held::<T>(part)).collect();
        let is_wanted =
            |&at: &usize| values[at].is_none() && !self.unsaved.contains_key(&parts[at]);
        let wanted: Vec<usize> = (0..parts.len()).filter(is_wanted).collect();
        let keys: Vec<String> = wanted.iter().map(|&at| parts[at].key()).collect();
        let decode =
            |_: &str, opened: Opened| postcard::from_bytes(opened.payload).ok().map(Rc::new);
        for (at, value) in wanted.into_iter().zip(self.get::<Rc<T>>(&keys, decode)?) {
            if let Some(value) = &value {
                self.cache.borrow_mut().insert(parts[at], value.clone());
            }
            values[at] = value;
        }
        Ok(values)
    }

    pub fn read<T>(&self, parts: impl IntoIterator<Item = Part>) -> Result<Vec<Rc<T>>>
    where
        T: Weighed + DeserializeOwned,
    {
        let values = self.try_read(&parts.into_iter().collect::<Vec<_>>())?;
        values.into_iter().collect::<Option<_>>().ok_or(Fault::Damaged)
    }

    /// A number for a new page. It is never given out twice.
    pub fn allocate(&mut self) -> u64 {
        self.next = self.next.wrapping_add(1);
        self.next
    }

    pub fn put(&mut self, part: Part, value: Rc<impl Value>) {
        self.replace(part, Some(value));
    }

    pub fn delete(&mut self, part: Part) {
        self.replace(part, None);
    }

    /// Drops the old value from the cache at once, so that its memory is reused and a large commit
    /// touches half as much.
    fn replace(&mut self, part: Part, value: Option<Rc<dyn Value>>) {
        self.cache.borrow_mut().remove(part);
        self.unsaved.insert(part, value);
    }

    pub fn delete_key(&mut self, key: String) {
        match Part::parse(&key).filter(|part| part.key() == key) {
            Some(part) => self.delete(part),
            None => _ = self.litter.insert(key),
        }
    }

    pub fn empty_cache(&self) {
        self.cache.borrow_mut().clear();
    }

    /// Drops the cache and all unsaved changes.
    pub fn discard(&mut self) {
        self.empty_cache();
        (self.unsaved, self.litter) = Default::default();
    }

    /// What a commit at that moment must put and delete.
    pub fn unsaved(&self, moment: Moment) -> Result<(Vec<host::Entry>, Vec<String>)> {
        let (mut puts, mut deletes) = (Vec::new(), Vec::from_iter(self.litter.clone()));
        for (part, value) in &self.unsaved {
            let key = part.key();
            match value {
                Some(value) => {
                    let payload = value.encode().map_err(Fault::internal)?;
                    puts.push(host::Entry { value: envelope::wrap(&key, moment, &payload), key });
                }
                None => deletes.push(key),
            }
        }
        Ok((puts, deletes))
    }

    /// Call this once the unsaved changes are committed. It moves them to the cache.
    pub fn saved(&mut self, revision: Revision, moment: Moment) {
        (self.revision, self.moment) = (revision, moment);
        self.litter.clear();
        let mut cache = self.cache.borrow_mut();
        for (part, value) in std::mem::take(&mut self.unsaved) {
            match value {
                Some(value) => cache.insert(part, value),
                None => cache.remove(part),
            }
        }
    }
}
