//! A sync through a folder. Each device writes its own changes into files of its own, and merges
//! every file that it has not seen. Merging needs no order, so files can arrive in any.

mod file;
mod key;
mod tidy;

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use file::{Files, Reader, Unreadable, device_of};
use indexmap::IndexSet;
use indicatif::ProgressBar;
use key::{Fingerprint, Keys};
use memorandum_runtime::{Error, ErrorCode};
use serde::{Deserialize, Serialize};

use super::outcome::Outcome;
use super::side::Side;

pub struct FolderOptions<'a> {
    pub dry_run: bool,
    pub full: bool,
    pub creates: bool,
    pub key: Option<&'a str>,
    pub no_encryption: bool,
    pub retire: Option<&'a str>,
}

pub struct Folder<'a> {
    pub path: &'a Path,
    /// The name that the store keeps its bookmark for this folder under.
    pub name: &'a str,
    pub device: &'a str,
    pub options: FolderOptions<'a>,
    pub bar: &'a ProgressBar,
}

/// How far this device has synced. It is kept in the store, so that a store restored from a backup
/// reads again what it has lost.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Bookmark {
    /// How far this store's changes are in the folder.
    cursor: Option<String>,
    source: String,
    /// The files that were merged, or written.
    seen: BTreeSet<String>,
    key: Option<Fingerprint>,
    /// How many files this device had when they were last tidied.
    tidied: usize,
}

/// What is to be written.
#[derive(Default)]
struct Pending {
    cursor: Option<String>,
    source: String,
    ids: IndexSet<String>,
    erased: HashSet<String>,
    renamed: bool,
    /// Files whose ids are included here, and that can be deleted once these are written.
    replaced: BTreeSet<String>,
}

impl Pending {
    fn gather(&mut self, here: &mut Side) -> Result<()> {
        loop {
            let changes = here.changes(self.cursor.as_deref(), Some(&self.source))?;
            (self.cursor, self.source) = (Some(changes.cursor), changes.source);
            self.ids.extend(changes.ids);
            self.erased.extend(changes.erased);
            self.renamed |= changes.renamed;
            if !changes.more {
                return Ok(());
            }
        }
    }
}

