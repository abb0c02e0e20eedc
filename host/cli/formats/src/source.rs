//! One file, and the reader for its format.

use std::io::Read;
use std::path::Path;
use std::sync::OnceLock;

use anyhow::{Context, Result};

use super::format::Format;
use super::links::Links;
use super::origin::Origin;
use super::row::{Content, Each, Row};
use super::snapshot::Snapshot;
use super::warnings::Warnings;
use super::{database, detect, lines, markdown, objects, plain, server_memory, sheet, transcript};

pub struct Source {
    snapshot: Snapshot,
    format: Format,
    pub(crate) origin: Origin,
    links: OnceLock<Links>,
}

impl Source {
    /// Tells the format from the content unless given. Never changes the file or its folder.
    #[cfg(not(target_family = "wasm"))]
    pub fn open(path: &Path, format: Option<Format>) -> Result<Self> {
        let source = Snapshot::of(path).and_then(|it| Self::new(it, path, format));
        let mut source = source.with_context(|| format!("cannot import {}", path.display()))?;
        source.origin.name.take_if(|_| !path.is_file());
        Ok(source)
    }

    /// Like [`Self::open`], for a stream that can be read only once.
    #[cfg(not(target_family = "wasm"))]
    pub fn of_stream(stream: impl Read, format: Option<Format>) -> Result<Self> {
        Self::new(Snapshot::of_stream(stream)?, Path::new(""), format)
            .context("cannot import the input")
    }

    #[cfg(target_family = "wasm")]
    pub fn of_upload(name: &str, content: Vec<u8>) -> Result<Self> {
        Self::new(Snapshot::of(content), Path::new(name), None)
    }

    fn new(snapshot: Snapshot, path: &Path, format: Option<Format>) -> Result<Self> {
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        let format = detect::format(&snapshot, &extension, format)?;
        let name = path.file_name().map(|it| it.to_string_lossy().into());
        let origin = Origin { name, ..Origin::default() };
        Ok(Self { snapshot, format, origin, links: OnceLock::new() })
    }

    pub fn format(&self) -> Format {
        self.format
    }

    /// Streams the rows, afresh on each call, and returns warnings for the user.
    pub fn read(&self, each: &mut dyn FnMut(Row) -> Result<()>) -> Result<Vec<String>> {
        let has_own_ids = matches!(
            self.format,
            Format::Mem0 | Format::McpMemoryService | Format::Json | Format::Csv
        );
        if has_own_ids && self.links.get().is_none() {
            let links = Links::find(|each| self.rows(each).map(drop))?;
            self.links.get_or_init(|| links);
        }
        self.rows(each)
    }

    fn rows(&self, each: Each) -> Result<Vec<String>> {
        let (file, origin) = (&self.snapshot, &self.origin);
        let each: Each = &mut |mut row: Row| {
            if let Some(links) = self.links.get() {
                links.complete(&mut row.content);
            }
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
        let mut warnings = Warnings::default();
        match self.format {
            format @ (Format::Native | Format::Json | Format::Mem0 | Format::McpMemoryService) => {
                objects::read(file, format, each, &mut warnings)?
            }
            format @ (Format::Memorious | Format::Memex | Format::Helmdeck) => {
                database::read(file, format, each)?
            }
            Format::ServerMemory => server_memory::read(file, each, &mut warnings)?,
            Format::Csv => sheet::read(file, each, &mut warnings)?,
            Format::Markdown => markdown::read(file, origin, each, &mut warnings)?,
            Format::Text => plain::read(file, origin, each)?,
            format @ (Format::ClaudeCode
            | Format::Codex
            | Format::GeminiCli
            | Format::Chatgpt
            | Format::Claude) => transcript::read(file, format, each, &mut warnings)?,
        }
        Ok(warnings.messages())
    }
}
