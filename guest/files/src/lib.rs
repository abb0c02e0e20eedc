//! Memorandum's storage interface in a folder. As WebAssembly it is a component over
//! wasi:filesystem, and natively it is a library, so that every host shares a folder by the same code.
//!
//! The store is a *generation*: a directory with a base and one immutable file for each commit
//! since. Compaction writes the next generation and removes the old one, which is also how values
//! are erased. There are no locks: `publish` explains why concurrent runs are safe without them.

#[cfg(target_family = "wasm")]
mod bindings;
#[cfg(target_family = "wasm")]
mod component;
mod fault;
mod folder;
mod generation;
mod layout;
mod publish;
mod store;
mod system;
mod table;

pub use fault::Fault;
pub use folder::Folder;
pub use generation::Generation;
pub use layout::latest_generation;
pub use store::{Change, Entries, Store};
