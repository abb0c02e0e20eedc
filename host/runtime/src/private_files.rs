//! Files and folders for their owner alone. On Windows they inherit the profile folder's rights.

use std::fs::{DirBuilder, File, OpenOptions};
use std::io;
use std::path::Path;

pub fn create_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}

/// Options that create the file for writing.
pub fn creating() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// Writes `path` atomically. The caller holds a lock on the folder, so one temporary name is
/// enough, and the next attempt overwrites whatever a kill left there.
pub fn write_whole<E: From<io::Error>>(
    path: &Path,
    fill: impl FnOnce(&mut File) -> Result<(), E>,
) -> Result<(), E> {
    path.parent().map_or(Ok(()), create_folder)?;
    let partial = path.with_file_name("partial");
    let mut file = creating().truncate(true).open(&partial)?;
    if let Err(error) = fill(&mut file) {
        std::fs::remove_file(&partial).ok();
        return Err(error);
    }
    file.sync_all()?;
    drop(file);
    Ok(std::fs::rename(partial, path)?)
}
