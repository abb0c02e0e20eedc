//! The schemas of the native results. They name what is always there, and allow the rest.

use serde_json::{Value, json};

fn object(properties: Value) -> Value {
    let required: Vec<&String> =
        properties.as_object().into_iter().flat_map(|fields| fields.keys()).collect();
    json!({"type": "object", "properties": properties, "required": required})
}

fn text() -> Value {
    json!({"type": "string"})
}

fn memory() -> Value {
    object(json!({"id": text(), "text": text()}))
}

fn memories() -> Value {
    json!({"type": "array", "items": memory()})
}

pub fn store() -> Value {
    let outcome = json!({"type": "string", "enum": ["stored", "duplicate", "replaced"]});
    object(json!({"outcome": outcome, "memory": memory(), "similar": memories()}))
}

pub fn results() -> Value {
    object(json!({"results": memories()}))
}

pub fn correct() -> Value {
    object(json!({"memory": memory()}))
}

pub fn get() -> Value {
    object(json!({"memory": memory(), "replaced": memories(), "replaced_by": memories()}))
}

pub fn forget() -> Value {
    object(
        json!({"deleted_ids": {"type": "array", "items": text()}, "deleted": memories(), "candidates": memories()}),
    )
}

pub fn health() -> Value {
    object(json!({"status": {"type": "string", "enum": ["ok", "degraded"]}, "version": text()}))
}
