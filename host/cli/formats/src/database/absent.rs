//! WebAssembly has no SQLite.

use anyhow::{Result, bail};

use crate::format::Format;
use crate::row::Each;
use crate::snapshot::Snapshot;

pub fn format(_: &Snapshot) -> Result<Format> {
    bail!("it is a database, which only `memorandum import` reads")
}

pub fn read(file: &Snapshot, _: Format, _: Each) -> Result<()> {
    format(file).map(drop)
}