impl Folder<'_> {
    pub fn sync(&self, here: &mut Side, outcome: &mut Outcome) -> Result<()> {
        let stored = here.bookmark(self.name)?;
        let mut bookmark: Bookmark =
            stored.as_deref().and_then(|it| serde_json::from_str(it).ok()).unwrap_or_default();
        let (before, files) = (bookmark.clone(), self.files(stored.is_none(), outcome)?);
        let keys = self.keys(&bookmark, &files, outcome)?;
        let key = Some(keys.for_writing.fingerprint());
        if self.options.full || bookmark.key != key || self.has_lost_files(&bookmark, &files) {
            (bookmark.cursor, bookmark.key) = (None, key);
        }
        bookmark.seen.retain(|name| {
            files.contains_key(name) && !self.options.full && !self.is_retired(name)
        });
        if stored.is_none() {
            // Commit once, because a store gives no lasting cursor before its first commit.
            self.save(here, &bookmark)?;
        }
        // Gather before reading, so that a device that starts afresh does not write back all that
        // it reads.
        let mut pending = Pending {
            cursor: bookmark.cursor.clone(),
            source: bookmark.source.clone(),
            ..Pending::default()
        };
        pending.gather(here)?;
        if self.read(here, &files, &keys, &mut bookmark, &mut pending, outcome)? {
            pending.gather(here)?;
        }
        outcome.sent.forgotten =
            pending.ids.iter().filter(|id| pending.erased.contains(*id)).count();
        outcome.sent.changed = pending.ids.len() - outcome.sent.forgotten;
        if self.options.dry_run {
            return Ok(());
        }
        let replaced = self.write(here, &files, &keys, &mut bookmark, pending)?;
        if bookmark != before {
            self.save(here, &bookmark)?;
        }
        // Delete last. After a kill, the next run treats any leftovers as files that it has not
        // seen.
        let own = files.iter().filter(|(name, _)| self.is_own(name));
        let left = own.flat_map(|(name, copies)| {
            copies.iter().filter(|it| replaced.contains(name) || file::is_unfinished(it))
        });
        for path in left {
            fs::remove_file(path).with_context(|| format!("cannot delete {}", path.display()))?;
        }
        Ok(())
    }

    fn files(&self, is_first: bool, outcome: &mut Outcome) -> Result<Files> {
        if !self.path.exists() {
            let absent =
                Error::new(ErrorCode::NotFound, format!("{} is not there", self.path.display()));
            ensure!(self.options.creates && (is_first || self.options.full), absent);
            if self.options.dry_run {
                return Ok(Files::new());
            }
            fs::create_dir_all(self.path)
                .with_context(|| format!("cannot create {}", self.path.display()))?;
            outcome.notes.push("There was no folder there, so that is a new one.".into());
        }
        let files = file::list(self.path)
            .with_context(|| format!("cannot read {}", self.path.display()))?;
        let is_there =
            self.options.retire.is_none() || files.keys().any(|name| self.is_retired(name));
        ensure!(
            is_there,
            "no file is of that device; a device's name is the 16 digits that its files start with"
        );
        Ok(files)
    }

    fn keys(&self, bookmark: &Bookmark, files: &Files, outcome: &mut Outcome) -> Result<Keys> {
        let new = || files.iter().filter(|(name, _)| !bookmark.seen.contains(*name));
        let headers =
            new().flat_map(|(name, copies)| copies.iter().map(|path| Reader::open(name, path)));
        let found: Vec<_> = headers.flatten().map(|it| it.fingerprint).collect();
        let FolderOptions { key, no_encryption, dry_run, .. } = self.options;
        let is_told = key.is_some() || no_encryption || bookmark.key.is_some() || !found.is_empty();
        ensure!(
            is_told || new().all(|(name, _)| self.is_own(name)),
            "no file of this folder can be read yet, to tell its key by: they are still arriving, damaged, or from a newer release"
        );
        let keys = Keys::choose(key, no_encryption, bookmark.key, &found)?;
        let mut note = format!("This device is {}.", self.device);
        if let Some(file) = if dry_run { None } else { keys.keep()? } {
            note += &format!(" The folder's key is in {}", file.display());
            if bookmark.key.is_none() && key.is_none() {
                note += "\nCarry that file to your next device, but not through the folder, and add --folder-key-file FILE there.";
            }
        }
        outcome.notes.push(note);
        Ok(keys)
    }

    fn is_retired(&self, name: &str) -> bool {
        Some(device_of(name)) == self.options.retire
    }

    fn is_own(&self, name: &str) -> bool {
        device_of(name) == self.device || self.is_retired(name)
    }

    /// Whether one of this device's files is gone, or all of another device's. What they held is
    /// then written again.
    fn has_lost_files(&self, bookmark: &Bookmark, files: &Files) -> bool {
        let devices: HashSet<&str> = files.keys().map(|name| device_of(name)).collect();
        let mut lost = bookmark.seen.iter().filter(|name| !files.contains_key(*name));
        lost.any(|name| self.is_own(name) || !devices.contains(device_of(name)))
    }

    /// Returns whether there was anything to merge.
    fn read(
        &self,
        here: &mut Side,
        files: &Files,
        keys: &Keys,
        bookmark: &mut Bookmark,
        pending: &mut Pending,
        outcome: &mut Outcome,
    ) -> Result<bool> {
        let (mut unread, mut has_merged) = (BTreeMap::<Unreadable, Vec<&str>>::new(), false);
        for (name, copies) in files {
            let copies = copies
                .iter()
                .filter(|path| !bookmark.seen.contains(name) && !file::is_unfinished(path));
            let contents = copies.map(|path| {
                let mut reader = Reader::open(name, path)?;
                Ok((reader.ids(keys)?, reader.parcel(keys)?))
            });
            let (ids, parcel) = match contents.reduce(Result::or) {
                Some(Ok(content)) => content,
                // A full sync writes everything again, so this unreadable file can go.
                Some(Err(_)) if self.is_own(name) && self.options.full => {
                    pending.replaced.insert(name.clone());
                    continue;
                }
                Some(Err(cause)) => {
                    unread.entry(cause).or_default().push(name);
                    continue;
                }
                None => continue,
            };
            match here.merge(Some(&parcel), &pending.source, None) {
                Ok(counts) => outcome.received += counts,
                Err(error)
                    if matches!(error.code, ErrorCode::InvalidInput | ErrorCode::TooLarge) =>
                {
                    outcome.problems.push(format!("{name}: {}", error.message));
                    continue;
                }
                Err(error) => return Err(error.into()),
            }
            self.bar.inc(ids.len() as u64);
            has_merged = true;
            if self.is_own(name) {
                pending.ids.extend(ids.iter().map(ToString::to_string));
                pending.replaced.insert(name.clone());
            } else {
                bookmark.seen.insert(name.clone());
            }
        }
        unread.into_iter().for_each(|(cause, names)| report(cause, &names, outcome));
        Ok(has_merged)
    }

    /// Returns the files that are no longer needed.
    fn write(
        &self,
        here: &mut Side,
        files: &Files,
        keys: &Keys,
        bookmark: &mut Bookmark,
        mut pending: Pending,
    ) -> Result<BTreeSet<String>> {
        let own: Vec<&String> = bookmark.seen.iter().filter(|name| self.is_own(name)).collect();
        let joins = own.len() >= bookmark.tidied + tidy::SLACK;
        let is_tidied = joins || !pending.erased.is_empty();
        let goes_on = pending.source == bookmark.source;
        let stale = goes_on.then(|| {
            if is_tidied {
                tidy::stale(&own, files, keys, &pending.erased, joins)
            } else {
                Some(Vec::new())
            }
        });
        if matches!(stale, Some(None)) {
            pending.cursor = None;
            pending.gather(here)?;
        }
        let stale = stale
            .flatten()
            .unwrap_or_else(|| own.iter().map(|&name| (name.clone(), Vec::new())).collect());
        let is_left_with_none = stale.len() == own.len();
        pending.replaced.extend(stale.iter().map(|it| it.0.clone()));
        let ids: IndexSet<String> =
            stale.into_iter().flat_map(|it| it.1).chain(pending.ids).collect();
        let ids = Vec::from_iter(ids);

        // Even with no memories, a device has a file, which tells the next device of the key.
        let (mut left, mut writes) = (&ids[..], pending.renamed || is_left_with_none);
        while writes || !left.is_empty() {
            let (parcel, packed) = here.pack(&mut left)?;
            let name = file::write(self.path, self.device, &keys.for_writing, packed, &parcel);
            bookmark
                .seen
                .insert(name.with_context(|| format!("cannot write to {}", self.path.display()))?);
            self.bar.inc(packed.len() as u64);
            writes = false;
        }
        bookmark.seen.retain(|name| !pending.replaced.contains(name));
        if joins || !goes_on {
            bookmark.tidied = bookmark.seen.iter().filter(|name| self.is_own(name)).count();
        }
        (bookmark.cursor, bookmark.source) = (pending.cursor, pending.source);
        Ok(pending.replaced)
    }

    fn save(&self, here: &mut Side, bookmark: &Bookmark) -> Result<()> {
        Ok(here
            .merge(None, &bookmark.source, Some((self.name, &serde_json::to_string(bookmark)?)))
            .map(drop)?)
    }
}

fn report(cause: Unreadable, names: &[&str], outcome: &mut Outcome) {
    let files = match names {
        [name] => format!("the file {name} is"),
        _ => format!("{} files, such as {}, are", names.len(), names[0]),
    };
    outcome.problems.push(match cause {
        Unreadable::Incomplete => return outcome.notes.push(format!("For now, {files} not all there. The next sync looks again.")),
        Unreadable::Damaged => format!("{files} damaged; the device that wrote it mends that with `memorandum sync --full`"),
        Unreadable::Newer => format!("{files} from a newer release; upgrade Memorandum here"),
        Unreadable::OtherKey => format!("{files} written with another key, or with none; give one device the other's key with --folder-key-file"),
    });
}
