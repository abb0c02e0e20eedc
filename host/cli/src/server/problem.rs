//! An error as an HTTP response.

use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::{Extension, Json};
use memorandum_runtime::{Error, ErrorCode};
use serde_json::json;

use crate::api::errors;
use crate::service::Refusal;

/// What a response says of its token, for the gate to put into `WWW-Authenticate`.
#[derive(Clone)]
pub struct Challenge(pub Option<&'static str>);

pub struct Problem {
    pub status: StatusCode,
    pub code: &'static str,
    pub message: String,
    /// In seconds, if waiting helps.
    pub retry_after: Option<u64>,
}

impl Problem {
    pub fn new(status: StatusCode, code: &'static str, message: impl Into<String>) -> Self {
        let passes =
            [StatusCode::TOO_MANY_REQUESTS, StatusCode::SERVICE_UNAVAILABLE].contains(&status);
        Self { status, code, message: message.into(), retry_after: passes.then_some(1) }
    }

    pub fn too_many(message: impl Into<String>) -> Self {
        Self::new(StatusCode::TOO_MANY_REQUESTS, "unavailable", message)
    }

    pub fn invalid_token(reason: &str) -> Self {
        Self::new(StatusCode::UNAUTHORIZED, "invalid_token", reason)
    }

    pub fn insufficient_scope(needed: &str) -> Self {
        let message =
            format!("this needs a token with the scope {needed}; sign in again, and allow that");
        Self::new(StatusCode::FORBIDDEN, "insufficient_scope", message)
    }
}

impl From<Error> for Problem {
    fn from(error: Error) -> Self {
        let status = match error.code {
            ErrorCode::InvalidInput => StatusCode::BAD_REQUEST,
            ErrorCode::NotFound => StatusCode::NOT_FOUND,
            ErrorCode::AlreadySuperseded => StatusCode::CONFLICT,
            ErrorCode::SensitiveContent => StatusCode::UNPROCESSABLE_ENTITY,
            ErrorCode::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            ErrorCode::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
            ErrorCode::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        Self::new(status, errors::code(error.code), error.message)
    }
}

impl From<Refusal> for Problem {
    fn from(refusal: Refusal) -> Self {
        let message = Error::from(refusal).message;
        match refusal {
            Refusal::Overloaded => Self::too_many(message),
            Refusal::Full { .. } => {
                Self::new(StatusCode::INSUFFICIENT_STORAGE, "quota_exceeded", message)
            }
        }
    }
}

impl IntoResponse for Problem {
    fn into_response(self) -> Response {
        let challenge = match self.code {
            "missing_bearer" => Some(Challenge(None)),
            "invalid_token" | "insufficient_scope" => Some(Challenge(Some(self.code))),
            _ => None,
        };
        let retry_after = self.retry_after.map(|seconds| [(header::RETRY_AFTER, seconds)]);
        let body = Json(json!({"error": self.code, "message": self.message}));
        (self.status, retry_after, challenge.map(Extension), body).into_response()
    }
}
