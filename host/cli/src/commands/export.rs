//! `export`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use memorandum_formats::{Output, Writer};
use memorandum_runtime::ExportRequest;
use serde::de::IgnoredAny;

use crate::local::Local;
use crate::project::Scope;
use crate::settings::Settings;
use crate::terminal;

#[derive(clap::Args)]
pub struct Export {
    /// Only `jsonl` is lossless [default: by the file's extension, or jsonl]
    #[arg(long)]
    format: Option<Output>,
    /// Write this file, for its owner alone, instead of standard output
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Every namespace, with its name on each line
    #[arg(long)]
    all_namespaces: bool,
    /// This scope alone, without unscoped memories or the ids of forgotten ones
    #[arg(long, value_name = "NAME|auto", conflicts_with = "all_namespaces")]
    only_scope: Option<String>,
}

impl Export {
    pub fn run(self, settings: &Settings) -> Result<()> {
        // A link is followed, and a device or a pipe is written to: neither is replaced.
        let output =
            self.output.as_ref().map(|path| path.canonicalize().unwrap_or_else(|_| path.clone()));
        let loss = match &output {
            Some(path) if path.symlink_metadata().is_ok_and(|file| !file.is_file()) => {
                let file = File::create(path)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                self.write(settings, file)?
            }
            Some(path) => {
                // A folder store keeps its files two levels down.
                let holder = path.ancestors().nth(2).filter(|_| path.exists());
                let store = settings.store_path().ok().and_then(|store| store.canonicalize().ok());
                let is_store = store.is_some_and(|store| store == *path || Some(&*store) == holder);
                ensure!(
                    !is_store,
                    "{} is the store itself; export to another file",
                    path.display()
                );
                let folder = path
                    .parent()
                    .filter(|folder| *folder != Path::new(""))
                    .unwrap_or(Path::new("."));
                let mut file = tempfile::NamedTempFile::new_in(folder)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                let loss = self.write(settings, &mut file)?;
                file.as_file().sync_all()?;
                if let Some(loss) = loss.as_ref().filter(|_| path.exists()) {
                    // The earlier export may hold the only good copies.
                    let partial = path.with_added_extension("partial");
                    file.persist(&partial)?;
                    bail!(
                        "{loss}, so {} is kept as it was; the rest is in {}",
                        path.display(),
                        partial.display()
                    );
                }
                file.persist(path)?;
                loss
            }
            None if io::stdout().is_terminal() => {
                let mut text = Vec::new();
                let loss = self.write(settings, &mut text)?;
                terminal::print(&terminal::inert(&String::from_utf8(text)?))?;
                loss
            }
            None => self.write(settings, io::stdout().lock())?,
        };
        loss.map_or(Ok(()), |loss| bail!("{loss}; the rest was exported"))
    }

    fn format(&self) -> Output {
        let extension = self
            .output
            .as_deref()
            .and_then(Path::extension)
            .map(|extension| extension.to_ascii_lowercase());
        self.format.unwrap_or(match extension {
            Some(extension) if extension == "csv" => Output::Csv,
            Some(extension) if extension == "md" => Output::Markdown,
            _ => Output::Jsonl,
        })
    }

    /// Writes the export, and returns a description of anything that is or may be missing from it.
    fn write(&self, settings: &Settings, sink: impl Write) -> Result<Option<String>> {
        let (mut store, runtime) = (settings.open_existing_store()?, settings.runtime()?);
        let damage = store.damage()?;
        if damage.is_some() {
            store = store.salvaged()?;
        }
        let names = if self.all_namespaces {
            store.namespaces()?
        } else {
            vec![settings.namespace.clone()]
        };
        let scope = match &self.only_scope {
            Some(name) => settings.scope_called(name)?,
            None if self.all_namespaces => Scope::default(),
            None => settings.scope()?,
        };
        let within = scope.name.clone();
        if scope.project.is_some() {
            Local::within(settings, Ok(store.clone()), scope).caller().gather();
        }
        if let (Some(scope), None) = (&within, &self.only_scope) {
            terminal::note(&format!(
                "Exporting the scope {scope} and unscoped memories; --scope \"\" exports all."
            ));
        }
        let mut sink = BufWriter::new(sink);
        let (mut writer, mut damaged) = (Writer::new(self.format(), &mut sink)?, 0);
        let bar: ProgressBar = terminal::progress_bar(0, "{pos}/{len}").with_message("Exporting");
        for name in &names {
            let mut sandbox = runtime.sandbox(store.namespace(name)?);
            if !bar.is_hidden()
                && let Ok(health) = sandbox.health()
            {
                bar.inc_length(health.counts.total().into());
            }
            let mut request = ExportRequest { cursor: None, within: within.clone() };
            loop {
                let page = sandbox.export_lines(&request)?;
                page.lines
                    .iter()
                    .filter(|line| self.only_scope.is_none() || is_of(within.is_some(), line))
                    .try_for_each(|line| writer.line(self.all_namespaces.then_some(name), line))?;
                bar.inc(page.lines.len() as u64);
                damaged += page.damaged;
                request.cursor = page.cursor;
                if request.cursor.is_none() {
                    break;
                }
            }
        }
        bar.finish_and_clear();
        writer.finish()?;
        sink.flush()?;
        let of_file = damage.map(|damage| {
            format!("the store's file is damaged ({damage}; `memorandum maintain --verify` may mend it), and something may be missing")
        });
        let of_records =
            (damaged > 0).then(|| format!("damaged records were left out ({damaged})"));
        Ok(of_file
            .into_iter()
            .chain(of_records)
            .reduce(|file, records| format!("{file}: {records}")))
    }
}

/// Whether the line is a memory, and has a scope or lacks one as asked.
fn is_of(scoped: bool, line: &str) -> bool {
    let fields: BTreeMap<String, IgnoredAny> = serde_json::from_str(line).unwrap_or_default();
    fields.contains_key("text") && fields.contains_key("scope") == scoped
}
