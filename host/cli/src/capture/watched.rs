//! The transcripts that hooks have named, and how far each has been read: files in the cache.
//!
//! They hold paths and ids, and nothing that was said. Without them a transcript is only read again.

use std::collections::HashSet;
use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::settings::Settings;

/// A conversation that no hook has named for this long is taken to be over.
const KEPT: Duration = Duration::from_secs(30 * 24 * 3600);
const NOTE: &str = "json";
const IDS: &str = "ids";
const SPARED: &str = "spared";
const STAMP: &str = "stamp";

/// The folder of watched transcripts for one store and namespace.
pub struct Watched(PathBuf);

/// What the hook knew when it named a transcript. These settings apply whichever client's hook
/// triggers the next reading.
#[derive(Serialize, Deserialize)]
pub struct Transcript {
    pub path: PathBuf,
    pub folder: Option<PathBuf>,
    pub scope: Option<String>,
    pub ttl: Option<u64>,
    #[serde(skip)]
    note: PathBuf,
}

fn hashed(name: impl AsRef<[u8]>) -> String {
    hex::encode(&Sha256::digest(name)[..16])
}

impl Watched {
    fn folder(settings: &Settings) -> Result<PathBuf> {
        let store = match settings.database()? {
            Some(url) => url.identity(),
            None => std::path::absolute(settings.store_path()?.components().as_path())?
                .display()
                .to_string(),
        };
        let name = hashed(format!("{store}\n{}", settings.namespace));
        Ok(settings.setup().cache.join("captures").join(name))
    }

    /// `None` if no hook has ever named a transcript.
    pub fn existing(settings: &Settings) -> Result<Option<Self>> {
        Ok(Some(Self::folder(settings)?).filter(|folder| folder.is_dir()).map(Self))
    }

    pub fn of(settings: &Settings) -> Result<Self> {
        let folder = Self::folder(settings)?;
        let mut builder = fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(&folder)?;
        Ok(Self(folder))
    }

    pub fn add(
        &self,
        path: &Path,
        folder: Option<PathBuf>,
        scope: Option<String>,
        ttl: Option<u64>,
    ) -> Result<()> {
        let note = self.0.join(hashed(path.as_os_str().as_encoded_bytes())).with_extension(NOTE);
        // Keep the first folder, since an agent may `cd` out of the project that it started in.
        let folder = Transcript::read(&note).and_then(|known| known.folder).or(folder);
        let transcript = Transcript { path: path.into(), folder, scope, ttl, note };
        let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
        file.write_all(&serde_json::to_vec(&transcript)?)?;
        Ok(file.persist(transcript.note).map(drop)?)
    }

    /// Stops watching the transcripts in this folder.
    pub fn drop_within(&self, folder: &Path) -> io::Result<()> {
        let (_lock, real) = (self.lock()?, folder.canonicalize().unwrap_or(folder.into()));
        let all = fs::read_dir(&self.0)?.flatten().filter_map(|it| Transcript::read(&it.path()));
        let mut within = all.filter(|it| it.path.starts_with(folder) || it.path.starts_with(&real));
        within.try_for_each(|transcript| fs::remove_file(transcript.note))
    }

    /// The ids of the turns that were said while capture was off. A fork has copies of them.
    pub fn spared(&self) -> HashSet<String> {
        read_ids(&self.0.with_extension(SPARED))
    }

    pub fn note_spared(&self, ids: &[String]) -> io::Result<()> {
        append_ids(&self.0.with_extension(SPARED), ids)
    }

    /// Waits until no other process is reading the transcripts. Dropping the file releases the
    /// lock.
    pub fn lock(&self) -> io::Result<File> {
        let file = File::create(self.0.with_extension("lock"))?;
        file.lock().map(|()| file)
    }

    /// The transcripts that changed since they were last read, each with its size and time as a
    /// stamp. Also deletes the notes on those older than [`KEPT`].
    pub fn changed(&self) -> io::Result<Vec<(Transcript, String)>> {
        let mut changed = Vec::new();
        for entry in fs::read_dir(&self.0)?.flatten() {
            let (path, note) = (entry.path(), entry.path().with_extension(NOTE));
            let age =
                |file: &Path| file.metadata().and_then(|it| it.modified()).ok()?.elapsed().ok();
            if age(&note).or_else(|| age(&path)).is_some_and(|age| age > KEPT) {
                fs::remove_file(&path).ok();
            } else if let Some(transcript) = Transcript::read(&path).filter(|_| path == note) {
                let last = fs::read_to_string(note.with_extension(STAMP)).ok();
                let stamp = transcript.stamp().filter(|stamp| Some(stamp) != last.as_ref());
                changed.extend(stamp.map(|stamp| (transcript, stamp)));
            }
        }
        Ok(changed)
    }
}

impl Transcript {
    fn read(note: &Path) -> Option<Self> {
        Some(Self { note: note.into(), ..serde_json::from_slice(&fs::read(note).ok()?).ok()? })
    }

    fn stamp(&self) -> Option<String> {
        let file = self.path.metadata().ok().filter(fs::Metadata::is_file)?;
        let modified = file.modified().ok()?.duration_since(SystemTime::UNIX_EPOCH).ok()?;
        Some(format!("{} {}", file.len(), modified.as_nanos()))
    }

    /// The ids of the turns that have been dealt with.
    pub fn done(&self) -> HashSet<String> {
        read_ids(&self.note.with_extension(IDS))
    }

    pub fn note_done(&self, ids: &[String], stamp: &str) -> io::Result<()> {
        append_ids(&self.note.with_extension(IDS), ids)?;
        fs::write(self.note.with_extension(STAMP), stamp)
    }
}

fn read_ids(path: &Path) -> HashSet<String> {
    fs::read_to_string(path).unwrap_or_default().lines().map(String::from).collect()
}

fn append_ids(path: &Path, ids: &[String]) -> io::Result<()> {
    let lines: String = ids.iter().map(|id| format!("\n{id}")).collect();
    OpenOptions::new().create(true).append(true).open(path)?.write_all(lines.as_bytes())
}
