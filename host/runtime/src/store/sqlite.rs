//! One SQLite file, in WAL mode, synced at every commit.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, params};

use super::{Answer, Attempt, Backend, NEWER_RELEASE, Rewrite, key_range, wrong_key};
use crate::private_files;
use crate::storage::{Change, Entry, Page, Values};

/// "Memo", so that another program's database is left alone.
const APPLICATION_ID: i32 = 0x4d65_6d6f;
const VERSION: i32 = 1;
const PATIENCE: Duration = Duration::from_secs(30);

/// While `scrubbed` is behind `erasures`, the WAL may hold erased bytes.
const SCHEMA: &str = "
    CREATE TABLE settings (fingerprint TEXT NOT NULL, erasures INTEGER NOT NULL, scrubbed INTEGER NOT NULL);
    CREATE TABLE namespaces (name TEXT PRIMARY KEY, revision INTEGER NOT NULL, next_due INTEGER);
    CREATE INDEX due ON namespaces (next_due) WHERE next_due IS NOT NULL;
    CREATE TABLE entries (namespace TEXT NOT NULL, key TEXT NOT NULL, value BLOB NOT NULL, UNIQUE (namespace, key));
";

// Before 3.55, `secure_delete` leaves copies of rows in the pages that balancing rebuilds.
const _: () = assert!(rusqlite::ffi::SQLITE_VERSION_NUMBER >= 3_055_000);

pub struct Sqlite {
    path: PathBuf,
    fingerprint: String,
    idle: Mutex<Vec<Connection>>,
    /// This process's writers queue here, which is quicker than SQLite's sleeping and polling.
    writer: Mutex<()>,
}

impl Sqlite {
    pub fn open(path: &Path, fingerprint: String) -> Answer<Self> {
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        let store = Self { path, fingerprint, idle: Mutex::default(), writer: Mutex::default() };
        if !store.path.exists() {
            // SQLite gives its WAL and index files the rights of this one.
            let created = store
                .path
                .parent()
                .map_or(Ok(()), private_files::create_folder)
                .and_then(|()| private_files::creating().open(&store.path).map(drop));
            created.map_err(|error| format!("{}: {error}", store.location()))?;
        }
        store.with(|connection| store.initialise(connection))?;
        let unfinished = "SELECT erasures > scrubbed FROM settings";
        if store.read("", |transaction, _| {
            Ok(transaction.query_row(unfinished, [], |row| row.get(0))?)
        })? {
            // If this fails, as on a read-only disk, it is tried again at the next opening.
            store
                .with(scrub)
                .unwrap_or_else(|cause| tracing::warn!("an erasure is unfinished: {cause}"));
        }
        Ok(store)
    }

    fn initialise(&self, connection: &mut Connection) -> Attempt<()> {
        if is_initialised(connection)? {
            return Ok(());
        }
        // Two processes that change the journal mode together can fail without waiting.
        patiently(|| match connection.pragma_update(None, "journal_mode", "wal") {
            Err(error) if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) => {
                Ok(false)
            }
            result => Ok(result.map(|()| true)?),
        })?;
        let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
        if !is_initialised(&transaction)? {
            transaction.execute_batch(SCHEMA)?;
            transaction.execute("INSERT INTO settings VALUES (?, 0, 0)", [&self.fingerprint])?;
            transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
            transaction.pragma_update(None, "user_version", VERSION)?;
        }
        Ok(transaction.commit()?)
    }

    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> Attempt<T>) -> Answer<T> {
        let idle = || self.idle.lock().unwrap_or_else(PoisonError::into_inner);
        let reused = idle().pop();
        let result = reused.map_or_else(|| connect(&self.path), Ok).and_then(|mut connection| {
            let result = work(&mut connection)?;
            idle().push(connection);
            Ok(result)
        });
        result.map_err(|error| format!("{}: {error}{}", self.location(), advice(&*error)))
    }

    /// Checks the fingerprint, and returns the namespace's revision.
    fn enter(&self, transaction: &Transaction, namespace: &str) -> Attempt<u64> {
        let query = "SELECT fingerprint, coalesce((SELECT revision FROM namespaces WHERE name = ?), 0) FROM settings";
        let (fingerprint, revision): (String, i64) =
            transaction.prepare_cached(query)?.query_row([namespace], |row| row.try_into())?;
        if fingerprint != self.fingerprint {
            return Err(wrong_key(&fingerprint, &self.fingerprint).into());
        }
        Ok(revision.cast_unsigned())
    }

    fn read<T>(
        &self,
        namespace: &str,
        work: impl FnOnce(&Transaction, u64) -> Attempt<T>,
    ) -> Answer<T> {
        self.with(|connection| {
            let transaction = connection.transaction()?;
            work(&transaction, self.enter(&transaction, namespace)?)
        })
    }

    /// Commits if `work` returns true.
    fn write(
        &self,
        namespace: &str,
        erase: bool,
        work: impl FnOnce(&Transaction, u64) -> Attempt<bool>,
    ) -> Answer<bool> {
        let _turn = self.writer.lock().unwrap_or_else(PoisonError::into_inner);
        self.with(|connection| {
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !work(&transaction, self.enter(&transaction, namespace)?)? {
                return Ok(false);
            }
            if erase {
                transaction.execute("UPDATE settings SET erasures = erasures + 1", [])?;
            }
            transaction.commit()?;
            if erase {
                scrub(connection)?;
            }
            Ok(true)
        })
    }
}

