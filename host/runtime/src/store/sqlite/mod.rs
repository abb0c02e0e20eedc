//! One SQLite file, in WAL mode, synced at every commit.

mod connections;
mod salvage;

use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use connections::{Connections, PATIENCE, empty_log, extended_code};
use rusqlite::{Connection, OptionalExtension, Transaction, TransactionBehavior, ffi, params};

use super::backend::{
    Answer, Attempt, Backend, NEWER_RELEASE, Rewrite, Wait, key_range, wrong_key,
};
use crate::private_files;
use crate::storage::{Change, Entry, Page, Values};

/// "Memo", so that another program's database is left alone.
const APPLICATION_ID: i32 = 0x4d65_6d6f;
const VERSION: i32 = 1;
/// How long a read's commit waits for the lock.
const BRIEFLY: Duration = Duration::from_millis(100);
/// How long a commit that erases waits for readers to leave the log. The component asks again if
/// its caller is waiting for the erasure.
const A_MOMENT: Duration = Duration::from_millis(500);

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
    connections: Connections,
    fingerprint: String,
    /// This process's writers queue here, which is quicker than SQLite's sleeping and polling.
    writer: Mutex<()>,
}

impl Sqlite {
    pub fn open(path: &Path, fingerprint: String) -> Answer<Self> {
        let path = std::path::absolute(path).map_err(|error| error.to_string())?;
        if !path.exists() {
            // SQLite gives its WAL and index files the rights of this one.
            let created = (path.parent().map_or(Ok(()), private_files::create_folder))
                .and_then(|()| private_files::creating().open(&path).map(drop));
            created.map_err(|error| format!("{}: {error}", path.display()))?;
        }
        let store =
            Self { connections: Connections::new(path), fingerprint, writer: Mutex::default() };
        store.read("", |_, _| Ok(()))?;
        Ok(store)
    }

    /// Runs for each new connection, as the file may have been replaced since the last.
    fn prepare(&self, connection: &mut Connection) -> Attempt<()> {
        self.initialise(connection)?;
        if connection.query_row("SELECT erasures > scrubbed FROM settings", [], |row| row.get(0))? {
            // If this fails, as on a read-only disk, the next connection tries again.
            scrub(connection, Duration::ZERO)
                .unwrap_or_else(|cause| tracing::info!("an erasure is unfinished: {cause}"));
        }
        Ok(())
    }

    fn initialise(&self, connection: &mut Connection) -> Attempt<()> {
        if is_initialised(connection)? {
            return Ok(());
        }
        // Two processes that change the journal mode together can fail without waiting.
        let is_set = keep_trying(PATIENCE, || {
            match connection.pragma_update(None, "journal_mode", "wal") {
                Err(error)
                    if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseBusy) =>
                {
                    Ok(false)
                }
                result => Ok(result.map(|()| true)?),
            }
        })?;
        if !is_set {
            return Err("another process keeps the database busy".into());
        }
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
        let result = self.connections.with(|connection| self.prepare(connection), work);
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

    /// Commits if `work` returns true. With `erase`, it then scrubs the old bytes, waiting up to
    /// that long for readers.
    fn write(
        &self,
        namespace: &str,
        wait: Wait,
        erase: Option<Duration>,
        work: impl FnOnce(&Transaction, u64) -> Attempt<bool>,
    ) -> Answer<bool> {
        let _turn = (wait == Wait::Patiently)
            .then(|| self.writer.lock().unwrap_or_else(PoisonError::into_inner));
        self.with(|connection| {
            connection.busy_timeout(if wait == Wait::Briefly { BRIEFLY } else { PATIENCE })?;
            let transaction =
                connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            transaction.busy_timeout(PATIENCE)?;
            if !work(&transaction, self.enter(&transaction, namespace)?)? {
                return Ok(false);
            }
            if erase.is_some() {
                transaction.execute("UPDATE settings SET erasures = erasures + 1", [])?;
            }
            transaction.commit()?;
            erase.map_or(Ok(()), |patience| scrub(connection, patience))?;
            Ok(true)
        })
    }
}

