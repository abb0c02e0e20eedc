//! A database of namespaces, encrypted with a key or not.

mod backend;
mod folder;
mod key;
mod postgres;
mod sqlite;

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use backend::{Backend, Wait};
pub use key::EncryptionKey;
pub use postgres::DatabaseUrl;

use crate::records::{Error, ErrorCode};
use crate::storage::{Change, Failure, Page, Storage, Values};

const NAMESPACE_BYTES: usize = 512;

fn unavailable(cause: String) -> Error {
    Error::new(ErrorCode::Unavailable, cause)
}

/// A store of namespaces. Any number of threads and processes may share one.
#[derive(Clone)]
pub struct Store {
    backend: Arc<dyn Backend>,
    key: Option<EncryptionKey>,
}

impl Store {
    /// Opens the file, or creates it for its owner alone. With a key, every value is encrypted.
    pub fn sqlite(path: impl AsRef<Path>, key: Option<EncryptionKey>) -> Result<Self, Error> {
        let backend = sqlite::Sqlite::open(path.as_ref(), EncryptionKey::fingerprint(key.as_ref()));
        Ok(Self { backend: Arc::new(backend.map_err(unavailable)?), key })
    }

    /// Opens a folder as the other hosts keep it, or creates it for its owner alone. It holds the
    /// namespace `default` and no other. It cannot be encrypted, so a key is refused.
    pub fn folder(path: impl AsRef<Path>, key: Option<EncryptionKey>) -> Result<Self, Error> {
        if key.is_some() {
            return Err(Error::new(ErrorCode::InvalidInput, folder::NO_KEY));
        }
        Ok(Self {
            backend: Arc::new(folder::Folder::open(path.as_ref()).map_err(unavailable)?),
            key,
        })
    }

    /// Whether any host has stored something in that folder.
    #[doc(hidden)]
    pub fn is_in_folder(path: impl AsRef<Path>) -> bool {
        folder::Folder::holds_store(path.as_ref())
    }

    /// Connects to a `postgres://` URL, and creates the tables if they are missing. What the URL
    /// leaves out comes from libpq's variables and files.
    pub fn postgres(url: &str, key: Option<EncryptionKey>) -> Result<Self, Error> {
        let backend = postgres::Postgres::open(url, EncryptionKey::fingerprint(key.as_ref()));
        Ok(Self { backend: Arc::new(backend.map_err(unavailable)?), key })
    }

    /// Storage that is bound to one namespace, which begins to exist at its first write.
    pub fn namespace(&self, name: &str) -> Result<Arc<dyn Storage>, Error> {
        if !Self::is_namespace_name(name) {
            let rule = format!(
                "a namespace's name has 1 to {NAMESPACE_BYTES} bytes, no control characters, and no space at either end"
            );
            return Err(Error::new(ErrorCode::InvalidInput, rule));
        }
        Ok(Arc::new(Namespace { store: self.clone(), name: name.into() }))
    }

    pub fn is_namespace_name(name: &str) -> bool {
        (1..=NAMESPACE_BYTES).contains(&name.len())
            && !name.contains(char::is_control)
            && name.trim() == name
    }

    pub fn namespaces(&self) -> Result<Vec<String>, Error> {
        self.backend.namespaces(None).map_err(unavailable)
    }

    /// The namespaces that wait for `maintain`: a memory has expired, or work is queued.
    pub fn namespaces_due(&self) -> Result<Vec<String>, Error> {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_micros();
        self.backend.namespaces(Some(now as i64)).map_err(unavailable)
    }

    /// Erases all of a namespace, its forgotten ids too. Returns whether there was one.
    pub fn erase_namespace(&self, name: &str) -> Result<bool, Error> {
        self.backend.erase(name).map_err(unavailable)
    }

