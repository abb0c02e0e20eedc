//! What the clients send a hook, and how each wants its answer.
//!
//! The input itself tells them apart, because Cursor and VS Code also run Claude Code's hooks.

use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

const INPUT_BYTES: u64 = 4 << 20;
/// Only this much of each end of a long prompt is read. The middle is likely to be pasted text.
const PROMPT_END_BYTES: usize = 64 << 10;
const TRANSCRIPT_BYTES: u64 = 256 << 20;
/// Only this much of a transcript's line is held.
const LINE_BYTES: u64 = 16 << 20;

#[derive(Deserialize)]
pub struct Event {
    #[serde(alias = "hookEventName")]
    hook_event_name: Option<String>,
    #[serde(alias = "sessionId")]
    session_id: Option<String>,
    conversation_id: Option<String>,
    /// A subagent has its parent's session, but not its context.
    agent_id: Option<String>,
    source: Option<String>,
    trigger: Option<String>,
    prompt: Option<String>,
    cwd: Option<PathBuf>,
    #[serde(default)]
    workspace_roots: Vec<PathBuf>,
    pub transcript_path: Option<PathBuf>,
    cursor_version: Option<IgnoredAny>,
    /// Only Gemini CLI and VS Code send it.
    timestamp: Option<IgnoredAny>,
}

pub enum Occasion {
    Start,
    /// The model still has what it was given.
    Resumption,
    Prompt(String),
    Other,
}

impl Event {
    pub fn read(input: impl Read) -> Result<Self> {
        let mut input = BufReader::new(input.take(INPUT_BYTES));
        let event = Self::deserialize(&mut serde_json::Deserializer::from_reader(&mut input));
        ensure!(
            event.is_ok() || input.get_ref().limit() > 0,
            "the hook's input is over the limit of 4 MiB"
        );
        // serde's message may quote the prompt.
        event.ok().context("--hook reads a JSON object with `prompt` and `cwd` from standard input")
    }

    fn is(&self, name: &str) -> bool {
        self.hook_event_name.as_ref().is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    fn is_compaction(&self) -> bool {
        ["PreCompact", "PostCompact", "PreCompress"].iter().any(|name| self.is(name))
    }

    pub fn occasion(&self) -> Occasion {
        let Some(prompt) = self.prompt.as_deref().map(str::trim) else {
            return match self.source.as_deref() {
                _ if self.is_compaction() => Occasion::Other,
                Some("resume" | "fork") => Occasion::Resumption,
                _ => Occasion::Start,
            };
        };
        // `gemini -p` puts the output of the start hooks in front.
        let own =
            prompt.strip_prefix("<hook_context>").and_then(|it| it.split_once("</hook_context>"));
        let prompt = own.map_or(prompt, |(_, own)| own.trim());
        // Claude Code's notes to itself come as prompts too.
        if prompt.is_empty() || prompt.starts_with("<task-notification>") {
            return Occasion::Other;
        }
        if prompt.len() <= 2 * PROMPT_END_BYTES {
            return Occasion::Prompt(prompt.into());
        }
        let start = &prompt[..prompt.floor_char_boundary(PROMPT_END_BYTES)];
        let end = &prompt[prompt.ceil_char_boundary(prompt.len() - PROMPT_END_BYTES)..];
        Occasion::Prompt(format!("{start}\n{end}"))
    }

    /// Whether the model no longer has, or is about to lose, what it was given.
    pub fn empties_the_context(&self) -> bool {
        self.announces_compaction() || matches!(self.source.as_deref(), Some("startup" | "clear"))
    }

    fn announces_compaction(&self) -> bool {
        // Gemini CLI announces an automatic compression before every request, whether it makes one or not.
        let is_idle = self.is("PreCompress") && self.trigger.as_deref() != Some("manual");
        (self.is_compaction() && !is_idle) || self.source.as_deref() == Some("compact")
    }

    /// Whether the event shows that the context is being or was just compacted. `is_new` says that
    /// no hook has answered under the name that [`Self::conversation`] gives.
    pub fn tells_of_compaction(&self, is_new: bool) -> bool {
        self.announces_compaction() || (is_new && self.compressions() > Some(0))
    }

    /// With Gemini CLI, the first prompt stands in for the start.
    pub fn has_no_start(&self) -> bool {
        self.is("BeforeAgent")
    }

    /// The client's id of the conversation, which is the thread of its captured turns.
    pub fn session(&self) -> Option<&str> {
        self.conversation_id.as_deref().or(self.session_id.as_deref())
    }

    /// A name for the model's context, if the client gives one.
    pub fn conversation(&self) -> Option<String> {
        let id = self.session()?;
        let agent = self.agent_id.as_deref().unwrap_or_default();
        Some(format!("{id} {agent} {}", self.compressions().unwrap_or_default()))
    }

    /// Counts Gemini CLI's compressions. It sends no event after one, but its transcript records
    /// which messages were dropped.
    fn compressions(&self) -> Option<usize> {
        let path =
            self.transcript_path.as_ref().filter(|it| self.is("BeforeAgent") && it.is_file())?;
        let mut transcript = BufReader::new(File::open(path).ok()?.take(TRANSCRIPT_BYTES));
        let (mut line, mut count) = (Vec::new(), 0);
        while transcript.by_ref().take(LINE_BYTES).read_until(b'\n', &mut line).ok()? > 0 {
            let drops_messages = line.starts_with(b"{\"$patch\"")
                && String::from_utf8_lossy(&line).contains("\"removeIds\"");
            count += usize::from(drops_messages);
            if !line.ends_with(b"\n") {
                transcript.skip_until(b'\n').ok()?;
            }
            line.clear();
        }
        Some(count)
    }

    /// The folder where the conversation was started. `cwd` comes last, as it follows the agent's
    /// `cd`.
    pub fn folder(&self) -> Option<PathBuf> {
        let started_in = std::env::var_os("CLAUDE_PROJECT_DIR").map(PathBuf::from);
        let started_in = started_in.filter(|folder| folder.is_dir());
        self.workspace_roots.first().cloned().or(started_in).or(self.cwd.clone())
    }

    pub fn output(&self, block: &str) -> String {
        let is_for_json = self.timestamp.is_some() || self.is("BeforeAgent");
        let output = match &self.hook_event_name {
            _ if block.is_empty() => return String::new(),
            _ if self.cursor_version.is_some() => {
                json!({"continue": true, "additional_context": block})
            }
            Some(name) if is_for_json => {
                json!({"hookSpecificOutput": {"hookEventName": name, "additionalContext": block}})
            }
            _ => return block.into(),
        };
        format!("{output}\n")
    }
}
