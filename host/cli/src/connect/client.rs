//! The clients that we know: where each keeps its user-wide servers, and in what shape.

use std::path::PathBuf;
use std::{env, fs};

use anyhow::{Context, Result};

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

    /// Only for the client whose hooks we know.
    pub fn hooks_file(self) -> Result<Option<PathBuf>> {
        Ok((self == Self::ClaudeCode).then_some(self.folder()?.join("settings.json")))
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
