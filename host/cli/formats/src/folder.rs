//! The notes in a folder, or else its transcripts.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;

use super::format::Format;
use super::generated::GENERATED;
use super::origin::Origin;
use super::source::Source;
use super::transcript::History;

const NOTES: [&str; 5] = ["md", "markdown", "mdx", "mdc", "txt"];

pub struct Found {
    /// The path within the folder, or else the file name. Files that share a name get full paths.
    pub name: String,
    /// Why it is left out, if it is.
    pub passed_over: Option<&'static str>,
    path: PathBuf,
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    Argument,
    Folder,
    /// An Obsidian vault, where a note's file name is its title.
    Vault,
}

impl Found {
    /// The files that these paths name or hold, in order, with what is left out among them.
    pub fn at(paths: &[PathBuf]) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for path in paths {
            let cannot = || format!("cannot import {}", path.display());
            let kind = path.metadata().with_context(cannot)?;
            if kind.is_dir() {
                found.extend(Self::in_folder(path).with_context(cannot)?);
            } else {
                // Each file is opened more than once, and a pipe would be empty the second time.
                ensure!(kind.is_file(), "{}: it is a pipe; import it by itself", cannot());
                let name = path.file_name().unwrap_or_default().to_string_lossy().into();
                let (path, place) = (path.clone(), Place::Argument);
                found.push(Self { name, passed_over: None, path, place });
            }
        }
        // CLAUDE.md is often a link to AGENTS.md.
        let (mut seen, mut namesakes) = (HashSet::new(), HashMap::<String, usize>::new());
        for file in found.iter_mut().filter(|file| file.passed_over.is_none()) {
            if file.path.canonicalize().is_ok_and(|path| !seen.insert(path)) {
                file.passed_over = Some("it is the same file as one before");
            } else {
                *namesakes.entry(file.name.clone()).or_default() += 1;
            }
        }
        for file in found.iter_mut().filter(|file| namesakes.get(&file.name) > Some(&1)) {
            file.name = file.path.to_string_lossy().into();
        }
        Ok(found)
    }

    fn in_folder(folder: &Path) -> Result<Vec<Self>> {
        if let Some(history) = History::in_folder(folder) {
            return Self::in_history(folder, history);
        }
        let is_in_vault =
            folder.canonicalize()?.ancestors().any(|it| it.join(".obsidian").is_dir());
        let place = if is_in_vault { Place::Vault } else { Place::Folder };
        let (mut found, mut walk) =
            (Vec::new(), WalkDir::new(folder).min_depth(1).sort_by_file_name().into_iter());
        while let Some(entry) = walk.next() {
            let (path, is_folder, passed_over) = match entry {
                Ok(entry) => {
                    (entry.path().to_owned(), entry.file_type().is_dir(), reason_to_pass(&entry))
                }
                Err(error) => {
                    (error.path().unwrap_or(folder).into(), false, Some("it cannot be read"))
                }
            };
            if is_folder && passed_over.is_none() {
                continue;
            } else if is_folder {
                walk.skip_current_dir();
            }
            found.push(Self { name: name_within(folder, &path)?, passed_over, path, place });
        }
        ensure!(
            found.iter().any(|file| file.passed_over.is_none()),
            "the folder has no Markdown or text notes; name the files inside, such as \
             chroma.sqlite3"
        );
        Ok(found)
    }

    /// A client's skills, plans and instructions are not the user's notes, so they stay out.
    fn in_history(folder: &Path, history: History) -> Result<Vec<Self>> {
        let (mut found, place) = (Vec::new(), Place::Folder);
        for path in history.transcripts {
            found.push(Self { name: name_within(folder, &path)?, passed_over: None, path, place });
        }
        if history.has_other_files {
            let name = format!("the rest of {}", folder.display());
            let passed_over =
                Some("only the folder's transcripts are read; name another file to import it");
            found.push(Self { name, passed_over, path: folder.into(), place });
        }
        Ok(found)
    }

    pub fn open(&self, format: Option<Format>) -> Result<Source> {
        let mut source = Source::open(&self.path, format)?;
        let stem = self.path.file_stem().filter(|_| self.place == Place::Vault);
        source.origin = Origin {
            name: Some(self.name.clone()),
            is_in_folder: self.place != Place::Argument,
            title: stem.map(|stem| stem.to_string_lossy().into()),
        };
        Ok(source)
    }
}

fn name_within(folder: &Path, path: &Path) -> Result<String> {
    let parts: Vec<_> =
        path.strip_prefix(folder)?.iter().map(|part| part.to_string_lossy()).collect();
    Ok(parts.join("/"))
}

fn reason_to_pass(entry: &walkdir::DirEntry) -> Option<&'static str> {
    let name = entry.file_name().to_string_lossy();
    let extension = entry.path().extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match entry.file_type().is_dir() {
        _ if name.starts_with('.') => Some("it is hidden; name it to import it"),
        true if GENERATED.contains(&&*name) => {
            Some("programs fill this folder; name it to import it")
        }
        true => None,
        false if entry.path().is_dir() => Some("it is a link to a folder; name it to import it"),
        false if name.ends_with(".excalidraw.md") => Some("it is a drawing; name it to import it"),
        false if entry.path().is_file() && NOTES.contains(&&*extension) => None,
        false => Some("it is not a Markdown or text note; name it to import it"),
    }
}
