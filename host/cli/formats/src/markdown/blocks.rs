//! Cuts Markdown into headings, paragraphs, bullets, code blocks and table rows.

use std::collections::{BTreeMap, HashSet};
use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Options, Parser, Tag, TagEnd};

use crate::entry;

/// Headings rank 1 to 6, then come paragraphs, then each depth of bullets.
pub const PARAGRAPH: usize = 7;

#[derive(Clone, Default)]
pub struct Text {
    /// As it was typed, with its lines joined.
    pub typed: String,
    /// As it shows, without the marks of emphasis and escapes. Ids are derived from this form.
    pub shown: String,
}

impl Text {
    fn push(&mut self, text: &str) {
        self.typed += text;
        self.shown += text;
    }
}

pub struct Block {
    pub line: u64,
    pub rank: usize,
    /// The number of the outermost list, table or other element that it is in.
    pub element: usize,
    pub text: Text,
    /// Its `#tags`, outside code.
    pub tags: Vec<String>,
    pub is_comment: bool,
}

impl Block {
    /// Whether the block shows any text. One that does not, such as an image without a caption,
    /// never becomes a label and never ends one.
    pub fn shows(&self) -> bool {
        !self.text.shown.trim().is_empty()
    }
}

/// Cuts a document into blocks. `starts` has the offset of each line, and `above` counts the file's
/// lines before the document.
pub fn of(document: &str, starts: &[usize], above: u64) -> Vec<Block> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let mut events = Parser::new_ext(document, options).into_offset_iter();
    let mut cutter = Cutter { document, starts, above, ..Cutter::default() };
    events.by_ref().for_each(|(event, range)| cutter.take(event, range));

    cutter.pass(document.len()..document.len());

    // Keep a link definition as a block if no link uses it or it repeats a label. It would
    // otherwise be lost.
    let mut spans = std::mem::take(&mut cutter.definitions);
    for (label, definition) in events.reference_definitions().iter() {
        let Range { start, end } = definition.span;
        spans.extract_if(start..end, |_, _| true).for_each(drop);
        if !cutter.labels.contains(&label.to_lowercase()) {
            spans.insert(start, end);
        }
    }
    for (start, end) in spans {
        cutter.start = start;
        cutter.text.typed += &document[start..end];
        cutter.end_block(PARAGRAPH);
    }
    cutter.blocks.sort_by_key(|block| block.line);
    cutter.blocks
}

#[derive(Default)]
struct Cutter<'a> {
    document: &'a str,
    starts: &'a [usize],
    above: u64,
    blocks: Vec<Block>,
    /// The text, tags and start offset of the block being built.
    text: Text,
    tags: Vec<String>,
    start: usize,
    /// How far this line of the document has been copied into `text`.
    copied: Option<usize>,
    /// Whether the parser is within code or HTML, whose events have the text as it was typed.
    is_raw: bool,
    open_elements: usize,
    element: usize,
    bullets: usize,
    /// The number of the list item that was just opened, such as "2.".
    number: &'a str,
    /// The URL of each open link, and whether it comes from a definition elsewhere.
    urls: Vec<(String, bool)>,
    labels: HashSet<String>,
    /// Where the last event ended. The parser gives none for a line that defines a link.
    passed: usize,
    /// The start and end of each line that defines a link.
    definitions: BTreeMap<usize, usize>,
    titles: Vec<Text>,
    cells: Vec<Text>,
    /// Where the last cell ended, and how many blocks there were before the table's rows.
    cells_end: usize,
    blocks_before_rows: usize,
}