fn connect(path: &Path) -> Attempt<Connection> {
    // A run on a read-only file leaves side files with its rights, which would keep it read-only.
    let rights = std::fs::metadata(path)?.permissions();
    for ending in ["-wal", "-shm"] {
        let mut side = path.as_os_str().to_owned();
        side.push(ending);
        if !rights.readonly()
            && std::fs::metadata(&side).is_ok_and(|file| file.permissions().readonly())
        {
            std::fs::set_permissions(side, rights.clone())?;
        }
    }
    let connection = Connection::open(path)?;
    connection.busy_timeout(PATIENCE)?;
    // `fullfsync` is what makes a sync durable on macOS. Temporary tables stay off the disk.
    connection.execute_batch(
        "PRAGMA synchronous = FULL; PRAGMA fullfsync = ON; PRAGMA secure_delete = ON;
         PRAGMA temp_store = MEMORY; PRAGMA journal_size_limit = 16777216;",
    )?;
    Ok(connection)
}

fn advice(error: &(dyn std::error::Error + 'static)) -> &'static str {
    match error.downcast_ref().and_then(rusqlite::Error::sqlite_extended_error_code) {
        Some(rusqlite::ffi::SQLITE_READONLY_DIRECTORY) => {
            "; even to be read, it must be in a folder that can be written, so copy it to one"
        }
        _ => "",
    }
}

fn is_initialised(connection: &Connection) -> Attempt<bool> {
    let query = "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
                 FROM pragma_application_id, pragma_user_version";
    match connection.query_row(query, [], |row| <(i32, i32, i64)>::try_from(row))? {
        (APPLICATION_ID, VERSION, _) => Ok(true),
        (APPLICATION_ID, ..) => Err(NEWER_RELEASE.into()),
        (0, 0, 0) => Ok(false),
        _ => {
            Err("this is another program's database; `memorandum import` may be able to read it"
                .into())
        }
    }
}

/// `secure_delete` has zeroed the erased bytes in the latest pages. This writes those over the
/// file's older copies, and empties the WAL.
fn scrub(connection: &mut Connection) -> Attempt<()> {
    let erasures: i64 =
        connection.query_row("SELECT erasures FROM settings", [], |row| row.get(0))?;
    patiently(|| {
        Ok(!connection
            .query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |busy| busy.get::<_, bool>(0))?)
    })?;
    connection.execute("UPDATE settings SET scrubbed = max(scrubbed, ?)", [erasures])?;
    Ok(())
}

fn patiently(mut succeeds: impl FnMut() -> Attempt<bool>) -> Attempt<()> {
    let start = Instant::now();
    while !succeeds()? {
        if start.elapsed() > PATIENCE {
            return Err("another process keeps the database busy".into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(())
}

impl Backend for Sqlite {
    fn get(&self, namespace: &str, keys: &[String]) -> Answer<Values> {
        self.read(namespace, |transaction, revision| {
            let mut select = transaction.prepare_cached(
                "SELECT CAST(value AS BLOB) FROM entries WHERE namespace = ? AND key = ?",
            )?;
            let values = keys
                .iter()
                .map(|key| select.query_row([namespace, key], |row| row.get(0)).optional());
            Ok(Values { revision, values: values.collect::<Result<_, _>>()? })
        })
    }

    fn scan(&self, namespace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Answer<Page> {
        let (after, start, end) = key_range(prefix, after);
        self.read(namespace, |transaction, revision| {
            let mut select = transaction.prepare_cached(
                "SELECT key, CAST(value AS BLOB) FROM entries
                 WHERE namespace = ? AND key != ? AND key >= ? AND key < ? ORDER BY key LIMIT ?",
            )?;
            let entries = select
                .query_map(params![namespace, after, start, end, limit], |row| {
                    Ok(Entry { key: row.get(0)?, value: row.get(1)? })
                })?;
            Ok(Page { revision, entries: entries.collect::<Result<_, _>>()? })
        })
    }

    fn commit(&self, namespace: &str, change: &Change) -> Answer<bool> {
        const DELETE: &str = "DELETE FROM entries WHERE namespace = ? AND key = ?";
        const PUT: &str = "INSERT INTO entries VALUES (?, ?, ?)
                           ON CONFLICT DO UPDATE SET value = excluded.value";
        const ADVANCE: &str = "INSERT INTO namespaces VALUES (?1, ?2, ?3)
                               ON CONFLICT DO UPDATE SET revision = ?2, next_due = ?3";
        self.write(namespace, change.erase, |transaction, revision| {
            if revision != change.expected {
                return Ok(false);
            }
            let mut delete = transaction.prepare_cached(DELETE)?;
            for key in &change.deletes {
                delete.execute([namespace, key])?;
            }
            let mut put = transaction.prepare_cached(PUT)?;
            for entry in &change.puts {
                put.execute(params![namespace, entry.key, entry.value])?;
            }
            let mut advance = transaction.prepare_cached(ADVANCE)?;
            advance.execute(params![namespace, change.next.cast_signed(), change.next_due])?;
            Ok(true)
        })
    }

    fn namespaces(&self, due_by: Option<i64>) -> Answer<Vec<String>> {
        let query = match due_by {
            Some(_) => {
                "SELECT name FROM namespaces INDEXED BY due WHERE next_due <= ? ORDER BY name"
            }
            None => "SELECT name FROM namespaces WHERE ? IS NULL ORDER BY name",
        };
        self.read("", |transaction, _| {
            Ok(transaction
                .prepare_cached(query)?
                .query_map([due_by], |row| row.get(0))?
                .collect::<Result<_, _>>()?)
        })
    }

    fn erase(&self, namespace: &str) -> Answer<bool> {
        self.write(namespace, true, |transaction, _| {
            transaction.execute("DELETE FROM entries WHERE namespace = ?", [namespace])?;
            Ok(transaction.execute("DELETE FROM namespaces WHERE name = ?", [namespace])? > 0)
        })
    }

    fn rekey(&self, fingerprint: &str, rewrite: Rewrite) -> Answer<()> {
        const NEXT: &str = "SELECT rowid, namespace, key, CAST(value AS BLOB) FROM entries
                            WHERE rowid > ? ORDER BY rowid LIMIT 1";
        let read = |row: &rusqlite::Row| <(i64, String, String, Vec<u8>)>::try_from(row);
        let rekeyed = self.write("", true, |transaction, _| {
            let mut next = transaction.prepare(NEXT)?;
            let mut update = transaction.prepare("UPDATE entries SET value = ? WHERE rowid = ?")?;
            let mut last = i64::MIN;
            while let Some((row, namespace, key, value)) =
                next.query_row([last], read).optional()?
            {
                update.execute(params![rewrite(&namespace, &key, value)?, row])?;
                last = row;
            }
            transaction.execute("UPDATE settings SET fingerprint = ?", [fingerprint])?;
            Ok(true)
        });
        rekeyed.map(drop)
    }

    fn location(&self) -> String {
        self.path.display().to_string()
    }

    fn bytes(&self) -> Answer<u64> {
        let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.read("", |transaction, _| {
            Ok(transaction.query_row(query, [], |row| row.get::<_, i64>(0))?.unsigned_abs())
        })
    }
}
