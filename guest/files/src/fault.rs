//! Why the folder could not answer, in words for a person.

use std::fmt;
use std::io::{self, ErrorKind};

use crate::system::PREFIX;

pub type Result<T> = std::result::Result<T, Fault>;

#[derive(Debug)]
pub enum Fault {
    Host { action: &'static str, path: String, error: io::Error },
    Damaged { path: String, problem: &'static str },
    OtherFormat { path: String, version: u32 },
    Encoding(postcard::Error),
}

impl Fault {
    pub(crate) fn host(action: &'static str, path: &str) -> impl Fn(io::Error) -> Self {
        move |error| Self::Host { action, path: path.to_owned(), error }
    }

    pub(crate) fn damaged(path: &str, problem: &'static str) -> Self {
        Self::Damaged { path: path.to_owned(), problem }
    }

    pub(crate) fn is_missing(&self) -> bool {
        matches!(self, Self::Host { error, .. } if error.kind() == ErrorKind::NotFound)
    }
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host { action, path, error } => {
                write!(f, "Cannot {action} {PREFIX}{path}: {}", explain(error))
            }
            Self::Damaged { path, problem } => write!(
                f,
                "The store is damaged: {PREFIX}{path} {problem}. Restore the folder from a backup"
            ),
            Self::OtherFormat { path, version } => write!(
                f,
                "{PREFIX}{path} has format {version}, which this version cannot read. \
                 Use a newer Memorandum"
            ),
            Self::Encoding(error) => write!(f, "Cannot encode an index: {error}"),
        }
    }
}

fn explain(error: &io::Error) -> String {
    let plainly = match error.kind() {
        ErrorKind::PermissionDenied => "permission denied",
        ErrorKind::ReadOnlyFilesystem => "the folder is read-only",
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => "the disk is full",
        ErrorKind::NotFound => "it is missing",
        ErrorKind::Unsupported => "this host or file system does not support that",
        _ => return error.to_string(),
    };
    plainly.into()
}
