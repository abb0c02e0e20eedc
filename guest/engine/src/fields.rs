//! All the user-written text in a record, for code that must look at every field.

use std::borrow::Cow;

use serde_json::Value;

use crate::record::Record;

/// Each piece of a record that a user wrote, with the name of its field.
pub fn fields(record: &Record) -> Vec<(&'static str, Cow<'_, str>)> {
    let Record { key, scope, source, thread, .. } = record;
    let optional = [("key", key), ("scope", scope), ("source", source), ("thread", thread)];
    let mut fields: Vec<(_, Cow<str>)> = [("text", &record.text), ("category", &record.category)]
        .into_iter()
        .chain(optional.into_iter().filter_map(|(name, value)| Some((name, value.as_ref()?))))
        .chain(record.tags.iter().map(|tag| ("tags", tag)))
        .map(|(name, value)| (name, value.into()))
        .collect();
    let origin = record.extras.origin_names().into_iter().flatten();
    fields.extend(origin.map(|name| ("stored_by", name.into())));
    if let Some(Ok(metadata)) = record.metadata.as_deref().map(serde_json::from_str) {
        // Parsing keeps only the last of two fields with one name, so the text itself counts too.
        fields.extend(record.metadata.iter().map(|json| ("metadata", json.into())));
        leaves("", &metadata, &mut |leaf| fields.push(("metadata", leaf.into())));
    }
    fields
}

/// Each scalar of a JSON value as `name: value`, with its escapes undone.
fn leaves(name: &str, value: &Value, found: &mut dyn FnMut(String)) {
    match value {
        Value::Object(fields) => {
            found(name.to_owned());
            fields.iter().for_each(|(name, value)| leaves(name, value, found));
        }
        Value::Array(items) if !items.is_empty() => {
            items
                .iter()
                .enumerate()
                .for_each(|(at, item)| leaves(if at == 0 { name } else { "" }, item, found));
        }
        Value::String(text) => found(format!("{name}: {text}")),
        scalar => found(format!("{name}: {scalar}")),
    }
}
