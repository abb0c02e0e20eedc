//! The commands that look after an installation and its store.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::{Args, CommandFactory, ValueEnum};
use memorandum_runtime::{Error, ErrorCode, Limits, MaintainRequest, Runtime};
use serde_json::{Value, json};

use super::{Local, exit_code, show};
use crate::command_line::CommandLine;
use crate::connect::{self, Connect, Launch};
use crate::settings::{DEFAULT_NAMESPACE, Settings, read_key};
use crate::tools::native;
use crate::{display, terminal};

pub fn health(settings: &Settings) -> Result<ExitCode> {
    let mut reply = Local::open(settings)?.call(&native::HEALTH, &json!({}))?;
    reply["cache"] = settings.setup().cache.display().to_string().into();
    let advice = [
        (
            reply["reranker"] == false,
            "`memorandum setup` fetches the reranker, which `thorough` recall uses.",
        ),
        (
            reply["queued"].as_u64() > Some(0),
            "`memorandum maintain` does the queued work, and speeds up recall.",
        ),
    ];
    let advice: String = advice
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, advice)| format!("{advice}\n"))
        .collect();
    show(settings, &reply, |reply| display::fields(reply) + &advice)?;
    Ok(exit_code(reply["status"] == "ok"))
}

pub fn set_up(settings: &Settings) -> Result<()> {
    let setup = settings.setup();
    Runtime::set_up(&setup, Limits::default())?;
    let reply = json!({"status": "ready", "cache": setup.cache.display().to_string()});
    show(settings, &reply, display::fields)
}

pub fn connect(settings: &Settings, connect: &Connect) -> Result<()> {
    ensure!(
        settings.key_file.is_some() || read_key("MEMORANDUM_KEY", None)?.is_none(),
        "a client would not see MEMORANDUM_KEY; put the key in a file, and name it with --key-file"
    );
    // A client starts us in another folder, and without this shell's environment.
    let absolute =
        |path: &Path| Ok::<_, io::Error>(std::path::absolute(path)?.display().to_string());
    let store = match settings.database_url() {
        Some(url) => Some(url.into()),
        None if settings.store.is_some() => Some(absolute(&settings.store_path()?)?),
        None => None,
    };
    let options = [
        ("--store", store),
        ("--namespace", Some(settings.namespace.clone()).filter(|name| name != DEFAULT_NAMESPACE)),
        ("--key-file", settings.key_file.as_deref().map(absolute).transpose()?),
        ("--model-dir", settings.model_dir.as_deref().map(absolute).transpose()?),
    ];
    let options = options
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.into(), value?]))
        .flatten()
        .collect();
    let launch =
        Launch { binary: std::env::current_exe()?, scope: settings.scope.clone(), options };
    connect::run(connect, &launch, &mut io::stdout(), &|| {
        Ok(Runtime::set_up(&settings.setup(), Limits::default()).map(drop)?)
    })
}

#[derive(Args)]
pub struct Maintain {
    /// Also read and check every stored value
    #[arg(long)]
    verify: bool,
}

impl Maintain {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let done = settings
            .sandbox(&settings.open_store()?)?
            .maintain(MaintainRequest { verify: Some(self.verify), quick: None })?;
        show(settings, &json!(done), display::fields)?;
        Ok(exit_code(done.dead_letter == 0))
    }
}

#[derive(Args)]
pub struct Component {
    /// The folder to write them in
    #[arg(long, default_value = ".", value_name = "DIR")]
    out: PathBuf,
    /// Put the reranker in too, which adds 23 MB
    #[arg(long)]
    reranker: bool,
}

impl Component {
    pub fn run(self, settings: &Settings) -> Result<()> {
        fs::create_dir_all(&self.out)
            .with_context(|| format!("cannot create {}", self.out.display()))?;
        let components = settings.setup().components(self.reranker)?;
        let mut written = Vec::new();
        for (name, bytes) in [
            ("memorandum.wasm", components.memorandum),
            ("memorandum-wasi.wasm", components.wasi),
            ("files.wasm", components.files),
        ] {
            let path = self.out.join(name);
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
            written.push(path.display().to_string());
        }
        show(settings, &json!({"files": written}), |reply| lines(&reply["files"]))
    }
}

fn lines(names: &Value) -> String {
    display::items(names)
        .iter()
        .filter_map(Value::as_str)
        .map(|name| terminal::inert(name) + "\n")
        .collect()
}

#[derive(Args)]
pub struct Namespaces {
    /// Erase this namespace, whole and for good
    #[arg(long, value_name = "NAME")]
    erase: Option<String>,
    /// Do not ask first
    #[arg(long, short)]
    yes: bool,
}

impl Namespaces {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let store = settings.open_store()?;
        let Some(name) = self.erase else {
            show(settings, &json!({"namespaces": store.namespaces()?}), |reply| {
                lines(&reply["namespaces"])
            })?;
            return Ok(ExitCode::SUCCESS);
        };
        if !self.yes
            && terminal::can_ask()
            && !terminal::confirm(&format!("Erase every memory of {name} for good?"))?
        {
            return Ok(ExitCode::FAILURE);
        }
        ensure!(
            store.erase_namespace(&name)?,
            Error::new(ErrorCode::NotFound, "there is no such namespace")
        );
        show(settings, &json!({"erased": name}), display::fields)?;
        Ok(ExitCode::SUCCESS)
    }
}

#[derive(Args)]
pub struct Encrypt {
    /// A file with the new key, 64 hexadecimal digits; or set MEMORANDUM_NEW_KEY
    #[arg(long, value_name = "FILE")]
    new_key_file: Option<PathBuf>,
    /// Remove the encryption
    #[arg(long, conflicts_with = "new_key_file")]
    decrypt: bool,
}

impl Encrypt {
    pub fn run(self, settings: &Settings) -> Result<()> {
        let key =
            read_key("MEMORANDUM_NEW_KEY", self.new_key_file.as_deref())?.filter(|_| !self.decrypt);
        ensure!(
            key.is_some() || self.decrypt,
            "give the new key with --new-key-file or MEMORANDUM_NEW_KEY"
        );
        // A run that was interrupted after its commit has left the store under the new key.
        let store = settings
            .open_store()
            .or_else(|refusal| settings.open_store_with(key.clone()).map_err(|_| refusal))?;
        let location = store.location();
        store.change_key(key.as_ref())?;
        terminal::note(&format!("memorandum: rewrote {location}"));
        show(settings, &json!({"encrypted": key.is_some()}), |_| {
            match key {
            Some(_) => "Encrypted. Every command now needs this key, in MEMORANDUM_KEY or MEMORANDUM_KEY_FILE.\n".into(),
            None => "Decrypted. Unset MEMORANDUM_KEY and MEMORANDUM_KEY_FILE.\n".into(),
        }
        })
    }
}

pub fn write_manual(folder: &Path) -> Result<()> {
    let (completions, man) = (folder.join("completions"), folder.join("man"));
    [&completions, &man].into_iter().try_for_each(fs::create_dir_all)?;
    for &shell in clap_complete::Shell::value_variants() {
        clap_complete::generate_to(shell, &mut CommandLine::command(), "memorandum", &completions)?;
    }
    Ok(clap_mangen::generate_to(CommandLine::command(), man)?)
}
