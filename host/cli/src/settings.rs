//! The options that every command shares, and what they open.

use std::path::{Path, PathBuf};

use anyhow::Context;
use clap::builder::{OsStringValueParser, TypedValueParser};
use memorandum_runtime::{
    DatabaseUrl, EncryptionKey, Error, ErrorCode, Limits, Runtime, Sandbox, Setup, Store,
};

use crate::project::Scope;
use crate::terminal;

pub const DEFAULT_NAMESPACE: &str = "default";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Global options")]
pub struct Settings {
    /// A SQLite file, a folder or a postgres:// URL [default: in the platform's data folder]
    #[arg(
        long,
        global = true,
        env = "MEMORANDUM_STORE",
        hide_env_values = true,
        value_name = "PATH|URL"
    )]
    pub store: Option<String>,
    /// Whose memories
    #[arg(long, global = true, env = "MEMORANDUM_NAMESPACE", default_value = DEFAULT_NAMESPACE, value_name = "NAME")]
    pub namespace: String,
    /// Write to this scope, and read it and unscoped memories; `auto` is this repository or folder
    #[arg(long, global = true, env = "MEMORANDUM_SCOPE", value_name = "NAME|auto")]
    pub scope: Option<String>,
    /// The folder that `--scope auto` starts from [default: the working folder]
    #[arg(long, global = true, value_parser = any_path(), value_name = "DIR")]
    pub project_dir: Option<PathBuf>,
    /// A file that holds the store's encryption key; or set MEMORANDUM_KEY
    #[arg(long, global = true, env = "MEMORANDUM_KEY_FILE", value_parser = any_path(), value_name = "FILE")]
    pub key_file: Option<PathBuf>,
    /// Take the models from this folder instead of downloading them
    #[arg(long, global = true, env = "MEMORANDUM_MODEL_DIR", value_parser = any_path(), value_name = "DIR")]
    pub model_dir: Option<PathBuf>,
    /// Where the models and compiled code are kept; or set MEMORANDUM_CACHE_DIR
    #[arg(long, global = true, value_name = "DIR")]
    pub cache_dir: Option<PathBuf>,
    /// Print JSON, in the shapes of the MCP results
    #[arg(long, global = true)]
    pub json: bool,
    /// Instead of the command, do the work that it left behind
    #[arg(long, hide = true)]
    pub afterwards: bool,
}

/// Unlike clap's own parser, this accepts an empty path.
fn any_path() -> impl TypedValueParser<Value = PathBuf> {
    OsStringValueParser::new().map(PathBuf::from)
}

impl Settings {
    /// Configuration files often set a variable to nothing, and mean that it is not set.
    pub fn without_empty_values(mut self) -> Self {
        self.store.take_if(|store| store.is_empty());
        self.key_file.take_if(|path| path.as_os_str().is_empty());
        self.model_dir.take_if(|path| path.as_os_str().is_empty());
        if self.namespace.is_empty() {
            self.namespace = DEFAULT_NAMESPACE.into();
        }
        self
    }

    pub fn database_url(&self) -> Option<&str> {
        self.store
            .as_deref()
            .filter(|store| store.starts_with("postgres://") || store.starts_with("postgresql://"))
    }

    /// The database, with what the environment adds to its URL.
    pub fn database(&self) -> Result<Option<DatabaseUrl>, Error> {
        let url = self.database_url().map(str::parse).transpose();
        url.map_err(|cause| Error::new(ErrorCode::Unavailable, format!("PostgreSQL: {cause}")))
    }

    pub fn store_path(&self) -> Result<PathBuf, Error> {
        if self.store.as_ref().is_some_and(|store| store.contains("://")) {
            return Err(Error::new(
                ErrorCode::InvalidInput,
                "--store takes a file, a folder, or a URL that starts with postgres://",
            ));
        }
        // Clients pass their configuration on without a shell to expand it.
        let path = match &self.store {
            Some(path) => path
                .strip_prefix("~/")
                .map_or(Some(path.into()), |rest| Some(dirs::home_dir()?.join(rest))),
            None => dirs::data_local_dir().map(|data| data.join("memorandum").join("memories.db")),
        };
        path.ok_or_else(|| {
            Error::new(ErrorCode::Unavailable, "there is no home folder; name a file with --store")
        })
    }

    /// Refuses a file that was named and is not there. Only a command that stores makes one.
    pub fn require_store(&self) -> Result<(), Error> {
        if self.store.is_none() || !self.lacks_store()? {
            return Ok(());
        }
        let path = self.store_path()?;
        let message = format!(
            "there is no store at {}; check --store or MEMORANDUM_STORE, or store a memory to start one",
            path.display()
        );
        Err(Error::new(ErrorCode::NotFound, message))
    }

