//! The same calls as in `wasi.rs`, to the operating system.

use std::fs::{self, File};
use std::hash::{BuildHasher, RandomState};
use std::io::{Read, Result, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};

pub use self::open as open_directory;

pub type Root = PathBuf;
pub type Handle = File;

/// What messages put before a path. The host names the folder itself.
pub const PREFIX: &str = "";

pub fn random() -> u64 {
    RandomState::new().hash_one(())
}

pub fn open(root: &Path, path: &str) -> Result<File> {
    File::open(root.join(path))
}

pub fn create(root: &Path, path: &str) -> Result<File> {
    File::create_new(root.join(path))
}

/// Only the owner may use the directory, as others may be able to read its parent.
pub fn create_directory(root: &Path, path: &str) -> Result<()> {
    let mut builder = fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(false).create(root.join(path))
}

pub fn link(root: &Path, file: &str, name: &str) -> Result<()> {
    fs::hard_link(root.join(file), root.join(name))
}

pub fn rename(root: &Path, from: &str, to: &str) -> Result<()> {
    fs::rename(root.join(from), root.join(to))
}

pub fn remove_file(root: &Path, path: &str) -> Result<()> {
    fs::remove_file(root.join(path))
}

pub fn remove_directory(root: &Path, path: &str) -> Result<()> {
    fs::remove_dir(root.join(path))
}

pub fn list(root: &Path, path: &str) -> Result<Option<Vec<String>>> {
    let entries = fs::read_dir(root.join(path))?;
    entries.map(|entry| Ok(Some(entry?.file_name().to_string_lossy().into()))).collect()
}

pub fn read(mut file: &File, offset: u64, most: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(most as usize);
    file.seek(SeekFrom::Start(offset))?;
    file.take(most).read_to_end(&mut bytes).map(|_| bytes)
}

pub fn write(mut file: &File, offset: u64, bytes: &[u8]) -> Result<usize> {
    file.seek(SeekFrom::Start(offset))?;
    file.write(bytes)
}

pub fn sync(file: &File) -> Result<()> {
    file.sync_all()
}
