//! The knowledge graph of `@modelcontextprotocol/server-memory`.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Deserializer, Value};

use super::entry::Entry;
use super::lines::Lines;
use super::snapshot::Snapshot;
use super::{Each, Row};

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
        let text = match line.text() {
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
            for entry in entries(node) {
                each(entry.row(line.number))?;
            }
        }
    }
    Ok(())
}

fn entries(node: Node) -> Vec<Entry> {
    match node {
        Node::Relation { from, to, relation_type } => {
            vec![Entry::of_text(&format!("{from} {} {to}", relation_type.replace('_', " ")))]
        }
        Node::Entity { name, entity_type, observations } => {
            let facts = observations.iter().filter(|fact| !fact.trim().is_empty());
            let mut texts: Vec<_> = facts.map(|fact| format!("{name}: {fact}")).collect();
            if texts.is_empty() {
                texts.push(format!("{name}: {entity_type}"));
            }
            let entry = |text: String| {
                let mut entry = Entry::of_text(&text);
                entry.set("tags", &entity_type);
                entry.keep("entity", name.as_str());
                entry
            };
            texts.into_iter().map(entry).collect()
        }
    }
}
