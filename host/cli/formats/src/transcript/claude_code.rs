//! Claude Code's transcripts. A fork copies the earlier records with their `uuid`.

use std::path::PathBuf;

use anyhow::Result;
use serde_json::Value;

use super::packing;
use super::records::Records;
use super::scanner::{SCALAR, Scanner, Shape};
use super::speech::{self, Injected};
use super::turn::{self, Speaker, Turn, Turns};
use crate::snapshot::Snapshot;

const BLOCKS: Shape = Shape(&[("type", SCALAR), ("text", SCALAR)]);
const ORIGIN: Shape = Shape(&[("kind", SCALAR)]);
const ATTACHMENT: Shape = Shape(&[
    ("type", SCALAR),
    ("prompt", BLOCKS),
    ("commandMode", SCALAR),
    ("source_uuid", SCALAR),
    ("origin", ORIGIN),
    ("isMeta", SCALAR),
]);
const RECORD: Shape = Shape(&[
    ("type", SCALAR),
    ("uuid", SCALAR),
    ("forkedFrom", Shape(&[("messageUuid", SCALAR)])),
    ("sessionId", SCALAR),
    ("timestamp", SCALAR),
    ("cwd", SCALAR),
    ("message", Shape(&[("model", SCALAR), ("content", BLOCKS)])),
    ("attachment", ATTACHMENT),
    ("origin", ORIGIN),
    ("promptSource", SCALAR),
    ("isSidechain", SCALAR),
    ("isMeta", SCALAR),
    ("isCompactSummary", SCALAR),
    ("isVisibleInTranscriptOnly", SCALAR),
    ("isApiErrorMessage", SCALAR),
]);

/// Each marks a message that is a subagent's, or that the client wrote.
const NOT_SPOKEN: [&str; 5] =
    ["isSidechain", "isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage"];

const SILENT: &str = "system summary progress mode tag queue-operation last-prompt tools-used \
    cost-state atis-latch api-request api-request-route api-request-shape api-request-blob \
    file-history-snapshot file-history-delta attribution-snapshot custom-title ai-title \
    agent-name agent-color agent-setting permission-mode pr-link worktree-state task-summary \
    content-replacement bridge-session fork-context-ref memory-mode repl-mode";

const INJECTED: Injected = Injected {
    leading: &[
        "system-reminder",
        "command-name",
        "command-message",
        "command-args",
        "command-contents",
        "skill-format",
        "local-command-caveat",
        "local-command-stdout",
        "local-command-stderr",
        "bash-input",
        "bash-stdout",
        "bash-stderr",
        "bash-exit-code",
        "task-notification",
        "teammate-message",
        "agent-message",
        "cross-session-message",
        "ide_selection",
        "ide_opened_file",
        "ide_diagnostics",
        "terminal",
        "browser",
        "browser_instruction",
        "new-diagnostics",
        "mcp-resource",
        "session-start-hook",
        "user-prompt-submit-hook",
    ],
    anywhere: &[("<system-reminder>", "</system-reminder>")],
    openings: &[
        "<task-notification>",
        "[Request interrupted",
        "Stop hook feedback:",
        "This session is being continued from a previous conversation",
    ],
};

/// Whether records of this kind are known to hold nothing that was said.
pub fn is_silent(kind: &str) -> bool {
    SILENT.split(' ').any(|known| known == kind)
}

pub fn read(file: &Snapshot, turns: &mut Turns) -> Result<()> {
    packing::read(file, |text| {
        let mut records = Records::new(Scanner::new(text), &RECORD);
        while let Some((line, record)) = records.read(turns)? {
            // Take the first folder, since later records follow the assistant's `cd`.
            if turns.folder.is_none() {
                turns.folder = turn::name(&record["cwd"]).map(PathBuf::from);
            }
            let (message, attachment) = (&record["message"], &record["attachment"]);
            let (speaker, content) = match record["type"].as_str().unwrap_or_default() {
                "user" => (Speaker::User, &message["content"]),
                "assistant" => (Speaker::Assistant, &message["content"]),
                "attachment" if is_typed_meanwhile(attachment) => {
                    (Speaker::User, &attachment["prompt"])
                }
                kind => {
                    if kind != "attachment" && !is_silent(kind) {
                        turns.count_unknown(line);
                    }
                    continue;
                }
            };
            let blocks = speech::parts(content);
            // Text beside a tool's result is the client's comment on it.
            if !is_spoken(&record) || blocks.iter().any(|block| block["type"] == "tool_result") {
                continue;
            }
            let injected = if speaker == Speaker::User { INJECTED } else { Injected::NOTHING };
            let text = injected.spoken(blocks.iter().filter_map(|it| speech::text_of(it, "text")));
            let keys =
                [&attachment["source_uuid"], &record["forkedFrom"]["messageUuid"], &record["uuid"]];
            let key = keys.into_iter().find_map(turn::name);
            turns.conversation = turn::name(&record["sessionId"]);
            turns.give(Turn {
                line,
                key,
                speaker,
                text,
                time: turn::time(&record["timestamp"]),
            })?;
        }
        Ok(())
    })
}

/// What the person types while the assistant works is recorded as an attachment.
fn is_typed_meanwhile(attachment: &Value) -> bool {
    attachment["type"] == "queued_command"
        && attachment["commandMode"].as_str().is_none_or(|mode| mode == "prompt")
        && is_spoken(attachment)
}

fn is_spoken(record: &Value) -> bool {
    NOT_SPOKEN.iter().all(|mark| record[*mark] != true)
        && record["origin"]["kind"].as_str().is_none_or(|kind| kind == "human")
        && record["promptSource"] != "system"
        && record["message"]["model"] != "<synthetic>"
}
