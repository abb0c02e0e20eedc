//! How a command says what it did.

use std::process::ExitCode;

use anyhow::Result;
use serde_json::Value;

use crate::settings::Settings;
use crate::terminal;

pub fn exit_code(succeeded: bool) -> ExitCode {
    if succeeded { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Prints the reply as JSON, or as `for_people` lays it out.
pub fn show(
    settings: &Settings,
    reply: &Value,
    for_people: impl FnOnce(&Value) -> String,
) -> Result<()> {
    Ok(if settings.json {
        terminal::print_json(reply)
    } else {
        terminal::print(&for_people(reply))
    }?)
}

/// What to do about the `suggested_model` of a reply of `health`.
pub fn model_advice(health: &Value) -> Option<String> {
    let name = health["suggested_model"].as_str()?;
    Some(if name == "multilingual" {
        "Many memories are not English. `memorandum model add multilingual` finds them by meaning, and across languages.".into()
    } else {
        format!(
            "This namespace uses the model {name}, which this machine lacks. `memorandum model add` installs it."
        )
    })
}
