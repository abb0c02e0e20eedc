//! Errors as JSON. The host words them, because some arise before the component runs.

use memorandum_runtime::{Error, ErrorCode};
use serde_json::{Value, json};

use super::catalogue::ToolSet;

pub fn code(code: ErrorCode) -> &'static str {
    match code {
        ErrorCode::InvalidInput => "invalid_input",
        ErrorCode::NotFound => "not_found",
        ErrorCode::AlreadySuperseded => "already_superseded",
        ErrorCode::SensitiveContent => "sensitive_content",
        ErrorCode::TooLarge => "too_large",
        ErrorCode::Unavailable => "unavailable",
        ErrorCode::Internal => "internal",
    }
}

pub fn json(error: &Error) -> Value {
    json!({"error": code(error.code), "message": error.message})
}

/// An error in the form that a tool set's clients expect.
pub fn for_clients_of(set: ToolSet, error: Error) -> Value {
    match set {
        ToolSet::Native | ToolSet::Memorious => json(&error),
        ToolSet::Memex => format!("error: {}", error.message).into(),
        ToolSet::Helmdeck => {
            let code = match error.code {
                ErrorCode::NotFound => ErrorCode::NotFound,
                ErrorCode::Unavailable | ErrorCode::Internal => ErrorCode::Internal,
                _ => ErrorCode::InvalidInput,
            };
            json(&Error { code, ..error })
        }
    }
}
