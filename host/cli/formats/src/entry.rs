//! Builds a native line from another format's fields.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::bounds::check_json;
use super::cell::{self, is_uuid, list};
use super::names::{self, snake};
use super::row::{Content, Row};
use super::warnings::{Warning, Warnings, quoted};
use super::{bounds, date, links};

/// A memory's fields and the namespace it is in, in the order of an exported sheet.
pub const FIELDS: [&str; 21] = [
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
    "allow_secret",
];

pub const INSTANTS: [&str; 6] =
    ["recorded_at", "event_at", "valid_from", "valid_to", "expires_at", "superseded_at"];

pub const STATUSES: [&str; 4] = ["current", "superseded", "expired", "not_yet_valid"];

/// The longest heading or name that may be repeated in many rows. Without a limit, a small file
/// could make a huge store.
const LABEL_CHARS: usize = 512;

/// The engine's limits on a memory's tags and metadata.
const MOST_TAGS: usize = 64;
const METADATA_BYTES: usize = 16 << 10;

pub fn is_label(text: &str) -> bool {
    text.chars().nth(LABEL_CHARS).is_none()
}

/// The field that a name stands for, whatever its case and spacing.
pub fn field(name: &str) -> Option<&'static str> {
    FIELDS.into_iter().chain(["forgotten"]).find(|field| names::are_same(field, name))
}

/// The maps are sorted, so that the order of columns cannot change a derived id.
#[derive(Default)]
pub struct Entry {
    fields: BTreeMap<&'static str, Value>,
    metadata: BTreeMap<String, Value>,
    /// The names in `metadata` that were top-level fields of the row.
    kept: BTreeSet<String>,
    /// The native line that its id is derived from, if that is not the line itself.
    identity: Option<String>,
    owner: Option<String>,
    refusal: Option<String>,
    is_deleted: bool,
    warnings: Vec<Warning>,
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

    /// Keeps a value that has no field in the metadata.
    pub fn keep(&mut self, name: &str, value: impl Into<Value>) {
        let value: Value = value.into();
        if !value.is_null() && value.as_str() != Some("") {
            let name = self.add_metadata(name.into(), value);
            self.kept.insert(name);
        }
    }

    /// Returns the name used. If the name already holds a different value, underscores are added.
    fn add_metadata(&mut self, mut name: String, value: Value) -> String {
        while self.metadata.get(&name).is_some_and(|other| *other != value) {
            name.push('_');
        }
        self.metadata.insert(name.clone(), value);
        name
    }

    pub fn add_tags(&mut self, more: impl IntoIterator<Item = String>) {
        let mut seen = BTreeSet::new();
        let all = self.take_tags().into_iter().chain(more);
        let tags: Vec<String> = all.filter(|tag| seen.insert(tag.clone())).collect();
        if !tags.is_empty() {
            self.fields.insert("tags", tags.into());
        }
    }

    fn take_tags(&mut self) -> Vec<String> {
        self.fields.remove("tags").map(|tags| list(&tags.to_string())).unwrap_or_default()
    }

    pub fn unset(&mut self, field: &str) {
        self.fields.remove(field);
    }

    /// Adds a warning if parsing the row's JSON would round a number.
    pub fn check_numbers(&mut self, json: &str) {
        if bounds::has_long_integer(json) {
            let why = "it has more digits than 64 bits hold; put it in quotes to keep them all";
            self.warn("a number was rounded".into(), why);
        }
    }

    fn warn(&mut self, what: String, why: &str) {
        self.warnings.push(Warning { what, why: why.into() });
    }

    /// Fixes the row's id from the fields set so far. A later release may read more of a row, but
    /// must give it the same id, or importing a file again would copy its memories and bring back
    /// the forgotten ones. So any newly supported field must be set after this call.
    pub fn identify(&mut self) {
        if self.identity.is_none() && self.fields.contains_key("text") {
            self.identity = Some(self.line());
        }
    }

    pub fn identify_as(&mut self, line: String) {
        self.identity = Some(line);
    }

