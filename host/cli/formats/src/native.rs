//! Our own JSON Lines, also after a tool has indented them or made an array of them.

use anyhow::Result;
use serde_json::value::RawValue;

use super::json::{self, Members};
use super::lines::Lines;
use super::snapshot::Snapshot;
use super::{Content, Each, Row, date, entry};

pub fn read(file: &Snapshot, each: Each) -> Result<()> {
    let head = file.head()?;
    let mut lines = head.lines().map(str::trim).filter(|line| !line.is_empty());
    let (first, second) = (lines.next().unwrap_or_default(), lines.next().unwrap_or_default());
    // An array that closes before another line is only a bad first row.
    let is_array = first.starts_with('[') && !(first.ends_with(']') && second.starts_with('{'));
    if is_array || (first.starts_with('{') && second.starts_with('"')) {
        let take = &mut |number, item: &RawValue| each(row(number, &unindented(item)));
        let broken = if is_array {
            json::items(file.text()?, "memories", take)
        } else {
            json::documents(file.text()?, take)
        };
        return broken?.map_or(Ok(()), each);
    }
    for line in Lines::new(file.text()?) {
        let line = line?;
        // Files that were joined have a byte-order mark at each seam.
        match line.text().map(|text| text.trim_start_matches('\u{feff}')) {
            Ok(text) if text.trim().is_empty() => {}
            Ok(text) => each(row(line.number, text))?,
            Err(reason) => each(Row::refused(line.number, reason))?,
        }
    }
    Ok(())
}

/// No JSON string holds a raw line break, so the space around one is only layout.
fn unindented(item: &RawValue) -> String {
    item.get().split(['\n', '\r']).map(str::trim).collect()
}

fn row(line: u64, json: &str) -> Row {
    // The engine says what is wrong with a line.
    let Ok(Members(members)) = Members::parse(json) else {
        return Row::unowned(line, Content::Line(json.into()));
    };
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
    Row { line, owner, content: Content::Line(json) }
}

/// A date in a spelling that the engine does not read, in the one that it does.
fn respelled(value: &RawValue) -> Result<Option<Box<RawValue>>, String> {
    let text: String = serde_json::from_str(value.get()).unwrap_or_default();
    let text = text.trim();
    if matches!(text.as_bytes(), [] | [_, _, _, _, b'-', _, _, b'-', _, _, ..]) {
        return Ok(None);
    }
    Ok(serde_json::value::to_raw_value(&date::instant(text)?).ok())
}
