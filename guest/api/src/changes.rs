//! Reporting what a write did to a memory's labels, so that no change goes unnoticed.

use memorandum_engine::{Memory, StoreRequest};
use serde_json::{Map, Value, json};

const LABELS: &str =
    "key scope category tags source thread metadata event_at valid_from valid_to expires_at pinned";

/// Each field that differs, with what it `was` and what it is `now`. A side that is empty is left out.
pub fn changed(before: &Memory, after: &Memory) -> Map<String, Value> {
    let (before, after) = (json!(before), json!(after));
    let change = |field: &str| {
        let sides = [("was", &before[field]), ("now", &after[field])].into_iter();
        sides
            .filter(|(_, value)| !value.is_null())
            .map(|(side, value)| (side, value.clone()))
            .collect()
    };
    let differing = LABELS.split(' ').filter(|&field| before[field] != after[field]);
    differing.map(|field| (field.into(), change(field))).collect()
}

/// The arguments of a `store` that had no effect, because it found the duplicate `kept`.
pub fn ignored(request: &StoreRequest, kept: &Memory) -> Vec<&'static str> {
    let object = |json: &Option<String>| {
        json.as_deref()
            .and_then(|json| serde_json::from_str::<Value>(json).ok())
            .filter(|it| *it != json!({}))
    };
    let source = request.source.as_deref().map(str::trim);
    let differences = [
        ("source", source.is_some() && source != kept.source.as_deref()),
        (
            "metadata",
            object(&request.metadata).is_some_and(|it| Some(it) != object(&kept.metadata)),
        ),
        ("ttl_seconds", request.ttl_seconds > Some(0) && kept.expires_at.is_none()),
    ];
    differences.into_iter().filter(|(_, differs)| *differs).map(|(name, _)| name).collect()
}
