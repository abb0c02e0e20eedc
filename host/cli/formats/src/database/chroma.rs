//! Chroma's SQLite file, in which memorious and Memex keep their memories.
//!
//! Its queue of writes is not read, because what was forgotten is still in there.

use anyhow::{Context, Result};
use rusqlite::Connection;
use rusqlite::types::ValueRef;
use serde_json::Value;

use crate::entry::{self, Entry};
use crate::lines;
use crate::row::{Content, Each, Row};

const MEMEX_COLLECTION: &str = "cogito_memory";

// `mem0migrations` is bookkeeping of the library under Memex.
const RECORDS: &str = "
    SELECT e.id, c.name, e.embedding_id, CAST(e.created_at AS TEXT)
    FROM embeddings e
    JOIN segments s ON s.id = e.segment_id AND s.scope = 'METADATA'
    JOIN collections c ON c.id = s.collection
    WHERE c.name <> 'mem0migrations'
    ORDER BY e.id";
const ATTRIBUTES: &str = "
    SELECT key, coalesce(string_value, int_value, float_value), bool_value
    FROM embedding_metadata WHERE id = ?1 AND key NOT LIKE 'chroma:%'";
const SIZE: &str = "SELECT total(octet_length(string_value)) FROM embedding_metadata WHERE id = ?1";

pub struct Record {
    collection: String,
    id: String,
    /// When Chroma wrote the record. It is used for rows that have no time of their own.
    written_at: String,
    attributes: serde_json::Map<String, Value>,
}

pub fn read(database: &Connection, entry: fn(Record) -> Entry, each: Each) -> Result<()> {
    let mut records = database.prepare(RECORDS).context("this is not a Chroma database")?;
    let mut attributes = database.prepare(ATTRIBUTES)?;
    let mut size = database.prepare(SIZE)?;
    let mut rows = records.query([])?;
    let mut number = 0;
    while let Some(row) = rows.next()? {
        number += 1;
        let id: i64 = row.get(0)?;
        if size.query_row([id], |size| size.get::<_, f64>(0))? > lines::MOST_BYTES as f64 {
            each(Row::refused(number, lines::TOO_LONG))?;
            continue;
        }
        let mut record = Record {
            collection: row.get(1)?,
            id: row.get(2).unwrap_or_default(),
            written_at: row.get(3).unwrap_or_default(),
            attributes: serde_json::Map::new(),
        };
        let mut readable = true;
        let mut found = attributes.query([id])?;
        while let Some(found) = found.next()? {
            let value = match found.get_ref(1)? {
                ValueRef::Text(text) | ValueRef::Blob(text) => {
                    str::from_utf8(text).ok().map(Value::from)
                }
                ValueRef::Integer(whole) => Some(Value::from(whole)),
                ValueRef::Real(real) => Some(Value::from(real)),
                ValueRef::Null => Some(found.get::<_, bool>(2).map_or(Value::Null, Value::Bool)),
            };
            readable &= value.is_some();
            record.attributes.insert(found.get(0)?, value.unwrap_or_default());
        }
        let row = entry(record).row(number);

        each(if readable {
            row
        } else {
            Row { content: Content::Refused(lines::UNDECODABLE.into()), ..row }
        })?;
    }
    Ok(())
}

pub fn memorious(record: Record) -> Entry {
    let mut entry = Entry::default();
    entry.set("namespace", &record.collection);
    entry.set("recorded_at", &record.written_at);
    // memorious allows an empty value, and then the key is the whole fact.
    if let Some(key) = record.attributes.get("key") {
        entry.set_json("text", key);
    }
    for (name, value) in record.attributes {
        match name.as_str() {
            "key" => entry.set_json("key", &value),
            "value" => entry.set_json("text", &value),
            "timestamp" => entry.set_json("recorded_at", &value),
            _ => entry.keep(&name, value),
        }
    }
    entry
}

pub fn memex(record: Record) -> Entry {
    let mut entry = Entry::default();
    let user = record
        .attributes
        .get("user_id")
        .filter(|id| !id.is_null())
        .map(|id| id.as_str().map_or_else(|| id.to_string(), String::from));
    let owner = match (record.collection.as_str(), user) {
        (MEMEX_COLLECTION, Some(user)) => user,
        (collection, Some(user)) => format!("{collection}/{user}"),
        (collection, None) => collection.to_owned(),
    };
    entry.set("namespace", &owner);
    entry.set("id", &record.id);
    entry.set("recorded_at", &record.written_at);
    if let Some(created) = record.attributes.get("created_at") {
        entry.set_json("recorded_at", created);
    }
    for (name, value) in record.attributes {
        match (name.as_str(), entry::field(&name)) {
            ("data", _) => entry.set_json("text", &value),
            ("supersedes_json", _) => entry.set_json("supersedes", &value),
            ("user_id" | "hash" | "created_at", _) => {}
            (
                _,
                Some(field @ ("recorded_at" | "event_at" | "valid_from" | "valid_to" | "source")),
            ) => {
                entry.set_json(field, &value);
            }
            _ => entry.keep(&name, value),
        }
    }
    entry
}
