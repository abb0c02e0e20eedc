//! The commands on single memories. Their arguments serialise as those of the native tools.

use std::io::{self, IsTerminal, Read};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use clap::Args;
use memorandum_runtime::{Error, ErrorCode};
use serde::Serialize;
use serde_json::json;

use super::conversations;
use crate::flags::duration;
use crate::local::Local;
use crate::settings::Settings;
use crate::{display, terminal};

/// Just past the limit of a text, so that an endless pipe is refused quickly.
const STDIN_BYTES: u64 = (64 << 10) + 3;

#[derive(Args, Serialize)]
struct Labels {
    /// Memories are `user_facts` unless given another
    #[arg(long)]
    category: Option<String>,
    /// Repeat it, or separate tags with commas
    #[arg(long = "tag", visible_alias = "tags", value_delimiter = ',', value_name = "TAG")]
    tags: Option<Vec<String>>,
}

#[derive(Args, Serialize)]
struct Details {
    /// A name of 1-5 words. Storing under it again replaces the value
    #[arg(long)]
    key: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    labels: Labels,
    /// Where it came from
    #[arg(long)]
    source: Option<String>,
    /// When it happened
    #[arg(long, value_name = "INSTANT")]
    event_at: Option<String>,
    /// When it starts to be true
    #[arg(long, value_name = "INSTANT")]
    valid_from: Option<String>,
    /// When it stops being true
    #[arg(long, value_name = "INSTANT")]
    valid_to: Option<String>,
    /// Erase it after this long, such as 30d; 0 for never
    #[arg(long = "ttl", alias = "ttl-seconds", value_parser = duration, value_name = "DURATION")]
    ttl_seconds: Option<u64>,
    /// Keep a card, bank account or social security number
    #[arg(long)]
    allow_sensitive: bool,
    /// Keep a text that looks like a password or a token
    #[arg(long)]
    allow_secret: bool,
}

#[derive(Args, Serialize)]
pub struct Store {
    /// Read from standard input if it is `-` or left out. Put `--` before a text that starts with `-`
    text: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    details: Details,
    /// The conversation or document it is part of
    #[arg(long)]
    thread: Option<String>,
    /// A JSON object to keep with it
    #[arg(long, value_name = "JSON")]
    metadata: Option<String>,
    /// Memories that it replaces
    #[arg(long, value_delimiter = ',', value_name = "ID")]
    supersedes: Option<Vec<String>>,
    /// Make it a standing rule, which every conversation starts with
    #[arg(long = "pin")]
    pinned: bool,
}

impl Store {
    pub fn run(mut self, settings: &Settings) -> Result<()> {
        if self.text.as_deref().is_none_or(|text| text == "-") {
            self.text = Some(text_from_stdin()?);
        }
        Local::of(settings, settings.open_store())?.show("store", &self, display::written)
    }
}

fn text_from_stdin() -> Result<String> {
    if io::stdin().is_terminal() {
        terminal::note("Type the memory, then press Ctrl-D on a line of its own.");
    }
    let mut bytes = Vec::new();
    if io::stdin().take(STDIN_BYTES).read_to_end(&mut bytes)? as u64 == STDIN_BYTES {
        return Err(Error::new(
            ErrorCode::TooLarge,
            "`text` is over its limit of 64 KiB; `import` splits long texts",
        )
        .into());
    }
    Ok(String::from_utf8(bytes)
        .context("standard input is not UTF-8")?
        .trim_end_matches(['\r', '\n'])
        .into())
}

#[derive(Args, Serialize)]
pub struct Recall {
    /// A question, a few words, or a key
    query: String,
    /// 1 to 100 [default: 5]
    #[arg(long, short = 'n')]
    limit: Option<u32>,
    /// `thorough` reranks, and is slower [default: fast]
    #[arg(long, value_parser = ["fast", "thorough"])]
    mode: Option<String>,
    /// Answer as the store would have then
    #[arg(long, value_name = "INSTANT")]
    as_of: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    labels: Labels,
    /// Leave out what is superseded, expired or not yet valid
    #[arg(long)]
    current_only: bool,
    /// Say why each hit was found
    #[arg(long)]
    explain: bool,
    /// Only stated facts, or only captured conversations [default: both]
    #[arg(long, value_parser = ["facts", "conversations"])]
    kind: Option<String>,
    /// Search the other projects too
    #[arg(long)]
    all_scopes: bool,
}

impl Recall {
    pub fn run(self, settings: &Settings) -> Result<()> {
        Local::open(settings)?.show("recall", &self, display::results)
    }
}

#[derive(Args, Serialize)]
pub struct Correct {
    /// An id, or its first characters
    id: String,
    /// `-` reads standard input. Without it, the key, category, tags or TTL are edited in place
    text: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    details: Details,
    /// Correct it even if it is already superseded
    #[arg(long)]
    force: bool,
}

impl Correct {
    pub fn run(mut self, settings: &Settings) -> Result<()> {
        if self.text.as_deref() == Some("-") {
            self.text = Some(text_from_stdin()?);
        }
        Local::open(settings)?.show("correct", &self, display::written)
    }
}

#[derive(Args)]
pub struct Pin {
    /// An id, or its first characters
    id: String,
}