    /// Moves kept values into fields, where they have one of a field's usual names.
    pub fn interpret(&mut self) {
        self.take_text();
        self.identify();
        self.take_usual(&names::OF_A_FILE);
        self.take_usual(&names::OF_A_ROW);
        // In our own export, tags and metadata are already what their owner wrote.
        if !(self.fields.contains_key("id") && self.fields.contains_key("status")) {
            let tags = cell::tags(self.take_tags());
            self.add_tags(tags);
            self.take_links();
        }
        let kept = || self.kept.iter().filter_map(|name| self.metadata.get_key_value(name));
        self.is_deleted = kept().any(|(name, value)| marks_deletion(name, value));
        let has_ttl = kept().any(|(name, _)| snake(name) == "ttl_seconds");
        let own = self.metadata.iter().filter(|(name, _)| !self.kept.contains(*name));
        let room = METADATA_BYTES.saturating_sub(own.map(bounds::size).sum());
        for name in bounds::surplus(kept(), room) {
            self.metadata.remove(&name);
            self.warnings.push(Warning::too_large(&name));
        }
        if has_ttl {
            self.warn("`ttl_seconds` is only kept as metadata".into(), "give `expires_at` instead");
        }
    }

    /// The kept names that match one of these `spellings`, in the order of the spellings.
    fn kept_as(&self, spellings: &[&str]) -> Vec<String> {
        let rank = |name: &str| spellings.iter().position(|it| names::are_same(it, name));
        let names = self.kept.iter().filter(|name| self.metadata.contains_key(*name));
        let ranked: BTreeSet<_> = names.filter_map(|name| Some((rank(name)?, name))).collect();
        ranked.into_iter().map(|(_, name)| name.clone()).collect()
    }

    /// A number becomes the text only if no string does, so `{"value": 3, "content": "Likes figs"}`
    /// takes its `content`.
    fn take_text(&mut self) {
        if self.fields.contains_key("text") {
            return;
        }
        let names = self.kept_as(&names::TEXT);
        let first = |is: fn(&Value) -> bool| names.iter().find(|name| is(&self.metadata[*name]));
        let words = first(|value| value.as_str().is_some_and(|text| !text.trim().is_empty()));
        let name = words.or_else(|| first(Value::is_number));
        if let Some(text) = name.and_then(|name| self.metadata.remove(name)) {
            self.set_json("text", &text);
        }
    }

    /// Fills these fields from kept values. A value that does not suit its field stays in the
    /// metadata, with a warning if it should have been a date.
    pub fn take_usual(&mut self, usual: &[names::Usual]) {
        for &(field, spellings) in usual {
            for name in self.kept_as(spellings) {
                let value = &self.metadata[&name];
                let Some(cell) = cell::of(value) else { continue };
                if field == "tags" {
                    let tags = cell::tags(list(&cell));
                    if !tags.iter().all(|tag| is_label(tag)) {
                        continue;
                    }
                    self.add_tags(tags);
                } else if self.fields.contains_key(field) || value.is_array() || !is_label(&cell) {
                    continue;
                } else if INSTANTS.contains(&field)
                    && let Err(reason) = date::instant(cell.trim())
                {
                    let what = format!("{} is only kept as metadata", quoted(&name));
                    self.warn(what, &format!("it {reason}"));
                    continue;
                } else {
                    self.set(field, &cell);
                }
                self.metadata.remove(&name);
            }
        }
    }

