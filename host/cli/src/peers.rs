//! The peers that a store syncs with automatically. The list is kept apart from the store, so that
//! a copy of the store has no peers.

use std::fs::{self, File, TryLockError};
use std::io::{ErrorKind, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use jiff::Timestamp;
use memorandum_runtime::{DatabaseUrl, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::settings::Settings;

/// How long after a sync the next is due, if this store has not changed.
const QUIET_SECONDS: i64 = 20;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Peer {
    /// A URL or an absolute path.
    pub place: String,
    pub is_folder: bool,
    pub scope: Option<String>,
    pub namespace: Option<String>,
    pub token: Option<String>,
    pub key_file: Option<PathBuf>,
    pub receive_only: bool,
    pub last: Attempt,
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    /// In seconds since 1970.
    pub tried: i64,
    pub succeeded: Option<i64>,
    pub error: Option<String>,
    /// This store's revision before the attempt.
    pub revision: u64,
}

impl Peer {
    /// The peer's address without any password.
    pub fn shown(&self) -> String {
        if let Ok(database) = self.place.parse::<DatabaseUrl>() {
            return database.location();
        }
        let Some(mut url) = url::Url::parse(&self.place)
            .ok()
            .filter(|it| self.place.contains("://") && !it.cannot_be_a_base())
        else {
            return Path::new(&self.place).components().as_path().display().to_string();
        };
        url.set_password(None).ok();
        url.set_query(None);
        url.as_str().trim_end_matches('/').into()
    }

    pub fn is_same(&self, other: &Self) -> bool {
        (self.shown(), &self.scope, &self.namespace)
            == (other.shown(), &other.scope, &other.namespace)
    }

    /// A sync is due after a quiet period, or at once if the store changed and the last one
    /// succeeded.
    pub fn is_due(&self, revision: u64) -> bool {
        let is_recent =
            Timestamp::now().as_second().abs_diff(self.last.tried) < QUIET_SECONDS.unsigned_abs();
        !is_recent || (self.last.revision != revision && self.last.error.is_none())
    }

    fn status(&self) -> Value {
        let synced = self.last.succeeded.and_then(|it| Timestamp::from_second(it).ok());
        let mut status = json!({"peer": self.shown(), "scope": self.scope, "last_synced": synced.map(|it| it.to_string()), "error": self.last.error});
        status.as_object_mut().into_iter().for_each(|it| it.retain(|_, value| !value.is_null()));
        status
    }
}

/// Where the peers and the keys of shared folders are kept.
pub fn folder() -> Result<PathBuf> {
    let data = dirs::data_local_dir()
        .context("there is no home folder to keep the settings of sync in")?;
    Ok(data.join("memorandum").join("sync"))
}

/// Names this namespace of this store, among those of this machine.
pub fn own_name(settings: &Settings) -> Result<String> {
    let place = match settings.database()? {
        Some(url) => url.identity(),
        None => real_path(settings.store_path()?.components().as_path())?,
    };
    Ok(short_hash(&[&place, &settings.namespace]))
}

pub fn real_path(path: &Path) -> Result<String> {
    Ok(path.canonicalize().or_else(|_| std::path::absolute(path))?.display().to_string())
}

pub fn short_hash(parts: &[&str]) -> String {
    hex::encode(&Sha256::digest(parts.join("\n"))[..8])
}

fn path(settings: &Settings) -> Result<PathBuf> {
    Ok(folder()?.join(own_name(settings)?).with_extension("json"))
}

pub fn load(settings: &Settings) -> Result<Vec<Peer>> {
    let path = path(settings)?;
    match fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(Vec::new()),
        bytes => serde_json::from_slice(&bytes?)
            .with_context(|| format!("{} is damaged; delete it", path.display())),
    }
}

/// The caller must hold the [`lock`].
pub fn save(settings: &Settings, peers: &[Peer]) -> Result<()> {
    write_privately(&path(settings)?, &serde_json::to_vec_pretty(peers)?)
}

/// Writes a file atomically, readable only by its owner.
pub fn write_privately(path: &Path, bytes: &[u8]) -> Result<()> {
    let folder = path.parent().context("a file has a folder")?;
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    Ok(file.persist(path).map(drop)?)
}

/// Takes the lock for syncing this namespace. If another process has it, waits or returns `None`.
pub fn lock(settings: &Settings, waits: bool) -> Result<Option<File>> {
    fs::create_dir_all(folder()?)?;
    let file = File::create(path(settings)?.with_extension("lock"))?;
    match file.try_lock() {
        Err(TryLockError::WouldBlock) if waits => file.lock()?,
        Err(TryLockError::WouldBlock) => return Ok(None),
        _ => {}
    }
    Ok(Some(file))
}

pub fn revision(settings: &Settings, store: &Store) -> Option<u64> {
    Some(store.namespace(&settings.namespace).ok()?.get(&[]).ok()?.revision)
}

/// Whether a sync is due and no process is running one.
pub fn are_due(settings: &Settings, store: &Store) -> bool {
    let peers = load(settings).unwrap_or_default();
    let revision = peers.first().and_then(|_| revision(settings, store));
    revision.is_some_and(|revision| peers.iter().any(|peer| peer.is_due(revision)))
        && matches!(lock(settings, false), Ok(Some(_)))
}

/// For `health`.
pub fn statuses(settings: &Settings) -> Vec<Value> {
    load(settings).unwrap_or_default().iter().map(Peer::status).collect()
}
