//! Codex's rollouts. Turns come from the items that the model was sent. Events only repeat them.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::packing;
use super::records::Records;
use super::scanner::{SCALAR, Scanner, Shape};
use super::speech::{self, Injected};
use super::turn::{self, Speaker, Turn, Turns};
use crate::snapshot::Snapshot;

const DETAILS: &str = "internal_chat_message_metadata_passthrough";
const PAYLOAD: Shape = Shape(&[
    ("type", SCALAR),
    ("id", SCALAR),
    ("turn_id", SCALAR),
    ("cwd", SCALAR),
    ("source", Shape(&[("subagent", SCALAR), ("internal", SCALAR)])),
    ("role", SCALAR),
    ("content", Shape(&[("type", SCALAR), ("text", SCALAR)])),
    ("message", SCALAR),
    (DETAILS, Shape(&[("turn_id", SCALAR), ("content_item_kinds", SCALAR)])),
]);
const RECORD: Shape = Shape(&[
    ("type", SCALAR),
    ("timestamp", SCALAR),
    ("payload", PAYLOAD),
    ("metadata", Shape(&[("compaction_output", SCALAR)])),
]);

const SILENT_RECORDS: &str = "event_msg world_state token_usage_record dynamic_tools_updated \
    inter_agent_communication inter_agent_communication_metadata security_risk_score";
/// Items that hold no speech. Tool calls and their output are recognised by suffix instead.
const SILENT_ITEMS: &str = "reasoning additional_tools agent_message ghost_snapshot compaction \
    compaction_summary compaction_trigger context_compaction configuration_update";

/// Older versions do not label the parts of a message, so its text must tell.
const INJECTED: Injected = Injected {
    leading: &[
        "environment_context",
        "user_instructions",
        "user_shell_command",
        "user_action",
        "turn_aborted",
        "skill",
        "hook_prompt",
        "subagent_notification",
        "agent_message_board_notification",
        "codex_internal_context",
        "codex_delegation",
        "goal_context",
        "heartbeat",
        "recommended_plugins",
        "image_resize_notice",
        "ide_selection",
    ],
    anywhere: &[],
    openings: &[
        "# AGENTS.md instructions",
        "<image>",
        "<image name=",
        "</image>",
        "Another language model started to solve this problem",
    ],
};
const CITATIONS: Injected =
    Injected { anywhere: &[("<oai-mem-citation>", "</oai-mem-citation>")], ..Injected::NOTHING };
/// An editor puts its open files and its selection above this line.
const REQUEST: &str = "## My request for Codex:";

pub fn read(file: &Snapshot, turns: &mut Turns) -> Result<()> {
    packing::read(file, |text| {
        let mut records = Records::new(Scanner::new(text), &RECORD);
        let mut place = Place::default();
        // Older versions record a summary as a reply, and only a later record tells what it was.
        let mut held: Option<Turn> = None;
        while let Some((line, record)) = records.read(turns)? {
            let payload = &record["payload"];
            let item = payload["type"].as_str().unwrap_or_default();
            match record["type"].as_str().unwrap_or_default() {
                "session_meta" => {
                    let source = &payload["source"];
                    if source.get("subagent").or(source.get("internal")).is_some() {
                        break;
                    }
                    place.root = turn::name(&payload["id"]).unwrap_or_default();
                    if turns.conversation.is_none() {
                        turns.conversation = turn::name(&payload["id"]);
                        turns.folder = turn::name(&payload["cwd"]).map(PathBuf::from);
                    }
                }
                "turn_context" => place.turn = turn::name(&payload["turn_id"]).unwrap_or_default(),
                "compacted" => {
                    let summary = payload["message"].as_str().unwrap_or_default().trim_end();
                    held = held.filter(|it| {
                        it.speaker == Speaker::User || !summary.ends_with(it.text.as_str())
                    });
                }
                "response_item" if item == "message" => {
                    if let Some(turn) = message(line, &record, &mut place)
                        && let Some(earlier) = held.replace(turn)
                    {
                        turns.give(earlier)?;
                    }
                }
                "response_item" if item.ends_with("_call") || item.ends_with("_output") => {}
                "response_item" if SILENT_ITEMS.split(' ').any(|known| known == item) => {}
                kind if SILENT_RECORDS.split(' ').any(|known| known == kind) => {}
                _ => turns.count_unknown(line),
            }
        }
        held.map_or(Ok(()), |last| turns.give(last))
    })
}

/// Where a message stands, in terms that a fork's copy of it shares.
#[derive(Default)]
struct Place {
    /// A fork that copies its history copies the headers too, so the last header is the root's.
    root: String,
    turn: String,
    messages: u64,
    bytes: u64,
}

impl Place {
    /// A message's key includes its turn, because some providers number messages afresh in each
    /// reply. Older versions record no id, so there the count and length of the messages so far
    /// tell one branch from another.
    fn key_of(&mut self, message: &Value) -> String {
        let texts = speech::parts(&message["content"]).iter().filter_map(|it| it["text"].as_str());
        self.messages += 1;
        self.bytes += texts.map(|text| text.len() as u64).sum::<u64>();
        let Self { root, turn, messages, bytes } = &*self;
        match (message["id"].as_str(), message[DETAILS]["turn_id"].as_str()) {
            (Some(id), Some(turn)) => format!("{turn} {id}"),
            _ => format!("{root} {turn} {messages} {bytes}"),
        }
    }
}

fn message(line: u64, record: &Value, place: &mut Place) -> Option<Turn> {
    let message = &record["payload"];
    let parts = speech::parts(&message["content"]).iter();
    let (speaker, text) = match message["role"].as_str()? {
        "user" => {
            let labels = &message[DETAILS]["content_item_kinds"];
            let typed = parts.enumerate().filter(|(index, _)| {
                matches!(labels[*index].as_str(), None | Some("user.text" | "unknown"))
            });
            let texts = typed.filter_map(|(_, part)| speech::text_of(part, "input_text"));
            (Speaker::User, INJECTED.spoken(texts.map(request)))
        }
        "assistant" if record["metadata"]["compaction_output"] != true => {
            let texts = parts.filter_map(|part| speech::text_of(part, "output_text"));
            (Speaker::Assistant, CITATIONS.spoken(texts))
        }
        _ => return None,
    };
    let key = Some(place.key_of(message));
    Some(Turn { line, key, speaker, text, time: turn::time(&record["timestamp"]) })
}

fn request(text: &str) -> &str {
    match text.rsplit_once(REQUEST) {
        Some((context, request)) if context.trim_start().starts_with("# ") => request,
        _ => text,
    }
}
