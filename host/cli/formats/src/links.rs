//! Supersession between rows that name each other by their own program's ids, which are not UUIDs.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use anyhow::Result;
use serde_json::{Value, json};

use super::lines;
use super::row::{Content, Each};

/// The metadata in which [`Entry`](super::entry::Entry) keeps such ids.
pub const OWN_ID: &str = "original_id";
pub const HASH: &str = "content_hash";
pub const SUCCESSORS: &str = "original_superseded_by";
const PREDECESSORS: &str = "original_supersedes";

/// The JSON of a row's UUID, or else of the line that its id is derived from.
type Reference = Arc<str>;

/// Rows by their foreign ids.
#[derive(Default)]
pub struct Links {
    successors: HashMap<String, Reference>,
    /// The rows that name this id as one that they supersede.
    replacing: HashMap<String, Vec<Reference>>,
}

fn ids<'a>(line: &'a Value, field: &str) -> impl Iterator<Item = &'a str> + use<'a> {
    line["metadata"][field].as_array().into_iter().flatten().filter_map(Value::as_str)
}

fn own_ids(line: &Value) -> impl Iterator<Item = &str> {
    [OWN_ID, HASH].into_iter().filter_map(|field| line["metadata"][field].as_str())
}

fn identity(line: &Value) -> &Value {
    line.get("id").or(line.get("identity")).unwrap_or(line)
}

fn reference(line: &Value) -> Reference {
    identity(line).to_string().into()
}

impl Links {
    /// Collects the links in a file, whose rows `read` streams.
    pub fn find(read: impl Fn(Each) -> Result<()>) -> Result<Self> {
        let each_line = |mark: &str, visit: &mut dyn FnMut(Value)| {
            read(&mut |row| {
                if let Content::Line(json) = row.content
                    && json.contains(mark)
                {
                    visit(serde_json::from_str(&json).unwrap_or_default());
                }
                Ok(())
            })
        };
        let (mut links, mut wanted) = (Self::default(), HashSet::new());
        each_line("\"original_superse", &mut |line| {
            wanted.extend(ids(&line, SUCCESSORS).map(String::from));
            let own = reference(&line);
            for id in ids(&line, PREDECESSORS) {
                links.replacing.entry(id.into()).or_default().push(own.clone());
            }
        })?;
        if !wanted.is_empty() {
            each_line("", &mut |line| {
                let named = own_ids(&line).filter(|&id| wanted.contains(id));
                links.successors.extend(named.map(|id| (id.into(), reference(&line))));
            })?;
        }
        Ok(links)
    }

    /// Gives the line its successors.
    pub fn complete(&self, content: &mut Content) {
        let Content::Line(json) = content else { return };
        if self.successors.is_empty() && self.replacing.is_empty() {
            return;
        }
        let mut line: Value = serde_json::from_str(json).unwrap_or_default();
        let named = ids(&line, SUCCESSORS).filter_map(|id| self.successors.get(id));
        let naming = own_ids(&line).filter_map(|id| self.replacing.get(id)).flatten();
        let references: Vec<&Reference> = named.chain(naming).collect();
        if references.is_empty() {
            return;
        }
        if references.iter().map(|it| it.len()).sum::<usize>() > lines::MOST_BYTES {
            *content = Content::Refused(lines::TOO_LONG.into());
            return;
        }
        let references = references.iter().filter_map(|it| serde_json::from_str(it).ok());
        let (ids, lines): (Vec<Value>, Vec<Value>) = references.partition(Value::is_string);
        if line.get("id").is_none() {
            line["identity"] = identity(&line).clone();
        }
        let known = line["superseded_by"].as_array().cloned().unwrap_or_default();
        (line["superseded_by"], line["successors"]) = (json!([known, ids].concat()), json!(lines));
        *json = line.to_string();
    }
}
