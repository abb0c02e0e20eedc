//! Converting values to and from the text of a spreadsheet cell, the form that all formats share.

use serde_json::Value;

/// The characters that separate the items of a list in one cell.
pub const SEPARATORS: [char; 3] = [',', ';', '\n'];

/// What people and databases write for "there is none".
const PLACEHOLDERS: [&str; 9] = ["null", "none", "nil", "n/a", "nan", "-", "false", "no", "0"];

/// The cell for a string, a number or a list of them.
pub fn of(value: &Value) -> Option<String> {
    let is_simple = |value: &Value| value.is_string() || value.is_number();
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Array(items) if items.iter().all(is_simple) => Some(value.to_string()),
        _ => is_simple(value).then(|| value.to_string()),
    }
}

pub fn list(cell: &str) -> Vec<String> {
    match serde_json::from_str::<Vec<Value>>(cell) {
        Ok(items) => {
            let items = items.iter().filter(|item| !item.is_null());
            items.map(|item| of(item).unwrap_or_else(|| item.to_string())).collect()
        }
        Err(_) => {
            let items = cell.split(SEPARATORS).map(str::trim).filter(|item| !item.is_empty());
            items.map(String::from).collect()
        }
    }
}

/// The tags that a [`list`] means, if it was written as `#a #b`, `[a, b]` or Python's `['a']`.
pub fn tags(mut items: Vec<String>) -> Vec<String> {
    let is_bracketed = items.first().is_some_and(|first| first.starts_with('['))
        && items.last().is_some_and(|last| last.ends_with(']'))
        && items.concat().matches(['[', ']']).count() == 2;
    if is_bracketed {
        items = items.iter().map(|item| item.trim_matches(['[', ']', '\'', '"']).into()).collect();
    }
    let tags = items.iter().flat_map(|item| match item.strip_prefix('#') {
        Some(hashtags) => hashtags.split(" #").collect(),
        None => vec![item.as_str()],
    });
    tags.map(str::trim).filter(|tag| !tag.is_empty()).map(String::from).collect()
}

pub fn is_placeholder(cell: &str) -> bool {
    PLACEHOLDERS.iter().any(|placeholder| placeholder.eq_ignore_ascii_case(cell.trim()))
}

pub fn is_uuid(cell: &str) -> bool {
    cell.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && cell.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
