//! Notes in Markdown: a fact a bullet, paragraph or table row, led by the headings above it.

use anyhow::{Result, ensure};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::entry::{self, Entry};
use super::lines::Lines;
use super::snapshot::Snapshot;
use super::{Each, Row};

/// Opens our own export, in which the bullets under a memory are its fields.
pub const EXPORT_MARK: &str = "<!-- Exported by Memorandum -->";

/// Parsing can take 70 times as much.
const MOST_BYTES: usize = 2 << 20;

/// A longer bullet is a fact in itself, and would drown those under it.
const BULLET_LABEL_CHARS: usize = 80;

struct Block {
    line: u64,
    /// Headings rank 1 to 6, then come paragraphs, then each depth of bullets.
    rank: usize,
    text: String,
}

const PARAGRAPH: usize = 7;

pub fn read(file: &Snapshot, each: Each) -> Result<()> {
    let is_export = file.head()?.trim_start().starts_with(EXPORT_MARK);
    let (mut document, mut starts, mut above) = (String::new(), Vec::new(), 0);
    for line in Lines::new(file.text()?) {
        let line = line?;
        // Notes are parsed whole, since links may be defined at their end. An export has none.
        if is_export && line.text().is_ok_and(|text| text.starts_with("- ")) {
            exported(&blocks(&document, &starts, above), each)?;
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
    let blocks = blocks(&document, &starts, above);
    if is_export { exported(&blocks, each) } else { notes(&blocks, each) }
}

fn is_mark(text: &str) -> bool {
    matches!(text.trim_start(), "-" | "*" | "+")
        || (!text.is_empty() && text.bytes().all(|byte| byte == b'#'))
}

fn notes(blocks: &[Block], each: Each) -> Result<()> {
    let mut context: Vec<&Block> = Vec::new();
    for (at, block) in blocks.iter().enumerate() {
        context.retain(|above| above.rank < block.rank);
        let text = block.text.trim();
        let is_label = blocks.get(at + 1).is_some_and(|next| next.rank > block.rank)
            && text.chars().count() <= BULLET_LABEL_CHARS;
        let is_heading = block.rank < PARAGRAPH && entry::is_label(text);
        if is_heading || (is_label && text.ends_with(':')) {
            context.push(block);
            continue;
        }
        let labels: Vec<_> =
            context.iter().map(|above| above.text.trim().trim_end_matches(':')).collect();
        let fact =
            if labels.is_empty() { text.into() } else { format!("{}: {text}", labels.join(" > ")) };
        each(Entry::of_text(&fact).row(block.line))?;
        if is_label && block.rank > PARAGRAPH {
            context.push(block);
        }
    }
    Ok(())
}

fn exported(blocks: &[Block], each: Each) -> Result<()> {
    for memory in blocks.chunk_by(|_, next| next.rank > PARAGRAPH + 1) {
        let [first, details @ ..] = memory else { continue };
        if first.rank < PARAGRAPH {
            continue;
        }
        let mut entry = Entry::of_text(&first.text);
        for detail in details {
            let (name, cell) =
                detail.text.split_once(": ").unwrap_or(("note", detail.text.as_str()));
            match entry::field(name) {
                Some(field) => entry.set(field, cell),
                None => entry.keep(name, cell),
            }
        }
        each(entry.row(first.line))?;
    }
    Ok(())
}

/// `starts` has the offset of each line, and `above` counts the lines before the first.
fn blocks(document: &str, starts: &[usize], above: u64) -> Vec<Block> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let (mut blocks, mut text, mut start) = (Vec::new(), String::new(), 0);
    let (mut depth, mut links) = (0, Vec::new());
    let (mut titles, mut cells): (Vec<String>, Vec<String>) = (Vec::new(), Vec::new());
    for (event, range) in Parser::new_ext(document, options).into_offset_iter() {
        if text.is_empty() {
            start = range.start;
        }
        // The rank of the block that this event ends.
        let mut ended = None;
        match event {
            Event::Text(part) => text.push_str(&part),
            Event::Code(code) => text.extend(["`", &*code, "`"]),
            // What looks like a tag in a note is more often `Vec<T>` or `<name>`.
            Event::InlineHtml(part) if !part.starts_with("<!--") => text.push_str(&part),
            Event::Html(part) => text.push_str(&part),
            Event::SoftBreak => text.push(' '),
            Event::HardBreak => text.push('\n'),
            Event::Start(Tag::Link { dest_url, .. }) => links.push(dest_url),
            Event::End(TagEnd::Link) => {
                if let Some(url) = links.pop().filter(|url| !text.ends_with(&**url)) {
                    text.extend([" (", &*url, ")"]);
                }
            }
            Event::Start(Tag::Paragraph | Tag::CodeBlock(_)) if !text.is_empty() => text.push('\n'),
            Event::Start(Tag::Item) => {
                ended = Some(PARAGRAPH + depth);
                depth += 1;
            }
            Event::End(TagEnd::Item) => {
                ended = Some(PARAGRAPH + depth);
                depth -= 1;
            }
            Event::Start(Tag::Heading { .. } | Tag::Table(_) | Tag::HtmlBlock) => {
                ended = Some(PARAGRAPH + depth);
            }
            Event::End(TagEnd::Heading(level)) => ended = Some(level as usize),
            Event::End(TagEnd::Paragraph) if depth == 0 => ended = Some(PARAGRAPH),
            Event::End(TagEnd::CodeBlock) if depth == 0 => ended = Some(PARAGRAPH + 1),
            Event::End(TagEnd::HtmlBlock) if !text.trim_start().starts_with("<!--") => {
                ended = Some(PARAGRAPH + depth);
            }
            // Further down, it is a note between two rules.
            Event::End(TagEnd::MetadataBlock(_)) if range.start > 0 => ended = Some(PARAGRAPH),
            Event::End(TagEnd::HtmlBlock | TagEnd::MetadataBlock(_)) => text.clear(),
            Event::End(TagEnd::TableCell) => cells.push(std::mem::take(&mut text)),
            Event::End(TagEnd::TableHead) => {
                titles = std::mem::take(&mut cells);
                // One too long to repeat in every row is a fact of its own.
                for (number, title) in (1..).zip(&mut titles) {
                    if !entry::is_label(title) {
                        text.extend([&std::mem::replace(title, format!("column {number}")), "\n"]);
                    }
                }
                ended = Some(PARAGRAPH + depth + 1);
            }
            Event::End(TagEnd::TableRow) => {
                let filled =
                    titles.iter().zip(cells.drain(..)).filter(|(_, cell)| !cell.is_empty());
                let pairs: Vec<_> =
                    filled.map(|(title, cell)| format!("{title}: {cell}")).collect();
                text = pairs.join("; ");
                ended = Some(PARAGRAPH + depth + 1);
            }
            _ => {}
        }
        if let Some(rank) = ended {
            let text = std::mem::take(&mut text);
            if !text.trim().is_empty() {
                let line = above + starts.partition_point(|&offset| offset <= start) as u64;
                blocks.push(Block { line, rank, text });
            }
        }
    }
    blocks
}
