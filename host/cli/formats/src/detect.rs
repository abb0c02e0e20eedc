//! Tells a file's format. Its extension only settles what its content leaves open.

use anyhow::{Result, ensure};

use super::format::Format;
use super::header::Header;
use super::snapshot::Snapshot;
use super::{database, json, layout, markdown, objects, transcript};

pub fn format(file: &Snapshot, extension: &str, given: Option<Format>) -> Result<Format> {
    let names_database =
        given.map(|format| matches!(format, Format::Memorious | Format::Memex | Format::Helmdeck));
    if file.is_database() {
        ensure!(names_database != Some(false), "it is a SQLite database; leave out --from");
        return given.map_or_else(|| database::format(file), Ok);
    }
    ensure!(names_database != Some(true), "it is not a SQLite database; leave out --from");
    if given.is_none_or(Format::is_transcript) {
        let recognised = transcript::format(file)?;
        if let Some(format) = given.or(recognised) {
            return Ok(format);
        }
    }
    let head = file.head()?;
    ensure!(
        !head.starts_with("PK\u{3}\u{4}"),
        "it is a workbook, a document or an archive; save it as CSV or text, in UTF-8"
    );
    ensure!(
        given.is_some() || file.is_marked_utf8() || !head.bytes().take(1024).any(|byte| byte == 0),
        "it is not text, or is UTF-16 without a byte-order mark; save it as UTF-8"
    );
    Ok(given.unwrap_or_else(|| of_text(head.trim_start(), extension)))
}

fn of_text(head: &str, extension: &str) -> Format {
    let is_markdown = matches!(extension, "md" | "markdown" | "mdx" | "mdc");
    let json = layout::after_comments(head);
    // Outside a JSON file, a code fence above the JSON belongs to a note.
    let is_fenced = head[..head.len() - json.len()].contains(layout::FENCE);
    let json = if is_markdown || (is_fenced && !extension.contains("json")) { head } else { json };
    let object = json.strip_prefix('[').unwrap_or(json).trim_start().strip_prefix('{');
    let is_json = object.is_some_and(|rest| rest.trim_start().starts_with(['"', '}']));
    let is_list = json.starts_with('[') && serde_json::from_str::<Vec<String>>(json).is_ok();
    match extension {
        _ if is_json || is_list => of_json(json),
        _ if head.starts_with(markdown::EXPORT_MARK) || is_markdown => Format::Markdown,
        "json" | "jsonl" | "ndjson" => Format::Native,
        "csv" | "tsv" => Format::Csv,
        _ if Header::find(head).is_some_and(|header| header.is_convincing()) => Format::Csv,
        _ if head.lines().any(is_markup) => Format::Markdown,
        _ => Format::Text,
    }
}

fn of_json(head: &str) -> Format {
    let lists = layout::lists(head);
    let row = layout::first_row(head, &lists).map(json::openings).unwrap_or_default();
    let members = [json::openings(head), row].concat();
    let has = |wanted: &[&str]| members.iter().any(|(name, _)| wanted.contains(&&**name));
    if has(&["text", "forgotten"]) && lists.is_empty() {
        let is_export = ["id", "status", "recorded_at"].iter().all(|name| has(&[name]));
        let is_native = members.iter().all(|(name, value)| {
            objects::is_native(name, value) || (is_export && objects::is_exported(name, value))
        });
        if is_native { Format::Native } else { Format::Json }
    } else if has(&["observations", "entity_type", "relation_type"])
        || lists.contains(&"entities".into())
    {
        Format::ServerMemory
    } else if has(&["memory"]) {
        Format::Mem0
    } else if has(&["memories", "export_metadata", "content_hash"]) {
        Format::McpMemoryService
    } else {
        Format::Json
    }
}

/// Bullets alone do not count, since plain text has them too.
fn is_markup(line: &str) -> bool {
    let heading = line.starts_with('#') && line.trim_start_matches('#').starts_with(' ');
    heading || ["```", "===", "---", "|-", "| -"].iter().any(|mark| line.starts_with(mark))
}
