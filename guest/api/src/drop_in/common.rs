//! What the drop-in tool sets share.

use memorandum_engine::{Error, Memory, StoreRequest};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;

#[derive(Clone, Copy, Default, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Overrides {
    /// Keep a card, bank or social security number. Only if the user asks
    pub allow_sensitive: bool,
    /// Only if the user insists
    pub allow_secret: bool,
}

impl Overrides {
    pub fn storing(self, text: &str) -> StoreRequest {
        let Self { allow_sensitive, allow_secret } = self;
        StoreRequest { text: text.into(), allow_sensitive, allow_secret, ..StoreRequest::default() }
    }
}

pub fn filled<'a>(name: &str, text: &'a str) -> Result<&'a str, Error> {
    let empty = || Error::invalid(format!("`{name}` must not be empty"));
    Some(text).filter(|text| !text.trim().is_empty()).ok_or_else(empty)
}

/// A memory's name in systems that know memories only by key: its key, or else its id.
pub fn name(memory: &Memory) -> &str {
    memory.key.as_deref().unwrap_or(&memory.id)
}

/// Rewords an error for the tools that call a memory's text `value`.
pub fn about_value(error: Error) -> Error {
    Error { message: error.message.replace("`text`", "`value`"), ..error }
}

pub fn marked_if_truncated(mut shape: Value, memory: &Memory) -> Value {
    if memory.truncated {
        shape["truncated"] = true.into();
    }
    shape
}
