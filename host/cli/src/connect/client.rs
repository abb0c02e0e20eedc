//! The clients that we know: where each keeps its user-wide servers, and in what shape.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

use super::hooks::{self, Dialect, Layout};
use super::permissions::Rules;

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Client {
    ClaudeCode,
    ClaudeDesktop,
    Cursor,
    Codex,
    #[value(name = "vscode", alias = "vs-code")]
    VsCode,
    #[value(alias = "gemini")]
    GeminiCli,
}

#[derive(Clone, Copy)]
pub enum Shape {
    /// Servers are under `key`. A typed entry says `"type": "stdio"`.
    Json {
        key: &'static str,
        typed: bool,
    },
    Toml,
}

impl Client {
    /// As on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::ClaudeDesktop => "claude-desktop",
            Self::Cursor => "cursor",
            Self::Codex => "codex",
            Self::VsCode => "vscode",
            Self::GeminiCli => "gemini-cli",
        }
    }

    pub fn title(self) -> &'static str {
        match self {
            Self::ClaudeCode => "Claude Code",
            Self::ClaudeDesktop => "Claude Desktop",
            Self::Cursor => "Cursor",
            Self::Codex => "Codex",
            Self::VsCode => "VS Code",
            Self::GeminiCli => "Gemini CLI",
        }
    }

    /// A desktop assistant's working directory says nothing about the conversation.
    pub fn default_scope(self) -> &'static str {
        if self == Self::ClaudeDesktop { "personal" } else { "auto" }
    }

    pub fn shape(self) -> Shape {
        match self {
            Self::ClaudeCode | Self::Cursor => Shape::Json { key: "mcpServers", typed: true },
            Self::ClaudeDesktop | Self::GeminiCli => {
                Shape::Json { key: "mcpServers", typed: false }
            }
            Self::VsCode => Shape::Json { key: "servers", typed: true },
            Self::Codex => Shape::Toml,
        }
    }

    /// The folder that the client makes when it first runs.
    pub fn folder(self) -> Result<PathBuf> {
        Ok(match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home()?.join(".claude")),
            Self::ClaudeDesktop => packaged_claude().unwrap_or(configuration()?.join("Claude")),
            Self::Cursor => home()?.join(".cursor"),
            Self::Codex => moved("CODEX_HOME").unwrap_or(home()?.join(".codex")),
            Self::VsCode => configuration()?.join("Code").join("User"),
            Self::GeminiCli => moved("GEMINI_CLI_HOME").unwrap_or(home()?).join(".gemini"),
        })
    }

    pub fn servers_file(self) -> Result<PathBuf> {
        Ok(match self {
            Self::ClaudeCode => moved("CLAUDE_CONFIG_DIR").unwrap_or(home()?).join(".claude.json"),
            Self::ClaudeDesktop => self.folder()?.join("claude_desktop_config.json"),
            Self::Cursor | Self::VsCode => self.folder()?.join("mcp.json"),
            Self::Codex => self.folder()?.join("config.toml"),
            Self::GeminiCli => self.folder()?.join("settings.json"),
        })
    }

    /// `None` for a client that has no hooks.
    pub fn hooks(self) -> Result<Option<(PathBuf, Dialect)>> {
        let nested = Dialect {
            subcommand: "context",
            events: &["SessionStart", "UserPromptSubmit"],
            timeout: hooks::TIMEOUT_SECONDS,
            layout: Layout::Groups,
        };
        Ok(Some(match self {
            Self::ClaudeDesktop => return Ok(None),
            Self::ClaudeCode => (self.folder()?.join("settings.json"), nested),
            Self::Codex => (self.folder()?.join("hooks.json"), nested),
            // Gemini CLI gets no start hook. It drops that hook's output after a clear, and on
            // resuming it drops the first turn along with it.
            Self::GeminiCli => (
                self.servers_file()?,
                Dialect { events: &["BeforeAgent"], timeout: 1000 * nested.timeout, ..nested },
            ),
            Self::Cursor => {
                let events = &["sessionStart", "beforeSubmitPrompt", "preCompact"];
                (
                    self.folder()?.join("hooks.json"),
                    Dialect { events, layout: Layout::Versioned, ..nested },
                )
            }
            Self::VsCode => {
                let events = &["SessionStart", "UserPromptSubmit", "PreCompact"];
                let file = home()?.join(".copilot").join("hooks").join("memorandum.json");
                (file, Dialect { events, layout: Layout::Flat, ..nested })
            }
        }))
    }

    /// `None` for a client whose transcripts we cannot read. The start hook names the transcript
    /// early, and catches up on any conversation that was cut short.
    pub fn capture_hooks(self) -> Result<Option<(PathBuf, Dialect)>> {
        let events: &[&str] = match self {
            Self::ClaudeCode => &["SessionStart", "Stop", "PreCompact", "SessionEnd"],
            // Codex shows an error for a `SessionEnd` hook that may take over three seconds.
            Self::Codex => &["SessionStart", "Stop", "PreCompact"],
            Self::GeminiCli => &["SessionStart", "AfterAgent", "PreCompress", "SessionEnd"],
            _ => return Ok(None),
        };
        Ok(self.hooks()?.map(|(path, it)| (path, Dialect { subcommand: "capture", events, ..it })))
    }

    /// The folder of its transcripts, for a client that has [`Self::capture_hooks`].
    pub fn history(self) -> Result<PathBuf> {
        Ok(self.folder()?.join(match self {
            Self::Codex => "sessions",
            Self::GeminiCli => "tmp",
            _ => "projects",
        }))
    }

    /// Where and how the read-only tools can be allowed, if a file can do that and needs to.
    pub fn permissions(self) -> Result<Option<(PathBuf, Rules)>> {
        Ok(match self {
            Self::ClaudeCode => Some((self.folder()?.join("settings.json"), Rules::AllowList)),
            Self::GeminiCli => {
                Some((self.folder()?.join("policies").join("memorandum.toml"), Rules::Policy))
            }
            _ => None,
        })
    }

    /// What the user must still approve in the client.
    pub fn approvals(self, has_hooks: bool, allows_reads: bool) -> Vec<&'static str> {
        let hooks = match self {
            Self::Codex => Some(
                "Codex skips the hooks until you trust them: run /hooks in it, now and after each change.",
            ),
            Self::GeminiCli => {
                Some("Gemini CLI runs hooks only in a folder that you have trusted.")
            }
            Self::VsCode => Some("VS Code runs hooks only in a workspace that you have trusted."),
            _ => None,
        };
        let tools = match (self, allows_reads) {
            (Self::Codex, _) => {
                "Codex asks before it forgets a memory, and runs the other tools unasked."
            }
            (Self::ClaudeCode | Self::GeminiCli, true) => {
                "It reads memories unasked, and asks before it changes one."
            }
            (Self::ClaudeCode | Self::GeminiCli, false) => {
                "It asks before each tool, even a recall. Add --allow-reads to let it read unasked."
            }
            _ => {
                "It asks before each tool, even a recall. Choose to always allow the read-only ones when it does."
            }
        };
        hooks.filter(|_| has_hooks).into_iter().chain([tools]).collect()
    }
}

fn home() -> Result<PathBuf> {
    dirs::home_dir().context("cannot find your home folder; set HOME")
}

fn configuration() -> Result<PathBuf> {
    dirs::config_dir().context("cannot find your configuration folder; set HOME")
}

fn moved(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

/// Installed as an MSIX package, Claude Desktop reads a private copy of `%APPDATA%\Claude`.
fn packaged_claude() -> Option<PathBuf> {
    if !cfg!(windows) {
        return None;
    }
    fs::read_dir(dirs::data_local_dir()?.join("Packages"))
        .ok()?
        .flatten()
        .filter(|package| package.file_name().to_string_lossy().starts_with("Claude_"))
        .map(|package| package.path().join("LocalCache").join("Roaming").join("Claude"))
        .find(|folder| folder.is_dir())
}