    pub fn lacks_store(&self) -> Result<bool, Error> {
        if self.database_url().is_some() {
            return Ok(false);
        }
        let path = self.store_path()?;
        Ok(path.try_exists().is_ok_and(|is| !is) || (path.is_dir() && !Store::is_in_folder(path)))
    }

    pub fn open_existing_store(&self) -> Result<Store, Error> {
        self.require_store().and_then(|()| self.open_store())
    }

    pub fn open_store(&self) -> Result<Store, Error> {
        self.open_store_with(read_key("MEMORANDUM_KEY", self.key_file.as_deref())?)
    }

    pub fn open_store_with(&self, key: Option<EncryptionKey>) -> Result<Store, Error> {
        match self.database_url() {
            Some(url) => Store::postgres(url, key),
            None if self.is_folder()? => Store::folder(self.store_path()?, key),
            None => Store::sqlite(self.store_path()?, key),
        }
    }

    /// Whether the store is a folder. A path that ends in a separator counts even before it exists.
    /// Fails if that path is a file, or if a folder is used with a namespace other than the
    /// default.
    pub fn is_folder(&self) -> Result<bool, Error> {
        if self.database_url().is_some() {
            return Ok(false);
        }
        let path = self.store_path()?;
        let is_folder = path.is_dir() || path.to_string_lossy().ends_with(std::path::is_separator);
        let refusal = if !is_folder {
            return Ok(false);
        } else if path.components().as_path().is_file() {
            "is a file; leave out the separator at its end"
        } else if self.namespace != DEFAULT_NAMESPACE {
            "is a folder, which holds only the default namespace; give each its own folder, or use a file"
        } else {
            return Ok(true);
        };
        Err(Error::new(ErrorCode::InvalidInput, format!("{} {refusal}", path.display())))
    }

    /// A `Setup` that shows its progress on standard error.
    pub fn setup(&self) -> Setup {
        let mut setup = Setup::default();
        setup.models = self.model_dir.clone();
        setup.cache = self.cache_dir.clone().unwrap_or(setup.cache);
        setup.progress = terminal::setup_progress();
        setup
    }

    pub fn runtime(&self) -> Result<Runtime, Error> {
        Runtime::load(&self.setup(), Limits::default())
            .map_err(|error| Error::new(ErrorCode::Unavailable, error))
    }

    pub fn sandbox(&self, store: &Store) -> Result<Sandbox, Error> {
        let storage = store.namespace(&self.namespace)?;
        Ok(self.runtime()?.sandbox(storage))
    }

    pub fn scope(&self) -> anyhow::Result<Scope> {
        self.scope_called(self.scope.as_deref().unwrap_or_default())
    }

    /// What `--scope` would make of this name.
    pub fn scope_called(&self, name: &str) -> anyhow::Result<Scope> {
        // With no folder open, a client leaves `${workspaceFolder}` as it is.
        let given = self.project_dir.as_deref().filter(|folder| folder.is_dir());
        scope(name, given.unwrap_or(Path::new(".")))
    }

    pub fn scope_in(&self, folder: &Path) -> anyhow::Result<Scope> {
        scope(self.scope.as_deref().unwrap_or_default(), folder)
    }
}

fn scope(name: &str, folder: &Path) -> anyhow::Result<Scope> {
    Ok(match name.trim() {
        "" => Scope::default(),
        "auto" => Scope::of_folder(&folder.canonicalize().context("the working folder is gone")?),
        name => Scope::named(name),
    })
}

/// Reads a key from the file if one is given, and otherwise from the environment variable.
pub fn read_key(variable: &str, file: Option<&Path>) -> Result<Option<EncryptionKey>, Error> {
    let unreadable = |path: &Path, error| {
        Error::new(ErrorCode::Unavailable, format!("{}: {error}", path.display()))
    };
    let text = match file {
        Some(path) => Some(std::fs::read_to_string(path).map_err(|error| unreadable(path, error))?),
        None => std::env::var_os(variable)
            .filter(|key| !key.is_empty())
            .map(|key| key.to_string_lossy().into()),
    };
    text.map(|text: String| text.parse()).transpose()
}

/// This machine's time zone, in seconds east of UTC.
pub fn utc_offset() -> i32 {
    jiff::ZonedDateTime::now().offset().seconds()
}
