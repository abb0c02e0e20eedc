//! Rows of mem0 and mcp-memory-service.

use serde_json::{Map, Value};

use super::entry::Entry;
use super::names::snake;
use super::warnings::Warnings;
use super::{cell, date, links};

pub const MEM0_TEXT: &str = "memory";
pub const SERVICE_TEXT: &str = "content";
const MEM0_DEFAULT_LIMIT: u64 = 20;

pub fn mem0(members: Map<String, Value>) -> Entry {
    let (mut entry, mut rest, mut last_day) = (Entry::default(), Vec::new(), None);
    for (name, value) in members {
        match &*snake(&name) {
            "id" => entry.set_json("id", &value),
            MEM0_TEXT => entry.set_json("text", &value),
            "metadata" => entry.set_json("metadata", &value),
            "categories" => entry.set_json("tags", &value),
            "created_at" => entry.set_json("recorded_at", &value),
            "expiration_date" => {
                entry.set_json("expires_at", &value);
                last_day = cell::of(&value).and_then(|day| date::end(day.trim()).ok());
            }
            "user_id" => entry.set_json("namespace", &value),
            "hash" | "score" => rest.push((name, value)),
            name => entry.keep(name, value),
        }
    }
    entry.identify();
    // mem0 shows a memory through that day, and then hides it but keeps it.
    entry.unset("expires_at");
    entry.set("valid_to", &last_day.unwrap_or_default());
    rest.into_iter().for_each(|(name, value)| entry.keep(&name, value));
    entry
}

pub fn warn_of_mem0_limit(rows: u64, warnings: &mut Warnings) {
    if rows == MEM0_DEFAULT_LIMIT {
        warnings.of_the_file(format!(
            "the file has exactly {rows} memories, which is where mem0's get_all() stops by \
             default; if you have more, dump them again with a higher limit"
        ));
    }
}

pub fn mcp_memory_service(members: Map<String, Value>) -> Entry {
    let (mut entry, mut rest) = (Entry::default(), Vec::new());
    for (name, value) in members {
        match &*snake(&name) {
            SERVICE_TEXT => entry.set_json("text", &value),
            "tags" => entry.set_json("tags", &value),
            "memory_type" => entry.set_json("category", &value),
            "metadata" => entry.set_json("metadata", &value),
            "created_at" => entry.set_json("recorded_at", &value),
            "id" => rest.push((links::OWN_ID.into(), cell::of(&value).map_or(value, Value::from))),
            links::HASH => rest.push((links::HASH.into(), value)),
            _ => rest.push((name, value)),
        }
    }
    // Fix the id first: the other fields may describe the export, and so differ in each one.
    entry.identify();
    rest.into_iter().for_each(|(name, value)| entry.keep(&name, value));
    entry
}
