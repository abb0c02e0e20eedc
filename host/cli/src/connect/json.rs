//! Our server's entry in a JSON file, edited so that all else keeps its comments and layout.

use anyhow::{Context, Result, ensure};
use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstRootNode};

use super::server::{NAME, REMOTE, Server, WORKSPACE};

/// The root must outlive any edit: nodes hold their parents weakly.
pub fn parse(text: &str) -> Result<(CstRootNode, CstObject)> {
    // No client reads more than JSON with comments, so anything looser is a mistake to report.
    let options = ParseOptions {
        allow_comments: true,
        allow_trailing_commas: true,
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        allow_hexadecimal_numbers: false,
        allow_unary_plus_numbers: false,
        allow_bare_decimal_point_numbers: false,
        allow_non_finite_numbers: false,
        allow_extended_string_escapes: false,
    };
    let root = CstRootNode::parse(if text.trim().is_empty() { "{}\n" } else { text }, &options)?;
    let top = root.object_value_or_create().context("it does not hold a JSON object")?;
    Ok((root, top))
}

pub fn add_server(text: &str, key: &str, typed: bool, server: &Server) -> Result<String> {
    let (root, top) = parse(text)?;
    let entry = object_in(&object_in(&top, key)?, NAME)?;
    ensure!(entry.get("url").is_none() && entry.get("httpUrl").is_none(), REMOTE);
    if typed {
        set(&entry, "type", "stdio");
    }
    set(&entry, "command", server.command.as_str());
    set(&entry, "args", server.arguments.clone());
    match (server.folder, entry.get("cwd")) {
        (Some(folder), None) => set(&entry, "cwd", folder),
        (None, Some(cwd)) if string(&entry, "cwd").as_deref() == Some(WORKSPACE) => cwd.remove(),
        _ => {}
    }
    Ok(root.to_string())
}

/// The command and the arguments of our entry.
pub fn server_words(text: &str, key: &str) -> Result<Option<Vec<String>>> {
    let (_root, top) = parse(text)?;
    let entry = top.object_value(key).and_then(|servers| servers.object_value(NAME));
    Ok(entry.map(|entry| words(&entry)))
}

/// The `command` and any `args` of an entry.
pub fn words(entry: &CstObject) -> Vec<String> {
    let arguments = entry.array_value("args").map(|it| it.elements()).unwrap_or_default();
    string(entry, "command").into_iter().chain(arguments.iter().filter_map(decoded)).collect()
}

pub fn string(object: &CstObject, name: &str) -> Option<String> {
    decoded(&object.get(name)?.value()?)
}

pub fn decoded(node: &CstNode) -> Option<String> {
    node.as_string_lit()?.decoded_value().ok()
}

pub fn remove_server(text: &str, key: &str) -> Result<String> {
    let (root, top) = parse(text)?;
    let Some(entry) = top.object_value(key).and_then(|servers| servers.get(NAME)) else {
        return Ok(text.to_owned());
    };
    entry.remove();
    remove_if_empty(&top, key);
    Ok(root.to_string())
}

pub fn object_in(parent: &CstObject, name: &str) -> Result<CstObject> {
    parent.object_value_or_create(name).with_context(|| format!("\"{name}\" is not an object"))
}

/// Leaves a value that is already right as it was written.
pub fn set<T>(object: &CstObject, name: &str, value: T)
where
    T: Clone + Into<CstInputValue> + Into<serde_json::Value>,
{
    let Some(property) = object.get(name) else {
        object.append(name, Into::<CstInputValue>::into(value));
        return;
    };
    let wanted = Into::<serde_json::Value>::into(value.clone());
    if property.value().and_then(|node| node.to_serde_value()) != Some(wanted) {
        property.set_value(Into::<CstInputValue>::into(value));
    }
}

/// Removes an object or array that our edit has left empty, unless it holds a comment.
pub fn remove_if_empty(parent: &CstObject, name: &str) {
    let is_bare = |node: &CstNode| node.is_token() || node.is_whitespace() || node.is_newline();
    if let Some(property) = parent.get(name)
        && property.value().is_some_and(|value| value.children().iter().all(is_bare))
    {
        property.remove();
    }
}