impl Pin {
    pub fn run(self, settings: &Settings, pinned: bool) -> Result<()> {
        let deed = if pinned { "Pinned" } else { "Unpinned" };
        let request = json!({"id": self.id, "pinned": pinned});
        Local::open(settings)?.show("correct", &request, |reply| {
            let memory = &reply["memory"];
            format!("{deed} {}\n{}", display::text(&memory["id"]), display::withheld(memory))
        })
    }
}

#[derive(Args, Serialize)]
#[command(group(clap::ArgGroup::new("which").required(true).args(["id", "key"])))]
pub struct Get {
    /// An id, or its first characters
    id: Option<String>,
    /// The memory that holds exactly this key
    #[arg(long)]
    key: Option<String>,
    /// Also show this many turns of its conversation on each side
    #[arg(long, value_name = "TURNS")]
    around: Option<u32>,
}

impl Get {
    pub fn run(self, settings: &Settings) -> Result<()> {
        Local::open(settings)?.show("get", &self, display::history)
    }
}

#[derive(Args, Serialize)]
pub struct Recent {
    /// 1 to 100 [default: 10]
    #[arg(long, short = 'n')]
    limit: Option<u32>,
    /// Recorded then or later: an instant, or a period such as 7d or yesterday
    #[arg(long, value_name = "INSTANT")]
    since: Option<String>,
    /// `corrections` are the memories that replace another [default: all]
    #[arg(long, value_parser = ["all", "corrections", "facts", "conversations"])]
    kind: Option<String>,
    #[command(flatten)]
    #[serde(flatten)]
    labels: Labels,
    /// Only this conversation or document
    #[arg(long)]
    thread: Option<String>,
    /// Every memory that has all of these words, in any field
    #[arg(long, value_name = "WORDS")]
    containing: Option<String>,
    /// List as the store would have then
    #[arg(long, value_name = "INSTANT")]
    as_of: Option<String>,
    /// Leave out what is superseded, expired or not yet valid
    #[arg(long)]
    current_only: bool,
    /// Where the page before ended
    #[arg(long)]
    cursor: Option<String>,
    /// Only the standing rules
    #[arg(long)]
    pinned: bool,
}

impl Recent {
    pub fn run(self, settings: &Settings) -> Result<()> {
        Local::open(settings)?.show("recent", &self, display::results)
    }
}

#[derive(Args)]
#[group(required = true, multiple = false)]
struct Target {
    /// Ids, or their first characters: exactly these versions go
    id: Vec<String>,
    /// The same, as an option
    #[arg(long, alias = "id", num_args = 1.., value_delimiter = ',', value_name = "ID")]
    ids: Vec<String>,
    /// Every memory that holds this key goes, with its earlier versions
    #[arg(long)]
    key: Option<String>,
    /// Every captured turn of a conversation goes. Give its id, or that of one of its turns
    #[arg(long, value_name = "ID")]
    conversation: Option<String>,
    /// Every captured turn of the period that --since and --until give goes
    #[arg(long)]
    conversations: bool,
}

#[derive(Args)]
pub struct Forget {
    #[command(flatten)]
    target: Target,
    /// Of conversations, the turns from then on: an instant, or a period such as 7d or yesterday
    #[arg(long, value_name = "INSTANT", conflicts_with_all = ["id", "ids", "key"])]
    since: Option<String>,
    /// Of conversations, the turns before then
    #[arg(long, value_name = "INSTANT", conflicts_with_all = ["id", "ids", "key"])]
    until: Option<String>,
    /// How many near misses to consider if nothing holds the key [default: 3]
    #[arg(long)]
    top_k: Option<u32>,
    /// Show what would go
    #[arg(long)]
    dry_run: bool,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Forget {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let Target { id, ids, key, conversation, conversations } = self.target;
        if conversations && self.since.is_none() && self.until.is_none() {
            let message = "--conversations needs --since, --until or both";
            return Err(Error::new(ErrorCode::InvalidInput, message).into());
        }
        if conversations || conversation.is_some() {
            let request =
                json!({"conversation": conversation, "since": self.since, "until": self.until});
            return conversations::forget(settings, request, self.dry_run, self.yes);
        }
        let ids = [id, ids].concat();
        let mut request = json!({"ids": ids, "key": key, "top_k": self.top_k, "dry_run": true});
        let mut local = Local::open(settings)?;
        if !self.dry_run && !self.yes && terminal::can_ask() {
            let preview = local.call("forget", &request)?;
            if !display::items(&preview["deleted"]).is_empty() {
                anstream::eprint!(
                    "{}",
                    display::section("This erases for good", &preview["deleted"])
                );
                if !terminal::confirm("Go on?")? {
                    terminal::note("Nothing was forgotten.");
                    return Ok(ExitCode::FAILURE);
                }
            }
            // The request is repeated, and not made by id, because `forget` takes at most 1,000
            // ids. So check that it still matches the same memories.
            let again = local.call("forget", &request)?;
            ensure!(
                again["deleted_ids"] == preview["deleted_ids"],
                "the memories changed meanwhile, so nothing was forgotten; run it again"
            );
        }
        request["dry_run"] = self.dry_run.into();
        local.show("forget", &request, display::forgotten)?;
        Ok(ExitCode::SUCCESS)
    }
}
