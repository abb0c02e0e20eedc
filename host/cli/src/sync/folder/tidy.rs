//! Which of a device's own files to write anew, so that they hold nothing erased and do not pile up.

use std::collections::{BTreeSet, HashSet};

use uuid::Uuid;

use super::file::{Files, Reader};
use super::key::Keys;
use crate::sync::side::IDS;

/// After this many more files, the small ones are joined.
pub const SLACK: usize = 16;
const SMALL_BYTES: usize = 512 << 10;

/// The files to rewrite, with their ids. `None` if one cannot be read, so that all must be
/// rewritten.
pub fn stale(
    own: &[&String],
    files: &Files,
    keys: &Keys,
    erased: &HashSet<String>,
    joins: bool,
) -> Option<Vec<(String, Vec<String>)>> {
    let read = |name: &String| {
        files.get(name)?.iter().find_map(|path| {
            let mut reader = Reader::open(name, path).ok()?;
            Some((reader.ids(keys).ok()?, reader.parcel_bytes()))
        })
    };
    // Every erasure looks through all the files, so read them one by one and do not hold their ids.
    let all = || own.iter().map(|name| read(name));
    let is_mostly_outdated =
        joins && is_mostly_outdated(all().flatten().flat_map(|it| it.0).collect());
    let erased: BTreeSet<Uuid> = erased.iter().filter_map(|id| id.parse().ok()).collect();
    let mut stale = Vec::new();
    for (&name, content) in own.iter().zip(all()) {
        let (ids, bytes) = content?;
        let is_small = ids.len() < IDS / 2 && bytes < SMALL_BYTES;
        if is_mostly_outdated || (joins && is_small) || ids.iter().any(|id| erased.contains(id)) {
            stale.push((name.clone(), ids.iter().map(Uuid::to_string).collect()));
        }
    }
    Some(stale)
}

fn is_mostly_outdated(copies: Vec<Uuid>) -> bool {
    copies.len() > 2 * copies.iter().collect::<HashSet<_>>().len() + IDS
}
