//! JSON with an object for each memory: our own lines, and any other program's.

use std::collections::BTreeMap;

use anyhow::Result;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::bounds::check_json;
use super::entry::{self, Entry};
use super::format::Format;
use super::json::Members;
use super::names::snake;
use super::row::{Content, Each, Row};
use super::snapshot::Snapshot;
use super::warnings::Warnings;
use super::{cell, date, dump, layout};

pub fn read(file: &Snapshot, format: Format, each: Each, warnings: &mut Warnings) -> Result<()> {
    let mut rows = 0;
    let beside = layout::read(file, each, &mut |line, json, each| {
        rows += 1;
        each(row(line, json, format, warnings))
    })?;
    let tells_its_size = layout::warn(&beside, rows, warnings);
    if format == Format::Mem0 && !tells_its_size {
        dump::warn_of_mem0_limit(rows, warnings);
    }
    Ok(())
}

/// Only our own export has these as fields. In any other file they are metadata.
pub fn is_exported(name: &str, json: &str) -> bool {
    match name {
        "stored_by" => is_of_origin_shape(json),
        "pinned" => json == "true",
        "speaker" => matches!(json, r#""user""# | r#""assistant""#),
        _ => false,
    }
}

fn row(line: u64, json: &str, format: Format, warnings: &mut Warnings) -> Row {
    let Ok(Members(members)) = Members::parse(json) else {
        return match serde_json::from_str::<String>(json) {
            Ok(text) => Entry::of_text(&text).row(line),
            // The engine says what is wrong with it.
            Err(_) => Row::unowned(line, Content::Line(json.into())),
        };
    };
    let has = |text| {
        members.iter().any(|(name, value)| snake(name) == text && value.get().starts_with('"'))
    };
    let is_export = ["id", "status", "recorded_at"].map(has) == [true; 3];
    let odd = members.iter().filter(|(name, value)| {
        !(is_native(name, value.get()) || (is_export && is_exported(name, value.get())))
    });
    let odd: Vec<_> = odd.map(|(name, _)| entry::field(name)).collect();
    let read = match format {
        Format::Mem0 if has(dump::MEM0_TEXT) => dump::mem0,
        Format::McpMemoryService if has(dump::SERVICE_TEXT) => dump::mcp_memory_service,
        _ if odd.is_empty() => return native(line, json, members),
        _ => foreign,
    };
    if let Err(reason) = check_json(json.as_bytes()) {
        return Row::refused(line, reason);
    }
    let Ok(values) = serde_json::from_str(json) else {
        return Row::refused(line, "it is not a well-formed JSON object");
    };
    let mut entry = read(values);
    entry.check_numbers(json);
    // The engine accepts a line whose only oddity is a custom status, so the id comes from that
    // line.
    if odd == [Some("status")]
        && has("status")
        && let Content::Line(json) = native(line, json, members).content
    {
        entry.identify_as(json);
    }
    entry.interpret();
    entry.warned_row(line, warnings)
}

fn is_of_origin_shape(json: &str) -> bool {
    let is_known = |name: &String| ["client", "conversation", "device"].contains(&&**name);
    serde_json::from_str::<BTreeMap<String, String>>(json).is_ok_and(|it| it.keys().all(is_known))
}

/// Whether the engine takes this member as it is, and drops nothing.
pub fn is_native(name: &str, json: &str) -> bool {
    let is_id = |id: &String| {
        let id = id.trim();
        id.is_empty()
            || cell::is_uuid(id)
            || (id.len() == 32 && id.bytes().all(|b| b.is_ascii_hexdigit()))
    };
    match entry::field(name) {
        None => false,
        _ if json == "null" => true,
        Some("id") => serde_json::from_str(json).is_ok_and(|id| is_id(&id)),
        Some("supersedes" | "superseded_by") => {
            serde_json::from_str::<Vec<_>>(json).is_ok_and(|ids| ids.iter().all(is_id))
        }
        Some("tags") => {
            json.strip_prefix('[').is_some_and(|rest| rest.trim_start().starts_with(['"', ']']))
        }
        Some("metadata") => json.starts_with('{'),
        Some("status") => entry::STATUSES.contains(&&*json.trim_matches('"').to_lowercase()),
        Some("sensitive" | "forgotten" | "allow_secret") => matches!(json, "true" | "false"),
        Some(_) => json.starts_with('"'),
    }
}

/// A member that has a field's name but not its shape, such as a list of categories, is metadata.
fn foreign(members: Map<String, Value>) -> Entry {
    let mut entry = Entry::default();
    for (name, value) in members {
        let suits = |field: &&str| match (*field, &value) {
            ("metadata", Value::String(json)) => json.trim_start().starts_with('{'),
            ("metadata", _) => value.is_object(),
            ("tags" | "supersedes" | "superseded_by" | "namespace", _) => {
                cell::of(&value).is_some()
            }
            ("sensitive" | "forgotten" | "allow_secret", Value::Bool(_)) => true,
            _ => value.is_string() || value.is_number(),
        };
        match entry::field(&name).filter(suits) {
            Some(field) => entry.set_json(field, &value),
            None => entry.keep(&name, value),
        }
    }
    entry
}

/// Passes a native line through, changing only the spelling of its names and dates, and taking out
/// its namespace.
fn native(line: u64, json: &str, members: Vec<(String, Box<RawValue>)>) -> Row {
    let (mut kept, mut owner, mut changed) = (Vec::new(), None, false);
    for (name, mut value) in members {
        let field = entry::field(&name);
        if let Some(field) = field.filter(|field| entry::INSTANTS.contains(field)) {
            match respelled(&value) {
                Ok(Some(instant)) => (value, changed) = (instant, true),
                Ok(None) => {}
                Err(reason) => return Row::refused(line, format!("`{field}` {reason}")),
            }
        }
        match field {
            Some("namespace") => match serde_json::from_str::<Option<String>>(value.get()) {
                Ok(namespace) => (owner, changed) = (namespace, true),
                Err(_) => return Row::refused(line, "`namespace` must be a string"),
            },
            Some(field) if field != name => {
                kept.push((field.to_owned(), value));
                changed = true;
            }
            _ => kept.push((name, value)),
        }
    }
    let json = if changed { Members(kept).json() } else { json.into() };
    Row { line, owner, folder: None, content: Content::Line(json) }
}

/// Rewrites a date that the engine cannot read in RFC 3339. `None` means that it needs no change.
fn respelled(value: &RawValue) -> Result<Option<Box<RawValue>>, String> {
    let text: String = serde_json::from_str(value.get()).unwrap_or_default();
    let text = text.trim();
    if matches!(text.as_bytes(), [] | [_, _, _, _, b'-', _, _, b'-', _, _, ..]) {
        return Ok(None);
    }
    Ok(serde_json::value::to_raw_value(&date::instant(text)?).ok())
}
