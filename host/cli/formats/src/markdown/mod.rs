//! Markdown: people's notes, and our own export.

mod blocks;
mod front_matter;
mod notes;

use anyhow::{Result, ensure};
use blocks::{Block, PARAGRAPH};
use front_matter::{Fields, FrontMatter};
use notes::Notes;

use super::entry::{self, Entry};
use super::lines::Lines;
use super::origin::Origin;
use super::row::{Each, Row};
use super::snapshot::Snapshot;
use super::warnings::Warnings;

/// Opens our own export, in which the bullets under a memory are its fields.
pub const EXPORT_MARK: &str = "<!-- Exported by Memorandum -->";

/// Parsing can take 70 times the document's size in memory.
const MOST_BYTES: usize = 2 << 20;

pub fn read(file: &Snapshot, origin: &Origin, each: Each, warnings: &mut Warnings) -> Result<()> {
    let is_export = file.head()?.trim_start().starts_with(EXPORT_MARK);
    let (mut document, mut starts, mut above) = (String::new(), Vec::new(), 0);
    for line in Lines::new(file.text()?) {
        let line = line?;
        // Notes are parsed whole, since links may be defined at their end. An export has none.
        if is_export && line.text().is_ok_and(|text| text.starts_with("- ")) {
            exported(blocks::of(&document, &starts, above), each)?;
            (document, starts, above) = (String::new(), Vec::new(), line.number - 1);
        }
        starts.push(document.len());
        match line.text() {
            // Text copied from a web page can have a no-break space where a mark needs a plain one.
            Ok(text) => match text.split_once('\u{a0}') {
                Some((mark, rest)) if is_mark(mark) => document.extend([mark, " ", rest]),
                _ => document.push_str(text),
            },
            Err(reason) => each(Row::refused(line.number, reason))?,
        }
        document.push('\n');
        ensure!(
            document.len() <= MOST_BYTES,
            "the notes are over the limit of 2 MiB; split the file, or use --from text"
        );
    }
    if is_export {
        return exported(blocks::of(&document, &starts, above), each);
    }
    let (front_matter, prose) = match front_matter::take(&mut document, warnings) {
        FrontMatter::None => Default::default(),
        FrontMatter::Fields(fields) => (fields, String::new()),
        FrontMatter::Prose(prose) => (Fields::new(), prose),
    };
    let mut notes = Notes { origin, front_matter, warnings };
    // Read the two separately, so that no line of the prose becomes a label for a note below it.
    if !prose.is_empty() {
        notes.read(blocks::of(&prose, &starts, above), each)?;
    }
    notes.read(blocks::of(&document, &starts, above), each)
}

fn is_mark(text: &str) -> bool {
    matches!(text.trim_start(), "-" | "*" | "+")
        || (!text.is_empty() && text.bytes().all(|byte| byte == b'#'))
}

fn exported(mut blocks: Vec<Block>, each: Each) -> Result<()> {
    blocks.retain(Block::shows);
    for memory in blocks.chunk_by(|_, next| next.rank > PARAGRAPH + 1) {
        let [first, details @ ..] = memory else { continue };
        if first.rank < PARAGRAPH {
            continue;
        }
        let mut entry = Entry::of_text(&first.text.shown);
        for detail in details {
            let (name, cell) =
                detail.text.shown.split_once(": ").unwrap_or(("note", &detail.text.shown));
            match entry::field(name) {
                Some(field) => entry.set(field, cell),
                None => entry.keep(name, cell),
            }
        }
        each(entry.row(first.line))?;
    }
    Ok(())
}
