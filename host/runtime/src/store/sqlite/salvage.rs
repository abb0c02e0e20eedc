//! Reading a damaged file row by row, without its indexes and around its bad pages.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use rusqlite::Connection;

use super::connections;
use crate::storage::{Change, Entry, Page, Values};
use crate::store::backend::{Answer, Attempt, Backend, Rewrite, Wait, key_range};

/// Give up after this many unreadable row ids in a row. It is more than one inner page of the table
/// covers.
const LONGEST_GAP: u32 = 100_000;
/// A salvaged store's revision never changes. It is not 0, which would mean an empty namespace.
const REVISION: u64 = 1;
const READ_ONLY: &str = "a salvaged store cannot be written";

pub struct Salvage {
    /// Held in one read transaction, so that the row ids stay valid.
    connection: Mutex<Connection>,
    /// Row ids by namespace and key.
    rows: BTreeMap<String, BTreeMap<String, i64>>,
    location: String,
}

impl Salvage {
    pub fn open(path: &Path) -> Attempt<Self> {
        let connection = connections::open(path, "NORMAL")?;
        connection.execute_batch("BEGIN")?;
        let mut rows = BTreeMap::<String, BTreeMap<_, _>>::new();
        let query =
            "SELECT rowid, namespace, key FROM entries NOT INDEXED WHERE rowid > ? ORDER BY rowid";
        let mut select = connection.prepare(query)?;
        let (mut last, mut gap) = (0_i64, 0);
        while gap < LONGEST_GAP {
            let mut found = select.query([last])?;
            let is_whole = loop {
                match found.next() {
                    Ok(Some(row)) => {
                        (last, gap) = (last.max(row.get(0)?), 0);
                        if let Ok((id, namespace, key)) = row.try_into() {
                            rows.entry(namespace).or_default().insert(key, id);
                        }
                    }
                    end => break end.is_ok(),
                }
            };
            if is_whole {
                break;
            }
            (last, gap) = (last.saturating_add(1), gap + 1);
        }
        drop(select);
        Ok(Self { connection: connection.into(), rows, location: path.display().to_string() })
    }

    /// A row's value. An unreadable one is empty, which the component counts as damaged.
    fn value(&self, row: i64) -> Vec<u8> {
        let connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        let select =
            connection.prepare_cached("SELECT CAST(value AS BLOB) FROM entries WHERE rowid = ?");
        select.and_then(|mut select| select.query_row([row], |row| row.get(0))).unwrap_or_default()
    }
}

impl Backend for Salvage {
    fn get(&self, namespace: &str, keys: &[String]) -> Answer<Values> {
        let value = |key| Some(self.value(*self.rows.get(namespace)?.get(key)?));
        Ok(Values { revision: REVISION, values: keys.iter().map(value).collect() })
    }

    fn scan(&self, namespace: &str, prefix: &str, after: Option<&str>, limit: u32) -> Answer<Page> {
        let (after, start, end) = key_range(prefix, after);
        let rows =
            self.rows.get(namespace).into_iter().flat_map(|rows| rows.range(start.to_owned()..));
        let entries = (rows.take_while(|(key, _)| **key < end).filter(|(key, _)| *key != after))
            .take(limit as usize)
            .map(|(key, &row)| Entry { key: key.clone(), value: self.value(row) });
        Ok(Page { revision: REVISION, entries: entries.collect() })
    }

    fn commit(&self, _: &str, _: &Change, _: Wait) -> Answer<bool> {
        Err(READ_ONLY.into())
    }

    fn namespaces(&self, due_by: Option<i64>) -> Answer<Vec<String>> {
        Ok(self.rows.keys().filter(|_| due_by.is_none()).cloned().collect())
    }

    fn erase(&self, _: &str) -> Answer<bool> {
        Err(READ_ONLY.into())
    }

    fn rekey(&self, _: &str, _: Rewrite) -> Answer<()> {
        Err(READ_ONLY.into())
    }

    fn location(&self) -> String {
        self.location.clone()
    }

    fn bytes_of(&self, _: &str) -> Answer<u64> {
        Err(READ_ONLY.into())
    }

    fn bytes(&self) -> Answer<u64> {
        std::fs::metadata(&self.location).map(|file| file.len()).map_err(|error| error.to_string())
    }
}
