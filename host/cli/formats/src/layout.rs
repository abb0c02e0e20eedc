//! Finds the rows of a JSON file: one a line, one after another, or in a list.

use std::io::{BufRead, Read};

use anyhow::Result;
use serde_json::value::RawValue;

use super::json::{self, Beside};
use super::lines::Lines;
use super::names::{self, snake};
use super::row::{Content, Each, Row};
use super::snapshot::Snapshot;
use super::warnings::{Warnings, quoted};

const GRAPH: [&str; 2] = ["entities", "relations"];

/// How deep to look for a list inside objects, as in `{"data": {"items": […]}}`.
const MOST_WRAPPERS: usize = 4;

/// Members of a document that only describe it. So do those whose names start with "export".
const ENVELOPE: [&str; 9] = [
    "version",
    "schema_version",
    "format",
    "status",
    "success",
    "ok",
    "previous",
    "page",
    "object",
];

/// A callback that takes a row's number and its JSON, which need not be well-formed.
type EachJson<'a> = &'a mut dyn FnMut(u64, &str, Each) -> Result<()>;

fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with(['#', '/'])
}

/// Marks the Markdown code block that the JSON may have been copied from.
pub const FENCE: &str = "```";

/// The text without the comments, blank lines and opening fence at its start.
pub fn after_comments(head: &str) -> &str {
    let above = head
        .split_inclusive(['\n', '\r'])
        .take_while(|line| is_comment(line) || line.trim().is_empty() || line.starts_with(FENCE));
    head[above.map(str::len).sum()..].trim_start()
}

/// The names of the members that hold the rows, if the first object is a document and not a row.
pub fn lists(head: &str) -> Vec<String> {
    let members = if head.starts_with('{') { json::openings(head) } else { Vec::new() };
    let has_text = |among: &[&str]| {
        members.iter().any(|(name, value)| among.contains(&&**name) && value.starts_with('"'))
    };
    let has = |among: &[&str]| members.iter().any(|(name, _)| among.contains(&&**name));
    if has_text(&names::TEXT[..names::SURE_TEXTS]) || has(&["text", "forgotten", "observations"]) {
        return Vec::new();
    }
    // A "message" or "description" may be a row's text, or may only describe the document.
    let may_be_row = has_text(&names::TEXT);
    for known in [&names::LISTS[..], &GRAPH] {
        let mut named = members.iter().filter(|(name, _)| known.contains(&&**name));
        let is_list = |value: &str| value.starts_with('[') && !may_be_row;
        if named.any(|(_, value)| is_list(value) || first_row(value, known).is_some()) {
            // Return all the known names, since more lists may lie beyond the head.
            return known.iter().map(|&name| name.into()).collect();
        }
    }
    let of_objects = members.iter().filter(|(_, value)| first_row::<&str>(value, &[]).is_some());
    of_objects.filter(|_| !may_be_row).map(|(name, _)| name.clone()).collect()
}

/// The text from a list's first object on. The list is `json`, or is in it under these `names`.
pub fn first_row<'a, S: AsRef<str>>(json: &'a str, names: &[S]) -> Option<&'a str> {
    let mut level = vec![json];
    for _ in 0..MOST_WRAPPERS {
        let items = level.iter().filter_map(|json| json.strip_prefix('['));
        if let Some(row) = items.map(str::trim_start).find(|item| item.starts_with('{')) {
            return Some(row);
        }
        let members = level.into_iter().flat_map(json::openings);
        let named = members.filter(|(name, _)| names.iter().any(|it| it.as_ref() == name));
        level = named.map(|(_, value)| value).collect();
    }
    None
}

/// Passes each row to `take`, and returns the document's other members.
pub fn read(file: &Snapshot, each: Each, take: EachJson) -> Result<Vec<(String, Beside)>> {
    let whole_head = file.head()?;
    let head = after_comments(&whole_head);
    let mut lines = head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    // An array of arrays, or one that closes before another line, is only a bad first row.
    let is_bad_row = first.starts_with("[[") || (first.ends_with(']') && second.starts_with('{'));
    let is_array = first.starts_with('[') && !is_bad_row;
    let (lists, is_indented) = (lists(head), first.starts_with('{') && second.starts_with('"'));
    let mut text = file.text()?;
    if !is_array && !is_indented && lists.is_empty() {
        return by_lines(text, each, take).map(|()| Vec::new());
    }
    by_lines(text.by_ref().take((whole_head.len() - head.len()) as u64), each, take)?;
    // What is copied from a code block is short, so its closing fence is within the head.
    let fenced = head.trim_end().strip_suffix(FENCE).filter(|json| json.ends_with('\n'));
    let text = text.take(fenced.map_or(u64::MAX, |json| json.len() as u64));
    let take = &mut |number, item: &RawValue| take(number, &unindented(item), each);
    let (beside, broken) = if is_array || !lists.is_empty() {
        json::items(text, &lists, take)?
    } else {
        (Vec::new(), json::documents(text, take)?)
    };
    broken.map_or(Ok(()), each).map(|()| beside)
}

fn by_lines(text: impl BufRead, each: Each, take: EachJson) -> Result<()> {
    for line in Lines::new(text) {
        let line = line?;
        // Files that were joined have a byte-order mark at each seam.
        match line.text().map(|text| text.trim_start_matches('\u{feff}')) {
            Ok(text) if text.trim().is_empty() || text.starts_with(FENCE) => {}
            Ok(text) if is_comment(text) => {
                each(Row::unowned(line.number, Content::Skipped("it is a comment".into())))?
            }
            Ok(text) => take(line.number, text, each)?,
            Err(reason) => each(Row::refused(line.number, reason))?,
        }
    }
    Ok(())
}

/// No JSON string holds a raw line break, so the space around one is only layout.
fn unindented(item: &RawValue) -> String {
    item.get().split(['\n', '\r']).map(str::trim).collect()
}

/// Warns of what a document holds or announces beyond the `rows` that were read.
/// Returns whether it says how many there are in all.
pub fn warn(beside: &[(String, Beside)], rows: u64, warnings: &mut Warnings) -> bool {
    let (mut left_out, mut total, mut has_more) = (Vec::new(), None, false);
    for (name, member) in beside {
        match (&*snake(name), member) {
            ("count" | "total" | "total_count" | "total_memories", &Beside::Number(count)) => {
                total = total.max(Some(count))
            }
            (
                "next" | "next_page" | "next_cursor" | "next_page_token" | "next_token"
                | "has_more",
                Beside::Other { is_set: true } | Beside::Number(1..),
            ) => has_more = true,
            (_, Beside::List(length @ 1..)) => {
                left_out.push(format!("{} (a list of {length})", quoted(name)))
            }
            (known, _) if ENVELOPE.contains(&known) || known.starts_with("export") => {}
            (_, Beside::Other { is_set: true }) => left_out.push(quoted(name)),
            _ => {}
        }
    }
    if !left_out.is_empty() {
        let names = left_out.join(", ");
        warnings.of_the_file(format!("what stands beside the memories was left out: {names}"));
    }
    let of = total.filter(|&total| total > rows).map(|total| format!(" of {total}"));
    if of.is_some() || has_more {
        warnings.of_the_file(format!(
            "the file is one page, with {rows}{} memories; fetch and import the other pages too",
            of.unwrap_or_default()
        ));
    }
    total.is_some() || has_more
}
