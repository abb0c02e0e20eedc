//! The files that people bring and take away.
//!
//! Every reader turns its rows into native JSON lines and leaves the judging to the engine. A row
//! without an id gets one from its content, so a reader must give the same line on every run.

mod bounds;
mod chroma;
mod date;
mod detect;
mod dump;
mod entry;
mod export;
mod helmdeck;
mod json;
mod lines;
mod markdown;
mod native;
mod plain;
mod server_memory;
mod sheet;
mod snapshot;

use std::io::Read;
use std::path::Path;

use anyhow::{Context, Result};

pub use bounds::check_json;
pub use export::{Output, Writer};
pub use json::leading_members;
use snapshot::Snapshot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    Native,
    Memorious,
    Memex,
    Helmdeck,
    ServerMemory,
    Mem0,
    McpMemoryService,
    Csv,
    Markdown,
    Text,
}

#[derive(Debug)]
pub struct Row {
    /// The line, or in a database or a JSON array the row, from 1.
    pub line: u64,
    /// The user, collection or namespace that the file gives it.
    pub owner: Option<String>,
    pub content: Content,
}

/// A reason never quotes a text, which might be a secret.
#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    /// One native JSON line.
    Line(String),
    Skipped(String),
    Refused(String),
}

impl Row {
    fn unowned(line: u64, content: Content) -> Self {
        Self { line, owner: None, content }
    }

    fn refused(line: u64, reason: impl Into<String>) -> Self {
        Self::unowned(line, Content::Refused(reason.into()))
    }
}

type Each<'a> = &'a mut dyn FnMut(Row) -> Result<()>;

pub struct Source {
    snapshot: Snapshot,
    format: Format,
}

impl Source {
    /// Tells the format from the content unless given. Never changes the file or its folder.
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        let cannot = || format!("cannot import {}", path.display());
        let snapshot = Snapshot::of(path).with_context(cannot)?;
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = detect::format(&snapshot, &extension, format).with_context(cannot)?;
        Ok(Self { snapshot, format })
    }

    /// The same for what can be read only once.
    pub fn of_stream(stream: impl Read, format: Option<Format>) -> Result<Self> {
        let snapshot = Snapshot::of_stream(stream)?;
        let format = detect::format(&snapshot, "", format).context("cannot import the input")?;
        Ok(Self { snapshot, format })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Streams the rows, afresh on each call, and returns warnings for the user.
    pub fn read(&self, each: &mut dyn FnMut(Row) -> Result<()>) -> Result<Vec<String>> {
        let file = &self.snapshot;
        let each: Each = &mut |mut row: Row| {
            match &row.content {
                Content::Line(json) if json.len() > lines::MOST_BYTES => {
                    row.content = Content::Refused(lines::TOO_LONG.into());
                }
                // The UTF-16 decoder cannot fail: it leaves this mark for what it could not read.
                Content::Line(json) if file.is_utf16() && json.contains('\u{fffd}') => {
                    row.content = Content::Refused(lines::UNDECODABLE.into());
                }
                _ => {}
            }
            each(row)
        };
        let mut warnings = Vec::new();
        match self.format {
            Format::Native => native::read(file, each)?,
            Format::Memorious => chroma::read(&file.database()?, chroma::memorious, each)?,
            Format::Memex => chroma::read(&file.database()?, chroma::memex, each)?,
            Format::Helmdeck => helmdeck::read(&file.database()?, each)?,
            Format::ServerMemory => server_memory::read(file, each)?,
            Format::Mem0 => dump::mem0(file, each, &mut warnings)?,
            Format::McpMemoryService => dump::mcp_memory_service(file, each)?,
            Format::Csv => sheet::read(file, each, &mut warnings)?,
            Format::Markdown => markdown::read(file, each)?,
            Format::Text => plain::read(file, each)?,
        }
        Ok(warnings)
    }
}
