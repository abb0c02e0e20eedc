//! `sync`: merging with another store, directly or through a folder. The rules are the engine's.

mod folder;
mod outcome;
mod session;
mod side;
mod stores;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use memorandum_runtime::{DatabaseUrl, Error, ErrorCode, Store};
use serde_json::json;
use session::{Options, Session};
pub use session::{catch_up, keep_up};

use crate::local::Local;
use crate::peers::{self, Peer};
use crate::report::{exit_code, show};
use crate::settings::Settings;
use crate::{queue, terminal};

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("peer").args(["other", "through"])))]
pub struct Sync {
    /// A store's file or folder, a postgres:// URL, or the URL of a `memorandum serve` [default: every remembered peer]
    other: Option<String>,
    /// A folder that something else carries between your machines, such as Syncthing or Dropbox
    #[arg(long, value_name = "FOLDER")]
    through: Option<PathBuf>,
    /// From now on, also sync with it in the background
    #[arg(long, requires = "peer", conflicts_with = "dry_run")]
    remember: bool,
    /// Do not sync, and no longer do so in the background
    #[arg(long, requires = "peer", conflicts_with_all = ["remember", "dry_run"])]
    stop: bool,
    /// Report what would go each way, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Compare every memory, and not only what has changed
    #[arg(long)]
    full: bool,
    /// Send nothing, as with a read-only token
    #[arg(long, requires = "other")]
    receive_only: bool,
    /// A file with the server's token; or set MEMORANDUM_TOKEN
    #[arg(long, requires = "other", value_name = "FILE")]
    token_file: Option<PathBuf>,
    /// The other store's namespace [default: this one's]
    #[arg(long, requires = "other", value_name = "NAME")]
    other_namespace: Option<String>,
    /// A file with the other store's encryption key [default: this one's, if it needs one]
    #[arg(long, requires = "other", value_name = "FILE")]
    other_key_file: Option<PathBuf>,
    /// A file with the folder's key, from the first device; or set MEMORANDUM_FOLDER_KEY
    #[arg(long, requires = "through", value_name = "FILE")]
    folder_key_file: Option<PathBuf>,
    /// Let whoever can read the folder read the memories
    #[arg(long, requires = "through", conflicts_with = "folder_key_file")]
    no_encryption: bool,
    /// Take over the files of a device that is gone for good, named as they start
    #[arg(long, requires = "through", value_name = "DEVICE")]
    retire: Option<String>,
}

