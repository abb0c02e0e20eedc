//! Reading and replacing a file that belongs to another program.

use std::fs::{self, Permissions};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use tempfile::NamedTempFile;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub struct File {
    path: PathBuf,
    /// `None` if there is no such file yet.
    contents: Option<String>,
}

impl File {
    pub fn read(path: &Path) -> Result<Self> {
        let contents = match fs::read_to_string(path) {
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            contents => Some(contents?),
        };
        Ok(Self { path: path.to_owned(), contents })
    }

    pub fn text(&self) -> &str {
        let contents = self.contents.as_deref().unwrap_or_default();
        contents.strip_prefix(BYTE_ORDER_MARK).unwrap_or(contents)
    }

    /// Replaces the text atomically. Returns where the old file was saved, if there was one.
    pub fn replace(&self, text: &str) -> Result<Option<PathBuf>> {
        let Some(old) = &self.contents else {
            ensure!(!self.path.is_symlink(), "it is a link to a file that does not exist");
            write_atomically(&self.path, text, None)?;
            return Ok(None);
        };
        // Renaming over a link would cut it from the dotfiles repository that it points into.
        let target = fs::canonicalize(&self.path)?;
        let permissions = fs::metadata(&target)?.permissions();
        ensure!(!permissions.readonly(), "it is read-only");

        let backup = self.path.with_added_extension("memorandum-backup");
        write_atomically(&backup, old, None).context("cannot write the backup")?;
        let mark = if old.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { "" };
        write_atomically(&target, &format!("{mark}{text}"), Some(permissions))?;
        Ok(Some(backup))
    }
}

/// Without `permissions`, only the owner can read the file: these often hold credentials.
fn write_atomically(path: &Path, text: &str, permissions: Option<Permissions>) -> Result<()> {
    let folder = path.parent().context("it is not in a folder")?;
    fs::create_dir_all(folder)?;
    let mut draft = NamedTempFile::new_in(folder)?;
    draft.write_all(text.as_bytes())?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
