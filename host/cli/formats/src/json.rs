//! Walks JSON documents that may be too large to hold.

use std::cell::Cell;
use std::fmt;
use std::io::{ErrorKind, Read};

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde::de::{self, DeserializeSeed, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};
use serde_json::value::RawValue;

use super::bounds::Metered;
use super::lines;
use super::names::snake;
use super::row::Row;

/// The size limit for a member outside the list. Skipping one takes a byte of memory for each level
/// of nesting.
const SKIPPED_BYTES: usize = 32 << 20;

/// How many members outside the list are recorded. A real document has few.
const MOST_BESIDE: usize = 100;
const NAME_CHARS: usize = 64;

type EachItem<'a> = &'a mut dyn FnMut(u64, &RawValue) -> Result<()>;

/// A document's members outside its lists, and a refusal if the JSON breaks off.
type Rest = (Vec<(String, Beside)>, Option<Row>);

/// Streams the document's list, which is the document itself or each of its members with one of
/// these `names`, in snake case. Several such documents may follow one another.
pub fn items(reader: impl Read, names: &[String], each: EachItem) -> Result<Rest> {
    let left = &Cell::new(lines::MOST_BYTES);
    let (member, beside) = Default::default();
    let mut list =
        List { names, each, left, count: 0, found: false, member, beside, failure: None };
    let mut document = serde_json::Deserializer::from_reader(Metered { reader, left });
    let mut outcome = document.deserialize_any(&mut list);
    while outcome.is_ok() && document.end().is_err() {
        outcome = document.deserialize_any(&mut list);
    }
    if let Some(failure) = list.failure {
        return Err(failure);
    }
    ensure!(
        list.found || outcome.is_err(),
        "the file has no list of memories; is it of another format?"
    );
    let refusal = outcome.err().map(|error| broken(error, list.count + 1)).transpose()?;
    Ok((list.beside, refusal))
}

/// Streams JSON documents that follow one another, each as one item.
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

/// Turns a parse error into a refusal. serde's message is used only for syntax errors, because its
/// data errors quote the value, which might be a secret.
fn broken(error: serde_json::Error, item: u64) -> Result<Row> {
    if error.io_error_kind() == Some(ErrorKind::FileTooLarge) {
        return Ok(Row::refused(item, lines::ENDLESS));
    }
    if error.is_io() {
        return Err(error.into());
    }
    let (line, column) = (error.line(), error.column());
    let cause = if error.is_data() {
        format!("of another layout at line {line} column {column}")
    } else {
        format!("broken or not UTF-8 ({error})")
    };
    let reason = format!("the JSON is {cause}, so nothing after that was read");
    Ok(Row::refused(line.max(1) as u64, reason))
}

struct List<'a, 'b> {
    names: &'a [String],
    each: EachItem<'b>,
    left: &'a Cell<usize>,
    count: u64,
    found: bool,
    /// The name of the member that is being read.
    member: String,
    beside: Vec<(String, Beside)>,
    /// What `each` failed with, which serde could carry only as a string.
    failure: Option<anyhow::Error>,
}

impl List<'_, '_> {
    fn pass_over<E>(&mut self, value: Beside) -> Result<(), E> {
        let name = self.member.chars().take(NAME_CHARS).collect();
        self.beside.extend((self.beside.len() < MOST_BESIDE).then_some((name, value)));
        Ok(())
    }
}

impl<'de> DeserializeSeed<'de> for &mut List<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut List<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a list of memories")
    }

    /// Called for a member that has a list's name but holds a string, such as `"notes": "…"`.
    fn visit_str<E>(self, text: &str) -> Result<(), E> {
        self.pass_over(Beside::Other { is_set: !text.is_empty() })
    }

    fn visit_u64<E>(self, number: u64) -> Result<(), E> {
        self.pass_over(Beside::Number(number))
    }

    fn visit_bool<E>(self, is_set: bool) -> Result<(), E> {
        self.pass_over(Beside::Other { is_set })
    }

    fn visit_unit<E>(self) -> Result<(), E> {
        Ok(())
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
            self.member = name;
            if self.names.contains(&snake(&self.member)) {
                members.next_value_seed(&mut *self)?;
            } else {
                self.left.set(SKIPPED_BYTES);
                let value = members.next_value_seed(Glance)?;
                self.pass_over::<A::Error>(value)?;
                self.left.set(lines::MOST_BYTES);
            }
        }
        Ok(())
    }
}

/// A summary of a member that is not imported.
pub enum Beside {
    Number(u64),
    List(u64),
    Other { is_set: bool },
}

struct Glance;

impl<'de> DeserializeSeed<'de> for Glance {
    type Value = Beside;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Beside, D::Error> {
        let json = Box::<RawValue>::deserialize(deserializer)?;
        let json = json.get();
        Ok(match (json.parse(), serde_json::from_str::<Vec<IgnoredAny>>(json)) {
            (Ok(number), _) => Beside::Number(number),
            (_, Ok(items)) => Beside::List(items.len() as u64),
            _ => Beside::Other { is_set: !["null", "false", "\"\"", "{}"].contains(&json) },
        })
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

/// Like [`leading_members`], but with names in snake case, and with a cut-off last value included.
pub fn openings(head: &str) -> Vec<(String, &str)> {
    let mut rest = head;
    let members = leading_members(head).into_iter().map(|(name, value)| {
        let value = match value.map(RawValue::get) {
            Some(value) => {
                rest = &head[value.as_ptr().addr() - head.as_ptr().addr() + value.len()..];
                value
            }
            None => rest.split_once(':').map_or("", |(_, value)| value.trim_start()),
        };
        (snake(&name), value)
    });
    members.collect()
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
