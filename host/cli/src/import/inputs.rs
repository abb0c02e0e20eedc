//! The files that an import's arguments stand for.

use std::io;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use memorandum_formats::{Content, Format, Found, Row, Source};

use super::tally::Origin;
use crate::failure;

pub enum Inputs {
    /// A single file. If it cannot be read, the import fails.
    One(Box<Source>),
    /// One that cannot be read is refused, and the others go on. Each is open only while it is read.
    Several(Vec<Found>, Option<Format>),
}

/// A callback that takes a row's origin, its file's format if known, and the row.
type Each<'a> = &'a mut dyn FnMut(Origin, Option<Format>, Row) -> Result<()>;

impl Inputs {
    pub fn find(paths: &[PathBuf], format: Option<Format>) -> Result<Self> {
        Ok(match paths {
            [path] if path.as_os_str() == "-" => {
                Self::One(Source::of_stream(io::stdin(), format)?.into())
            }
            [path] if !path.is_dir() => Self::One(Source::open(path, format)?.into()),
            _ => {
                let is_stdin = paths.iter().any(|path| path.as_os_str() == "-");
                ensure!(!is_stdin, "import standard input by itself");
                Self::Several(Found::at(paths)?, format)
            }
        })
    }

    /// Streams the rows, afresh on each call, and returns warnings for the user.
    pub fn read(&self, each: Each) -> Result<Vec<String>> {
        let (files, format) = match self {
            Self::One(source) => {
                let origin = |row: &Row| Origin { file: None, line: row.line };
                return source.read(&mut |row| each(origin(&row), Some(source.format()), row));
            }
            Self::Several(files, format) => (files, *format),
        };
        let mut warnings = Vec::new();
        for file in files {
            let origin = |line| Origin { file: Some(file.name.as_str().into()), line };
            let whole = |content| Row { line: 0, owner: None, folder: None, content };
            if let Some(reason) = file.passed_over {
                each(origin(0), None, whole(Content::Skipped(reason.into())))?;
                continue;
            }
            let mut is_stopped = false;
            let read = file.open(format).and_then(|source| {
                source.read(&mut |row| {
                    each(origin(row.line), Some(source.format()), row)
                        .inspect_err(|_| is_stopped = true)
                })
            });
            match read {
                Ok(own) => warnings.extend(own.iter().map(|it| format!("{}: {it}", file.name))),
                Err(error) if is_stopped => return Err(error),
                Err(error) => each(
                    origin(0),
                    None,
                    whole(Content::Refused(failure::explain(&error).message)),
                )?,
            }
        }
        Ok(warnings)
    }
}
