//! What `connect --capture` tells the user, and what it keeps of an earlier run.

use std::io::Write;

use anyhow::Result;

use super::client::Client;
use super::file::File;
use super::hooks;

/// The words of each capture hook that the client has.
pub fn commands(client: Client) -> Vec<Vec<String>> {
    let Ok(Some((path, dialect))) = client.capture_hooks() else { return Vec::new() };
    File::read(&path).and_then(|file| hooks::commands(file.text(), dialect)).unwrap_or_default()
}

/// The TTL in seconds: the one that was asked for, or else that of an earlier run.
pub fn ttl(asked: Option<u64>, client: Client) -> Option<u64> {
    let earlier =
        || commands(client).concat().iter().find_map(|it| it.strip_prefix("--ttl=")?.parse().ok());
    asked.or_else(earlier).filter(|&seconds| seconds > 0)
}

/// This says when something will be erased, so it is never rounded.
fn in_words(seconds: u64) -> String {
    let (size, unit) = [(86_400, "day"), (3600, "hour"), (60, "minute")]
        .into_iter()
        .find(|&(size, _)| seconds.is_multiple_of(size))
        .unwrap_or((1, "second"));
    let count = seconds / size;
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

pub fn explain(client: Client, store: &str, ttl: Option<u64>, out: &mut dyn Write) -> Result<()> {
    let (title, id) = (client.title(), client.id());
    let (kept, flag) = match ttl {
        Some(ttl) => (format!("for {}", in_words(ttl)), format!(" --ttl {ttl}")),
        None => ("until you forget it (or set --capture-ttl)".into(), String::new()),
    };
    let history = client.history()?;
    let history = shlex::try_quote(&history.to_string_lossy())?.into_owned();
    Ok(writeln!(
        out,
        "Capture: what you and {title} say to each other will be kept in {store}, {kept}.\n  \
         Tool calls, their output and text between <private> and </private> are left out, and secrets are masked.\n  \
         To import the past:     memorandum import{flag} {history}\n  \
         To spare one project:   memorandum capture off (in its folder)\n  \
         To stop:                memorandum connect {id} --no-capture"
    )?)
}
