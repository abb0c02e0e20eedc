//! A file on a disk. A database is copied if reading it could change it.

use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

pub type Bytes<'a> = &'a File;

pub struct Snapshot {
    file: File,
    pub(super) magic: Vec<u8>,
    /// Where SQLite can open it.
    path: PathBuf,
    /// Holds a copy of a database, where the original would not do.
    scratch: Option<TempDir>,
}

impl Snapshot {
    pub fn of(path: &Path) -> Result<Self> {
        let kind = fs::metadata(path)?;
        ensure!(!kind.is_dir(), "it is a folder; name the file inside, such as chroma.sqlite3");
        if !kind.is_file() {
            return Self::of_stream(File::open(path)?);
        }
        // SQLite keeps its logs beside the target of a link.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let mut this = Self::new(File::open(&path)?, path.clone())?;
        // Work on a copy: even reading creates files beside a write-ahead log, or rolls back a hot
        // journal.
        let has_log = this.magic.get(18) == Some(&2) || suffixed(&path, "-journal").exists();
        if this.is_database() && has_log {
            this.copy_database()?;
            for suffix in ["-wal", "-journal"] {
                match File::open(suffixed(&path, suffix)) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                    log => {
                        _ = io::copy(&mut log?, &mut File::create(suffixed(&this.path, suffix))?)?
                    }
                }
            }
        }
        Ok(this)
    }

    /// Copies a stream to a temporary file. Unless it is a database, the file has no name, so not
    /// even a kill leaves it behind.
    pub fn of_stream(mut stream: impl Read) -> Result<Self> {
        let mut copy = tempfile::tempfile()?;
        io::copy(&mut stream, &mut copy)?;
        let mut this = Self::new(copy, PathBuf::new())?;
        if this.is_database() {
            this.copy_database()?;
        }
        Ok(this)
    }

    fn new(file: File, path: PathBuf) -> io::Result<Self> {
        let mut magic = Vec::new();
        rewound(&file)?.take(super::MAGIC_BYTES as u64).read_to_end(&mut magic)?;
        Ok(Self { file, magic, path, scratch: None })
    }

    fn copy_database(&mut self) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("memorandum-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        self.path = self.scratch.insert(builder.tempdir()?).path().join("source");
        io::copy(&mut rewound(&self.file)?, &mut File::create(&self.path)?).map(drop)
    }

    pub fn database(&self) -> Result<Connection> {
        let flags = match self.scratch {
            Some(_) => OpenFlags::SQLITE_OPEN_READ_WRITE,
            None => OpenFlags::SQLITE_OPEN_READ_ONLY,
        };
        Ok(Connection::open_with_flags(&self.path, flags)?)
    }

    /// Empty for a text that came from a stream.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The raw bytes from the start. Like `text`, this rewinds the shared file.
    pub fn bytes(&self) -> io::Result<Bytes<'_>> {
        rewound(&self.file)
    }
}

fn rewound(mut file: &File) -> io::Result<&File> {
    file.rewind().map(|()| file)
}

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
