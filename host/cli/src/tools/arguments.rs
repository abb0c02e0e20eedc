//! A tool's parameters, and reading arguments as models really send them.

use memorandum_runtime::{Error, ErrorCode};
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::Tool;

#[derive(Clone, Copy)]
pub enum Kind {
    Text,
    Integer,
    Flag,
    Texts,
    Object,
    /// A list of objects with these fields.
    Objects(&'static [Parameter]),
    Choice(&'static [&'static str]),
}

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    description: &'static str,
    required: bool,
    listed: bool,
    default: Option<i64>,
}

impl Parameter {
    pub const fn new(name: &'static str, kind: Kind, description: &'static str) -> Self {
        Self { name, kind, description, required: false, listed: true, default: None }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    /// For the command line and REST. MCP leaves it out, to spare the model's context.
    pub const fn unlisted(self) -> Self {
        Self { listed: false, ..self }
    }

    pub const fn or(self, default: i64) -> Self {
        Self { default: Some(default), ..self }
    }

    /// Plain JSON Schema: references, combinators, type arrays and formats each break some client.
    pub fn schema(parameters: &[Self], with_unlisted: bool) -> Value {
        let mut schema = json!({"type": "object", "properties": {}});
        for parameter in parameters.iter().filter(|parameter| parameter.listed || with_unlisted) {
            let mut property = match parameter.kind {
                Kind::Text => json!({"type": "string"}),
                Kind::Integer => json!({"type": "integer"}),
                Kind::Flag => json!({"type": "boolean"}),
                Kind::Texts => json!({"type": "array", "items": {"type": "string"}}),
                Kind::Object => json!({"type": "object"}),
                Kind::Objects(fields) => {
                    json!({"type": "array", "items": Self::schema(fields, with_unlisted)})
                }
                Kind::Choice(choices) => json!({"type": "string", "enum": choices}),
            };
            if !parameter.description.is_empty() {
                property["description"] = parameter.description.into();
            }
            if let Some(default) = parameter.default {
                property["default"] = default.into();
            }
            schema["properties"][parameter.name] = property;
        }
        let required: Vec<_> = parameters.iter().filter(|p| p.required).map(|p| p.name).collect();
        if !required.is_empty() {
            schema["required"] = required.into();
        }
        schema
    }
}

impl Kind {
    fn coerce(self, value: Value) -> Option<Value> {
        let embedded = |text: &str| serde_json::from_str::<Value>(text).ok();
        match (self, value) {
            (Self::Text, Value::String(text)) => Some(text.into()),
            (Self::Text, Value::Number(number)) => Some(number.to_string().into()),
            (Self::Integer, Value::Number(number)) => number
                .as_i64()
                .or(number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64))
                .map(Value::from),
            (Self::Flag, flag @ Value::Bool(_)) | (Self::Object, flag @ Value::Object(_)) => {
                Some(flag)
            }
            (Self::Flag, Value::String(text)) => {
                text.trim().to_lowercase().parse::<bool>().ok().map(Value::from)
            }
            (Self::Choice(choices), Value::String(text)) => choices
                .iter()
                .find(|choice| choice.eq_ignore_ascii_case(text.trim()))
                .map(|&choice| choice.into()),
            (Self::Texts, Value::Array(items)) => {
                items.into_iter().map(|item| Self::Text.coerce(item)).collect()
            }
            (Self::Objects(_), Value::Array(items)) => {
                items.into_iter().map(|item| Self::Object.coerce(item)).collect()
            }
            (Self::Texts, Value::String(text)) => match embedded(&text) {
                Some(list @ Value::Array(_)) => self.coerce(list),
                _ => Some(json!([text])),
            },
            (Self::Texts, single @ Value::Number(_))
            | (Self::Objects(_), single @ Value::Object(_)) => self.coerce(json!([single])),
            (_, Value::String(text)) => {
                self.coerce(embedded(&text).filter(|value| !value.is_string())?)
            }
            _ => None,
        }
    }

