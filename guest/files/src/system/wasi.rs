//! The calls to wasi:filesystem. Every path is resolved from the one descriptor of `/data`.

use std::io::{Error, ErrorKind, Result};

use crate::bindings::wasi::filesystem::preopens;
use crate::bindings::wasi::filesystem::types::{
    Descriptor, DescriptorFlags, ErrorCode, OpenFlags, PathFlags,
};
pub use crate::bindings::wasi::random::random::get_random_u64 as random;

pub type Root = Descriptor;
pub type Handle = Descriptor;

/// What messages put before a path.
pub const PREFIX: &str = "/data/";

pub fn preopened() -> Option<Root> {
    let mut all = preopens::get_directories().into_iter();
    all.find(|(_, name)| name.trim_matches('/') == "data").map(|(descriptor, _)| descriptor)
}

fn error(code: ErrorCode) -> Error {
    let kind = match code {
        ErrorCode::NoEntry => ErrorKind::NotFound,
        ErrorCode::Exist => ErrorKind::AlreadyExists,
        ErrorCode::NotEmpty => ErrorKind::DirectoryNotEmpty,
        ErrorCode::Access | ErrorCode::NotPermitted => ErrorKind::PermissionDenied,
        ErrorCode::ReadOnly => ErrorKind::ReadOnlyFilesystem,
        ErrorCode::InsufficientSpace | ErrorCode::Quota => ErrorKind::StorageFull,
        ErrorCode::Unsupported => ErrorKind::Unsupported,
        ErrorCode::Invalid | ErrorCode::BadDescriptor => ErrorKind::InvalidInput,
        ErrorCode::IsDirectory => ErrorKind::IsADirectory,
        _ => ErrorKind::Other,
    };
    Error::new(kind, code.name())
}

fn open_as(root: &Root, path: &str, how: OpenFlags, right: DescriptorFlags) -> Result<Handle> {
    root.open_at(PathFlags::empty(), path, how, right).map_err(error)
}

pub fn open(root: &Root, path: &str) -> Result<Handle> {
    open_as(root, path, OpenFlags::empty(), DescriptorFlags::READ)
}

pub fn open_directory(root: &Root, path: &str) -> Result<Handle> {
    open_as(root, path, OpenFlags::DIRECTORY, DescriptorFlags::READ)
}

pub fn create(root: &Root, path: &str) -> Result<Handle> {
    open_as(root, path, OpenFlags::CREATE | OpenFlags::EXCLUSIVE, DescriptorFlags::WRITE)
}

pub fn create_directory(root: &Root, path: &str) -> Result<()> {
    root.create_directory_at(path).map_err(error)
}

pub fn link(root: &Root, file: &str, name: &str) -> Result<()> {
    root.link_at(PathFlags::empty(), file, root, name).map_err(error)
}

pub fn rename(root: &Root, from: &str, to: &str) -> Result<()> {
    root.rename_at(from, root, to).map_err(error)
}

pub fn remove_file(root: &Root, path: &str) -> Result<()> {
    root.unlink_file_at(path).map_err(error)
}

pub fn remove_directory(root: &Root, path: &str) -> Result<()> {
    root.remove_directory_at(path).map_err(error)
}

/// `None` if the listing must be tried again. Hosts look up each entry's type, and the entry may be
/// gone by then. Whatever replaced it could be missing from the rest of this listing.
pub fn list(root: &Root, path: &str) -> Result<Option<Vec<String>>> {
    let directory = open_directory(root, path)?;
    let names = directory.read_directory().and_then(|entries| {
        let entries = std::iter::from_fn(|| entries.read_directory_entry().transpose());
        entries.map(|entry| entry.map(|entry| entry.name)).collect()
    });
    match names {
        Err(ErrorCode::NoEntry) => Ok(None),
        names => names.map(Some).map_err(error),
    }
}

pub fn read(file: &Handle, offset: u64, most: u64) -> Result<Vec<u8>> {
    file.read(most, offset).map(|(bytes, _)| bytes).map_err(error)
}

pub fn write(file: &Handle, offset: u64, bytes: &[u8]) -> Result<usize> {
    file.write(bytes, offset).map(|written| written as usize).map_err(error)
}

pub fn sync(file: &Handle) -> Result<()> {
    file.sync().map_err(error)
}
