//! The compiled component's file in the cache, and the checksum that is kept beside it.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::private_files;

/// How many compiled files are kept, as other releases may share the cache.
const KEPT: usize = 3;
/// The size of each write. Linux caches a file in pieces as large as it was written in, and maps
/// each piece whole. With large pieces, a process holds 30 MB of code that it never runs.
const PIECE: usize = 64 << 10;
const CHECKSUM: &str = "xxh3";

/// The caller holds the cache's lock.
pub fn write(path: &Path, code: &[u8]) -> io::Result<()> {
    let checksum = xxh3_128(code).to_le_bytes();
    private_files::write_whole(&path.with_extension(CHECKSUM), |file| file.write_all(&checksum))?;
    private_files::write_whole(path, |file| {
        code.chunks(PIECE).try_for_each(|it| file.write_all(it))
    })?;
    path.parent().map(remove_oldest);
    Ok(())
}

/// Checks the file against its checksum. This reads all of it, which is too slow for every start.
pub fn is_damaged(path: &Path) -> bool {
    let Ok(file) = File::open(path) else { return false };
    let (mut reader, mut hasher) = (BufReader::with_capacity(1 << 18, file), Xxh3Default::new());
    while let Ok(chunk @ [_, ..]) = reader.fill_buf() {
        hasher.update(chunk);
        let length = chunk.len();
        reader.consume(length);
    }
    !fs::read(path.with_extension(CHECKSUM)).is_ok_and(|it| it == hasher.digest128().to_le_bytes())
}

fn remove_oldest(folder: &Path) {
    let mut files: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().collect();
    files.retain(|file| file.path().extension().is_none_or(|extension| extension != CHECKSUM));
    files
        .sort_by_key(|file| Reverse(file.metadata().and_then(|metadata| metadata.modified()).ok()));
    files.iter().skip(KEPT).for_each(|file| remove(&file.path()));
}

/// A process that has the file mapped can go on using it.
pub fn remove(path: &Path) {
    fs::remove_file(path).ok();
    fs::remove_file(path.with_extension(CHECKSUM)).ok();
}
