//! A folder, which the other hosts can use at the same time. It holds one namespace, unencrypted.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use memorandum_files::{self as files, Fault, Generation};

use super::backend::{Answer, Backend, Rewrite, Wait};
use crate::private_files;
use crate::storage::{Change, Entry, Page, Values};

const NAMESPACE: &str = "default";
pub const NO_KEY: &str =
    "a folder cannot be encrypted, as other hosts read it too; use a file, or unset the key";

pub struct Folder {
    path: PathBuf,
    last: Mutex<Last>,
}

#[derive(Default)]
struct Last {
    /// What the last call read, so that the next reads only the commits since.
    generation: Generation,
    /// The folder does not store this, so it is known only from this process's own commits.
    next_due: Option<i64>,
}

impl Folder {
    pub fn open(path: &Path) -> Answer<Self> {
        let created =
            std::path::absolute(path).and_then(|it| private_files::create_folder(&it).map(|()| it));
        let path = created.map_err(|error| format!("{}: {error}", path.display()))?;
        Ok(Self { path: path.components().collect(), last: Mutex::default() })
    }

    pub fn holds_store(path: &Path) -> bool {
        files::latest_generation(&files::Folder::new(path.into())).is_ok_and(|number| number > 0)
    }

    fn last(&self) -> MutexGuard<'_, Last> {
        self.last.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with<T>(
        &self,
        namespace: &str,
        call: impl FnOnce(&mut files::Store) -> Result<T, Fault>,
    ) -> Answer<T> {
        if namespace != NAMESPACE {
            let rule = "a folder holds only the default namespace; give each its own folder";
            return Err(format!("{}: {rule}, or use a file", self.location()));
        }
        let known = std::mem::take(&mut self.last().generation);
        let opened = files::Store::open(files::Folder::new(self.path.clone()), known);
        let outcome = opened.and_then(|mut store| {
            let outcome = call(&mut store);
            self.last().generation = store.close();
            outcome
        });
        outcome.map_err(|fault| format!("{}: {fault}", self.location()))
    }
}

impl Backend for Folder {
    fn get(&self, namespace: &str, keys: &[String]) -> Answer<Values> {
        let (revision, values) = self.with(namespace, |store| store.get(keys))?;
        Ok(Values { revision, values })
    }

    fn scan(&self, namespace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Answer<Page> {
        let (revision, entries) =
            self.with(namespace, |store| store.scan(prefix, after, limit as usize))?;
        let entries = entries.into_iter().map(|(key, value)| Entry { key, value }).collect();
        Ok(Page { revision, entries })
    }

    fn commit(&self, namespace: &str, change: &Change, _: Wait) -> Answer<bool> {
        let Change { expected, next, ref puts, ref deletes, erase, next_due } = *change;
        let puts = puts.iter().map(|put| (&*put.key, &*put.value)).collect();
        let change = files::Change { expected, next, puts, deletes, erase };
        let is_applied = self.with(namespace, |store| store.commit(&change))?;
        if is_applied {
            self.last().next_due = next_due;
        }
        Ok(is_applied)
    }

    fn namespaces(&self, due_by: Option<i64>) -> Answer<Vec<String>> {
        let (revision, _) = self.with(NAMESPACE, |store| store.get(&[]))?;
        let is_due = |by| self.last().next_due.is_some_and(|due| due <= by);
        Ok(Vec::from_iter((revision != 0 && due_by.is_none_or(is_due)).then(|| NAMESPACE.into())))
    }

    fn erase(&self, _: &str) -> Answer<bool> {
        Err(format!("{} holds one namespace; to erase it, delete the folder", self.location()))
    }

    fn rekey(&self, _: &str, _: Rewrite) -> Answer<()> {
        Err(NO_KEY.into())
    }

    fn location(&self) -> String {
        self.path.display().to_string()
    }

    fn bytes(&self) -> Answer<u64> {
        self.with(NAMESPACE, |store| Ok(store.bytes()))
    }

    fn bytes_of(&self, _: &str) -> Answer<u64> {
        self.bytes()
    }
}
