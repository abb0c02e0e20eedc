//! Our hooks in a client's settings, among the user's own.

use anyhow::{Context, Result};
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject};

use super::json;
use super::server::NAME;

/// The last word of a hook's command. Before it come the subcommand and any `--ttl`.
pub const FLAG: &str = "--hook";

/// A prompt waits for its hooks, and the default timeouts are far longer than recall is worth.
pub const TIMEOUT_SECONDS: u32 = 10;

#[derive(Clone, Copy)]
pub struct Dialect {
    pub subcommand: &'static str,
    pub events: &'static [&'static str],
    /// In the client's own unit.
    pub timeout: u32,
    pub layout: Layout,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// `hooks.EVENT[].hooks[]`: each event has groups, and each group has commands.
    Groups,
    /// `hooks.EVENT[]`.
    Flat,
    /// The same, in a file that says `"version": 1`.
    Versioned,
}

/// `command` is for a shell. Claude Code could take separate `args`, but Cursor and VS Code run its
/// hooks too, and would leave those out.
pub fn add(text: &str, dialect: Dialect, command: &str) -> Result<String> {
    let (root, top) = json::parse(text)?;
    if dialect.layout == Layout::Versioned && top.get("version").is_none() {
        json::set(&top, "version", 1);
    }
    let events = json::object_in(&top, "hooks")?;
    for event in dialect.events {
        let entries = events
            .array_value_or_create(event)
            .with_context(|| format!("\"{event}\" is not an array"))?;
        let ours: Vec<_> =
            entries.elements().iter().flat_map(|it| ours_in(it, dialect, command)).collect();
        for hook in &ours {
            json::set(hook, "command", command);
        }
        if ours.is_empty() {
            entries.append(new_entry(dialect, command));
        }
    }
    Ok(root.to_string())
}

pub fn remove(text: &str, dialect: Dialect, command: &str) -> Result<String> {
    let (root, top) = json::parse(text)?;
    let mut removed = false;
    for event in dialect.events {
        let Some(events) = top.object_value("hooks") else { break };
        for entry in events.array_value(event).map(|it| it.elements()).unwrap_or_default() {
            let ours = ours_in(&entry, dialect, command);
            if ours.is_empty() {
                continue;
            }
            removed = true;
            if ours.len() == hooks_in(&entry).len() {
                entry.remove();
                json::remove_if_empty(&events, event);
            } else {
                ours.into_iter().for_each(CstObject::remove);
            }
        }
    }
    if !removed {
        return Ok(text.to_owned());
    }
    // Cursor requires the `hooks` object, even if it is empty.
    if dialect.layout != Layout::Versioned {
        json::remove_if_empty(&top, "hooks");
    }
    Ok(root.to_string())
}

/// The words of each of our hooks' commands.
pub fn commands(text: &str, dialect: Dialect) -> Result<Vec<Vec<String>>> {
    let (_root, top) = json::parse(text)?;
    let of_event = |event: &&str| top.object_value("hooks")?.array_value(event);
    let entries = dialect.events.iter().filter_map(of_event).flat_map(|it| it.elements());
    Ok(entries
        .flat_map(|entry| ours_in(&entry, dialect, NAME))
        .filter_map(|hook| words(&hook))
        .collect())
}

fn new_entry(dialect: Dialect, command: &str) -> CstInputValue {
    let hook = CstInputValue::Object(vec![
        ("type".to_owned(), "command".into()),
        ("command".to_owned(), command.into()),
        ("timeout".to_owned(), dialect.timeout.into()),
    ]);
    match dialect.layout {
        Layout::Groups => {
            CstInputValue::Object(vec![("hooks".to_owned(), CstInputValue::Array(vec![hook]))])
        }
        Layout::Flat | Layout::Versioned => hook,
    }
}

/// An event's entry is a group of hooks, or one hook.
fn hooks_in(entry: &CstNode) -> Vec<CstNode> {
    let group = entry.as_object().and_then(|group| group.array_value("hooks"));
    group.map_or_else(|| vec![entry.clone()], |hooks| hooks.elements())
}

fn ours_in(entry: &CstNode, dialect: Dialect, command: &str) -> Vec<CstObject> {
    let hooks = hooks_in(entry);
    let objects = hooks.iter().filter_map(CstNode::as_object);
    objects.filter(|hook| is_ours(hook, dialect, command).unwrap_or(false)).collect()
}

fn words(hook: &CstObject) -> Option<Vec<String>> {
    shlex::split(&json::string(hook, "command")?)
}

/// Hooks have no names, so ours is known by its command, even after the binary has moved.
fn is_ours(hook: &CstObject, dialect: Dialect, command: &str) -> Option<bool> {
    let words = words(hook)?;
    let program = words.first()?;
    let our_program = program.rsplit(['/', '\\']).next()?.starts_with(NAME)
        || shlex::split(command)?.first() == Some(program);
    let mut last = words.iter().rev().filter(|word| !word.starts_with("--ttl="));
    let is_hook = last.next()? == FLAG && last.next()? == dialect.subcommand;
    Some(our_program && is_hook)
}
