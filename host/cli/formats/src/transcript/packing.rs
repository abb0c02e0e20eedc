//! The text of a transcript that may be compressed or in a ZIP archive. None is written to disk.

use std::cell::Cell;
use std::io::{self, BufRead, BufReader, Read};

use anyhow::{Result, bail, ensure};
use ruzstd::decoding::{FrameDecoder, StreamingDecoder};
use zip::ZipArchive;

use crate::snapshot::{Bytes, Snapshot};

const MOST_BYTES: u64 = 4 << 30;
const TOO_LARGE: &str = "it expands past the limit of 4 GiB; unpack it, and import what it holds";
/// The most memory that the decoder may use for its window. `zstd -19` needs 8 MiB.
const WINDOW_BYTES: u64 = 32 << 20;
const HEAD_BYTES: u64 = 256 << 10;

/// `conversations.json`, or a piece of it such as `conversations-000.json`.
pub fn is_export(file_name: &str) -> bool {
    file_name.starts_with("conversations") && file_name.ends_with(".json")
}

/// Refuses a file whose headers already say that it expands past the limit, or cannot be unpacked.
pub fn check(file: &Snapshot) -> Result<()> {
    let stated = if file.is_zip() {
        ZipArchive::new(file.bytes()?).map_or(0, |mut archive| {
            exports(&mut archive).iter().fold(0_u64, |sum, entry| sum.saturating_add(entry.bytes))
        })
    } else if file.is_zstd() {
        frame(BufReader::new(file.bytes()?))?.decoder.content_size()
    } else {
        0
    };
    ensure!(stated <= MOST_BYTES, TOO_LARGE);
    Ok(())
}

/// The start of each text, as far as the file can be unpacked.
pub fn heads(file: &Snapshot, mut each: impl FnMut(&str)) {
    // What cannot be unpacked is not a transcript, and the other formats have their own refusals.
    let _ = read(file, |text| {
        let mut head = Vec::new();
        let outcome = text.take(HEAD_BYTES).read_to_end(&mut head);
        each(&String::from_utf8_lossy(&head));
        outcome?;
        Ok(())
    });
}

/// Gives each text in the file. Only an archive can have several.
pub fn read(file: &Snapshot, each: impl FnMut(&mut dyn Read) -> Result<()>) -> Result<()> {
    read_within(file, MOST_BYTES, each)
}

fn read_within(
    file: &Snapshot,
    most_bytes: u64,
    mut each: impl FnMut(&mut dyn Read) -> Result<()>,
) -> Result<()> {
    let left = &Cell::new(most_bytes);
    if file.is_zstd() {
        let first = frame(BufReader::new(file.bytes()?))?;
        return each(&mut Bounded { reader: Frames(Some(first)), left });
    }
    if !file.is_zip() {
        return each(&mut file.text()?);
    }
    let Ok(mut archive) = ZipArchive::new(file.bytes()?) else {
        bail!("the archive is damaged; download it again");
    };
    let entries = exports(&mut archive);
    ensure!(!entries.is_empty(), "the archive has no conversations.json that can be read");
    for entry in entries {
        let mut text = Bounded { reader: archive.by_index(entry.index)?, left };
        each(&mut text)?;
    }
    Ok(())
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Entry {
    path: String,
    index: usize,
    bytes: u64,
}

/// The archive's conversation files, sorted by name. Other files, such as pictures, are never
/// expanded, so they do not count towards the limit.
fn exports(archive: &mut ZipArchive<Bytes>) -> Vec<Entry> {
    let mut entries = Vec::new();
    for index in 0..archive.len() {
        let Some(Ok(path)) = archive.name_for_index(index) else { continue };
        let path = path.into_owned();
        if path.rsplit(['/', '\\']).next().is_some_and(is_export) {
            let bytes = archive.by_index_raw(index).map_or(0, |entry| entry.size());
            entries.push(Entry { path, index, bytes });
        }
    }
    entries.sort();
    entries
}

/// Enforces the size limit while unpacking, since a header may state no size, or a false one.
struct Bounded<'a, R> {
    reader: R,
    left: &'a Cell<u64>,
}

impl<R: Read> Read for Bounded<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.reader.read(buffer).map_err(|error| match error.raw_os_error() {
            Some(_) => error,
            None => invalid("it is damaged or cut short, and cannot be unpacked to its end"),
        })?;
        let left = self.left.get().checked_sub(count as u64);
        self.left.set(left.ok_or_else(|| invalid(TOO_LARGE))?);
        Ok(count)
    }
}

fn invalid(reason: &'static str) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, reason)
}

fn frame<R: Read>(source: R) -> io::Result<StreamingDecoder<R, FrameDecoder>> {
    StreamingDecoder::new_with_max_window_size(source, WINDOW_BYTES)
        .map_err(|_| invalid("it cannot be unpacked here; unpack it, and import what it holds"))
}

/// Zstandard frames that follow one another, as in a compressed file that was appended to.
struct Frames<R: Read>(Option<StreamingDecoder<R, FrameDecoder>>);

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(current) = &mut self.0 {
            let count = current.read(buffer)?;
            if count > 0 || buffer.is_empty() || current.get_mut().fill_buf()?.is_empty() {
                return Ok(count);
            }
            self.0 = self.0.take().map(|ended| frame(ended.into_inner())).transpose()?;
        }
        Ok(0)
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use ruzstd::encoding::{CompressionLevel, compress_to_vec};

    use super::{Snapshot, TOO_LARGE, read_within};

    #[test]
    fn the_limit_holds_while_reading_and_across_frames() {
        let frame = compress_to_vec(&[b' '; 1000][..], CompressionLevel::Fastest);
        let file = Snapshot::of_stream(&frame.repeat(3)[..]).unwrap();
        let read = |most_bytes| {
            read_within(&file, most_bytes, |text| {
                io::copy(text, &mut io::sink())?;
                Ok(())
            })
        };
        assert!(read(3000).is_ok());
        assert_eq!(read(2999).unwrap_err().to_string(), TOO_LARGE);
    }
}
