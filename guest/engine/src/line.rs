//! The JSON Lines form of a memory.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::memory::{Memory, Origin, Speaker};

/// Writing leaves out what is empty.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Line {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// Makes it a turn of a conversation.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<Speaker>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub category: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tags: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metadata: Option<Box<RawValue>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_by: Option<Origin>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub recorded_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub supersedes: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_by: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sensitive: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub pinned: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub forgotten: Option<bool>,
    /// Lets it past the secret screen.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_secret: Option<bool>,
    /// Lets an identifying number past the screen, and marks the memory `sensitive` only if it has
    /// one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub allow_sensitive: Option<bool>,
    /// A line to derive the id from, instead of this one. An importer can then learn to read more
    /// fields from a file, and still recognise the memories that it imported before.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<Box<Line>>,
    /// Like `superseded_by`, for successors that have no id. Their ids are derived from these
    /// lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub successors: Option<Vec<Line>>,
}

impl Line {
    pub fn parse(json: &str) -> Result<Self> {
        let json = json.trim_start_matches('\u{feff}').trim();
        if !json.starts_with('{') {
            return Err(Fault::invalid("the line is not a JSON object"));
        }
        serde_json::from_str(json).map_err(|error| {
            // serde's messages quote the value, which might be a secret.
            let message = error.to_string();
            let unknown =
                message.strip_prefix("unknown field `").and_then(|rest| rest.split('`').next());
            Fault::invalid(match unknown {
                Some(name) if name.len() <= 24 => {
                    format!("`{name}` is not a field of a memory; move it into `metadata`")
                }
                _ if error.is_data() => format!(
                    "the field that ends at column {} is unknown, repeated or of the wrong type",
                    error.column()
                ),
                _ => format!("the JSON is broken at column {}", error.column()),
            })
        })
    }

    pub fn of_memory(memory: Memory) -> Result<Self> {
        let list = |items: Vec<String>| Some(items).filter(|items| !items.is_empty());
        Ok(Self {
            id: Some(memory.id),
            text: Some(memory.text),
            speaker: memory.speaker,
            key: memory.key,
            scope: memory.scope,
            category: Some(memory.category),
            tags: list(memory.tags),
            source: memory.source,
            metadata: memory
                .metadata
                .map(RawValue::from_string)
                .transpose()
                .map_err(Fault::internal)?,
            thread: memory.thread,
            stored_by: memory.stored_by,
            recorded_at: Some(memory.recorded_at),
            event_at: memory.event_at,
            valid_from: memory.valid_from,
            valid_to: memory.valid_to,
            expires_at: memory.expires_at,
            supersedes: list(memory.supersedes),
            superseded_by: list(memory.superseded_by),
            superseded_at: memory.superseded_at,
            sensitive: memory.sensitive.then_some(true),
            pinned: memory.pinned.then_some(true),
            status: Some(memory.status.name().into()),
            ..Self::default()
        })
    }

    pub fn of_forgotten(id: Id) -> Self {
        Self { id: Some(id.to_string()), forgotten: Some(true), ..Self::default() }
    }

    pub fn json(&self) -> Result<String> {
        serde_json::to_string(self).map_err(Fault::internal)
    }
}
