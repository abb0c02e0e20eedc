//! Walks JSON documents that may be too large to hold.

use std::fmt;
use std::io::Read;

use anyhow::{Result, ensure};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::Row;

type EachItem<'a> = &'a mut dyn FnMut(u64, &RawValue) -> Result<()>;

/// Streams the document's list, which is the document itself or its member `name`. Returns a
/// refusal if the document breaks off.
pub fn items(reader: impl Read, name: &str, each: EachItem) -> Result<Option<Row>> {
    let mut list = List { name, each, found: false, failure: None };
    let mut document = serde_json::Deserializer::from_reader(reader);
    let outcome = document.deserialize_any(&mut list).and_then(|()| document.end());
    if let Some(failure) = list.failure {
        return Err(failure);
    }
    if let Err(error) = outcome {
        return broken(error).map(Some);
    }
    ensure!(list.found, "the file has no `{name}` list; is it of another format?");
    Ok(None)
}

/// serde's own messages quote the value, which might be a secret.
pub fn broken(error: serde_json::Error) -> Result<Row> {
    if error.is_io() {
        return Err(error.into());
    }
    let (line, column) = (error.line(), error.column());
    Ok(Row::refused(
        line.max(1) as u64,
        format!(
            "the JSON is broken, not UTF-8 or of another layout at line {line}, column {column}, \
             so nothing after that was read"
        ),
    ))
}

struct List<'a, 'b> {
    name: &'a str,
    each: EachItem<'b>,
    found: bool,
    /// What `each` failed with, which serde could carry only as a string.
    failure: Option<anyhow::Error>,
}

impl<'de> DeserializeSeed<'de> for &mut List<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_seq(self)
    }
}

impl<'de> Visitor<'de> for &mut List<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of memories")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<(), A::Error> {
        self.found = true;
        let mut number = 0;
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            number += 1;
            if let Err(failure) = (self.each)(number, &item) {
                self.failure = Some(failure);
                return Err(de::Error::custom("stopped"));
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
        while let Some(name) = members.next_key::<String>()? {
            if name.eq_ignore_ascii_case(self.name) {
                members.next_value_seed(&mut *self)?;
            } else {
                members.next_value::<IgnoredAny>()?;
            }
        }
        Ok(())
    }
}

/// The names in the first object, as far as `head` goes.
pub fn first_names(head: &str) -> Vec<String> {
    struct Names<'a>(&'a mut Vec<String>);

    impl<'de> Visitor<'de> for Names<'_> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(name) = members.next_key::<String>()? {
                self.0.push(name);
                members.next_value::<IgnoredAny>()?;
            }
            Ok(())
        }
    }

    let mut names = Vec::new();
    let mut document = serde_json::Deserializer::from_str(head.trim_start_matches('['));
    // A head usually stops in mid-object.
    let _ = document.deserialize_map(Names(&mut names));
    names
}

/// An object's members in their order, each value with its own text.
pub struct Members(pub Vec<(String, Box<RawValue>)>);

impl Members {
    pub fn parse(json: &str) -> serde_json::Result<Self> {
        let mut document = serde_json::Deserializer::from_str(json);
        let members = document.deserialize_map(Self(Vec::new()))?;
        document.end().map(|()| members)
    }

    pub fn json(&self) -> String {
        let member = |(name, value): &(String, Box<RawValue>)| {
            format!("{}:{}", serde_json::Value::from(name.as_str()), value.get())
        };
        format!("{{{}}}", self.0.iter().map(member).collect::<Vec<_>>().join(","))
    }
}

impl<'de> Visitor<'de> for Members {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut members: A) -> Result<Self, A::Error> {
        while let Some(member) = members.next_entry()? {
            self.0.push(member);
        }
        Ok(self)
    }
}