impl Sync {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let _lock = peers::lock(settings, true)?;
        let (given, mut remembered) = (self.peer(settings)?, peers::load(settings)?);
        if let Some(peer) = given.as_ref().filter(|_| self.stop) {
            return stop(settings, peer, remembered);
        }
        let given = given.map(|peer| as_remembered(peer, &remembered)).transpose()?;
        let chosen = given.clone().map_or_else(|| remembered.clone(), |peer| vec![peer]);
        ensure!(
            !chosen.is_empty(),
            "no peer is remembered; name another store, or a folder with --through"
        );
        let folder_key = secret("MEMORANDUM_FOLDER_KEY", self.folder_key_file.as_deref())?;
        let options = Options {
            dry_run: self.dry_run,
            full: self.full,
            creates: given.is_some(),
            folder_key: folder_key.filter(|_| self.through.is_some() && !self.no_encryption),
            no_encryption: self.no_encryption,
            retire: self.retire,
        };
        let (mut session, mut outcomes) = (Session::open(settings, options)?, Vec::new());
        for mut peer in chosen {
            let outcome = session.sync(&mut peer);
            let known = remembered.iter().position(|other| other.is_same(&peer));
            match known {
                Some(at) if self.remember && outcome.is_ok() => remembered[at] = peer.clone(),
                Some(at) => remembered[at].last = peer.last.clone(),
                None => remembered.extend((self.remember && outcome.is_ok()).then(|| peer.clone())),
            }
            if !self.dry_run && (known.is_some() || self.remember) {
                peers::save(settings, &remembered)?;
            }
            outcomes.push(match outcome {
                Err(error) if given.is_some() => return Err(error),
                outcome => outcome.unwrap_or_else(|error| outcome::Outcome::failed(&peer, &error)),
            });
        }
        if !self.dry_run {
            queue::start_if_due(settings, &session.store);
        }
        let reply = json!({"peers": outcomes, "dry_run": self.dry_run});
        show(settings, &reply, |_| {
            let dry_run = if self.dry_run { "Dry run, nothing written.\n" } else { "" };
            terminal::inert(
                &(outcomes.iter().map(ToString::to_string).collect::<String>() + dry_run),
            )
        })?;
        Ok(exit_code(outcomes.iter().all(|outcome| outcome.problems.is_empty())))
    }

    fn peer(&self, settings: &Settings) -> Result<Option<Peer>> {
        let place = match (&self.other, &self.through) {
            // A hook that syncs later will not have this shell's environment.
            (Some(url), _) if let Ok(database) = url.parse::<DatabaseUrl>() => database.to_string(),
            (Some(url), _) if url.contains("://") => url.trim_end_matches('/').into(),
            (Some(file), _) => {
                ensure!(
                    !Path::new(file).is_dir() || Store::is_in_folder(file),
                    "{file} is a folder with no store in it; sync through it with --through"
                );
                peers::real_path(Path::new(file))?
            }
            (None, Some(folder)) => {
                std::path::absolute(folder)?.components().as_path().display().to_string()
            }
            (None, None) => return Ok(None),
        };
        let scope = settings.scope()?;
        if scope.project.is_some() && !self.dry_run && !settings.lacks_store()? {
            Local::open(settings)?.caller().gather();
        }
        let is_served = place.starts_with("http://") || place.starts_with("https://");
        Ok(Some(Peer {
            is_folder: self.through.is_some(),
            scope: scope.name,
            namespace: self.other_namespace.clone(),
            token: secret("MEMORANDUM_TOKEN", self.token_file.as_deref())?.filter(|_| is_served),
            key_file: self.other_key_file.as_deref().map(std::path::absolute).transpose()?,
            receive_only: self.receive_only,
            place,
            last: Default::default(),
        }))
    }
}

/// Fills in the token, key file and last attempt from the remembered peer, if there is one.
fn as_remembered(mut peer: Peer, remembered: &[Peer]) -> Result<Peer> {
    let known: Vec<&Peer> = remembered.iter().filter(|it| it.shown() == peer.shown()).collect();
    ensure!(
        peer.scope.is_some() || known.is_empty() || known.iter().any(|it| it.scope.is_none()),
        "that peer shares only one scope with you; give its --scope, or first end that with --stop if it is to have all your memories"
    );
    if let Some(known) = known.into_iter().find(|it| it.is_same(&peer)) {
        peer.token = peer.token.or(known.token.clone());
        peer.key_file = peer.key_file.or(known.key_file.clone());
        peer.last = known.last.clone();
    }
    Ok(peer)
}

fn stop(settings: &Settings, peer: &Peer, mut remembered: Vec<Peer>) -> Result<ExitCode> {
    let is_named = |other: &Peer| {
        other.shown() == peer.shown() && (peer.scope.is_none() || other.scope == peer.scope)
    };
    ensure!(
        remembered.iter().any(is_named),
        Error::new(
            ErrorCode::NotFound,
            "that peer is not remembered; `memorandum health` lists those that are"
        )
    );
    remembered.retain(|other| !is_named(other));
    peers::save(settings, &remembered)?;
    let said = terminal::inert(&format!("No longer syncing with {}.\n", peer.shown()));
    show(settings, &json!({"stopped": peer.shown()}), |_| said).map(|()| ExitCode::SUCCESS)
}

/// Reads a secret from the file if one is given, and otherwise from the environment variable.
fn secret(variable: &str, file: Option<&Path>) -> Result<Option<String>> {
    let read = |path: &Path| {
        std::fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))
    };
    let text = file
        .map(read)
        .transpose()?
        .or_else(|| std::env::var(variable).ok().filter(|it| !it.is_empty()));
    Ok(text.map(|text| text.trim().into()))
}
