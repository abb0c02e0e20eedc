//! Merging two stores. The host asks one store what has changed, has it pack that into parcels, and
//! gives those to the other, which keeps a bookmark for next time. docs/sync.md has the rules.

mod bookmark;
mod changes;
mod merge;
mod pack;
mod parcel;
mod renames;
mod share;

pub use bookmark::*;
pub use changes::*;
pub use merge::*;
pub use pack::*;
