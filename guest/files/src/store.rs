//! The storage interface's three calls, each over the newest state.
//!
//! The loops here repeat only when another run has made progress.

use std::collections::BTreeMap;

use crate::fault::Result;
use crate::folder::{Folder, ROOT};
use crate::generation::Generation;
use crate::layout;
use crate::publish::{self, Commit};
use crate::table::Sequel;

/// Keys with their values.
pub type Entries = Vec<(String, Vec<u8>)>;

/// As the storage interface describes it.
pub struct Change<'a> {
    pub expected: u64,
    pub next: u64,
    pub puts: Vec<(&'a str, &'a [u8])>,
    pub deletes: &'a [String],
    pub erase: bool,
}

pub struct Store {
    folder: Folder,
    generation: Generation,
}

impl Store {
    /// Catches up from what an earlier call knew, and finishes an interrupted erasure.
    pub fn open(folder: Folder, known: Generation) -> Result<Self> {
        let mut store = Self { folder, generation: known };
        store.refresh()?;
        // A folder that is read-only or full must still answer, so these are only attempted.
        if store.generation.sequel == Sequel::Erase {
            let _ = publish::successor(&store.folder, &store.generation);
            store.refresh()?;
        }
        let _ = publish::sweep(&store.folder, &store.generation);
        Ok(store)
    }

    pub fn close(self) -> Generation {
        self.generation
    }

    /// The size of the store's files.
    pub fn bytes(&self) -> u64 {
        self.generation.bytes()
    }

    /// The values of these keys, with the revision that they were read at.
    pub fn get(&mut self, keys: &[String]) -> Result<(u64, Vec<Option<Vec<u8>>>)> {
        self.consistently(|folder, generation| {
            let places =
                keys.iter().map(|key| generation.find(folder, key)).collect::<Result<Vec<_>>>()?;
            let mut found = generation.read(folder, places.iter().flatten().copied())?.into_iter();
            let values = places.iter().map(|place| place.and_then(|_| found.next())).collect();
            Ok((generation.revision, values))
        })
    }

    pub fn scan(
        &mut self,
        prefix: &str,
        after: Option<&str>,
        limit: usize,
    ) -> Result<(u64, Entries)> {
        self.consistently(|folder, generation| {
            let listed = generation.list(folder, prefix, after, limit)?;
            let values = generation.read(folder, listed.iter().map(|(_, place)| *place))?;
            let keys = listed.into_iter().map(|(key, _)| key.to_owned());
            Ok((generation.revision, keys.zip(values).collect()))
        })
    }

    /// False if the revision is not the expected one.
    pub fn commit(&mut self, change: &Change) -> Result<bool> {
        loop {
            if self.generation.revision != change.expected {
                return Ok(false);
            }
            if self.generation.sequel == Sequel::Append {
                break;
            }
            publish::successor(&self.folder, &self.generation)?;
            self.refresh()?;
            let _ = publish::sweep(&self.folder, &self.generation);
        }

        let commit = self.prepare(change);
        if !publish::commit(&self.folder, &self.generation, &commit)? {
            return Ok(false);
        }
        match commit.sequel {
            Sequel::Append => {}
            // The commit stands even if compaction fails, and the next commit tries again.
            Sequel::Compact => _ = self.retire_generation(),
            Sequel::Erase => self.retire_generation()?,
        }
        Ok(true)
    }

    fn prepare<'a>(&self, change: &'a Change) -> Commit<'a> {
        let deletes = change.deletes.iter().map(|key| (key.as_str(), None));
        let puts = change.puts.iter().map(|&(key, value)| (key, Some(value)));
        let entries: BTreeMap<_, _> = deletes.chain(puts).collect();
        let bytes: u64 = change.puts.iter().map(|(_, value)| value.len() as u64).sum();
        let sequel = if change.erase {
            Sequel::Erase
        } else if self.generation.is_filled_by(entries.len(), bytes) {
            Sequel::Compact
        } else {
            Sequel::Append
        };
        Commit { revision: change.next, sequel, entries }
    }

    /// Leaves no trace of the generation that this run has just sealed.
    fn retire_generation(&mut self) -> Result<()> {
        let sealed = self.generation.number;
        self.refresh()?;
        if self.generation.number == sealed {
            publish::successor(&self.folder, &self.generation)?;
            self.refresh()?;
        }
        publish::sweep(&self.folder, &self.generation)?;
        self.folder.sync_directory(ROOT)
    }

    /// Asks again if the generation's files were swept away in the middle of the answer.
    fn consistently<T>(&mut self, answer: impl Fn(&Folder, &Generation) -> Result<T>) -> Result<T> {
        loop {
            match answer(&self.folder, &self.generation) {
                Err(_) if publish::is_superseded(&self.folder, &self.generation)? => {
                    self.refresh()?;
                }
                outcome => return outcome,
            }
        }
    }

    fn refresh(&mut self) -> Result<()> {
        let mut latest = layout::latest_generation(&self.folder)?;
        loop {
            let updated = std::mem::take(&mut self.generation).updated(&self.folder, latest);
            // A generation that is being swept looks shorter than it was, or damaged.
            let now = layout::latest_generation(&self.folder)?;
            if now == latest {
                self.generation = updated?;
                return Ok(());
            }
            latest = now;
        }
    }
}
