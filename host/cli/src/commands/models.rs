//! `model`: the embedding models of this machine, and those that the namespace uses.

use anyhow::{Result, ensure};
use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use memorandum_runtime::{Error, ErrorCode, ModelOptions, Store};
use serde_json::{Value, json};

use crate::local::Local;
use crate::report::show;
use crate::settings::Settings;
use crate::{queue, terminal};

#[derive(Args)]
pub struct Models {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Show the models in use, and those that can be added
    List,
    /// Install a model, and use it beside the others
    Add(Add),
    /// Stop using a model, and erase its vectors. No memory is lost
    Remove {
        name: String,
        /// Also delete its files from this machine
        #[arg(long)]
        purge: bool,
    },
}

#[derive(Args)]
struct Add {
    /// `multilingual`, `conversations`, a hub id such as owner/model, or a folder
    source: String,
    /// What to call it [default: the last part of the id or folder]
    #[arg(long)]
    name: Option<String>,
    /// [default: from its files, or mean]
    #[arg(long, value_parser = ["mean", "cls"])]
    pooling: Option<String>,
    /// What it expects before a query [default: from its files]
    #[arg(long, value_name = "TEXT")]
    query_prefix: Option<String>,
    /// What it expects before a memory [default: from its files]
    #[arg(long, value_name = "TEXT")]
    text_prefix: Option<String>,
    /// How many tokens it reads at a time [default: from its files, or 128]
    #[arg(long, value_name = "TOKENS")]
    window: Option<u64>,
    /// Where it counts [default: all languages if its vocabulary is large, or else english]
    #[arg(long, value_parser = ["english", "all", "conversations"])]
    reads: Option<String>,
    /// Wait until every memory has its vectors
    #[arg(long)]
    wait: bool,
}

impl Models {
    pub fn run(self, settings: &Settings) -> Result<()> {
        match self.action.unwrap_or(Action::List) {
            Action::List => {}
            Action::Add(add) => add.run(settings)?,
            Action::Remove { name, purge } => remove(settings, &name, purge)?,
        }
        list(settings)
    }
}

impl Add {
    fn run(self, settings: &Settings) -> Result<()> {
        let mut options = ModelOptions::default();
        (options.name, options.pooling, options.window) = (self.name, self.pooling, self.window);
        (options.query_prefix, options.text_prefix) = (self.query_prefix, self.text_prefix);
        options.reads = self.reads;
        // A wrong key or URL should not come to light after the download.
        if !settings.lacks_store()? {
            settings.open_store()?;
        }
        let name = settings.setup().install_model(&self.source, &options)?;
        let store = settings.open_store()?;
        let mut local = Local::of(settings, Ok(store.clone()))?;
        local.call("models", &json!({"add": name}))?;
        if self.wait {
            queue::finish(settings, &store, local.caller().sandbox()?)?;
        }
        Ok(())
    }
}

fn remove(settings: &Settings, name: &str, purge: bool) -> Result<()> {
    let store = settings.open_existing_store()?;
    let mut local = Local::of(settings, Ok(store))?;
    let was_used = match local.call("models", &json!({"remove": name})) {
        Err(error) if purge && error.code == ErrorCode::NotFound => false,
        removed => removed.map(|_| true)?,
    };
    queue::take_turn(local.caller().sandbox()?, None)?;
    let was_installed = purge && settings.setup().uninstall_model(name)?;
    ensure!(
        was_used || was_installed,
        Error::new(ErrorCode::NotFound, "there is no model of that name")
    );
    Ok(())
}

fn list(settings: &Settings) -> Result<()> {
    // If there is no store yet, an empty temporary one stands in.
    let scratch = settings.lacks_store()?.then(tempfile::tempdir).transpose()?;
    let store = match &scratch {
        Some(folder) => Store::sqlite(folder.path().join("empty.db"), None),
        None => settings.open_store(),
    };
    let mut reply = Local::of(settings, store)?.call("models", &json!({}))?;
    let mut models = reply["models"].as_array().cloned().unwrap_or_default();
    for known in settings.setup().known_models() {
        let about = match known.is_installed {
            true => known.about,
            false => format!("{} ({} to download)", known.about, HumanBytes(known.bytes)),
        };
        match models.iter_mut().find(|model| model["name"] == known.name) {
            Some(model) => model["about"] = about.into(),
            None => models
                .push(json!({"name": known.name, "state": "offered", "queued": 0, "about": about})),
        }
    }
    reply["models"] = json!(models);
    show(settings, &reply, |_| terminal::inert(&table(&models)))
}

fn table(models: &[Value]) -> String {
    let text = |model: &Value, field: &str| model[field].as_str().unwrap_or_default().to_owned();
    let width = models.iter().map(|it| text(it, "name").chars().count()).max().unwrap_or(0);
    let line = |model: &Value| {
        let [name, state, about] = ["name", "state", "about"].map(|field| text(model, field));
        let note = match (&*state, model["queued"].as_u64().unwrap_or(0)) {
            ("missing", _) => "\n  This namespace uses it, and this machine lacks it. `memorandum model add` installs it.".into(),
            ("installed", _) => format!("\n  `memorandum model add {name}` uses it, and `model remove {name} --purge` deletes its files."),
            (_, 0) => String::new(),
            (_, queued) => format!("\n  Memories that it is still to embed, in the background: {queued}. `memorandum maintain` shows the time left."),
        };
        format!("{name:width$}  {:9}  {about}{note}\n", state.replace('_', " "))
    };
    models.iter().map(line).collect()
}
