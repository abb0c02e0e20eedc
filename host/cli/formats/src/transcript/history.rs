//! The transcripts in a folder.

use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use super::{packing, recognise};
use crate::generated::GENERATED;
use crate::snapshot::Snapshot;

/// Each client's home folder, and the subfolders that hold its transcripts. The rest is not
/// searched, because plugins and checkouts there may bring other people's transcripts.
const HOMES: [(&str, &[&str]); 3] = [
    (".claude", &["projects"]),
    (".codex", &["sessions", "archived_sessions"]),
    (".gemini", &["tmp"]),
];

pub struct History {
    /// Oldest first, so that a turn is read in its own conversation before its copy in a fork.
    pub transcripts: Vec<PathBuf>,
    pub has_other_files: bool,
}

impl History {
    /// Absent if the folder holds no transcript.
    pub fn in_folder(folder: &Path) -> Option<Self> {
        let whole = folder.canonicalize().ok()?;
        let home = HOMES.iter().find(|(name, _)| whole.ends_with(name) || folder.ends_with(name));
        let roots: Vec<PathBuf> = match home {
            Some((_, inner)) => inner.iter().map(|name| folder.join(name)).collect(),
            None => vec![folder.to_owned()],
        };
        let (mut transcripts, mut unreadable) = (Vec::new(), Vec::new());
        let mut has_other_files = home.is_some();
        for root in roots.iter().filter(|root| root.is_dir()) {
            let walk = WalkDir::new(root).sort_by_file_name().into_iter();
            for entry in walk.filter_entry(|entry| entry.depth() == 0 || is_searched(entry)) {
                let path = match entry {
                    Ok(entry) if entry.path().is_dir() => continue,
                    Ok(entry) => entry.into_path(),
                    Err(error) => {
                        unreadable.extend(error.path().map(PathBuf::from));
                        continue;
                    }
                };
                if !may_be_transcript(&path) {
                    has_other_files = true;
                    continue;
                }
                match Snapshot::of(&path).and_then(|file| recognise::format(&file)) {
                    Ok(Some(_)) => transcripts.push(path),
                    Ok(None) => has_other_files = true,
                    Err(_) => unreadable.push(path),
                }
            }
        }
        if transcripts.is_empty() {
            return None;
        }
        transcripts.sort_by_cached_key(|path| path.metadata().and_then(|it| it.created()).ok());
        // Opening these fails again, and the user is then told of each.
        transcripts.append(&mut unreadable);
        Some(Self { transcripts, has_other_files })
    }
}

fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !(name.starts_with('.') || name == "subagents" || GENERATED.contains(&&*name))
}

/// Goes by the name, so that no other file is opened: clients keep their credentials nearby.
fn may_be_transcript(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_named_so = name.ends_with(".jsonl")
        || name.ends_with(".jsonl.zst")
        || (name.starts_with("session-") && name.ends_with(".json"))
        || packing::is_export(&name);
    is_named_so && path.is_file()
}
