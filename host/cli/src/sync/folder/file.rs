//! One file of a shared folder: a parcel, and the ids that are in it. It is written once and never changed.
//!
//! docs/sync.md has the layout.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use base64::prelude::{BASE64_STANDARD, Engine as _};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::key::{Fingerprint, Key, Keys};

const MAGIC: &[u8; 15] = b"memorandum-sync";
const VERSION: u8 = 1;
const HEADER_BYTES: usize = 36;
/// No real part is near this size, so one that claims to be larger is not read.
const PART_BYTES: usize = 8 << 20;
const EXTENSION: &str = "msync";
const UNFINISHED: &str = "writing";
const DEVICE_DIGITS: usize = 16;
const NAME_LENGTH: usize = DEVICE_DIGITS + 21;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unreadable {
    /// It may still be arriving.
    Incomplete,
    Damaged,
    Newer,
    /// The file has an unknown key, or none where this device expects one.
    OtherKey,
}

impl From<io::Error> for Unreadable {
    fn from(error: io::Error) -> Self {
        let is_arriving =
            [io::ErrorKind::UnexpectedEof, io::ErrorKind::NotFound].contains(&error.kind());
        if is_arriving { Self::Incomplete } else { Self::Damaged }
    }
}

/// Each file's name, with the paths of its copies. A file-sync service that sees a conflict makes a
/// copy with a longer name.
pub type Files = BTreeMap<String, Vec<PathBuf>>;

pub fn list(folder: &Path) -> io::Result<Files> {
    let mut files = Files::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let whole = entry.file_name().to_string_lossy().to_lowercase();
        let is_ours = |name: &&str| {
            name.bytes().enumerate().all(|(at, it)| {
                if at == DEVICE_DIGITS { it == b'-' } else { it.is_ascii_hexdigit() }
            })
        };
        if let Some(name) = whole.get(..NAME_LENGTH).filter(is_ours) {
            files.entry(name.into()).or_default().push(entry.path());
        }
    }
    Ok(files)
}

pub fn device_of(name: &str) -> &str {
    name.get(..DEVICE_DIGITS).unwrap_or(name)
}

/// Whether the file's writer was killed, or is still writing it.
pub fn is_unfinished(path: &Path) -> bool {
    path.extension().is_some_and(|it| it == UNFINISHED)
}

/// Writes a file and returns its name. The names of one device sort in the order of writing.
pub fn write(
    folder: &Path,
    device: &str,
    key: &Key,
    ids: &[String],
    parcel: &str,
) -> anyhow::Result<String> {
    let name = format!(
        "{device}-{:014x}{:06x}",
        jiff::Timestamp::now().as_microsecond().unsigned_abs(),
        getrandom::u32()? >> 8
    );
    let ids: Vec<_> =
        ids.iter().map(|id| id.parse().map(Uuid::into_bytes)).collect::<Result<_, _>>()?;
    let ids = key.seal(ids.as_flattened(), &format!("{name} ids"))?;
    let parcel = key.seal(&BASE64_STANDARD.decode(parcel)?, &format!("{name} parcel"))?;
    let lengths = [ids.len(), parcel.len()].map(|it| (it as u32).to_le_bytes());
    let header = [MAGIC, &[VERSION][..], &key.fingerprint(), lengths.as_flattened()].concat();

    let unfinished = folder.join(&name).with_extension(UNFINISHED);
    let mut file = File::create_new(&unfinished)?;
    file.write_all(&[&header, &Sha256::digest(&header)[..4], &ids, &parcel].concat())?;
    file.sync_all()?;
    fs::rename(&unfinished, unfinished.with_extension(EXTENSION))?;
    Ok(name)
}

pub struct Reader<'a> {
    name: &'a str,
    file: File,
    pub fingerprint: Fingerprint,
    lengths: [usize; 2],
}

impl<'a> Reader<'a> {
    pub fn open(name: &'a str, path: &Path) -> Result<Self, Unreadable> {
        if !path.is_file() {
            return Err(Unreadable::Incomplete);
        }
        let (mut file, mut header) = (File::open(path)?, [0; HEADER_BYTES]);
        file.read_exact(&mut header)?;
        if header.starts_with(MAGIC) && header[15] > VERSION {
            return Err(Unreadable::Newer);
        }
        let lengths =
            [24, 28].map(|at| u32::from_le_bytes(std::array::from_fn(|n| header[at + n])) as usize);
        if header[32..] != Sha256::digest(&header[..32])[..4]
            || lengths.iter().any(|&it| it > PART_BYTES)
        {
            // Some services make a file its full size first, and fill it later.
            return Err(if header == [0; HEADER_BYTES] {
                Unreadable::Incomplete
            } else {
                Unreadable::Damaged
            });
        }
        Ok(Self { name, file, fingerprint: std::array::from_fn(|at| header[16 + at]), lengths })
    }

    pub fn parcel_bytes(&self) -> usize {
        self.lengths[1]
    }

    /// Reads the ids. Call this before [`Self::parcel`], as they come first in the file.
    pub fn ids(&mut self, keys: &Keys) -> Result<Vec<Uuid>, Unreadable> {
        Ok(self.part(0, "ids", keys)?.as_chunks().0.iter().copied().map(Uuid::from_bytes).collect())
    }

    pub fn parcel(mut self, keys: &Keys) -> Result<String, Unreadable> {
        Ok(BASE64_STANDARD.encode(self.part(1, "parcel", keys)?))
    }

    fn part(&mut self, at: usize, part: &str, keys: &Keys) -> Result<Vec<u8>, Unreadable> {
        let key = keys.for_reading(self.fingerprint).ok_or(Unreadable::OtherKey)?;
        let mut sealed = vec![0; self.lengths[at]];
        self.file.read_exact(&mut sealed)?;
        key.unseal(&sealed, &format!("{} {part}", self.name)).ok_or(Unreadable::Damaged)
    }
}
