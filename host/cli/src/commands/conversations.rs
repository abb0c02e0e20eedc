//! The commands on captured conversations.

use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use memorandum_runtime::{Error, ErrorCode};
use serde::Serialize;
use serde_json::{Value, json};

use crate::local::Local;
use crate::report::show;
use crate::settings::Settings;
use crate::{display, terminal};

const TRANSCRIPTS_STAY: &str = "The client's own transcript is still there: delete it in the client \
    if it should go too. Importing it again will not bring these turns back.\n";

#[derive(Args, Serialize)]
pub struct Keep {
    /// The turn's id, or its first characters
    id: String,
    /// The fact in your own words [default: all of the turn]
    text: Option<String>,
    /// A name of 1-5 words. Storing under it again replaces the value
    #[arg(long)]
    key: Option<String>,
    /// Make it a standing rule
    #[arg(long = "pin")]
    pinned: bool,
}

impl Keep {
    pub fn run(self, settings: &Settings) -> Result<()> {
        Local::open(settings)?.show("keep", &self, display::written)
    }
}

/// Erases captured turns. `request` has the arguments of `forget_conversations`.
pub fn forget(
    settings: &Settings,
    mut request: Value,
    dry_run: bool,
    yes: bool,
) -> Result<ExitCode> {
    let size = |reply: &Value| {
        let counted = |noun: &str| match &reply[format!("{noun}s")] {
            count if count == 1 => format!("1 {noun}"),
            count => format!("{count} {noun}s"),
        };
        format!("{} of {}", counted("turn"), counted("conversation"))
    };
    let mut local = Local::open(settings)?;
    request["dry_run"] = true.into();
    let mut preview = local.call("forget_conversations", &request)?;
    if dry_run {
        preview["dry_run"] = true.into();
        show(settings, &preview, |reply| format!("Would forget {}.\n", size(reply)))?;
        return Ok(ExitCode::SUCCESS);
    }
    let is_asked = !yes && terminal::can_ask() && preview["turns"] != 0;
    if is_asked && !terminal::confirm(&format!("Erase {} for good?", size(&preview)))? {
        terminal::note("Nothing was forgotten.");
        return Ok(ExitCode::FAILURE);
    }
    request["dry_run"] = false.into();
    let mut reply = local.call("forget_conversations", &request)?;
    ensure!(
        reply["turns"] != 0 || request["conversation"].is_null(),
        Error::new(
            ErrorCode::NotFound,
            "no such conversation is stored; `memorandum get ID` shows a turn's as its `thread`"
        )
    );
    reply["note"] = json!(TRANSCRIPTS_STAY.trim_end());
    show(settings, &reply, |reply| format!("Forgot {}.\n{TRANSCRIPTS_STAY}", size(reply)))?;
    Ok(ExitCode::SUCCESS)
}