    /// Encrypts every value with another key, or with none, all at once. Open the store again afterwards.
    pub fn change_key(self, key: Option<&EncryptionKey>) -> Result<(), Error> {
        let rewrite = |namespace: &str, name: &str, value: Vec<u8>| {
            // A value that does not decrypt stays damaged, as someone else may have put it there.
            let plain = self.decrypt(namespace, name, value);
            match key {
                Some(key) => key.encrypt(namespace, name, &plain),
                None => Ok(plain),
            }
        };
        self.backend.rekey(&EncryptionKey::fingerprint(key), &rewrite).map_err(unavailable)
    }

    /// Leaves all that is stored in the one SQLite file, and closes it until the next call. A host that
    /// runs for long calls this when it is idle, so that the file can be copied or replaced meanwhile.
    pub fn release(&self) {
        self.backend.release();
    }

    /// Reads all of a SQLite file, and says what is wrong with its pages or indexes, if anything.
    #[doc(hidden)]
    pub fn damage(&self) -> Result<Option<String>, Error> {
        self.backend.damage().map_err(unavailable)
    }

    /// Builds a SQLite file's indexes again, which mends any damage that is only in them.
    #[doc(hidden)]
    pub fn reindex(&self) -> Result<(), Error> {
        self.backend.reindex().map_err(unavailable)
    }

    /// A read-only view of this store for export, which reads what it can of a damaged file.
    #[doc(hidden)]
    pub fn salvaged(&self) -> Result<Self, Error> {
        let backend = self.backend.salvage().map_err(unavailable)?;
        Ok(Self { backend: backend.unwrap_or_else(|| self.backend.clone()), key: self.key.clone() })
    }

    pub fn is_encrypted(&self) -> bool {
        self.key.is_some()
    }

    /// The file, or the database's address without its password.
    pub fn location(&self) -> String {
        self.backend.location()
    }

    /// The size of the whole store.
    pub fn bytes(&self) -> Result<u64, Error> {
        self.backend.bytes().map_err(unavailable)
    }

    /// The size of one namespace's keys and values. This visits each of them.
    #[doc(hidden)]
    pub fn bytes_of(&self, namespace: &str) -> Result<u64, Error> {
        self.backend.bytes_of(namespace).map_err(unavailable)
    }

    /// A value that does not decrypt becomes an empty one, which the component treats as damaged.
    fn decrypt(&self, namespace: &str, name: &str, value: Vec<u8>) -> Vec<u8> {
        match &self.key {
            Some(key) => key.decrypt(namespace, name, &value).unwrap_or_default(),
            None => value,
        }
    }
}

struct Namespace {
    store: Store,
    name: String,
}

impl Storage for Namespace {
    fn get(&self, keys: &[String]) -> Result<Values, Failure> {
        let mut reply = self.store.backend.get(&self.name, keys).map_err(Failure::Unavailable)?;
        for (key, value) in keys.iter().zip(&mut reply.values) {
            *value = value.take().map(|value| self.store.decrypt(&self.name, key, value));
        }
        Ok(reply)
    }

    fn scan(&self, prefix: &str, after: Option<&str>, limit: u32) -> Result<Page, Failure> {
        let mut page = self
            .store
            .backend
            .scan(&self.name, prefix, after, limit)
            .map_err(Failure::Unavailable)?;
        for entry in &mut page.entries {
            entry.value =
                self.store.decrypt(&self.name, &entry.key, std::mem::take(&mut entry.value));
        }
        Ok(page)
    }

    fn commit(&self, change: Change) -> Result<(), Failure> {
        self.apply(change, Wait::Patiently)
    }

    fn commit_unless_busy(&self, change: Change) -> Result<(), Failure> {
        self.apply(change, Wait::Briefly)
    }
}

impl Namespace {
    fn apply(&self, mut change: Change, wait: Wait) -> Result<(), Failure> {
        if let Some(key) = &self.store.key {
            for put in &mut change.puts {
                put.value =
                    key.encrypt(&self.name, &put.key, &put.value).map_err(Failure::Unavailable)?;
            }
        }
        let applied =
            self.store.backend.commit(&self.name, &change, wait).map_err(Failure::Unavailable)?;
        applied.then_some(()).ok_or(Failure::Conflict)
    }
}
