//! The storage interface's exports, over the folder opened as `/data`.

use std::cell::Cell;

use crate::bindings::exports::memorandum::memory::storage::{
    Change, Entry, Failure, Guest, Page, Values,
};
use crate::folder::Folder;
use crate::generation::Generation;
use crate::store::{self, Store};
use crate::{fault, system};

const NO_FOLDER: &str = "There is no folder to keep memories in. Run with --dir FOLDER::/data";

thread_local! {
    /// What the last call read, so that a long-lived instance reads only the commits since.
    static KNOWN: Cell<Option<Generation>> = const { Cell::new(None) };
}

struct Files;

#[allow(unsafe_code, clippy::undocumented_unsafe_blocks)]
mod glue {
    use super::Files;
    use crate::bindings;

    bindings::export!(Files with_types_in bindings);
}

impl Guest for Files {
    fn get(keys: Vec<String>) -> Result<Values, Failure> {
        let (revision, values) = with_store(|store| store.get(&keys))?;
        Ok(Values { revision, values })
    }

    fn scan(prefix: String, after: Option<String>, limit: u32) -> Result<Page, Failure> {
        let (revision, entries) =
            with_store(|store| store.scan(&prefix, after.as_deref(), limit as usize))?;
        let entries = entries.into_iter().map(|(key, value)| Entry { key, value }).collect();
        Ok(Page { revision, entries })
    }

    fn commit(change: Change) -> Result<(), Failure> {
        let Change { expected, next, ref puts, ref deletes, erase, .. } = change;
        let puts = puts.iter().map(|put| (&*put.key, &*put.value)).collect();
        let change = store::Change { expected, next, puts, deletes, erase };
        if with_store(|store| store.commit(&change))? { Ok(()) } else { Err(Failure::Conflict) }
    }
}

fn with_store<T>(call: impl FnOnce(&mut Store) -> fault::Result<T>) -> Result<T, Failure> {
    let root = system::preopened().ok_or_else(|| Failure::Unavailable(NO_FOLDER.into()))?;
    let opened = Store::open(Folder::new(root), KNOWN.take().unwrap_or_default());
    let outcome = opened.and_then(|mut store| {
        let outcome = call(&mut store);
        KNOWN.set(Some(store.close()));
        outcome
    });
    outcome.map_err(|fault| Failure::Unavailable(fault.to_string()))
}
