//! Limits and checks on what callers send. Messages never repeat a value, which might be a secret.

use std::collections::BTreeMap;

use serde_json::Value;
use serde_json::value::RawValue;

use crate::fault::{Fault, Result};
use crate::instant::Instant;
use crate::memory::Origin;
use crate::record::Validity;

pub const TEXT_BYTES: usize = 64 << 10;
const QUERY_BYTES: usize = 8 << 10;
const METADATA_BYTES: usize = 16 << 10;
const NAME_CHARS: usize = 512;
const LIST_ITEMS: usize = 64;
const RESERVED_CATEGORIES: [&str; 3] = ["pack_history", "pipeline_history", "plan_history"];

fn within_bytes(field: &str, value: &str, limit: usize) -> Result<()> {
    if value.len() > limit {
        return Err(Fault::too_large(field, &format!("{} KiB", limit >> 10)));
    }
    Ok(())
}

fn filled<'a>(field: &str, value: &'a str, limit: usize) -> Result<&'a str> {
    within_bytes(field, value, limit)?;
    if value.chars().all(|c| c.is_whitespace() || c.is_control() || "\u{200b}\u{feff}".contains(c))
    {
        return Err(Fault::invalid(format!("`{field}` is blank; give it some words")));
    }
    Ok(value)
}

pub fn text(value: &str) -> Result<&str> {
    filled("text", value, TEXT_BYTES)
}

pub fn query<'a>(field: &str, value: &'a str) -> Result<&'a str> {
    filled(field, value, QUERY_BYTES).map(str::trim)
}

/// The name, trimmed. A blank name is `None`.
pub fn name(field: &str, value: &Option<String>) -> Result<Option<String>> {
    value.as_deref().map_or(Ok(None), |value| trimmed_name(field, value))
}

fn trimmed_name(field: &str, value: &str) -> Result<Option<String>> {
    let value = value.trim();
    if value.chars().nth(NAME_CHARS).is_some() {
        return Err(Fault::too_large(field, &format!("{NAME_CHARS} characters")));
    }
    Ok((!value.is_empty()).then(|| value.to_owned()))
}

pub fn origin(Origin { client, conversation, device }: &Origin) -> Result<Origin> {
    Ok(Origin {
        client: name("client", client)?,
        conversation: name("conversation", conversation)?,
        device: name("device", device)?,
    })
}

pub fn category(value: &Option<String>) -> Result<Option<String>> {
    match name("category", value)? {
        Some(name) if RESERVED_CATEGORIES.iter().any(|r| r.eq_ignore_ascii_case(&name)) => {
            Err(Fault::invalid(format!("the category `{name}` is reserved; choose another")))
        }
        name => Ok(name),
    }
}

pub fn list<'a>(field: &str, items: &'a Option<Vec<String>>) -> Result<&'a [String]> {
    match items.as_deref().unwrap_or_default() {
        items if items.len() > LIST_ITEMS => {
            Err(Fault::too_large(field, &format!("{LIST_ITEMS} items")))
        }
        items => Ok(items),
    }
}

/// Trimmed, without blanks and repeats.
pub fn tags(value: &Option<Vec<String>>) -> Result<Option<Vec<String>>> {
    let mut tags = Vec::new();
    for tag in list("tags", value)? {
        tags.extend(trimmed_name("tags", tag)?.filter(|tag| !tags.contains(tag)));
    }
    Ok(value.is_some().then_some(tags))
}

/// The object's own text, so that key order and long numbers survive, but on one line.
pub fn metadata(value: Option<&str>) -> Result<Option<String>> {
    let Some(json) = value else { return Ok(None) };
    within_bytes("metadata", json, METADATA_BYTES)?;
    match serde_json::from_str(json) {
        Ok(Value::Object(fields)) if fields.is_empty() => Ok(None),
        // In valid JSON, a raw line break can only be spacing.
        Ok(Value::Object(_)) => Ok(Some(json.trim().replace(['\n', '\r'], " "))),
        _ => Err(Fault::invalid("`metadata` must be a JSON object, nested less than 128 deep")),
    }
}

/// The fields of both objects. Where they share a name, the second wins.
pub fn merged_metadata(first: Option<String>, second: Option<String>) -> Result<Option<String>> {
    let (Some(a), Some(b)) = (&first, &second) else { return Ok(first.or(second)) };
    let fields =
        |json| serde_json::from_str::<BTreeMap<String, &RawValue>>(json).unwrap_or_default();
    let both: BTreeMap<_, _> = fields(a).into_iter().chain(fields(b)).collect();
    metadata(Some(&serde_json::to_string(&both).map_err(Fault::internal)?))
}

pub fn instant(field: &str, value: &Option<String>) -> Result<Option<Instant>> {
    let Some(text) = value.as_deref().filter(|text| !text.trim().is_empty()) else {
        return Ok(None);
    };
    Instant::parse(text).map(Some).ok_or_else(|| {
        Fault::invalid(format!(
            "`{field}` is not an instant; write it like 2026-02-10 or 2026-02-10T09:30:00Z"
        ))
    })
}

/// A bound that is not given is taken from `default`.
pub fn validity(from: &Option<String>, to: &Option<String>, default: Validity) -> Result<Validity> {
    let from = instant("valid_from", from)?.or(default.from);
    let to = instant("valid_to", to)?.or(default.to);
    match from.zip(to) {
        Some((from, to)) if from >= to => Err(Fault::invalid(format!(
            "the window from {from} to {to} is empty: it includes `valid_from` and excludes \
             `valid_to`, so for one whole day set `valid_to` to the day after"
        ))),
        _ => Ok(Validity { from, to }),
    }
}

/// 0 means no expiry.
pub fn expiry(ttl_seconds: u64, now: Instant) -> Result<Option<Instant>> {
    if ttl_seconds == 0 {
        return Ok(None);
    }
    let expiry = i64::try_from(ttl_seconds).ok().and_then(|seconds| now.plus_seconds(seconds));
    expiry
        .map(Some)
        .ok_or_else(|| Fault::invalid("`ttl_seconds` ends after the year 9999; leave it out"))
}

pub fn limit(field: &str, value: Option<u32>, default: u32) -> Result<usize> {
    match value.unwrap_or(default) {
        limit @ 1..=100 => Ok(limit as usize),
        _ => Err(Fault::invalid(format!("`{field}` must be from 1 to 100"))),
    }
}
