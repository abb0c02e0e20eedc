//! The folder's files, while other runs change them too. Paths are relative to the folder.
//!
//! Nothing stays open between calls, so an idle instance cannot keep an erased file alive.

use std::io::ErrorKind::{self, AlreadyExists, DirectoryNotEmpty, NotFound};

use crate::fault::{Fault, Result};
use crate::system::{self, Handle, Root};

pub const ROOT: &str = ".";

/// The most bytes that one host call moves, so that a damaged length cannot exhaust memory.
const TRANSFER: usize = 4 << 20;

/// How often to start again when other runs keep changing a directory.
const ATTEMPTS: usize = 1000;

pub struct Folder(Root);

impl Folder {
    pub fn new(root: Root) -> Self {
        Self(root)
    }

    pub(crate) fn open(&self, path: &str) -> Result<File> {
        let handle = system::open(&self.0, path).map_err(Fault::host("open", path))?;
        Ok(File { handle, path: path.to_owned() })
    }

    pub(crate) fn create(&self, path: &str) -> Result<File> {
        let handle = system::create(&self.0, path).map_err(Fault::host("create", path))?;
        Ok(File { handle, path: path.to_owned() })
    }

    pub(crate) fn create_directory(&self, path: &str) -> Result<()> {
        system::create_directory(&self.0, path).map_err(Fault::host("create", path))
    }

    /// False if the name is taken, or the file has been swept away.
    pub(crate) fn link(&self, file: &str, name: &str) -> Result<bool> {
        match system::link(&self.0, file, name) {
            Err(error) if matches!(error.kind(), AlreadyExists | NotFound) => Ok(false),
            linked => linked.map(|()| true).map_err(Fault::host("make the hard link", name)),
        }
    }

    pub(crate) fn rename(&self, from: &str, to: &str) -> Result<()> {
        system::rename(&self.0, from, to).map_err(Fault::host("publish", to))
    }

    pub(crate) fn remove_file(&self, path: &str) -> Result<()> {
        match system::remove_file(&self.0, path) {
            Err(error) if error.kind() == NotFound => Ok(()),
            removed => removed.map_err(Fault::host("remove", path)),
        }
    }

    /// Removes a directory of files, beginning with those that `first` picks. Other runs may be
    /// doing the same, or adding files to it.
    pub(crate) fn remove_directory(&self, path: &str, first: fn(&str) -> bool) -> Result<()> {
        for _ in 0..ATTEMPTS {
            let mut names = match self.list(path) {
                Err(fault) if fault.is_missing() => return Ok(()),
                names => names?,
            };
            names.sort_by_key(|name| !first(name));
            for name in names {
                self.remove_file(&format!("{path}/{name}"))?;
            }
            match system::remove_directory(&self.0, path) {
                Err(error) if error.kind() == NotFound => return Ok(()),
                Err(error) if matches!(error.kind(), DirectoryNotEmpty | AlreadyExists) => {}
                removed => return removed.map_err(Fault::host("remove", path)),
            }
        }
        Err(Fault::host("remove", path)(DirectoryNotEmpty.into()))
    }

    pub(crate) fn list(&self, path: &str) -> Result<Vec<String>> {
        let listed = (0..ATTEMPTS).find_map(|_| system::list(&self.0, path).transpose());
        listed.unwrap_or(Err(ErrorKind::ResourceBusy.into())).map_err(Fault::host("list", path))
    }

    pub(crate) fn sync_directory(&self, path: &str) -> Result<()> {
        use ErrorKind::{InvalidInput, IsADirectory, PermissionDenied, Unsupported};
        /// The ways in which hosts say that they cannot sync a directory.
        const UNABLE: [ErrorKind; 4] = [Unsupported, InvalidInput, IsADirectory, PermissionDenied];
        match system::open_directory(&self.0, path).and_then(|it| system::sync(&it)) {
            Err(error) if UNABLE.contains(&error.kind()) => Ok(()),
            synced => synced.map_err(Fault::host("sync", path)),
        }
    }
}

pub struct File {
    handle: Handle,
    path: String,
}

impl File {
    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn read(&self, offset: u64, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while (bytes.len() as u64) < length {
            let done = bytes.len() as u64;
            let most = (length - done).min(TRANSFER as u64);
            let part = system::read(&self.handle, offset.saturating_add(done), most)
                .map_err(Fault::host("read", &self.path))?;
            if part.is_empty() {
                return Err(Fault::damaged(&self.path, "is cut short"));
            }
            if bytes.is_empty() {
                bytes = part;
            } else {
                bytes.extend_from_slice(&part);
            }
        }
        Ok(bytes)
    }

    pub fn write(&self, mut offset: u64, mut bytes: &[u8]) -> Result<()> {
        let fault = Fault::host("write", &self.path);
        while !bytes.is_empty() {
            let part = &bytes[..bytes.len().min(TRANSFER)];
            let written = system::write(&self.handle, offset, part).map_err(&fault)?;
            match bytes.get(written..) {
                Some(rest) if written > 0 => bytes = rest,
                _ => return Err(fault(ErrorKind::WriteZero.into())),
            }
            offset += written as u64;
        }
        Ok(())
    }

    pub fn sync(&self) -> Result<()> {
        system::sync(&self.handle).map_err(Fault::host("sync", &self.path))
    }
}
