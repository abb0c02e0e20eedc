//! Claude's data export. It does not say which branch is current, so every branch is read.

use anyhow::Result;
use serde_json::Value;

use super::export::{self, Conversation};
use super::scanner::{SCALAR, Scanned, Scanner, Shape};
use super::speech::{self, Injected};
use super::turn::{self, Speaker, Turn, Turns};
use crate::snapshot::Snapshot;

const MESSAGE: Shape = Shape(&[
    ("uuid", SCALAR),
    ("sender", SCALAR),
    ("created_at", SCALAR),
    ("text", SCALAR),
    ("content", Shape(&[("type", SCALAR), ("text", SCALAR)])),
]);

const INJECTED: Injected = Injected {
    anywhere: &[
        ("<antThinking>", "</antThinking>"),
        // This stands where a tool was called.
        ("```\nThis block is not supported", " on your current device yet.\n```"),
    ],
    ..Injected::NOTHING
};

pub fn read(file: &Snapshot, turns: &mut Turns) -> Result<()> {
    export::read(file, turns, conversation)
}

fn conversation(
    scanner: &mut Scanner,
    number: u64,
    turns: &mut Turns,
) -> Scanned<Option<Conversation>> {
    let (mut conversation, mut has_messages) = (Conversation::default(), false);
    scanner.members(|scanner, name| {
        match name {
            b"uuid" => conversation.id = turn::name(&scanner.value(&SCALAR)?),
            b"created_at" => conversation.time = turn::time(&scanner.value(&SCALAR)?),
            b"chat_messages" => {
                has_messages = true;
                scanner.items(|scanner| {
                    let turn = message(number, &scanner.value(&MESSAGE)?);
                    if turn.is_none() {
                        turns.count_unknown(number);
                    } else if conversation.has_room_for(turn.as_ref(), 0) {
                        conversation.turns.extend(turn);
                    }
                    Ok(())
                })?;
            }
            _ => scanner.skip()?,
        }
        Ok(())
    })?;
    Ok(has_messages.then_some(conversation))
}

fn message(line: u64, message: &Value) -> Option<Turn> {
    let (speaker, injected) = match message["sender"].as_str()? {
        "human" => (Speaker::User, Injected::NOTHING),
        "assistant" => (Speaker::Assistant, INJECTED),
        _ => return None,
    };
    // `text` has the thinking mixed in, so it serves only in old exports that have no blocks.
    let text = match message["content"].as_array().filter(|blocks| !blocks.is_empty()) {
        Some(blocks) => injected.spoken(blocks.iter().filter_map(|it| speech::text_of(it, "text"))),
        None => injected.spoken(message["text"].as_str()),
    };
    let (key, time) = (turn::name(&message["uuid"]), turn::time(&message["created_at"]));
    Some(Turn { line, key, speaker, text, time })
}
