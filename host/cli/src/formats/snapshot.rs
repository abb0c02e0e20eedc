//! A file that can be read many times without touching the original.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use rusqlite::{Connection, OpenFlags};
use tempfile::TempDir;

const HEAD_BYTES: u64 = 256 * 1024;

pub struct Snapshot {
    path: PathBuf,
    magic: Vec<u8>,
    /// Holds the copy, where the original would not do.
    scratch: Option<TempDir>,
}

impl Snapshot {
    pub fn of(path: &Path) -> Result<Self> {
        let kind = fs::metadata(path)?;
        ensure!(!kind.is_dir(), "it is a folder; name the file inside, such as chroma.sqlite3");
        let mut this = Self { path: path.into(), magic: Vec::new(), scratch: None };
        // A pipe can be read only once.
        if !kind.is_file() {
            this.copy(&[""])?;
        }
        File::open(&this.path)?.take(20).read_to_end(&mut this.magic)?;
        if this.is_database() && this.scratch.is_none() {
            // SQLite keeps its logs beside the target of a link.
            this.path = fs::canonicalize(path)?;
            // Even a reader of a write-ahead log creates files, and a hot journal is rolled back.
            if this.magic.get(18) == Some(&2) || suffixed(&this.path, "-journal").exists() {
                this.copy(&["", "-wal", "-journal"])?;
            }
        }
        Ok(this)
    }

    fn copy(&mut self, suffixes: &[&str]) -> io::Result<()> {
        let mut builder = tempfile::Builder::new();
        builder.prefix("memorandum-");
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let scratch = builder.tempdir()?;
        let copy = scratch.path().join("source");
        for suffix in suffixes {
            let mut original = match File::open(suffixed(&self.path, suffix)) {
                Err(error) if error.kind() == io::ErrorKind::NotFound => continue,
                original => original?,
            };
            io::copy(&mut original, &mut File::create(suffixed(&copy, suffix))?)?;
        }
        self.path = copy;
        self.scratch = Some(scratch);
        Ok(())
    }

    pub fn is_database(&self) -> bool {
        self.magic.starts_with(b"SQLite format 3\0")
    }

    pub fn is_utf16(&self) -> bool {
        matches!(self.magic[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
    }

    pub fn database(&self) -> Result<Connection> {
        let flags = match self.scratch {
            Some(_) => OpenFlags::SQLITE_OPEN_READ_WRITE,
            None => OpenFlags::SQLITE_OPEN_READ_ONLY,
        };
        Ok(Connection::open_with_flags(&self.path, flags)?)
    }

    /// Without a byte-order mark. Bad UTF-8 is passed on, so that its row can be refused.
    pub fn text(&self) -> io::Result<BufReader<Box<dyn Read>>> {
        let file = File::open(&self.path)?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Ok(BufReader::new(Box::new(text)))
    }

    /// Enough of the text to tell its layout, and not to be imported from.
    pub fn head(&self) -> io::Result<String> {
        let mut head = Vec::new();
        self.text()?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(String::from_utf8_lossy(&head).into_owned())
    }
}

fn suffixed(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}
