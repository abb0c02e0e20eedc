//! The JSON dumps of mem0 and mcp-memory-service.

use anyhow::Result;
use serde_json::{Map, Value};

use super::entry::{self, Entry};
use super::snapshot::Snapshot;
use super::{Each, Row, check_json, json};

const MEM0_DEFAULT_LIMIT: u64 = 20;

pub fn mem0(file: &Snapshot, each: Each, warnings: &mut Vec<String>) -> Result<()> {
    let rows = read(file, "results", each, |entry, name, value| match name {
        "id" => entry.set_json("id", &value),
        "memory" => entry.set_json("text", &value),
        "metadata" => entry.set_json("metadata", &value),
        "categories" => entry.set_json("tags", &value),
        "created_at" => entry.set_json("recorded_at", &value),
        "expiration_date" => entry.set_json("expires_at", &value),
        "user_id" => entry.set_json("namespace", &value),
        "hash" | "score" => {}
        _ => entry.keep(name, value),
    })?;
    if rows == MEM0_DEFAULT_LIMIT {
        warnings.push(format!(
            "the file has exactly {rows} memories, which is where mem0's get_all() stops by \
             default; if you have more, dump them again with a higher limit"
        ));
    }
    Ok(())
}

pub fn mcp_memory_service(file: &Snapshot, each: Each) -> Result<()> {
    read(file, "memories", each, |entry, name, value| match name {
        "content" => entry.set_json("text", &value),
        "tags" => entry.set_json("tags", &value),
        "memory_type" => entry.set_json("category", &value),
        "metadata" => entry.set_json("metadata", &value),
        "created_at" => entry.set_json("recorded_at", &value),
        // The rest describes the export, and would give a memory a new id in each one.
        _ => {}
    })?;
    Ok(())
}

/// Returns the number of rows.
fn read(file: &Snapshot, list: &str, each: Each, take: fn(&mut Entry, &str, Value)) -> Result<u64> {
    let mut rows = 0;
    let broken = json::items(file.text()?, list, &mut |number, item| {
        rows = number;
        if let Err(reason) = check_json(item.get().as_bytes()) {
            return each(Row::refused(number, reason));
        }
        let Ok(members) = serde_json::from_str::<Map<String, Value>>(item.get()) else {
            return each(Row::refused(number, "it is not a well-formed JSON object"));
        };
        let mut entry = Entry::default();
        for (name, value) in members {
            take(&mut entry, &entry::snake(&name), value);
        }
        each(entry.row(number))
    })?;
    broken.map_or(Ok(()), each)?;
    Ok(rows)
}
