//! Why an attempt at a call stopped.

use crate::error::{Error, ErrorCode};
use crate::host::Failure;

pub type Result<T, E = Fault> = std::result::Result<T, E>;

#[derive(Debug)]
pub enum Fault {
    /// Another writer moved the store on. The call starts again.
    Stale,
    /// The index is missing a value, or contradicts itself. It is rebuilt, and the call starts
    /// again.
    Damaged,
    Failed(Error),
}

impl Fault {
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self::Failed(Error { code, message: message.into() })
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidInput, message)
    }

    pub fn too_large(field: &str, limit: &str) -> Self {
        Self::new(ErrorCode::TooLarge, format!("`{field}` is over its limit of {limit}; send less"))
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::Unavailable, message)
    }

    pub fn internal(cause: impl std::fmt::Display) -> Self {
        Self::new(ErrorCode::Internal, cause.to_string())
    }
}

impl From<Failure> for Fault {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Conflict => Self::Stale,
            Failure::Unavailable(cause) => Self::unavailable(format!("storage failed: {cause}")),
        }
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        match fault {
            Fault::Failed(error) => error,
            Fault::Damaged => Error::new(
                ErrorCode::Unavailable,
                "the index is damaged again as soon as it is rebuilt; export the store, and check its disk",
            ),
            Fault::Stale => Error {
                code: ErrorCode::Unavailable,
                message: "other writers keep changing the store; try again".into(),
            },
        }
    }
}
