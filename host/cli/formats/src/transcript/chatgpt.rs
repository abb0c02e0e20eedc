//! ChatGPT's data export. A conversation is a tree, of which the branch that it shows is read.

use std::collections::HashMap;

use anyhow::Result;
use serde_json::Value;

use super::export::{self, Conversation};
use super::scanner::{SCALAR, Scanned, Scanner, Shape};
use super::speech::{self, Injected};
use super::turn::{self, Speaker, Turn, Turns};
use crate::snapshot::Snapshot;

const HIDDEN: Shape = Shape(&[
    ("is_visually_hidden_from_conversation", SCALAR),
    ("is_user_system_message", SCALAR),
    ("is_thinking_preamble_message", SCALAR),
]);
const PARTS: Shape = Shape(&[("content_type", SCALAR), ("text", SCALAR)]);
const MESSAGE: Shape = Shape(&[
    ("id", SCALAR),
    ("author", Shape(&[("role", SCALAR)])),
    ("create_time", SCALAR),
    ("recipient", SCALAR),
    ("channel", SCALAR),
    ("content", Shape(&[("content_type", SCALAR), ("parts", PARTS)])),
    ("metadata", HIDDEN),
]);
const NODE: Shape = Shape(&[("parent", SCALAR), ("message", MESSAGE)]);

const SILENT: &str = "code thoughts reasoning_recap user_editable_context model_editable_context \
    execution_output system_error tether_quote tether_browsing_display computer_output";

/// Private-use characters enclose a citation or a widget, and separate its fields.
const WIDGET_START: char = '\u{e200}';
const WIDGET_END: char = '\u{e201}';
const WIDGET_FIELD: char = '\u{e202}';
/// A longer entity is dropped unread, because parsed JSON takes many times the room of its text.
const ENTITY_BYTES: usize = 64 << 10;

struct Node {
    parent: Option<String>,
    turn: Option<Turn>,
}

pub fn read(file: &Snapshot, turns: &mut Turns) -> Result<()> {
    export::read(file, turns, conversation)
}

fn conversation(
    scanner: &mut Scanner,
    number: u64,
    turns: &mut Turns,
) -> Scanned<Option<Conversation>> {
    let (mut conversation, mut nodes) = (Conversation::default(), HashMap::<String, Node>::new());
    let (mut current, mut has_tree) = (None::<String>, false);
    scanner.members(|scanner, name| {
        match name {
            b"id" | b"conversation_id" => {
                conversation.id = turn::name(&scanner.value(&SCALAR)?).or(conversation.id.take());
            }
            b"create_time" => conversation.time = turn::time(&scanner.value(&SCALAR)?),
            b"current_node" => current = turn::name(&scanner.value(&SCALAR)?),
            b"mapping" => {
                has_tree = true;
                scanner.members(|scanner, id| {
                    let node = scanner.value(&NODE)?;
                    let parent = turn::name(&node["parent"]);
                    let turn = message(number, &node["message"], turns);
                    let link_bytes = id.len() + parent.as_ref().map_or(0, String::len);
                    if conversation.has_room_for(turn.as_ref(), link_bytes) {
                        let id = String::from_utf8_lossy(id).into_owned();
                        nodes.insert(id, Node { parent, turn });
                    }
                    Ok(())
                })?;
            }
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    let mut next = current.filter(|id| nodes.contains_key(id)).or_else(|| newest(&nodes));
    // Nodes are removed as they are visited, so a cycle of parents cannot loop for ever.
    while let Some(node) = next.and_then(|id| nodes.remove(&id)) {
        conversation.turns.extend(node.turn);
        next = node.parent;
    }
    conversation.turns.reverse();
    Ok(has_tree.then_some(conversation))
}

fn newest(nodes: &HashMap<String, Node>) -> Option<String> {
    let timed = nodes.iter().filter_map(|(id, node)| {
        let time = node.turn.as_ref()?.time.as_ref()?;
        Some((time.trim_end_matches('Z'), id))
    });
    timed.max().map(|(_, id)| id.clone())
}

fn message(line: u64, message: &Value, turns: &mut Turns) -> Option<Turn> {
    let speaker = match message["author"]["role"].as_str()? {
        "user" => Speaker::User,
        "assistant" => Speaker::Assistant,
        _ => return None,
    };
    let is_shown = message["recipient"].as_str().is_none_or(|recipient| recipient == "all")
        && message["channel"] != "analysis"
        && HIDDEN.0.iter().all(|(mark, _)| message["metadata"][*mark] != true);
    let kind = message["content"]["content_type"].as_str().unwrap_or_default();
    if !is_shown || SILENT.split(' ').any(|known| known == kind) {
        return None;
    }
    if !matches!(kind, "text" | "multimodal_text") {
        turns.count_unknown(line);
        return None;
    }
    let texts = speech::parts(&message["content"]["parts"]).iter().filter_map(|part| {
        let heard = part["text"].as_str().filter(|_| part["content_type"] == "audio_transcription");
        part.as_str().or(heard)
    });
    let mut text = Injected::NOTHING.spoken(texts);
    if speaker == Speaker::Assistant {
        text = without_widgets(&text);
    }
    let (key, time) = (turn::name(&message["id"]), turn::time(&message["create_time"]));
    Some(Turn { line, key, speaker, text, time })
}

/// Removes the widgets. An entity such as `entity ["city", "Oslo"]` is replaced by its word,
/// "Oslo".
fn without_widgets(text: &str) -> String {
    let mut pieces = text.split(WIDGET_START);
    let mut kept = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (widget, rest) = piece.split_once(WIDGET_END).unwrap_or(("", piece));
        if let Some(("entity", fields)) = widget.split_once(WIDGET_FIELD)
            && fields.len() <= ENTITY_BYTES
        {
            let fields: serde_json::Value = serde_json::from_str(fields).unwrap_or_default();
            kept += fields[1].as_str().unwrap_or_default();
        }
        kept += rest;
    }
    kept.retain(|c| !(WIDGET_START..='\u{e206}').contains(&c));
    kept.trim().into()
}