fn advice(error: &(dyn std::error::Error + 'static)) -> &'static str {
    match extended_code(error).unwrap_or_default() {
        ffi::SQLITE_READONLY_DIRECTORY => {
            "; even to be read, it must be in a folder that can be written, so copy it to one"
        }
        ffi::SQLITE_FULL
        | ffi::SQLITE_IOERR_WRITE
        | ffi::SQLITE_IOERR_FSYNC
        | ffi::SQLITE_IOERR_TRUNCATE
        | ffi::SQLITE_IOERR_SHMSIZE => {
            "; the disk is probably full, or a quota or file size limit is reached. Free some space and try again"
        }
        ffi::SQLITE_BUSY => "; another program is writing to it. Close that, or let it finish",
        code if code & 0xff == ffi::SQLITE_CORRUPT => {
            "; run `memorandum maintain --verify`, or save what is left with `memorandum export`"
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
fn scrub(connection: &Connection, patience: Duration) -> Attempt<()> {
    let erasures: i64 =
        connection.query_row("SELECT erasures FROM settings", [], |row| row.get(0))?;
    // A checkpoint does not wait for one that another process is making.
    if !keep_trying(patience, || empty_log(connection, patience))? {
        return Err(
            "another program is reading the store, and holds on to its old bytes; close that"
                .into(),
        );
    }
    connection.execute("UPDATE settings SET scrubbed = max(scrubbed, ?)", [erasures])?;
    Ok(())
}

/// Returns whether it succeeded in time.
fn keep_trying(patience: Duration, mut succeeds: impl FnMut() -> Attempt<bool>) -> Attempt<bool> {
    let start = Instant::now();
    while !succeeds()? {
        if start.elapsed() >= patience {
            return Ok(false);
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(true)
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

    fn commit(&self, namespace: &str, change: &Change, wait: Wait) -> Answer<bool> {
        const DELETE: &str = "DELETE FROM entries WHERE namespace = ? AND key = ?";
        const PUT: &str = "INSERT INTO entries VALUES (?, ?, ?)
                           ON CONFLICT DO UPDATE SET value = excluded.value";
        const ADVANCE: &str = "INSERT INTO namespaces VALUES (?1, ?2, ?3)
                               ON CONFLICT DO UPDATE SET revision = ?2, next_due = ?3";
        self.write(namespace, wait, change.erase.then_some(A_MOMENT), |transaction, revision| {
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
        self.write(namespace, Wait::Patiently, Some(PATIENCE), |transaction, _| {
            transaction.execute("DELETE FROM entries WHERE namespace = ?", [namespace])?;
            Ok(transaction.execute("DELETE FROM namespaces WHERE name = ?", [namespace])? > 0)
        })
    }

    fn rekey(&self, fingerprint: &str, rewrite: Rewrite) -> Answer<()> {
        const NEXT: &str = "SELECT rowid, namespace, key, CAST(value AS BLOB) FROM entries
                            WHERE rowid > ? ORDER BY rowid LIMIT 1";
        let read = |row: &rusqlite::Row| <(i64, String, String, Vec<u8>)>::try_from(row);
        let rekeyed = self.write("", Wait::Patiently, Some(PATIENCE), |transaction, _| {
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
        self.connections.path.display().to_string()
    }

    fn release(&self) {
        self.connections.release();
    }

    fn damage(&self) -> Answer<Option<String>> {
        self.with(|connection| {
            match connection
                .query_row("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))
            {
                Err(error)
                    if error.sqlite_error_code() == Some(rusqlite::ErrorCode::DatabaseCorrupt) =>
                {
                    Ok(Some(error.to_string()))
                }
                verdict => Ok(Some(verdict?.replace('\n', " ")).filter(|verdict| verdict != "ok")),
            }
        })
    }

    fn reindex(&self) -> Answer<()> {
        let reindex = |transaction: &Transaction, _| {
            Ok(transaction.execute_batch("REINDEX").map(|()| true)?)
        };
        self.write("", Wait::Patiently, None, reindex).map(drop)
    }

    fn salvage(&self) -> Answer<Option<Arc<dyn Backend>>> {
        let salvage = salvage::Salvage::open(&self.connections.path);
        Ok(Some(Arc::new(salvage.map_err(|error| format!("{}: {error}", self.location()))?)))
    }

    fn bytes_of(&self, namespace: &str) -> Answer<u64> {
        let query =
            "SELECT coalesce(sum(length(key) + length(value)), 0) FROM entries WHERE namespace = ?";
        self.read(namespace, |transaction, _| {
            Ok(transaction
                .query_row(query, [namespace], |row| row.get::<_, i64>(0))?
                .unsigned_abs())
        })
    }

    fn bytes(&self) -> Answer<u64> {
        let query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size";
        self.read("", |transaction, _| {
            Ok(transaction.query_row(query, [], |row| row.get::<_, i64>(0))?.unsigned_abs())
        })
    }
}
