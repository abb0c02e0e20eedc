//! Builds a native line from another format's fields.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Content, Row, check_json, date};

/// A memory's fields and the namespace it is in, in the order of an exported sheet.
pub const FIELDS: [&str; 20] = [
    "text",
    "key",
    "scope",
    "category",
    "tags",
    "status",
    "source",
    "thread",
    "recorded_at",
    "event_at",
    "valid_from",
    "valid_to",
    "expires_at",
    "metadata",
    "sensitive",
    "id",
    "supersedes",
    "superseded_by",
    "superseded_at",
    "namespace",
];

pub const INSTANTS: [&str; 6] =
    ["recorded_at", "event_at", "valid_from", "valid_to", "expires_at", "superseded_at"];

/// Of a heading or name that is repeated in many rows, lest a small file make a huge store.
const LABEL_CHARS: usize = 512;

/// What parts the items of a list in one cell.
pub const SEPARATORS: [char; 3] = [',', ';', '\n'];

pub fn is_label(text: &str) -> bool {
    text.chars().nth(LABEL_CHARS).is_none()
}

/// The field that a name stands for, whatever its case and spacing.
pub fn field(name: &str) -> Option<&'static str> {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    FIELDS.into_iter().chain(["forgotten"]).find(|field| letters(field).eq(letters(name)))
}

/// `Due Date` and `dueDate` are both `due_date`.
pub fn snake(name: &str) -> String {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if matches!(c, '_' | '-') { ' ' } else { c });
        after_lower = c.is_lowercase();
    }
    spaced.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_")
}

/// The maps are sorted, so that the order of columns cannot change a derived id.
#[derive(Default)]
pub struct Entry {
    fields: BTreeMap<&'static str, Value>,
    metadata: BTreeMap<String, Value>,
    owner: Option<String>,
    refusal: Option<String>,
}

impl Entry {
    pub fn of_text(text: &str) -> Self {
        let mut entry = Self::default();
        entry.set("text", text);
        entry
    }

    /// Sets a field from its spelling in a cell. A blank leaves it as it was.
    pub fn set(&mut self, field: &'static str, cell: &str) {
        let trimmed = cell.trim();
        if trimmed.is_empty() {
            return;
        }
        match self.value(field, if field == "text" { cell } else { trimmed }) {
            Ok(Some(value)) => {
                self.fields.insert(field, value);
            }
            Ok(None) => {}
            Err(reason) => {
                self.refusal.get_or_insert(format!("`{field}` {reason}"));
            }
        }
    }

    pub fn set_json(&mut self, field: &'static str, value: &Value) {
        match value {
            Value::Null => {}
            Value::String(text) => self.set(field, text),
            other => self.set(field, &other.to_string()),
        }
    }

    /// Keeps in the metadata what has no field.
    pub fn keep(&mut self, name: &str, value: impl Into<Value>) {
        let value: Value = value.into();
        if !value.is_null() && value.as_str() != Some("") {
            self.metadata.insert(name.into(), value);
        }
    }

    fn value(&mut self, field: &str, cell: &str) -> Result<Option<Value>, String> {
        Ok(match field {
            "namespace" => {
                self.owner = Some(cell.into());
                None
            }
            "id" if is_uuid(cell) => Some(cell.to_lowercase().into()),
            "id" => {
                self.keep("original_id", cell);
                None
            }
            _ if INSTANTS.contains(&field) => Some(date::instant(cell)?.into()),
            "tags" => Some(list(cell)).filter(|tags| !tags.is_empty()).map(Value::from),
            "supersedes" | "superseded_by" => {
                let (ids, others): (Vec<_>, Vec<_>) =
                    list(cell).into_iter().partition(|id| is_uuid(id));
                if !others.is_empty() {
                    self.keep(&format!("original_{field}"), others);
                }
                (!ids.is_empty()).then(|| ids.into())
            }
            "sensitive" | "forgotten" => match cell.to_lowercase().as_str() {
                "true" | "yes" | "y" | "1" => Some(true.into()),
                "false" | "no" | "n" | "0" => None,
                _ => return Err("must be true or false".into()),
            },
            "metadata" => {
                check_json(cell.as_bytes()).map_err(|reason| format!("is refused: {reason}"))?;
                match serde_json::from_str::<Value>(cell) {
                    Ok(Value::Object(members)) => self.metadata.extend(members),
                    _ => return Err("must be a JSON object".into()),
                }
                None
            }
            "status" => match snake(cell).as_str() {
                status @ ("current" | "superseded" | "expired" | "not_yet_valid") => {
                    Some(status.into())
                }
                // Someone's own column, such as "done", which the engine would drop.
                _ => {
                    self.keep(field, cell);
                    None
                }
            },
            _ => Some(cell.into()),
        })
    }

    pub fn row(mut self, line: u64) -> Row {
        if !self.metadata.is_empty() {
            self.fields.insert("metadata", Value::Object(self.metadata.into_iter().collect()));
        }
        let content = if let Some(reason) = self.refusal {
            Content::Refused(reason)
        } else if self.fields.contains_key("text") || self.fields.contains_key("forgotten") {
            let members = self.fields.into_iter().map(|(name, value)| (name.to_owned(), value));
            Content::Line(Value::Object(members.collect()).to_string())
        } else {
            Content::Refused("it has no text".into())
        };
        Row { line, owner: self.owner, content }
    }
}

fn list(cell: &str) -> Vec<String> {
    serde_json::from_str(cell).unwrap_or_else(|_| {
        let items = cell.split(SEPARATORS).map(str::trim).filter(|item| !item.is_empty());
        items.map(String::from).collect()
    })
}

fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
