//! Whether the entries in the connected clients would work.

use std::fmt;
use std::path::Path;

use anyhow::Result;
use clap::ValueEnum;
use serde::Serialize;

use super::client::{Client, Shape};
use super::file::File;
use super::{capture, hooks, json, toml};

#[derive(Serialize)]
pub struct Finding {
    client: &'static str,
    hooks: bool,
    capture: bool,
    problems: Vec<String>,
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self { client, hooks, capture, problems } = self;
        write!(f, "{client} is connected, {} hooks.", if *hooks { "with" } else { "without" })?;
        f.write_str(if *capture { " Its conversations are captured." } else { "" })?;
        problems.iter().try_for_each(|problem| write!(f, "\n  {problem}"))
    }
}

/// Checks each connected client against `store`, the file that this command uses. A client whose
/// servers cannot be read is left out.
pub fn check(store: Option<&str>) -> Vec<Finding> {
    Client::value_variants().iter().filter_map(|&it| finding(it, store).ok().flatten()).collect()
}

fn finding(client: Client, store: Option<&str>) -> Result<Option<Finding>> {
    let servers = File::read(&client.servers_file()?)?;
    let server = match client.shape() {
        Shape::Json { key, .. } => json::server_words(servers.text(), key)?,
        Shape::Toml => toml::server_words(servers.text())?,
    };
    // A remote server has no command.
    let Some(server) = server.filter(|words| !words.is_empty()) else { return Ok(None) };
    let again = format!("Run `memorandum connect {}` again.", client.id());
    let (mut problems, mut commands) = (Vec::new(), Vec::new());
    if let Some((path, dialect)) = client.hooks()? {
        match File::read(&path).and_then(|file| hooks::commands(file.text(), dialect)) {
            Ok(found) => commands = found,
            Err(_) => problems.push(format!("{} cannot be read.", path.display())),
        }
        let is_trusted = toml::trusts_a_hook_of(servers.text(), &path.display().to_string());
        if client == Client::Codex && !commands.is_empty() && !is_trusted {
            problems.push("Codex skips the hooks until you trust them: run /hooks in it.".into());
        }
    }

    let (hooks, capturing) = (!commands.is_empty(), capture::commands(client));
    let capture = !capturing.is_empty();
    commands.extend(capturing);

    let mut named: Vec<&str> = (commands.iter().chain([&server]))
        .flat_map(|words| {
            [Some(&*words[0]), option(words, "--key-file"), option(words, "--model-dir")]
        })
        .flatten()
        .collect();
    named.sort_unstable();
    named.dedup();
    let is_gone = |path: &&str| Path::new(path).is_absolute() && !Path::new(path).exists();
    problems
        .extend(named.into_iter().filter(is_gone).map(|path| format!("{path} is gone. {again}")));
    let differs = |words: &Vec<String>| {
        ["--store", "--namespace", "--scope"]
            .iter()
            .any(|it| option(words, it) != option(&server, it))
    };
    if commands.iter().any(differs) {
        problems.push(format!("Its hooks and its server read different memories. {again}"));
    }
    match option(&server, "--store") {
        None => {
            problems.push(format!("It names no store, so its environment chooses one. {again}"))
        }
        // A URL may hold a password.
        Some(own) if own.contains("://") => {}
        Some(own) if store.is_some_and(|store| !is_same_file(own, store)) => {
            problems.push(format!("It uses another store than this command: {own}"));
        }
        Some(_) => {}
    }
    Ok(Some(Finding { client: client.id(), hooks, capture, problems }))
}

fn option<'a>(words: &'a [String], name: &str) -> Option<&'a str> {
    words.iter().skip_while(|word| *word != name).nth(1).map(String::as_str)
}

fn is_same_file(a: &str, b: &str) -> bool {
    let [a, b] = [a, b].map(|path| Path::new(path).canonicalize().unwrap_or_else(|_| path.into()));
    a == b
}
