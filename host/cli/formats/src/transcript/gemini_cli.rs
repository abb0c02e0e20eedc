//! Gemini CLI's chats: a header and then a record a line, or in older versions one object.
//!
//! When it compresses a chat, it writes the summary and the turns that it keeps as messages with
//! new ids. Those copies come in one run that ends in `$patch`, and their replies name no model.
//! A message that was really said is followed at once by `$set`.

use std::mem;

use anyhow::Result;
use serde_json::Value;

use super::records::Records;
use super::scanner::{SCALAR, Scanner, Shape, unless_broken};
use super::speech::{self, Injected};
use super::turn::{self, Speaker, Turn, Turns};
use super::{gemini_project, packing};
use crate::snapshot::Snapshot;

const HEADER: Shape = Shape(&[("sessionId", SCALAR), ("projectHash", SCALAR), ("kind", SCALAR)]);
const PARTS: Shape = Shape(&[("text", SCALAR), ("thought", SCALAR), ("functionResponse", SCALAR)]);
const RECORD: Shape = Shape(&[
    ("id", SCALAR),
    ("type", SCALAR),
    ("timestamp", SCALAR),
    ("model", SCALAR),
    ("content", PARTS),
    ("displayContent", PARTS),
    ("sessionId", SCALAR),
    ("$set", SCALAR),
    ("$patch", SCALAR),
    ("$rewindTo", SCALAR),
]);

/// How many prompts are held back as possible copies. In a run of copies, a reply follows after a
/// prompt or two.
const MOST_PROMPTS: usize = 8;

const INJECTED: Injected = Injected {
    leading: &["hook_context", "loaded_context", "state_snapshot"],
    anywhere: &[("<hook_context>", "</hook_context>")],
    openings: &[
        "<session_context>",
        "This is the Gemini CLI. We are setting up",
        "Here is the user's editor context",
        "Here is a summary of changes in the user's editor context",
        "I ran the following shell command:\n```",
        "System: Potential loop detected",
        "System: Please continue.",
        "[System: ",
        "### [System Note:",
    ],
};
/// The files that a prompt names with `@` follow this part.
const FILES: &str = "--- Content from referenced files ---";
/// What the client says for the person when the model stops too soon.
const NUDGE: &str = "Please continue.";

pub fn read(file: &Snapshot, turns: &mut Turns) -> Result<()> {
    // The older layout has its `kind` after its messages, so the header takes a pass of its own.
    let mut header = Value::Null;
    packing::read(file, |text| {
        let mut scanner = Scanner::new(text);
        match unless_broken(scanner.value(&HEADER))? {
            Some(value) => header = value,
            None if scanner.has_ended() => turns.warn("it is only half written, and was not read"),
            None => turns.refuse(1, "its JSON is broken, so nothing was read")?,
        }
        Ok(())
    })?;
    if header.is_null() || header["kind"] == "subagent" {
        return Ok(());
    }
    turns.conversation = turn::name(&header["sessionId"]);
    turns.folder = gemini_project::folder(file.path(), header["projectHash"].as_str());

    packing::read(file, |text| {
        let (mut scanner, mut chat, mut number) = (Scanner::new(text), Chat::default(), 0);
        let whole = scanner.members(|scanner, name| match name {
            b"messages" => scanner.items(|scanner| {
                number += 1;
                let record = scanner.value(&RECORD)?;
                Ok(chat.record(number, &record, turns)?)
            }),
            _ => scanner.skip(),
        });
        if unless_broken(whole)?.is_none() {
            turns.refuse(number + 1, "its JSON is broken, so nothing after that was read")?;
        } else {
            let mut records = Records::new(scanner, &RECORD);
            while let Some((line, record)) = records.read(turns)? {
                chat.record(line, &record, turns)?;
            }
        }
        chat.finish(turns)
    })
}

#[derive(Default)]
struct Chat {
    /// The last reply, which a record with the same id may yet update.
    reply: Option<Turn>,
    /// Prompts since then that may yet prove to be copies.
    prompts: Vec<Turn>,
    is_copying: bool,
    /// Whether this file follows its messages with `$set`.
    confirms: bool,
}

impl Chat {
    fn record(&mut self, line: u64, record: &Value, turns: &mut Turns) -> Result<()> {
        let has = |name: &str| record.get(name).is_some();
        let said = |speaker, text| {
            let (key, time) = (turn::name(&record["id"]), turn::time(&record["timestamp"]));
            Turn { line, key, speaker, text, time }
        };
        match record["type"].as_str() {
            Some("user") => {
                if self.prompts.len() == MOST_PROMPTS {
                    self.give_prompts(turns)?;
                }
                let prompt = said(Speaker::User, typed(record));
                self.prompts.retain(|earlier| earlier.key != prompt.key);
                self.prompts.push(prompt);
            }
            Some("gemini") if record["content"].is_array() && !has("model") => {
                self.prompts.clear();
                self.is_copying = true;
            }
            Some("gemini") => {
                self.is_copying = false;
                self.give_prompts(turns)?;
                let text = Injected::NOTHING.spoken(texts(&record["content"]));
                let reply = said(Speaker::Assistant, text);
                if self.reply.as_ref().is_some_and(|earlier| earlier.key != reply.key) {
                    self.give_reply(turns)?;
                }
                self.reply = Some(reply);
            }
            Some("info" | "warning" | "error") => self.give_prompts(turns)?,
            None if has("$patch") => self.prompts.clear(),
            None if has("$set") => {
                self.confirms = true;
                if mem::take(&mut self.is_copying) {
                    self.prompts.clear();
                }
                self.give_prompts(turns)?;
            }
            None if has("$rewindTo") || has("sessionId") => {}
            _ => turns.count_unknown(line),
        }
        Ok(())
    }

    /// A prompt that still lacks its `$set` waits for the next reading.
    fn finish(mut self, turns: &mut Turns) -> Result<()> {
        if !self.confirms {
            self.give_prompts(turns)?;
        }
        self.give_reply(turns)
    }

    fn give_reply(&mut self, turns: &mut Turns) -> Result<()> {
        self.reply.take().map_or(Ok(()), |reply| turns.give(reply))
    }

    fn give_prompts(&mut self, turns: &mut Turns) -> Result<()> {
        for prompt in mem::take(&mut self.prompts) {
            // A tool's result has no text, and the reply that called the tool may be updated after it.
            if !prompt.text.is_empty() {
                self.give_reply(turns)?;
                turns.give(prompt)?;
            }
        }
        Ok(())
    }
}

fn texts(content: &Value) -> impl Iterator<Item = &str> {
    let parts = speech::parts(content).iter().filter(|part| part["thought"] != true);
    parts.filter_map(|part| part.as_str().or(part["text"].as_str()))
}

fn typed(message: &Value) -> String {
    let sent = &message["content"];
    if speech::parts(sent).iter().any(|part| part.get("functionResponse").is_some()) {
        return String::new();
    }
    let shown = message.get("displayContent").filter(|shown| !shown.is_null()).unwrap_or(sent);
    let mut own = Vec::new();
    for text in texts(shown) {
        let files = text.find(FILES);
        own.push(&text[..files.unwrap_or(text.len())]);
        if files.is_some() {
            break;
        }
    }
    let text = INJECTED.spoken(own);
    if text == NUDGE || is_command(&text) { String::new() } else { text }
}

/// `/compress` is a command, and `/etc/hosts is wrong` is not.
fn is_command(text: &str) -> bool {
    let word = text.split_whitespace().next().and_then(|word| word.strip_prefix('/'));
    word.is_some_and(|word| {
        !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "-_:".contains(c))
    })
}