impl Cutter<'_> {
    fn take(&mut self, event: Event, range: Range<usize>) {
        if self.text.typed.is_empty() {
            self.start = range.start;
        }
        match event {
            Event::Start(Tag::List(_) | Tag::Item | Tag::BlockQuote(_)) | Event::End(_) => {}
            _ => self.pass(range.clone()),
        }
        match event {
            Event::Text(part) | Event::Html(part) if self.is_raw => self.text.push(&part),
            Event::Text(part) => {
                let before = self.document[..range.start].chars().next_back();
                self.tags.extend(hashtags(&part, before.is_none_or(char::is_whitespace)));
                self.copy(range, &part);
            }
            Event::Code(code) => self.copy(range, &format!("`{code}`")),
            // What looks like a tag in a note is more often `Vec<T>` or `<name>`.
            Event::InlineHtml(part) => {
                self.copy(range, if part.starts_with("<!--") { "" } else { &part })
            }
            Event::SoftBreak => self.break_line(" "),
            Event::HardBreak => {
                // A path may end in the backslash that makes this break.
                self.text.typed += self.document[range].trim();
                self.break_line("\n");
            }
            Event::Start(tag) => self.open(tag, range),
            Event::End(tag) => self.close(tag, range),
            _ => {}
        }
    }

    fn pass(&mut self, range: Range<usize>) {
        let gap = self.document.get(self.passed..range.start).unwrap_or_default();
        for line in gap.split_inclusive('\n') {
            if let Some(start) = line.find('[').filter(|_| line.contains("]:")) {
                self.definitions.insert(self.passed + start, self.passed + line.trim_end().len());
            }
            self.passed += line.len();
        }
        self.passed = self.passed.max(range.end);
    }

    fn copy(&mut self, range: Range<usize>, shown: &str) {
        // An escaped character's range leaves out its backslash.
        let is_escaped = self.document[..range.start].ends_with('\\');
        let start = self.copied.unwrap_or(range.start - usize::from(is_escaped));
        self.text.typed += self.document.get(start..range.end).unwrap_or_default();
        self.text.shown += shown;
        self.copied = Some(range.end.max(start));
    }

    fn break_line(&mut self, gap: &str) {
        self.text.push(gap);
        self.copied = None;
    }

    fn open(&mut self, tag: Tag, range: Range<usize>) {
        self.element += usize::from(self.open_elements == 0);
        self.open_elements += 1;
        self.is_raw = matches!(tag, Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::MetadataBlock(_));
        match tag {
            Tag::Link { link_type, dest_url, id, .. }
            | Tag::Image { link_type, dest_url, id, .. } => {
                let is_defined = matches!(
                    link_type,
                    LinkType::Reference | LinkType::Collapsed | LinkType::Shortcut
                );
                self.urls.push((dest_url.to_string(), is_defined));
                self.labels.insert(id.to_lowercase());
                self.copy(range.start..range.start, "");
            }
            Tag::Emphasis | Tag::Strong => self.copy(range.start..range.start, ""),
            Tag::Paragraph | Tag::CodeBlock(_) if !self.text.typed.is_empty() => {
                self.break_line("\n")
            }
            Tag::Item => {
                self.end_block(PARAGRAPH + self.bullets);
                self.bullets += 1;
                let mark = self.document[range].split_whitespace().next();
                self.number = mark.filter(|mark| mark.ends_with(['.', ')'])).unwrap_or_default();
            }
            Tag::Heading { .. } | Tag::Table(_) | Tag::HtmlBlock => {
                self.end_block(PARAGRAPH + self.bullets)
            }
            _ => {}
        }
    }

    fn close(&mut self, tag: TagEnd, range: Range<usize>) {
        (self.open_elements, self.is_raw) = (self.open_elements.saturating_sub(1), false);
        let rank = PARAGRAPH + self.bullets;
        match tag {
            TagEnd::Emphasis | TagEnd::Strong => return self.copy(range.end..range.end, ""),
            TagEnd::Link | TagEnd::Image => {
                self.copy(range.end..range.end, "");
                let (url, is_defined) = self.urls.pop().unwrap_or_default();
                if is_defined {
                    self.text.typed += &format!(" ({url})");
                }
                if tag == TagEnd::Link && !self.text.shown.ends_with(&url) {
                    self.text.shown += &format!(" ({url})");
                }
                return;
            }
            TagEnd::Item => {
                self.end_block(rank);
                (self.bullets, self.number) = (self.bullets - 1, "");
            }
            TagEnd::Heading(level) => self.end_block(level as usize),
            TagEnd::Paragraph if self.bullets == 0 => self.end_block(PARAGRAPH),
            TagEnd::CodeBlock if self.bullets == 0 => self.end_block(PARAGRAPH + 1),
            TagEnd::HtmlBlock => {
                if self.text.shown.trim_start().starts_with("<!--") {
                    self.text.shown.clear();
                }
                self.end_block(rank);
            }
            // Only the top of a file is front matter. Further down, this is a note between two
            // rules.
            TagEnd::MetadataBlock(_) => self.end_block(PARAGRAPH),
            TagEnd::TableCell => {
                self.cells.push(std::mem::take(&mut self.text));
                self.cells_end = range.end;
            }
            TagEnd::TableHead => self.end_table_head(),
            TagEnd::TableRow => self.end_table_row(range.end),
            TagEnd::Table if self.blocks.len() == self.blocks_before_rows => {
                let titles = self.titles.iter().map(|title| &*title.typed);
                let titles: Vec<_> = titles.filter(|title| !title.is_empty()).collect();
                (self.text.typed, self.start) = (titles.join("; "), range.start);
                self.end_block(rank + 1);
            }
            _ => {}
        }
        self.copied = None;
    }

    /// A title that is too long to repeat in every row is a fact of its own.
    fn end_table_head(&mut self) {
        self.titles = std::mem::take(&mut self.cells);
        for (number, title) in (1..).zip(&mut self.titles) {
            if !entry::is_label(&title.shown) {
                let name = format!("column {number}");
                let title = std::mem::replace(title, Text { typed: name.clone(), shown: name });
                self.text.typed.extend([&title.typed, "\n"]);
                self.text.shown.extend([&title.shown, "\n"]);
            }
        }
        self.end_block(PARAGRAPH + self.bullets + 1);
        self.blocks_before_rows = self.blocks.len();
    }

    fn end_table_row(&mut self, end: usize) {
        let cells = std::mem::take(&mut self.cells);
        let row = |form: fn(&Text) -> &str| {
            let filled = self.titles.iter().zip(&cells).filter(|(_, cell)| !form(cell).is_empty());
            filled
                .map(|(title, cell)| format!("{}: {}", form(title), form(cell)))
                .collect::<Vec<_>>()
                .join("; ")
        };
        // The parser drops the cells that have no title.
        let untitled = self.document.get(self.cells_end..end).unwrap_or_default();
        let typed = match untitled.trim_matches(|c: char| c == '|' || c.is_whitespace()) {
            "" => row(|it| &it.typed),
            untitled => format!("{} | {untitled}", row(|it| &it.typed)),
        };
        // A pipe in a cell is escaped only because the table's syntax needs it.
        self.text = Text { typed: typed.replace("\\|", "|"), shown: row(|it| &it.shown) };
        self.end_block(PARAGRAPH + self.bullets + 1);
    }

    fn end_block(&mut self, rank: usize) {
        let (mut text, tags) = (std::mem::take(&mut self.text), std::mem::take(&mut self.tags));
        self.copied = None;
        let typed = text.typed.trim();
        if !typed.is_empty() {
            let line =
                self.above + self.starts.partition_point(|&offset| offset <= self.start) as u64;
            // A comment inside a code block is visible, and so counts as text.
            let is_comment = text.shown.trim().is_empty() && is_comment(typed);
            if !is_comment && !self.number.is_empty() {
                text.typed = format!("{} {typed}", std::mem::take(&mut self.number));
            }
            self.blocks.push(Block { line, rank, element: self.element, text, tags, is_comment });
        }
    }
}

/// Recognises an HTML comment, and Markdown's idiom for one: a `[//]: #` link definition.
fn is_comment(typed: &str) -> bool {
    let is_html =
        typed.starts_with("<!--") && typed.find("-->").is_some_and(|end| end + 3 == typed.len());
    is_html || typed.starts_with("[//]: #")
}

/// Finds `#tags` as Obsidian does, but leaves out those that are more likely colours.
fn hashtags(text: &str, starts_word: bool) -> impl Iterator<Item = String> {
    let words = text.split(char::is_whitespace).skip(usize::from(!starts_word));
    words.filter_map(|word| {
        let tag = word
            .strip_prefix('#')?
            .split(|c: char| !c.is_alphanumeric() && !"_-/".contains(c))
            .next()?;
        // "#dad" and "#facade" are words, and "#fff" and "#c0ffee" are not.
        let is_colour = matches!(tag.len(), 3 | 6 | 8)
            && tag.bytes().all(|byte| byte.is_ascii_hexdigit())
            && (tag[..1] == tag[1..2] || tag.contains(|c: char| c.is_ascii_digit()));
        (tag.starts_with(char::is_alphabetic) && !is_colour && entry::is_label(tag))
            .then(|| tag.into())
    })
}
