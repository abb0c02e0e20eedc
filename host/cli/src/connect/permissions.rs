//! Letting a client use the read-only tools without asking.

use anyhow::{Context, Result};
use clap::ValueEnum;
use serde_json::json;

use super::json::{decoded, object_in, parse, remove_if_empty};
use super::server::NAME;
use crate::api::{Effect, ToolSet};

#[derive(Clone, Copy)]
pub enum Rules {
    /// `permissions.allow` in Claude Code's settings.
    AllowList,
    /// A policy file of our own, for Gemini CLI.
    Policy,
}

/// The read-only tools of these sets, or of the native set if none is given.
pub fn read_only_tools(sets: &[ToolSet]) -> Vec<String> {
    let sets = if sets.is_empty() { &[ToolSet::Native] } else { sets };
    let reads =
        sets.iter().flat_map(|set| set.operations()).filter(|it| it.effect == Effect::Reads);
    reads.filter_map(|operation| operation.tool.clone()).collect()
}

fn rule(tool: &str) -> String {
    format!("mcp__{NAME}__{tool}")
}

impl Rules {
    pub fn allow(self, text: &str, tools: &[String]) -> Result<String> {
        if let Self::Policy = self {
            let tools = json!(tools);
            return Ok(format!(
                "[[rule]]\nmcpName = \"{NAME}\"\ntoolName = {tools}\ndecision = \"allow\"\npriority = 100\n"
            ));
        }
        let (root, top) = parse(text)?;
        let allowed = object_in(&top, "permissions")?.array_value_or_create("allow");
        let allowed = allowed.context("\"allow\" is not an array")?;
        let known: Vec<String> = allowed.elements().iter().filter_map(decoded).collect();
        for rule in tools.iter().map(|tool| rule(tool)).filter(|rule| !known.contains(rule)) {
            allowed.append(rule.into());
        }
        Ok(root.to_string())
    }

    pub fn withdraw(self, text: &str) -> Result<String> {
        if let Self::Policy = self {
            return Ok(String::new());
        }
        let (root, top) = parse(text)?;
        let rules: Vec<_> =
            read_only_tools(ToolSet::value_variants()).iter().map(|it| rule(it)).collect();
        let permissions = top.object_value("permissions");
        let allowed = permissions.as_ref().and_then(|it| it.array_value("allow"));
        let mut ours = allowed.map(|it| it.elements()).unwrap_or_default();
        ours.retain(|entry| decoded(entry).is_some_and(|entry| rules.contains(&entry)));
        let Some(permissions) = permissions.filter(|_| !ours.is_empty()) else {
            return Ok(text.to_owned());
        };
        ours.into_iter().for_each(|entry| entry.remove());
        remove_if_empty(&permissions, "allow");
        remove_if_empty(&top, "permissions");
        Ok(root.to_string())
    }
}
