//! Conversations, as assistants record and export them.
//!
//! Each thing that the person or the assistant said is one row. Its id comes from where it was
//! said and never from its words, which may hold a secret.

mod chatgpt;
mod claude;
mod claude_code;
mod codex;
mod export;
mod gemini_cli;
mod gemini_project;
#[cfg(not(target_family = "wasm"))]
mod history;
mod packing;
mod recognise;
mod records;
mod scanner;
mod speech;
mod turn;

use anyhow::{Result, bail};

use crate::format::Format;
use crate::row::Each;
use crate::snapshot::Snapshot;
use crate::warnings::Warnings;
use turn::Turns;

#[cfg(not(target_family = "wasm"))]
pub use history::History;
pub use recognise::format;

pub fn read(file: &Snapshot, format: Format, each: Each, warnings: &mut Warnings) -> Result<()> {
    match format {
        Format::ClaudeCode => {
            claude_code::read(file, &mut Turns::new("claude-code", each, warnings))
        }
        Format::Codex => codex::read(file, &mut Turns::new("codex", each, warnings)),
        Format::GeminiCli => gemini_cli::read(file, &mut Turns::new("gemini-cli", each, warnings)),
        Format::Chatgpt => chatgpt::read(file, &mut Turns::new("chatgpt", each, warnings)),
        Format::Claude => claude::read(file, &mut Turns::new("claude", each, warnings)),
        _ => bail!("it is not a transcript"),
    }
}
