//! A file that a web page was given.

use std::io::{self, Cursor};
use std::path::Path;

pub type Bytes<'a> = Cursor<&'a [u8]>;

pub struct Snapshot {
    content: Vec<u8>,
    pub(super) magic: Vec<u8>,
}

impl Snapshot {
    pub fn of(content: Vec<u8>) -> Self {
        Self { magic: content.iter().take(super::MAGIC_BYTES).copied().collect(), content }
    }

    pub fn path(&self) -> &Path {
        Path::new("")
    }

    pub fn bytes(&self) -> io::Result<Bytes<'_>> {
        Ok(Cursor::new(&self.content))
    }
}
