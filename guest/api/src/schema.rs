//! JSON Schemas, derived from the types of arguments and results.
//!
//! They are kept plain, because combinators, type arrays and formats each break some MCP client.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

const KEPT: [&str; 7] = ["$ref", "type", "enum", "items", "properties", "required", "description"];

/// The schema of an operation's arguments, with no references. It still has the `format` of each
/// integer, which [`published`] removes.
pub fn of_arguments<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let mut schema = T::json_schema(&mut settings.into_generator()).to_value();
    schema["properties"] = schema.get("properties").cloned().unwrap_or(json!({}));
    each(&mut schema, &simplify);
    schema
}

pub fn published(mut schema: Value) -> Value {
    each(&mut schema, &|schema| {
        simplify(schema);
        schema.retain(|keyword, value| match &**keyword {
            "default" => value.is_number(),
            keyword => KEPT.contains(&keyword),
        });
        // A comment's line breaks are only its wrapping.
        if let Some(Value::String(description)) = schema.get_mut("description") {
            *description = description.replace('\n', " ");
        }
    });
    schema
}

/// The schemas of results, which refer to one set of definitions.
pub struct Results(SchemaGenerator);

impl Default for Results {
    fn default() -> Self {
        Self(SchemaSettings::default().for_serialize().into_generator())
    }
}

impl Results {
    pub fn of<T: JsonSchema>(&mut self) -> Value {
        published(T::json_schema(&mut self.0).to_value())
    }

    pub fn definitions(mut self) -> Map<String, Value> {
        let definitions = self.0.take_definitions(false).into_iter();
        definitions.map(|(name, schema)| (name, published(schema))).collect()
    }
}

fn each(schema: &mut Value, change: &dyn Fn(&mut Map<String, Value>)) {
    let Value::Object(schema) = schema else { return };
    change(schema);
    if let Some(Value::Object(properties)) = schema.get_mut("properties") {
        properties.values_mut().for_each(|property| each(property, change));
    }
    schema.get_mut("items").into_iter().for_each(|items| each(items, change));
}

/// An optional field is absent and never null, and a choice is one `enum`.
fn simplify(schema: &mut Map<String, Value>) {
    if let Some(Value::Array(mut cases)) = schema.shift_remove("anyOf")
        && let Value::Object(present) = cases.remove(0)
    {
        for (keyword, value) in present {
            schema.entry(keyword).or_insert(value);
        }
    }
    if let Some(Value::Array(cases)) = schema.shift_remove("oneOf") {
        let names =
            |case: &Value| case["enum"].as_array().cloned().unwrap_or(vec![case["const"].clone()]);
        schema.insert("type".into(), "string".into());
        schema.insert("enum".into(), cases.iter().flat_map(names).collect());
    }
    if let Some(kinds @ Value::Array(_)) = schema.get_mut("type") {
        *kinds = kinds[0].take();
    }
    if let Some(Value::Array(choices)) = schema.get_mut("enum") {
        choices.retain(|choice| !choice.is_null());
    }
}
