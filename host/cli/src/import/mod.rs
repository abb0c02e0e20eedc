//! `import`: choosing whose rows to take, and reporting what became of them.

mod batch;
mod pipeline;

use std::collections::BTreeSet;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
pub use batch::{Batch, Occurrences, Tally, VERDICTS};
use memorandum_formats::{Content, Format, Source};
use memorandum_runtime::{Error, MaintainRequest, Sandbox};
use pipeline::Pipeline;
use serde_json::{Map, Value, json};

use crate::commands::{exit_code, show};
use crate::settings::Settings;
use crate::terminal;

const OWNERS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Import {
    /// `-` reads standard input
    file: PathBuf,
    /// [default: told from the content]
    #[arg(long, value_name = "FORMAT")]
    from: Option<Format>,
    /// Of a file with several users or collections, take this one
    #[arg(long, value_name = "NAME")]
    owner: Option<String>,
    /// Take them all, each into the namespace of its name
    #[arg(long, visible_alias = "all-namespaces", conflicts_with = "owner")]
    all_owners: bool,
    /// Report what it would do, and write nothing
    #[arg(long)]
    dry_run: bool,
}

impl Import {
    pub fn run(mut self, settings: &Settings) -> Result<ExitCode> {
        let source = match self.file.to_str() {
            Some("-") => Source::of_stream(io::stdin(), self.from),
            _ => Source::open(&self.file, self.from),
        }?;
        let (mut rows, mut owners) = (0, BTreeSet::new());
        let warnings = source.read(&mut |row| {
            rows += 1;
            owners.extend(row.owner);
            Ok(())
        })?;
        self.choose_owner(&owners)?;

        let (store, runtime, scope) =
            (settings.open_store()?, settings.runtime()?, settings.scope()?);
        let bar = terminal::progress_bar(rows, "{pos}/{len}").with_message("Importing");
        let (tally, namespaces) =
            Pipeline::run(&runtime, &store, &scope, self.dry_run, &bar, |pipeline| {
                let read = source.read(&mut |mut row| {
                    match (&self.owner, &row.owner, &row.content) {
                        (Some(wanted), Some(owner), _) if owner != wanted => {
                            bar.inc(1);
                            return Ok(());
                        }
                        (Some(_), None, Content::Line(_)) => {
                            row.content = Content::Skipped("it names no user or collection".into());
                        }
                        _ => {}
                    }
                    let content = match (row.content, &scope) {
                        (Content::Line(line), Some(scope))
                            if !matches!(source.format(), Format::Native) =>
                        {
                            Content::Line(scoped(&line, scope)?)
                        }
                        (content, _) => content,
                    };
                    let owner = row.owner.filter(|_| self.all_owners);
                    pipeline.add(owner.as_deref().unwrap_or(&settings.namespace), row.line, content)
                });
                read.map(drop)
            })?;
        bar.finish_and_clear();

        let mut reply = tally.reply();
        if !warnings.is_empty() {
            reply["warnings"] = json!(warnings);
        }
        if self.dry_run {
            reply["dry_run"] = true.into();
        }
        show(settings, &reply, |_| {
            let warnings: String =
                warnings.iter().map(|warning| format!("warning: {warning}\n")).collect();
            let dry_run = if self.dry_run { "Dry run, nothing written: " } else { "" };
            terminal::inert(&format!("{}{warnings}{dry_run}{}\n", tally.notes(), tally.summary()))
        })?;
        for name in namespaces.iter().filter(|_| !self.dry_run) {
            if let Err(error) = maintain(runtime.sandbox(store.namespace(name)?)) {
                // Not an error of the command's, which would follow the report on standard output.
                terminal::note(&format!("memorandum: run `maintain` later: {}", error.message));
            }
        }
        Ok(exit_code(reply["refused"] == 0))
    }

    fn choose_owner(&mut self, owners: &BTreeSet<String>) -> Result<()> {
        let mut names =
            owners.iter().take(OWNERS_SHOWN).map(String::as_str).collect::<Vec<_>>().join(", ");
        if owners.len() > OWNERS_SHOWN {
            names += &format!(" and {} more", owners.len() - OWNERS_SHOWN);
        }
        if self.owner.is_none() && !self.all_owners && owners.len() > 1 {
            let problem = format!("This file has several users or collections: {names}.");
            if !terminal::can_ask() {
                bail!(
                    "{problem} Take one with --owner NAME, or each into its own namespace with --all-owners"
                );
            }
            match &*terminal::ask(&format!(
                "{problem}\nWhich one, or * for each into its own namespace?"
            ))? {
                "*" => self.all_owners = true,
                name => self.owner = Some(name.into()),
            }
        }
        let has = if owners.is_empty() { "none" } else { &names };
        ensure!(
            self.owner.as_ref().is_none_or(|owner| owners.contains(owner)),
            "the file has no such user or collection; it has {has}"
        );
        Ok(())
    }
}

fn maintain(mut sandbox: Sandbox) -> Result<(), Error> {
    if sandbox.health()?.queued > 0 {
        terminal::note(
            "The memories are stored. Building the search graph, which is safe to interrupt.",
        );
    }
    sandbox.maintain(&MaintainRequest::default()).map(drop)
}

/// Other systems know no scopes, so their rows go to the caller's even where they keep an id.
fn scoped(line: &str, scope: &str) -> Result<String> {
    let fields: Map<String, Value> = serde_json::from_str(line)?;
    Ok(
        match line
            .strip_prefix('{')
            .filter(|_| fields.contains_key("id") && !fields.contains_key("scope"))
        {
            Some(rest) => format!("{{\"scope\":{},{rest}", json!(scope)),
            None => line.into(),
        },
    )
}
