//! A file that can be read many times without touching the original.

#[cfg_attr(target_family = "wasm", path = "in_memory.rs")]
#[cfg_attr(not(target_family = "wasm"), path = "on_disk.rs")]
mod held;

use std::io::{self, BufReader, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;
pub use held::{Bytes, Snapshot};

const HEAD_BYTES: u64 = 256 * 1024;
/// Enough to tell what kind of file it is.
const MAGIC_BYTES: usize = 20;

impl Snapshot {
    pub fn is_database(&self) -> bool {
        self.magic.starts_with(b"SQLite format 3\0")
    }

    pub fn is_zip(&self) -> bool {
        self.magic.starts_with(b"PK\x03\x04")
    }

    pub fn is_zstd(&self) -> bool {
        self.magic.starts_with(&[0x28, 0xb5, 0x2f, 0xfd])
    }

    pub fn is_marked_utf8(&self) -> bool {
        self.magic.starts_with("\u{feff}".as_bytes())
    }

    pub fn is_utf16(&self) -> bool {
        matches!(self.magic[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..])
    }

    /// The text without its byte-order mark. Bad UTF-8 is passed on, so that its row can be
    /// refused. Each call rewinds the shared file, so an earlier reader must not be used
    /// afterwards.
    pub fn text(&self) -> io::Result<BufReader<impl Read>> {
        let file = self.bytes()?;
        let text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file);
        Ok(BufReader::new(text))
    }

    /// The start of the text, for detecting its layout. It is decoded lossily, so never import from
    /// it.
    pub fn head(&self) -> io::Result<String> {
        let mut head = Vec::new();
        self.text()?.take(HEAD_BYTES).read_to_end(&mut head)?;
        Ok(String::from_utf8_lossy(&head).into_owned())
    }
}
