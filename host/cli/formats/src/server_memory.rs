//! The knowledge graph of `@modelcontextprotocol/server-memory`.

use std::collections::HashSet;

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Deserializer, Map, Value};

use super::bounds::check_json;
use super::entry::{Entry, is_label};
use super::row::{Each, Row};
use super::snapshot::Snapshot;
use super::warnings::{Warning, Warnings};
use super::{bounds, layout, names};

/// A node has a `type` in the server's file, but not in the output of its `read_graph`.
#[derive(Deserialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Node {
    Relation {
        from: String,
        to: String,
        #[serde(alias = "relation_type")]
        relation_type: String,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
    Entity {
        name: String,
        #[serde(default, alias = "entity_type")]
        entity_type: String,
        #[serde(default)]
        observations: Vec<String>,
        #[serde(flatten)]
        rest: Map<String, Value>,
    },
}

/// The limit on an entity's other fields, which are repeated in each of its observations.
const REST_BYTES: usize = 4 << 10;

const NOT_A_NODE: &str = "it is neither an entity, with a `name` and strings as `observations`, nor \
                          a relation, with `from`, `to` and `relationType`";

pub fn read(file: &Snapshot, each: Each, warnings: &mut Warnings) -> Result<()> {
    let mut nodes = 0;
    let beside = layout::read(file, each, &mut |line, json, each| {
        nodes += 1;
        if let Err(reason) = check_json(json.as_bytes()) {
            return each(Row::refused(line, reason));
        }
        // The server writes no final line break, so an appended object shares a line.
        for object in Deserializer::from_str(json).into_iter::<Value>() {
            match object.map(serde_json::from_value) {
                Ok(Ok(node)) => rows(node, line, each, warnings)?,
                Ok(Err(_)) => each(Row::refused(line, NOT_A_NODE))?,
                Err(_) => {
                    return each(Row::refused(
                        line,
                        "the JSON is broken, or not one object a line",
                    ));
                }
            }
        }
        Ok(())
    })?;
    layout::warn(&beside, nodes, warnings);
    Ok(())
}

fn rows(mut node: Node, line: u64, each: Each, warnings: &mut Warnings) -> Result<()> {
    let (Node::Relation { rest, .. } | Node::Entity { rest, .. }) = &mut node;
    let surplus = bounds::surplus(rest.iter(), REST_BYTES);
    surplus.iter().for_each(|name| warnings.of_a_row(line, Warning::too_large(name)));
    let surplus: HashSet<String> = surplus.into_iter().collect();
    rest.retain(|name, value| {
        !surplus.contains(name) && !(name == "type" && (value == "entity" || value == "relation"))
    });
    let mut row = |mut entry: Entry, rest: &Map<String, Value>| {
        entry.identify();
        rest.iter().for_each(|(name, value)| entry.keep(name, value.clone()));
        entry.take_usual(&names::OF_A_FILE);
        entry.warned_row(line, warnings)
    };
    match node {
        Node::Relation { from, to, relation_type, rest } => each(row(
            Entry::of_text(&format!("{from} {} {to}", relation_type.replace('_', " "))),
            &rest,
        )),
        Node::Entity { name, entity_type, .. } if !is_label(&name) || !is_label(&entity_type) => {
            each(Row::refused(line, "its name or type is over the limit of 512 characters"))
        }
        Node::Entity { name, entity_type, observations: mut facts, rest } => {
            facts.retain(|fact| !fact.trim().is_empty());
            if facts.is_empty() {
                facts.push(entity_type.clone());
            }
            facts.iter().try_for_each(|fact| {
                let mut entry = Entry::of_text(&format!("{name}: {fact}"));
                entry.set("tags", &entity_type);
                entry.keep("entity", name.as_str());
                each(row(entry, &rest))
            })
        }
    }
}
