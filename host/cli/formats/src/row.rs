//! What every reader gives.

use std::path::PathBuf;

use anyhow::Result;

#[derive(Debug)]
pub struct Row {
    /// The line number, from 1. In a database or a JSON array, the row number.
    pub line: u64,
    /// The user, collection or namespace that the file gives it.
    pub owner: Option<String>,
    /// For a turn, the folder in which its conversation was started, if that is known.
    pub folder: Option<PathBuf>,
    pub content: Content,
}

/// A reason never quotes a text, which might be a secret.
#[derive(Debug, PartialEq, Eq)]
pub enum Content {
    /// One native JSON line.
    Line(String),
    Skipped(String),
    Refused(String),
}

impl Row {
    pub(crate) fn unowned(line: u64, content: Content) -> Self {
        Self { line, owner: None, folder: None, content }
    }

    pub(crate) fn refused(line: u64, reason: impl Into<String>) -> Self {
        Self::unowned(line, Content::Refused(reason.into()))
    }
}

pub type Each<'a> = &'a mut dyn FnMut(Row) -> Result<()>;
