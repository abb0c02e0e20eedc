//! The commands. Each one's arguments are beside its code.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::CommandFactory;

use crate::commands::{
    administer, call, context, conversations, export, install, memories, models, review, scopes,
};
use crate::flags::Tools;
use crate::settings::Settings;
use crate::{capture, connect, import, mcp, queue, server, sync};

/// Long-term memory for AI agents.
#[derive(clap::Parser)]
#[command(name = "memorandum", version, max_term_width = 100)]
#[command(
    after_help = "Example:\n  memorandum store \"I never eat meat\"\n  memorandum recall \"dietary restrictions\""
)]
pub struct CommandLine {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub settings: Settings,
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Remember something
    #[command(after_help = "Example:\n  memorandum store \"I live in Lyon\" --key \"home city\"")]
    Store(memories::Store),
    /// Search by meaning and keyword
    #[command(
        after_help = "Example:\n  memorandum recall \"where do I live\" --as-of 2026-01-01 --explain"
    )]
    Recall(memories::Recall),
    /// Replace a memory, and keep the old version in its history
    #[command(
        after_help = "Example:\n  memorandum correct 3fa85f64 \"I live in Paris\" --valid-from 2027-03-01"
    )]
    Correct(memories::Correct),
    /// Make a memory a standing rule, which every conversation starts with
    #[command(after_help = "Example:\n  memorandum pin 3fa85f64")]
    Pin(memories::Pin),
    /// Make it an ordinary memory again
    #[command(after_help = "Example:\n  memorandum unpin 3fa85f64")]
    Unpin(memories::Pin),
    /// Show one memory and its history
    #[command(
        after_help = "Example:\n  memorandum get 3fa85f64\n  memorandum get --key \"home city\""
    )]
    Get(memories::Get),
    /// List memories, newest first
    #[command(after_help = "Example:\n  memorandum recent --containing Lyon")]
    Recent(memories::Recent),
    /// Erase memories for good
    #[command(after_help = "Example:\n  memorandum forget --key \"home city\" --dry-run")]
    Forget(memories::Forget),
    /// Keep a turn of a conversation as a fact
    #[command(after_help = "Example:\n  memorandum keep 3fa85f64 \"We deploy on Tuesdays\"")]
    Keep(conversations::Keep),
    /// Turn the capture of conversations off or on for this project
    #[command(after_help = "Example:\n  memorandum capture off")]
    Capture(capture::Capture),
    /// Decide on memories that may repeat or contradict each other
    #[command(after_help = "Example:\n  memorandum review --limit 20")]
    Review(review::Review),
    /// List the scopes, or rename, merge or forget one
    #[command(after_help = "Example:\n  memorandum scopes merge /old/path/of/shop auto")]
    Scopes(scopes::Scopes),
    /// Print the memories that matter, for a model's prompt
    #[command(after_help = "Example:\n  memorandum context \"plan my dinner\" --budget 300")]
    Context(context::Context),
    /// Check the model, the cache, the store and the connected clients
    #[command(after_help = "Example:\n  memorandum health --json")]
    Health,
    /// Read memories from files or folders: an export, another system's store, a sheet, notes or transcripts
    #[command(after_help = "Example:\n  memorandum import .memorious/chroma.sqlite3 --dry-run")]
    Import(import::Import),
    /// Write out every memory, with its history
    #[command(after_help = "Example:\n  memorandum export --output memories.jsonl")]
    Export(export::Export),
    /// Merge with another store, directly or through a shared folder
    #[command(
        after_help = "Example:\n  memorandum sync --through ~/Sync/memories --remember\n  memorandum --scope auto sync https://memory.example.com --token-file token"
    )]
    Sync(sync::Sync),
    /// Add Memorandum to an assistant's configuration
    #[command(after_help = "Example:\n  memorandum connect claude-code --hooks")]
    Connect(connect::Connect),
    /// Serve MCP on standard input and output
    #[command(after_help = "Example:\n  memorandum --scope auto mcp --tools native,memorious")]
    Mcp(Tools),
    /// See and mend your memories in a browser
    #[command(after_help = "Example:\n  memorandum ui --port 8080")]
    Ui(server::Ui),
    /// Serve MCP, REST and the page over HTTP, to many users
    #[command(
        after_help = "Example:\n  MEMORANDUM_JWT_SECRET=$(cat secret) memorandum serve --listen 127.0.0.1:3000"
    )]
    Serve(server::Serve),
    /// Make a bearer token for `serve`
    #[command(
        after_help = "Example:\n  MEMORANDUM_JWT_SECRET=$(cat secret) memorandum token support-bot --ttl 30d"
    )]
    Token(server::Token),
    /// List the store's namespaces, or erase one
    #[command(after_help = "Example:\n  memorandum namespaces --erase support-bot")]
    Namespaces(administer::Namespaces),
    /// Encrypt the store, or change or remove its key
    #[command(
        after_help = "Example:\n  openssl rand -hex 32 > key\n  memorandum encrypt --new-key-file key"
    )]
    Encrypt(administer::Encrypt),
    /// Erase what has expired, and do any other work that waits
    #[command(after_help = "Example:\n  memorandum maintain --verify")]
    Maintain(administer::Maintain),
    /// List the embedding models, or add one for other languages or for conversations, or remove one
    #[command(after_help = "Example:\n  memorandum model add multilingual")]
    Model(models::Models),
    /// Fetch the models and compile the component now, not at first use
    #[command(after_help = "Example:\n  memorandum setup --model-dir ./models")]
    Setup,
    /// Write the WebAssembly components, for other hosts
    #[command(after_help = "Example:\n  memorandum component --out ./component")]
    Component(install::Component),
    /// Write shell completions and manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Answer `{"op", "args"}` lines from one warm instance, for the benchmark
    #[command(hide = true)]
    Call,
}

