//! The commands that put Memorandum in place.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use clap::{Args, Command, ValueEnum};
use memorandum_runtime::DatabaseUrl;
use serde_json::json;

use crate::capture::Watched;
use crate::connect::{self, Connect, Launch};
use crate::display;
use crate::peers::short_hash;
use crate::report::show;
use crate::settings::{DEFAULT_NAMESPACE, Settings, read_key};

pub fn set_up(settings: &Settings) -> Result<()> {
    let setup = settings.setup();
    setup.run()?;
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
    let database =
        settings.database()?.map(|url| password_file(&url).map(|file| (url, file))).transpose()?;
    let (store, shown) = match &database {
        Some((url, file)) => (url.with_password_in(file).to_string(), url.location()),
        None if settings.is_folder()? => {
            ensure!(
                settings.key_file.is_none(),
                "a folder cannot be encrypted; use a file, or unset the key"
            );
            // A trailing separator marks it as a folder even before it exists.
            let folder = absolute(&settings.store_path()?.join(""))?;
            (folder.clone(), folder)
        }
        None => absolute(&settings.store_path()?).map(|file| (file.clone(), file))?,
    };
    let options = [
        ("--store", Some(store)),
        ("--cache-dir", Some(absolute(&settings.setup().cache)?)),
        ("--namespace", Some(settings.namespace.clone()).filter(|name| name != DEFAULT_NAMESPACE)),
        ("--key-file", settings.key_file.as_deref().map(absolute).transpose()?),
        ("--model-dir", settings.model_dir.as_deref().map(absolute).transpose()?),
    ];
    let options = options
        .into_iter()
        .filter_map(|(flag, value)| Some([flag.into(), value?]))
        .flatten()
        .collect();
    let launch = Launch {
        binary: std::env::current_exe()?,
        scope: settings.scope.clone(),
        options,
        store: shown,
    };
    // Otherwise the other clients' hooks would go on capturing this client's conversations.
    if let Some(history) = connect.stops_capturing()
        && let Some(watched) = Watched::existing(settings)?
    {
        watched.drop_within(&history)?;
    }
    let prepare = || {
        database.iter().try_for_each(|(url, file)| url.write_password(file))?;
        Ok(settings.setup().run()?)
    };
    connect::run(connect, &launch, &mut io::stdout(), &prepare)
}

/// People share and commit their clients' files, so a password is kept apart from those.
fn password_file(url: &DatabaseUrl) -> Result<PathBuf> {
    let data = dirs::data_local_dir().context("there is no home folder to keep the password in")?;
    let name = short_hash(&[&url.with_password_in(Path::new("")).to_string()]);
    Ok(data.join("memorandum").join("passwords").join(name))
}

#[derive(Args)]
pub struct Component {
    /// The folder to write them in
    #[arg(long, default_value = ".", value_name = "DIR")]
    out: PathBuf,
    /// Put the reranker in too, which adds 23 MB
    #[arg(long)]
    reranker: bool,
    /// Put this model in too, named as for `model add`. Every namespace then uses it
    #[arg(long, value_name = "NAME")]
    model: Vec<String>,
}

impl Component {
    pub fn run(self, settings: &Settings) -> Result<()> {
        fs::create_dir_all(&self.out)
            .with_context(|| format!("cannot create {}", self.out.display()))?;
        let models: Vec<&str> = self.model.iter().map(String::as_str).collect();
        let components = settings.setup().components_with(self.reranker, &models)?;
        let mut written = Vec::new();
        for (name, bytes) in [
            ("memorandum.wasm", components.memorandum),
            ("memorandum-wasi.wasm", components.wasi),
            ("files.wasm", components.files),
            ("readers.wasm", memorandum_runtime::READERS.into()),
        ] {
            let path = self.out.join(name);
            fs::write(&path, bytes).with_context(|| format!("cannot write {}", path.display()))?;
            written.push(path.display().to_string());
        }
        show(settings, &json!({"files": written}), |reply| display::names(&reply["files"]))
    }
}

pub fn write_manual(command: Command, folder: &Path) -> Result<()> {
    let (completions, man) = (folder.join("completions"), folder.join("man"));
    [&completions, &man].into_iter().try_for_each(fs::create_dir_all)?;
    for &shell in clap_complete::Shell::value_variants() {
        clap_complete::generate_to(shell, &mut command.clone(), "memorandum", &completions)?;
    }
    Ok(clap_mangen::generate_to(command, man)?)
}