    /// Reads which rows it replaces, and which replace it.
    fn take_links(&mut self) {
        let ids = |value: &Value| -> Vec<String> {
            let ids = list(&cell::of(value).unwrap_or_default());
            ids.into_iter().filter(|id| !cell::is_placeholder(id)).collect()
        };
        // If the row's UUID was moved to the metadata, links by UUID must be resolved like foreign
        // ids.
        let own_id = self.metadata.get(links::OWN_ID).and_then(Value::as_str);
        let keeps_uuids = !own_id.is_some_and(is_uuid);
        for (field, spellings) in names::LINKS {
            let is_link = |name: &str| spellings.iter().any(|it| names::are_same(it, name));
            let found = self.metadata.iter().filter(|(name, _)| is_link(name));
            let mut found = found.map(|(name, value)| (name.clone(), ids(value)));
            let Some((name, ids)) = found.find(|(_, ids)| !ids.is_empty()) else { continue };
            self.metadata.remove(&name);
            if keeps_uuids {
                self.set_json(field, &ids.into());
            } else {
                self.keep(&format!("original_{field}"), ids);
            }
        }
        if self.metadata.get(links::SUCCESSORS).is_some_and(|named| !ids(named).is_empty()) {
            self.fields.entry("status").or_insert("superseded".into());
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
                self.keep(links::OWN_ID, cell);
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
            "sensitive" | "forgotten" | "allow_secret" => match cell.to_lowercase().as_str() {
                "true" | "yes" | "y" | "1" => Some(true.into()),
                "false" | "no" | "n" | "0" => None,
                _ => return Err("must be true or false".into()),
            },
            "metadata" => {
                check_json(cell.as_bytes()).map_err(|reason| format!("is refused: {reason}"))?;
                self.check_numbers(cell);
                match serde_json::from_str::<Value>(cell) {
                    Ok(Value::Object(members)) => members
                        .into_iter()
                        .for_each(|(name, value)| _ = self.add_metadata(name, value)),
                    _ => return Err("must be a JSON object".into()),
                }
                None
            }
            "status" => match snake(cell).as_str() {
                status if STATUSES.contains(&status) => Some(status.into()),
                // Someone's own column, such as "done", which the engine would drop.
                _ => {
                    self.keep(field, cell);
                    None
                }
            },
            _ => Some(cell.into()),
        })
    }

    fn line(&self) -> String {
        let mut fields = self.fields.clone();
        if !self.metadata.is_empty() {
            fields.insert("metadata", self.metadata.clone().into_iter().collect());
        }
        fields.into_iter().collect::<Value>().to_string()
    }

    /// The same as [`Self::row`], for an entry that may have something to warn of.
    pub fn warned_row(mut self, number: u64, warnings: &mut Warnings) -> Row {
        self.warnings.drain(..).for_each(|warning| warnings.of_a_row(number, warning));
        self.row(number)
    }

    pub fn row(mut self, number: u64) -> Row {
        if let Some(Value::Array(tags)) = self.fields.get_mut("tags")
            && tags.len() > MOST_TAGS
        {
            let more = tags.split_off(MOST_TAGS);
            self.add_metadata("more_tags".into(), more.into());
        }
        let mut line = self.line();
        let content = if self.is_deleted {
            Content::Skipped("it is marked as deleted".into())
        } else if let Some(reason) = self.refusal {
            Content::Refused(reason)
        } else if self.fields.contains_key("text") || self.fields.contains_key("forgotten") {
            let has_id = self.fields.contains_key("id");
            if let Some(identity) = self.identity.filter(|it| *it != line && !has_id) {
                // Spliced in as text, since even the spacing of its metadata affects the id.
                line.insert_str(line.len() - 1, &format!(",\"identity\":{identity}"));
            }
            Content::Line(line)
        } else {
            Content::Refused(
                "it has no text, under `text`, `content` or any other usual name".into(),
            )
        };
        Row { line: number, owner: self.owner, folder: None, content }
    }
}

/// Many programs only mark what their user deletes, and export it with the rest.
fn marks_deletion(name: &str, value: &Value) -> bool {
    let cell = value.as_str().map_or_else(|| value.to_string(), str::to_lowercase);
    match &*snake(name) {
        "deleted" | "is_deleted" => matches!(cell.trim(), "true" | "yes" | "y" | "1"),
        // Go writes "never" as the year 1.
        "deleted_at" => date::instant(cell.trim()).is_ok_and(|time| time.as_str() > "1971"),
        "status" | "state" => cell.trim() == "deleted",
        _ => false,
    }
}
