//! Which memories a conversation has been given: a file of ids in the cache.
//!
//! Nothing here fails. Without the file, a memory is only given again.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use sha2::{Digest, Sha256};

/// A conversation that has been given nothing for this long is taken to be over.
const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
/// How many of the latest ids are read. Older memories have long left any model's context.
const MOST_IDS: usize = 2000;
const COMPACTED: &str = "compacted";

/// The conversation's file, or `None` if the client has not said which conversation it is.
pub struct Conversation(Option<PathBuf>);

impl Conversation {
    pub fn named(cache: &Path, name: Option<String>) -> Self {
        let file = |name| hex::encode(&Sha256::digest(name)[..16]);
        Self(name.map(|name| cache.join("conversations").join(file(name))))
    }

    pub fn is_known(&self) -> bool {
        self.0.is_some()
    }

    /// Whether no hook has answered since the context was last emptied.
    pub fn is_new(&self) -> bool {
        self.0.as_ref().is_none_or(|file| !file.exists())
    }

    pub fn start_again(&self) {
        self.0.iter().for_each(|file| _ = fs::remove_file(file));
    }

    /// Records the time of a compaction, as the modification time of an empty file.
    pub fn note_compaction(&self) {
        if let Some((file, folder)) = self.0.as_ref().and_then(|it| Some((it, it.parent()?))) {
            let create = |()| File::create(file.with_extension(COMPACTED));
            fs::create_dir_all(folder)
                .and_then(create)
                .and_then(|it| it.set_modified(SystemTime::now()))
                .ok();
        }
    }

    pub fn compacted_at(&self) -> Option<String> {
        let at = self.0.as_ref()?.with_extension(COMPACTED).metadata().ok()?.modified().ok()?;
        Some(jiff::Timestamp::try_from(at).ok()?.to_string())
    }

    pub fn given(&self) -> Vec<String> {
        let ids =
            self.0.as_ref().and_then(|file| fs::read_to_string(file).ok()).unwrap_or_default();
        ids.lines().rev().take(MOST_IDS).map(String::from).collect()
    }

    pub fn note<'a>(&self, ids: impl Iterator<Item = &'a str>) {
        let Some((file, folder)) = self.0.as_ref().and_then(|it| Some((it, it.parent()?))) else {
            return;
        };
        if self.is_new() {
            fs::create_dir_all(folder).and_then(|()| sweep(folder)).ok();
        }
        let lines: String = ids.map(|id| format!("{id}\n")).collect();
        let opened = OpenOptions::new().create(true).append(true).open(file);
        opened.and_then(|mut file| file.write_all(lines.as_bytes())).ok();
    }
}

fn sweep(folder: &Path) -> io::Result<()> {
    for entry in fs::read_dir(folder)?.flatten() {
        let age = entry.metadata().ok().and_then(|it| it.modified().ok()?.elapsed().ok());
        if age.is_some_and(|age| age > KEPT) {
            fs::remove_file(entry.path()).ok();
        }
    }
    Ok(())
}
