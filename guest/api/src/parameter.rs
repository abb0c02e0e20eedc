//! An operation's parameters, and the spellings that models really send for each kind.

use memorandum_engine::{Error, ErrorCode};
use serde_json::value::RawValue;
use serde_json::{Value, json};

/// The most items that are read of a list. It is above all the engine's limits, so that the engine
/// can name the real limit for any shorter list.
const MOST_ITEMS: usize = 10_000;
/// A larger object is far over the engine's limit, and is passed on without being parsed.
const OBJECT_BYTES: usize = 256 << 10;

enum Kind {
    Text,
    /// A value above `most` is clamped to it, so that the engine can name its real limit.
    Integer {
        is_signed: bool,
        most: i64,
    },
    Flag,
    /// An object is passed on as JSON text.
    Object,
    Choice(Vec<String>),
    List(Box<Kind>),
}

pub struct Parameter {
    pub name: String,
    kind: Kind,
    pub is_required: bool,
    /// Whether a model is told of it.
    pub is_listed: bool,
    /// Whether `""` or 0 means something of its own.
    pub takes_blank: bool,
}

impl Parameter {
    pub fn all_of(schema: &Value) -> Vec<Self> {
        let required = schema["required"].as_array().map_or(&[][..], Vec::as_slice);
        let properties = schema["properties"].as_object().into_iter().flatten();
        let parameter = |(name, property): (&String, &Value)| Self {
            name: name.clone(),
            kind: Kind::of(property),
            is_required: required.iter().any(|required| required == name),
            is_listed: true,
            takes_blank: false,
        };
        properties.map(parameter).collect()
    }

    /// Reads the value as this parameter's kind. Some models fill in every field, so a null, a
    /// blank or 0 usually gives `None`. A `strict` caller is a program, and means what it sends.
    pub fn read(&self, json: &RawValue, strict: bool) -> Result<Option<Value>, Error> {
        let keeps_blank = matches!(self.kind, Kind::Text) && (self.takes_blank || self.is_required);
        if is_null(json) || (is_blank(json) && !keeps_blank && !strict) {
            return Ok(None);
        }
        let name = &self.name;
        let value = if strict { self.kind.take(json) } else { self.kind.coerce(json) };
        match (value, &self.kind) {
            (None, kind) => Err(Error::invalid(format!("`{name}` must be {}", kind.expectation()))),
            (Some(Value::Array(items)), _) if items.len() > MOST_ITEMS => Err(Error::new(
                ErrorCode::TooLarge,
                format!("`{name}` has more than {MOST_ITEMS} values, far over its limit"),
            )),
            (Some(value), Kind::Integer { is_signed: false, .. }) if !value.is_u64() => {
                Err(Error::invalid(format!("`{name}` must not be negative")))
            }
            (value, _) => Ok(value.filter(|value| *value != 0 || self.takes_blank || strict)),
        }
    }
}

fn is_null(json: &RawValue) -> bool {
    json.get() == "null"
}

fn is_blank(json: &RawValue) -> bool {
    text_of(json).is_some_and(|text| text.trim().is_empty())
}

fn text_of(json: &RawValue) -> Option<String> {
    serde_json::from_str(json.get()).ok()
}

impl Kind {
    fn of(schema: &Value) -> Self {
        match (schema["type"].as_str(), schema["format"].as_str()) {
            (Some("integer"), Some("uint32")) => {
                Self::Integer { is_signed: false, most: u32::MAX.into() }
            }
            (Some("integer"), Some(format @ ("int64" | "uint64"))) => {
                Self::Integer { is_signed: format == "int64", most: i64::MAX }
            }
            (Some("boolean"), _) => Self::Flag,
            (Some("object"), _) => Self::Object,
            (Some("array"), _) => Self::List(Box::new(Self::of(&schema["items"]))),
            (Some("string"), _) => {
                serde_json::from_value(schema["enum"].clone()).map_or(Self::Text, Self::Choice)
            }
            _ => panic!("an argument needs a `Kind` that can read it: {schema}"),
        }
    }

