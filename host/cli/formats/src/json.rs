//! Walks JSON documents that may be too large to hold.

use std::cell::Cell;
use std::fmt;
use std::io::{ErrorKind, Read};

use anyhow::{Result, ensure};
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::bounds::Metered;
use super::{Row, lines};

/// Of a member beside the list. Passing over it takes a byte for each level of nesting.
const SKIPPED_BYTES: usize = 32 << 20;

type EachItem<'a> = &'a mut dyn FnMut(u64, &RawValue) -> Result<()>;

/// Streams the document's list, which is the document itself or its member `name`. Returns a
/// refusal if the document breaks off.
pub fn items(reader: impl Read, name: &str, each: EachItem) -> Result<Option<Row>> {
    let left = &Cell::new(lines::MOST_BYTES);
    let mut list = List { name, each, left, count: 0, found: false, failure: None };
    let mut document = serde_json::Deserializer::from_reader(Metered { reader, left });
    let outcome = document.deserialize_any(&mut list).and_then(|()| document.end());
    if let Some(failure) = list.failure {
        return Err(failure);
    }
    if let Err(error) = outcome {
        return broken(error, list.count + 1).map(Some);
    }
    ensure!(list.found, "the file has no `{name}` list; is it of another format?");
    Ok(None)
}

/// The same for documents that follow one another.
pub fn documents(reader: impl Read, each: EachItem) -> Result<Option<Row>> {
    let left = &Cell::new(lines::MOST_BYTES);
    let documents = serde_json::Deserializer::from_reader(Metered { reader, left });
    for (number, item) in (1..).zip(documents.into_iter::<Box<RawValue>>()) {
        left.set(lines::MOST_BYTES);
        match item {
            Ok(item) => each(number, &item)?,
            Err(error) => return broken(error, number).map(Some),
        }
    }
    Ok(None)
}

/// serde's own messages quote the value, which might be a secret.
fn broken(error: serde_json::Error, item: u64) -> Result<Row> {
    if error.io_error_kind() == Some(ErrorKind::FileTooLarge) {
        return Ok(Row::refused(item, lines::ENDLESS));
    }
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
    left: &'a Cell<usize>,
    count: u64,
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
        while let Some(item) = items.next_element::<Box<RawValue>>()? {
            self.left.set(lines::MOST_BYTES);
            self.count += 1;
            if let Err(failure) = (self.each)(self.count, &item) {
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
                self.left.set(SKIPPED_BYTES);
                members.next_value::<IgnoredAny>()?;
                self.left.set(lines::MOST_BYTES);
            }
        }
        Ok(())
    }
}

/// The members of the first object as far as `head` goes. The value of the last may be cut off.
pub fn leading_members(head: &str) -> Vec<(String, Option<&RawValue>)> {
    struct Leading<'a, 'de>(&'a mut Vec<(String, Option<&'de RawValue>)>);

    impl<'de> Visitor<'de> for Leading<'_, 'de> {
        type Value = ();

        fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(self, mut members: A) -> Result<(), A::Error> {
            while let Some(name) = members.next_key()? {
                let value = members.next_value();
                self.0.push((name, value.as_ref().ok().copied()));
                value?;
            }
            Ok(())
        }
    }

    let mut members = Vec::new();
    let mut document = serde_json::Deserializer::from_str(head.trim_start_matches('['));
    // A head usually stops in mid-object.
    let _ = document.deserialize_map(Leading(&mut members));
    members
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
