//! The names in the folder. Any other name at the top is left alone.
//!
//! ```text
//! generation-7/0           the base: every entry at the time of the last compaction
//! generation-7/1, 2, …     one file a commit
//! generation-7/draft-HEX   a commit being written
//! draft-8-HEX/0            the next generation being written
//! ```

use crate::fault::Result;
use crate::folder::{Folder, ROOT};
use crate::system::random;

/// The number of the base among a generation's files.
pub const BASE: u32 = 0;

pub fn generation(number: u64) -> String {
    format!("generation-{number}")
}

pub fn generation_number(name: &str) -> Option<u64> {
    name.strip_prefix("generation-")?.parse().ok()
}

pub fn table(generation_number: u64, table_number: u32) -> String {
    format!("{}/{table_number}", generation(generation_number))
}

pub fn new_commit_draft(generation_number: u64) -> String {
    format!("{}/draft-{:016x}", generation(generation_number), random())
}

pub fn is_commit_draft(name: &str) -> bool {
    name.starts_with("draft-")
}

pub fn new_generation_draft(number: u64) -> String {
    format!("draft-{number}-{:016x}", random())
}

pub fn generation_draft_number(name: &str) -> Option<u64> {
    let (number, tag) = name.strip_prefix("draft-")?.split_once('-')?;
    let ours = tag.len() == 16 && tag.bytes().all(|byte| byte.is_ascii_hexdigit());
    number.parse().ok().filter(|_| ours)
}

/// The generation that holds the store's state, or 0 if nothing was ever written.
pub fn latest_generation(folder: &Folder) -> Result<u64> {
    Ok(folder.list(ROOT)?.iter().filter_map(|name| generation_number(name)).max().unwrap_or(0))
}