    /// Accepts only a value that already has this kind.
    fn take(&self, json: &RawValue) -> Option<Value> {
        match (self, json.get().bytes().next()?) {
            (Self::List(item), b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(json.get()).ok()?;
                items.into_iter().take(MOST_ITEMS + 1).map(|json| item.take(json)).collect()
            }
            (Self::Text | Self::Choice(_), b'"') => self.coerce(json),
            (Self::Text | Self::List(_), _) | (_, b'"') => None,
            _ => self.coerce(json),
        }
    }

    /// Converts a value to this kind. A large one is never parsed into a tree, which could take
    /// fifty times its bytes.
    fn coerce(&self, json: &RawValue) -> Option<Value> {
        let (source, start) = (json.get(), json.get().bytes().next()?);
        let number = || serde_json::from_str::<serde_json::Number>(source).ok();
        match (self, start) {
            (_, b'"') => self.coerce_text(text_of(json)?),
            (Self::List(item), b'[') => {
                let items: Vec<&RawValue> = serde_json::from_str(source).ok()?;
                let filled = items.into_iter().filter(|item| !is_null(item) && !is_blank(item));
                filled.take(MOST_ITEMS + 1).map(|json| item.coerce(json)).collect()
            }
            (Self::List(item), _) => Some(json!([item.coerce(json)?])),
            (Self::Object, b'{') => {
                // Writing it again makes it compact, but would round a number past 64 bits.
                let is_exact =
                    || source.split(|c: char| !c.is_ascii_digit()).all(|it| it.len() < 19);
                let parsed = (source.len() <= OBJECT_BYTES && is_exact())
                    .then(|| source.parse::<Value>().ok());
                Some(parsed.flatten().map_or(source.into(), |object| object.to_string().into()))
            }
            (Self::Text, _) => Some(number()?.to_string().into()),
            (Self::Integer { most, .. }, _) => {
                let number = number()?;
                let whole = || number.as_f64().filter(|n| n.fract() == 0.0).map(|n| n as i64);
                Some(number.as_i64().or_else(whole)?.min(*most).into())
            }
            (Self::Flag, _) => source.parse::<bool>().ok().map(Value::from),
            _ => None,
        }
    }

    /// Reads a value out of a string, as models send any kind in that form.
    fn coerce_text(&self, text: String) -> Option<Value> {
        let embedded = || {
            let json: &RawValue = serde_json::from_str(&text).ok()?;
            Some(json).filter(|json| !json.get().starts_with('"'))
        };
        match self {
            Self::Text => Some(text.into()),
            Self::Flag => text.trim().to_lowercase().parse::<bool>().ok().map(Value::from),
            Self::Choice(choices) => {
                let choice = choices.iter().find(|choice| choice.eq_ignore_ascii_case(text.trim()));
                Some(choice?.as_str().into())
            }
            Self::List(item)
                if matches!(**item, Self::Text)
                    && embedded().is_none_or(|json| !json.get().starts_with('[')) =>
            {
                let pieces = text.split(',').map(str::trim).filter(|piece| !piece.is_empty());
                Some(pieces.take(MOST_ITEMS + 1).collect())
            }
            _ => self.coerce(embedded()?),
        }
    }

    fn expectation(&self) -> String {
        match self {
            Self::Text => "a string of well-formed Unicode".into(),
            Self::Integer { .. } => "a whole number".into(),
            Self::Flag => "true or false".into(),
            Self::Object => "a JSON object of at most 16 KiB".into(),
            Self::Choice(choices) => format!("one of: {}", choices.join(", ")),
            Self::List(item) if matches!(**item, Self::Object) => "a list of objects".into(),
            Self::List(_) => "a list of strings".into(),
        }
    }
}
