//! What a database must do to hold a store.

use std::sync::Arc;

use crate::storage::{Change, Page, Values};

pub const NEWER_RELEASE: &str = "a newer release wrote this store; upgrade Memorandum";

/// The text says what went wrong, for a person.
pub type Answer<T> = Result<T, String>;
pub type Attempt<T> = Result<T, Box<dyn std::error::Error>>;
/// Given a namespace, a key and a value, it returns the value to store instead.
pub type Rewrite<'a> = &'a dyn Fn(&str, &str, Vec<u8>) -> Answer<Vec<u8>>;

/// Keys and values by namespace. A back end knows nothing of memories or encryption, except for the
/// key's fingerprint. A new store records the fingerprint that it is opened with, and every
/// transaction fails with [`wrong_key`] unless the store still has that one.
pub trait Backend: Send + Sync {
    fn get(&self, namespace: &str, keys: &[String]) -> Answer<Values>;
    fn scan(&self, namespace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Answer<Page>;
    /// `false` if the revision is not the expected one.
    fn commit(&self, namespace: &str, change: &Change, wait: Wait) -> Answer<bool>;
    /// The namespaces' names, sorted. With `due_by`, only those whose `next_due` is at or before
    /// it.
    fn namespaces(&self, due_by: Option<i64>) -> Answer<Vec<String>>;
    /// Returns whether there was such a namespace.
    fn erase(&self, namespace: &str) -> Answer<bool>;
    /// In one transaction, rewrites every value and records `fingerprint`. Then it erases the old
    /// bytes, where it can.
    fn rekey(&self, fingerprint: &str, rewrite: Rewrite) -> Answer<()>;
    /// Where the store is, without any password.
    fn location(&self) -> String;
    fn bytes(&self) -> Answer<u64>;
    /// The size of a namespace's keys and values. The work grows with the namespace.
    fn bytes_of(&self, namespace: &str) -> Answer<u64>;

    /// This method and those below are for a back end that looks after its own file. A database
    /// server needs none of them.
    fn release(&self) {}

    /// What is wrong with the file, if anything.
    fn damage(&self) -> Answer<Option<String>> {
        Ok(None)
    }

    fn reindex(&self) -> Answer<()> {
        Ok(())
    }

    fn salvage(&self) -> Answer<Option<Arc<dyn Backend>>> {
        Ok(None)
    }
}

/// How long a commit waits for another writer's lock.
#[derive(Clone, Copy, PartialEq)]
pub enum Wait {
    Patiently,
    Briefly,
}

pub fn wrong_key(stored: &str, given: &str) -> String {
    match (stored, given) {
        ("", _) => {
            "this store is not encrypted; run `memorandum encrypt` to encrypt it, or unset the key"
        }
        (_, "") => "this store is encrypted; set MEMORANDUM_KEY or MEMORANDUM_KEY_FILE",
        _ => "this store is encrypted with another key",
    }
    .into()
}

/// Bounds on the keys that start with `prefix` and follow `after`: `!= after`, `>= start`, `< end`.
pub fn key_range<'a>(prefix: &'a str, after: Option<&'a str>) -> (&'a str, &'a str, String) {
    // Keys are printable ASCII, so DEL sorts after them all.
    (
        after.unwrap_or_default(),
        after.map_or(prefix, |after| after.max(prefix)),
        format!("{prefix}\x7f"),
    )
}
