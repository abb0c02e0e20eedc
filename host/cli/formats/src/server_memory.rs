//! The knowledge graph of `@modelcontextprotocol/server-memory`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Deserializer, Value};

use super::entry::{Entry, is_label};
use super::lines::Lines;
use super::snapshot::Snapshot;
use super::{Each, Row, check_json};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "lowercase", rename_all_fields = "camelCase")]
enum Node {
    Entity {
        name: String,
        #[serde(default)]
        entity_type: String,
        #[serde(default)]
        observations: Vec<String>,
    },
    Relation {
        from: String,
        to: String,
        relation_type: String,
    },
}

pub fn read(file: &Snapshot, each: Each) -> Result<()> {
    for line in Lines::new(file.text()?) {
        let line = line?;
        let text = match line.text().and_then(|text| check_json(text.as_bytes()).map(|()| text)) {
            Ok(text) => text,
            Err(reason) => {
                each(Row::refused(line.number, reason))?;
                continue;
            }
        };
        // The server writes no final line break, so an appended object shares a line.
        for object in Deserializer::from_str(text).into_iter::<Value>() {
            let Ok(object) = object else {
                each(Row::refused(line.number, "the JSON is broken, or not one object a line"))?;
                break;
            };
            let Ok(node) = serde_json::from_value(object) else {
                each(Row::refused(line.number, "it is neither an entity nor a relation"))?;
                continue;
            };
            rows(node, line.number, each)?;
        }
    }
    Ok(())
}

fn rows(node: Node, line: u64, each: Each) -> Result<()> {
    match node {
        Node::Relation { from, to, relation_type } => each(
            Entry::of_text(&format!("{from} {} {to}", relation_type.replace('_', " "))).row(line),
        ),
        Node::Entity { name, entity_type, .. } if !is_label(&name) || !is_label(&entity_type) => {
            each(Row::refused(line, "its name or type is over the limit of 512 characters"))
        }
        Node::Entity { name, entity_type, observations: mut facts } => {
            facts.retain(|fact| !fact.trim().is_empty());
            if facts.is_empty() {
                facts.push(entity_type.clone());
            }
            facts.iter().try_for_each(|fact| {
                let mut entry = Entry::of_text(&format!("{name}: {fact}"));
                entry.set("tags", &entity_type);
                entry.keep("entity", name.as_str());
                each(entry.row(line))
            })
        }
    }
}
