//! Runs the Memorandum component in a wasmtime sandbox.
//!
//! ```no_run
#![doc = include_str!("../examples/remember.rs")]
//! ```
//!
//! Load one [`Runtime`] for a process, and make a [`Sandbox`] for each namespace. To bring your own
//! storage, implement [`Storage`]. Calls block. Requests and replies are the records of the WIT
//! package, whose comments say what each operation guarantees. Like the WIT, they never gain a field
//! or a case. Their serde and wasmtime traits are not promised.

mod bindings;
mod imports;
mod limits;
mod private_files;
mod products;
mod records;
mod runtime;
mod sandbox;
mod setup;
pub mod storage;
mod store;
mod tls;
mod work;

pub use limits::Limits;
#[doc(hidden)]
pub use memorandum_products::start_helpers;
pub use records::*;
pub use runtime::Runtime;
pub use sandbox::Sandbox;
pub use setup::{Components, Progress, Setup, SetupError};
#[doc(hidden)]
pub use setup::{KnownModel, ModelOptions, http_agent};
pub use storage::Storage;
#[doc(hidden)]
pub use store::DatabaseUrl;
pub use store::{EncryptionKey, Store};

/// The page's importers. They are built here, with the other WebAssembly.
#[doc(hidden)]
pub static READERS: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/readers.wasm"));
