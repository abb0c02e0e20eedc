//! Makes a fact of each bullet, paragraph or table row, prefixed with the headings above it.

use std::collections::HashSet;

use anyhow::Result;
use serde_json::Value;

use super::blocks::{Block, PARAGRAPH, Text};
use super::front_matter::Fields;
use crate::entry::{self, Entry};
use crate::names;
use crate::origin::Origin;
use crate::row::{Content, Each, Row};
use crate::warnings::Warnings;

/// A longer bullet is a fact in itself, and would drown those under it.
const BULLET_LABEL_CHARS: usize = 80;

/// A heading, or a line that introduces what follows.
struct Label<'a> {
    block: &'a Block,
    /// For a paragraph, the one list, table or code block that it introduces.
    element: Option<usize>,
}

pub struct Notes<'a> {
    pub origin: &'a Origin,
    pub front_matter: Fields,
    pub warnings: &'a mut Warnings,
}

impl Notes<'_> {
    pub fn read(&mut self, blocks: Vec<Block>, each: Each) -> Result<()> {
        let (comments, blocks): (Vec<_>, Vec<_>) =
            blocks.into_iter().partition(|block| block.is_comment);
        for comment in comments {
            each(Row::unowned(comment.line, Content::Skipped("it is a comment".into())))?;
        }
        if blocks.is_empty() && !self.front_matter.is_empty() {
            return each(self.properties().warned_row(1, self.warnings));
        }
        let starts_with_title = blocks.iter().find(|it| it.shows()).is_some_and(|it| it.rank == 1);
        let title = self.title().filter(|_| !starts_with_title);
        let mut labels: Vec<Label> = Vec::new();
        for (at, block) in blocks.iter().enumerate() {
            if !block.shows() {
                let above = labels.partition_point(|label| label.block.rank < block.rank);
                let fact = self.fact(title.as_deref(), &labels[..above], block);
                each(fact.warned_row(block.line, self.warnings))?;
                continue;
            }
            labels.retain(|label| label.block.rank < block.rank);
            let (shown, rest) = (block.text.shown.trim(), &blocks[at + 1..]);
            let is_below = |next: &&Block| next.rank > block.rank;
            let below = rest.iter().find(|next| next.shows()).filter(is_below);
            let is_short = below.is_some() && shown.chars().count() <= BULLET_LABEL_CHARS;
            let is_heading = block.rank < PARAGRAPH && entry::is_label(shown);
            let leads = is_heading || (is_short && shown.ends_with(':'));
            // A label is also a fact of its own if nothing is under it, or it is too long to
            // repeat.
            let leads_any = leads && below.or(rest.first().filter(is_below)).is_some();
            if !leads_any || !entry::is_label(&block.text.typed) {
                let fact = self.fact(title.as_deref(), &labels, block);
                each(fact.warned_row(block.line, self.warnings))?;
            }
            if leads || (is_short && block.rank > PARAGRAPH) {
                let element = below.filter(|_| block.rank == PARAGRAPH).map(|next| next.element);
                labels.push(Label { block, element });
            }
        }
        Ok(())
    }

    /// The title to put before each fact, for a file that was found in a folder.
    fn title(&self) -> Option<String> {
        let given = self.front_matter.iter().find(|(name, _)| names::are_same(name, "title"));
        let given = given.and_then(|(_, title)| title.as_str()).filter(|title| {
            self.origin.is_in_folder && entry::is_label(title) && !title.trim().is_empty()
        });
        given.map(String::from).or_else(|| self.origin.title.clone())
    }

    fn fact(&self, title: Option<&str>, labels: &[Label], block: &Block) -> Entry {
        let led = |labels: Vec<&str>, text: &str| {
            let labels =
                title.into_iter().chain(labels.iter().map(|it| it.trim().trim_end_matches(':')));
            match labels.collect::<Vec<_>>() {
                labels if labels.is_empty() => text.trim().to_owned(),
                labels => format!("{}: {}", labels.join(" > "), text.trim()),
            }
        };
        // The id comes from the shown text, so it survives a change of emphasis or of front matter.
        let shown = if block.shows() { &block.text.shown } else { &block.text.typed };
        let mut entry =
            Entry::of_text(&led(labels.iter().map(|it| &*it.block.text.shown).collect(), shown));
        entry.identify();

        let own = labels.iter().filter(|label| label.element.is_none_or(|it| it == block.element));
        let own: Vec<String> = own.map(|label| lead(&label.block.text)).collect();
        let is_basic_memory = self.front_matter.contains_key("permalink");
        let (category, text) =
            observation(block, is_basic_memory).unwrap_or(("", block.text.typed.clone()));
        entry.set("text", &led(own.iter().map(String::as_str).collect(), &text));
        entry.set("category", category);
        self.label(&mut entry);
        let leading = labels.iter().filter(|label| label.block.rank < PARAGRAPH);
        entry.add_tags(leading.flat_map(|it| &it.block.tags).chain(&block.tags).cloned());
        entry
    }

    /// A note that has nothing but its front matter.
    fn properties(&self) -> Entry {
        let line = |(name, value): (&String, &Value)| {
            format!("{name}: {}", value.as_str().map_or_else(|| value.to_string(), String::from))
        };
        let lines = self.origin.title.iter().cloned().chain(self.front_matter.iter().map(line));
        let mut entry = Entry::of_text(&lines.collect::<Vec<_>>().join("\n"));
        entry.identify();
        self.label(&mut entry);
        entry
    }

    fn label(&self, entry: &mut Entry) {
        self.origin.name_in(entry);
        self.front_matter.iter().for_each(|(name, value)| entry.keep(name, value.clone()));
        entry.take_usual(&names::OF_A_FILE);
    }
}

/// A label as a fact's prefix. A colon is added later, so "**Pets:**" gives "**Pets**".
fn lead(text: &Text) -> String {
    let typed = if entry::is_label(&text.typed) { &text.typed } else { &text.shown }.trim();
    let (words, marks) = typed.split_at(typed.trim_end_matches(['*', '_']).len());
    format!("{}{marks}", words.trim_end_matches(':'))
}

/// basic-memory writes `- [category] fact #tag (context)`. This is the category, and the fact
/// without those tags. In other notes, "[WIP] Fix it" is more likely meant as it stands.
fn observation(block: &Block, is_basic_memory: bool) -> Option<(&str, String)> {
    let (category, fact) = block.text.typed.trim().strip_prefix('[')?.split_once(']')?;
    let fact = fact.strip_prefix(char::is_whitespace)?;
    let is_category = (2..=40).contains(&category.chars().count())
        && (is_basic_memory || category.starts_with(char::is_lowercase))
        && category.chars().all(|c| c.is_alphanumeric() || "_- ".contains(c));
    // A link that is defined elsewhere has its address added, and so shows differently.
    let is_link = !block.text.shown.trim_start().starts_with('[');
    let fact = fact.trim();
    let context = fact.rfind(" (").filter(|_| fact.ends_with(')'));
    let (mut fact, context) = fact.split_at(context.unwrap_or(fact.len()));
    let tags: HashSet<&str> = block.tags.iter().map(String::as_str).collect();
    while let Some((rest, tag)) = fact.rsplit_once('#')
        && rest.ends_with(char::is_whitespace)
        && tags.contains(tag)
    {
        fact = rest.trim_end();
    }
    let is_observation = block.rank > PARAGRAPH && is_category && !is_link;
    is_observation.then(|| (category, format!("{fact}{context}")))
}
