//! The files that people bring and take away.
//!
//! Every reader turns its rows into native JSON lines and leaves the judging to the engine. A row
//! without an id gets one from its content, so a reader must give the same line on every run.
//!
//! The page has the same readers as WebAssembly, where there are no folders, databases or exports.

#![cfg_attr(target_family = "wasm", allow(dead_code, unused_imports))]

mod bounds;
mod cell;
#[cfg_attr(target_family = "wasm", path = "database/absent.rs")]
mod database;
mod date;
mod detect;
mod dump;
mod entry;
#[cfg(not(target_family = "wasm"))]
mod export;
#[cfg(not(target_family = "wasm"))]
mod folder;
mod format;
mod generated;
mod header;
mod json;
mod layout;
mod lines;
mod links;
mod markdown;
mod names;
mod objects;
mod origin;
mod plain;
mod row;
mod server_memory;
mod sheet;
mod snapshot;
mod source;
mod transcript;
mod warnings;

pub use bounds::check_json;
#[cfg(not(target_family = "wasm"))]
pub use export::{Output, Writer};
#[cfg(not(target_family = "wasm"))]
pub use folder::Found;
pub use format::Format;
pub use json::leading_members;
pub use row::{Content, Row};
pub use source::Source;
