//! What a host lends the component. `wit/storage.wit` is the contract.

pub use crate::bindings::memorandum::memory::storage::{Change, Entry, Failure, Page, Values};

/// The ordered keys and values of one namespace.
pub trait Storage: Send + Sync {
    fn get(&self, keys: &[String]) -> Result<Values, Failure>;
    fn scan(&self, prefix: &str, after: Option<&str>, limit: u32) -> Result<Page, Failure>;
    fn commit(&self, change: Change) -> Result<(), Failure>;

    /// For maintenance that a read commits. It may fail where `commit` would wait for a lock.
    fn commit_unless_busy(&self, change: Change) -> Result<(), Failure> {
        self.commit(change)
    }
}