pub fn run(settings: &Settings, command: Command) -> Result<ExitCode> {
    match command {
        Command::Store(store) => store.run(settings)?,
        Command::Recall(recall) => recall.run(settings)?,
        Command::Correct(correct) => correct.run(settings)?,
        Command::Pin(pin) => pin.run(settings, true)?,
        Command::Unpin(pin) => pin.run(settings, false)?,
        Command::Keep(keep) => keep.run(settings)?,
        Command::Capture(capture) => capture.run(settings)?,
        Command::Review(review) => review.run(settings)?,
        Command::Scopes(scopes) => return scopes.run(settings),
        Command::Get(get) => get.run(settings)?,
        Command::Recent(recent) => recent.run(settings)?,
        Command::Forget(forget) => return forget.run(settings),
        Command::Context(context) => context.run(settings)?,
        Command::Health => return administer::health(settings),
        Command::Import(import) => return import.run(settings),
        Command::Export(export) => export.run(settings)?,
        Command::Sync(sync) => return sync.run(settings),
        Command::Connect(connect) => install::connect(settings, &connect)?,
        Command::Mcp(tools) => mcp::serve_stdio(settings, &tools.tools)?,
        Command::Ui(ui) => ui.run(settings)?,
        Command::Serve(serve) => serve.run(settings)?,
        Command::Token(token) => token.run(settings)?,
        Command::Namespaces(namespaces) => return namespaces.run(settings),
        Command::Encrypt(encrypt) => encrypt.run(settings)?,
        Command::Maintain(maintain) => return maintain.run(settings),
        Command::Model(models) => models.run(settings)?,
        Command::Setup => install::set_up(settings)?,
        Command::Component(component) => component.run(settings)?,
        Command::Manual { folder } => install::write_manual(CommandLine::command(), &folder)?,
        Command::Call => call::run(settings)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// Runs in the background process that a command leaves behind.
pub fn run_afterwards(settings: &Settings, command: Command) -> Result<()> {
    if let Command::Capture(capture) = command {
        capture.catch_up(settings)?;
    }
    sync::catch_up(settings);
    queue::work(settings)
}
