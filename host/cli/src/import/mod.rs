//! `import`: choosing whose rows to take, and reporting what became of them.

mod batch;
mod inputs;
mod pipeline;
mod projects;
mod tally;

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
pub use batch::{Batch, Occurrences};
use inputs::Inputs;
use memorandum_formats::{Content, Format};
use memorandum_runtime::Store;
pub use pipeline::{Mode, Pipeline};
pub use projects::Projects;
use serde::de::IgnoredAny;
use serde_json::json;
pub use tally::{Origin, Tally};

use crate::flags::duration;
use crate::local::Local;
use crate::project::Scope;
use crate::report::{exit_code, model_advice, show};
use crate::settings::Settings;
use crate::{queue, terminal};

const OWNERS_SHOWN: usize = 20;

#[derive(clap::Args)]
pub struct Import {
    /// Files, or folders of notes or transcripts. `-` reads standard input
    #[arg(required = true)]
    file: Vec<PathBuf>,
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
    /// Return once the rows are found by keyword, and embed them in the background, as for transcripts
    #[arg(long, conflicts_with = "all_owners")]
    background: bool,
    /// Erase each turn of a transcript this long after it was said, such as 90d
    #[arg(long, value_parser = duration, value_name = "DURATION")]
    ttl: Option<u64>,
    /// Also take the rows that look as if they hold a password or a token
    #[arg(long)]
    allow_secret: bool,
    /// Also take the rows that hold a card, bank account or social security number
    #[arg(long)]
    allow_sensitive: bool,
}

impl Import {
    pub fn run(mut self, settings: &Settings) -> Result<ExitCode> {
        let inputs = Inputs::find(&self.file, self.from)?;
        let (mut rows, mut owners, mut has_turns) = (0, BTreeSet::new(), false);
        let warnings = inputs.read(&mut |_, format, row| {
            has_turns |= format.is_some_and(Format::is_transcript);
            rows += 1;
            owners.extend(row.owner);
            Ok(())
        })?;
        self.choose_owner(&owners)?;
        ensure!(
            has_turns || self.ttl.is_none(),
            "--ttl is for transcripts, and there are none here"
        );

        // A dry run leaves no new store behind.
        let scratch =
            (self.dry_run && settings.lacks_store()?).then(tempfile::tempdir).transpose()?;
        let store = match &scratch {
            Some(folder) => Store::sqlite(folder.path().join("empty.db"), None),
            None => settings.open_store(),
        }?;
        let (runtime, scope) = (settings.runtime()?, settings.scope()?.importing());
        let gather = || {
            if !self.dry_run && scope.project.is_some() {
                Local::within(settings, Ok(store.clone()), scope.clone()).caller().gather();
            }
        };
        gather();
        let scope = scope.name_for_import();
        let bar = terminal::progress_bar(rows, "{pos}/{len}").with_message("Importing");
        let mode = match (self.dry_run, self.background || (has_turns && !self.all_owners)) {
            (true, _) => Mode::DryRun,
            (false, true) => Mode::Queue,
            (false, false) => Mode::Embed,
        };
        let mut projects =
            has_turns.then(|| Projects::new(settings, &store, self.ttl)).transpose()?;
        projects.iter_mut().for_each(|projects| projects.dry_run = self.dry_run);
        let tally = Pipeline::run(&runtime, &store, &scope, mode, &bar, |pipeline| {
            let read = inputs.read(&mut |origin, format, mut row| {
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
                let projects =
                    projects.as_mut().filter(|_| format.is_some_and(Format::is_transcript));
                let content = match (row.content, projects) {
                    (Content::Line(line), Some(projects)) => {
                        projects.place(&line, row.folder.as_deref())
                    }
                    (Content::Line(line), None) => {
                        let scope = scope.as_deref().filter(|_| format != Some(Format::Native));
                        Content::Line(self.amended(line, scope))
                    }
                    (content, _) => content,
                };
                let owner = row.owner.filter(|_| self.all_owners);
                pipeline.add(owner.as_deref().unwrap_or(&settings.namespace), origin, content)
            });
            read.map(drop)
        })?;
        bar.finish_and_clear();
        gather();
        drop(projects);
        if mode == Mode::Queue && tally.imported() > 0 {
            queue::start(settings, &store);
            terminal::note(
                "memorandum: keywords find them now, and their vectors follow. `memorandum maintain` shows the time left",
            );
        }

        if mode != Mode::DryRun && !self.all_owners && tally.imported() > 0 {
            let mut local = Local::within(settings, Ok(store), Scope::default());
            let health = local.caller().health().ok();
            health
                .as_ref()
                .and_then(model_advice)
                .inspect(|it| terminal::note(&format!("memorandum: {it}")));
        }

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
        Ok(exit_code(reply["refused"] == 0))
    }

    /// Adds the scope and the `--allow-*` flags to a line. Other systems have no scopes, so their
    /// rows go to the caller's scope even if they keep their own id.
    fn amended(&self, line: String, scope: Option<&str>) -> String {
        if scope.is_none() && !self.allow_secret && !self.allow_sensitive {
            return line;
        }
        let fields: BTreeMap<String, IgnoredAny> = serde_json::from_str(&line).unwrap_or_default();
        let additions = [
            ("scope", json!(scope), scope.is_some() && fields.contains_key("id")),
            ("allow_secret", true.into(), self.allow_secret),
            ("allow_sensitive", true.into(), self.allow_sensitive),
        ];
        let additions: String = (additions.into_iter())
            .filter(|(name, _, applies)| {
                *applies && !fields.is_empty() && !fields.contains_key(*name)
            })
            .map(|(name, value, _)| format!("\"{name}\":{value},"))
            .collect();
        line.replacen('{', &format!("{{{additions}"), 1)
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
