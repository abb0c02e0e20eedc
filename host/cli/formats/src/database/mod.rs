//! The SQLite files of other systems.

mod chroma;
mod helmdeck;

use anyhow::{Result, bail};

use crate::format::Format;
use crate::row::Each;
use crate::snapshot::Snapshot;

pub fn format(file: &Snapshot) -> Result<Format> {
    let database = file.database()?;
    let any = |query: &str| database.prepare(query)?.exists([]);
    if any("SELECT 1 FROM sqlite_master WHERE name = 'memory_entries'")? {
        return Ok(Format::Helmdeck);
    }
    if !any("SELECT 1 FROM sqlite_master WHERE name = 'embedding_metadata'")? {
        bail!("it is a SQLite database, but not one of memorious, Memex or helmdeck");
    }
    let memex = any("SELECT 1 FROM collections WHERE name = 'cogito_memory'")?
        || (any("SELECT 1 FROM embedding_metadata WHERE key = 'data'")?
            && !any("SELECT 1 FROM embedding_metadata WHERE key = 'value'")?);
    Ok(if memex { Format::Memex } else { Format::Memorious })
}

pub fn read(file: &Snapshot, format: Format, each: Each) -> Result<()> {
    match format {
        Format::Memorious => chroma::read(&file.database()?, chroma::memorious, each),
        Format::Memex => chroma::read(&file.database()?, chroma::memex, each),
        _ => helmdeck::read(&file.database()?, each),
    }
}
