//! A memory as callers see it.

use std::ops::Not;

use schemars::JsonSchema;
use serde::ser::Error as _;
use serde::{Deserialize, Serialize, Serializer};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

/// The first that applies of superseded, expired (past `valid_to`) and not yet valid.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Current,
    Superseded,
    Expired,
    NotYetValid,
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Current => "current",
            Self::Superseded => "superseded",
            Self::Expired => "expired",
            Self::NotYetValid => "not_yet_valid",
        }
    }
}

/// A fact was stated so that it would be remembered. A turn was only said, in a conversation.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    Facts,
    Conversations,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Speaker {
    User,
    Assistant,
}

/// Who stored a memory, as far as its host said.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Origin {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub conversation: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub device: Option<String>,
}

/// Instants are RFC 3339, in UTC. Empty fields are left out.
#[derive(Clone, Debug, PartialEq, Serialize, JsonSchema)]
pub struct Memory {
    pub id: String,
    pub text: String,
    /// Present if it is a turn of a conversation, and not a stated fact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<Speaker>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    pub category: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_object")]
    #[schemars(with = "Option<Map<String, Value>>")]
    pub metadata: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub thread: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub stored_by: Option<Origin>,
    pub recorded_at: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub event_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_from: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub valid_to: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub supersedes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub superseded_by: Vec<String>,
    /// In the future while the successor has yet to take effect.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub superseded_at: Option<String>,
    #[serde(skip_serializing_if = "Not::not")]
    pub sensitive: bool,
    /// A standing rule, which leads the context when a conversation starts.
    #[serde(skip_serializing_if = "Not::not")]
    pub pinned: bool,
    pub status: Status,
    /// Only a part of it is given here. `get` gives the whole.
    #[serde(skip_serializing_if = "Not::not")]
    pub truncated: bool,
    /// The offset in `text` of what a search matched. Whoever shortens the text keeps that part.
    #[serde(skip)]
    pub focus: usize,
}

impl AsMut<Self> for Memory {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

fn as_object<S: Serializer>(json: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    let object = json.as_deref().map(serde_json::from_str::<&RawValue>).transpose();
    object.map_err(S::Error::custom)?.serialize(serializer)
}

/// A score to four places. Further digits are noise, and cost a model tokens.
pub fn round(score: f32) -> f64 {
    (f64::from(score) * 1e4).round() / 1e4
}

pub fn rounded<S: Serializer>(score: &f32, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_f64(round(*score))
}