    fn expectation(self) -> String {
        match self {
            Self::Text => "a string".into(),
            Self::Integer => "a whole number".into(),
            Self::Flag => "true or false".into(),
            Self::Texts => "a list of strings".into(),
            Self::Object => "a JSON object".into(),
            Self::Objects(_) => "a list of objects".into(),
            Self::Choice(choices) => format!("one of: {}", choices.join(", ")),
        }
    }
}

/// Each has its parameter's kind. Absent ones are left out, unless they have a default.
pub struct Arguments {
    values: Map<String, Value>,
    parameters: &'static [Parameter],
}

impl Arguments {
    pub fn read(
        tool: &Tool,
        given: Map<String, Value>,
        with_unlisted: bool,
    ) -> Result<Self, Error> {
        let invalid = |message: String| Error::new(ErrorCode::InvalidInput, message);
        let known = || tool.parameters.iter().filter(|parameter| parameter.listed || with_unlisted);
        let mut values = Map::new();
        for (name, value) in given {
            let Some(parameter) = known().find(|parameter| parameter.name == name) else {
                if tool.ignores_unknown {
                    continue;
                }
                let (name, names): (String, Vec<_>) =
                    (name.chars().take(32).collect(), known().map(|p| p.name).collect());
                let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                return Err(invalid(format!(
                    "`{name}` is not an argument of {}, which takes {names}",
                    tool.name
                )));
            };
            let is_blank = !matches!(parameter.kind, Kind::Text)
                && value.as_str().is_some_and(|text| text.trim().is_empty());
            if !value.is_null() && !is_blank {
                let value = parameter.kind.coerce(value);
                let value = value.ok_or_else(|| {
                    invalid(format!("`{name}` must be {}", parameter.kind.expectation()))
                })?;
                values.insert(name, value);
            }
        }
        for parameter in known() {
            if let Some(default) = parameter.default {
                values.entry(parameter.name).or_insert(default.into());
            } else if parameter.required && !values.contains_key(parameter.name) {
                return Err(invalid(format!("`{}` is required", parameter.name)));
            }
        }
        Ok(Self { values, parameters: tool.parameters })
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.values.get(name)
    }

    pub fn text(&self, name: &str) -> Option<String> {
        self.get(name)?.as_str().map(String::from)
    }

    /// A text that has to be there, and not blank.
    pub fn filled(&self, name: &str) -> Result<String, Error> {
        let text = self.text(name).filter(|text| !text.trim().is_empty());
        text.ok_or_else(|| {
            Error::new(ErrorCode::InvalidInput, format!("`{name}` must not be empty"))
        })
    }

    pub fn integer(&self, name: &str) -> Option<i64> {
        self.get(name)?.as_i64()
    }

    pub fn flag(&self, name: &str) -> Option<bool> {
        self.get(name)?.as_bool()
    }

    pub fn set(&mut self, name: &str, value: impl Into<Value>) {
        self.values.insert(name.into(), value.into());
    }

    /// The WIT request whose fields have the arguments' names, for a caller with this scope.
    /// Arguments that it has no field for are left out.
    pub fn request<T: DeserializeOwned>(&self, scope: &Option<String>) -> Result<T, Error> {
        let mut fields = self.values.clone();
        for Parameter { name, kind, .. } in self.parameters {
            let Some(value) = fields.get_mut(*name) else { continue };
            match (kind, &*value) {
                (Kind::Object, object) => *value = object.to_string().into(),
                (Kind::Choice(_), Value::String(choice)) => {
                    *value = choice.split('_').map(capitalised).collect::<String>().into()
                }
                (Kind::Integer, number) if number.as_u64().is_none() => {
                    return Err(Error::new(
                        ErrorCode::InvalidInput,
                        format!("`{name}` must not be negative"),
                    ));
                }
                // Counts are 32 bits wide, and the component names the real limit.
                (Kind::Integer, number) if *name != "ttl_seconds" => {
                    *value = number.as_u64().min(Some(u32::MAX.into())).into()
                }
                _ => {}
            }
        }
        fields.insert("within".into(), scope.clone().into());
        serde_json::from_value(fields.into())
            .map_err(|error| Error::new(ErrorCode::Internal, error))
    }
}

fn capitalised(word: &str) -> String {
    word[..1].to_uppercase() + &word[1..]
}
