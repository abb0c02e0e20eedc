//! What we put in a client's file, as a change from one text to another.

use anyhow::Result;

use super::client::Shape;
use super::hooks::Dialect;
use super::permissions::Rules;
use super::server::Server;
use super::{hooks, json, toml};

#[derive(Clone)]
pub enum Setting {
    Server(Shape, Server),
    /// The hooks, and the shell command that they run.
    Hooks(Dialect, String),
    /// The permission to read, and the tools that it allows.
    Reads(Rules, Vec<String>),
}

impl Setting {
    pub fn noun(&self) -> &'static str {
        match self {
            Self::Server(..) => "the server",
            Self::Hooks(Dialect { subcommand: "capture", .. }, _) => "capture",
            Self::Hooks(..) => "the hooks",
            Self::Reads(..) => "the permission to read",
        }
    }

    /// Returns the text unchanged if the setting is already there.
    pub fn added_to(&self, text: &str) -> Result<String> {
        match self {
            Self::Server(Shape::Json { key, typed }, server) => {
                json::add_server(text, key, *typed, server)
            }
            Self::Server(Shape::Toml, server) => toml::add_server(text, server),
            Self::Hooks(dialect, command) => hooks::add(text, *dialect, command),
            Self::Reads(rules, tools) => rules.allow(text, tools),
        }
    }

    /// Returns the text unchanged if the setting is not there.
    pub fn removed_from(&self, text: &str) -> Result<String> {
        match self {
            Self::Server(Shape::Json { key, .. }, _) => json::remove_server(text, key),
            Self::Server(Shape::Toml, _) => toml::remove_server(text),
            Self::Hooks(dialect, command) => hooks::remove(text, *dialect, command),
            Self::Reads(rules, _) => rules.withdraw(text),
        }
    }

    /// Whether the text has this setting, with any options.
    pub fn is_in(&self, text: &str) -> Result<bool> {
        Ok(self.removed_from(text)? != text)
    }
}
