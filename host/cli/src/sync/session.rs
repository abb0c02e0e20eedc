//! Opening both sides for a peer, and doing so in the background for those that are remembered.

use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};
use jiff::Timestamp;
use memorandum_runtime::{Error, ErrorCode, Runtime, Store};
use tempfile::TempDir;

use super::folder::{Folder, FolderOptions};
use super::outcome::Outcome;
use super::side::Side;
use super::stores::Meeting;
use crate::failure;
use crate::peers::{self, Peer};
use crate::settings::{Settings, read_key};

const LOOK_AGAIN: Duration = Duration::from_secs(2);
/// How many times the peers are gone through. Receiving changes makes another sync due, which also
/// sends what was stored meanwhile.
const ROUNDS: usize = 3;

#[derive(Default)]
pub struct Options {
    pub dry_run: bool,
    pub full: bool,
    /// Whether to create a missing file or folder. A remembered peer is never created, since it may
    /// be on a disk that is not plugged in.
    pub creates: bool,
    pub folder_key: Option<String>,
    pub no_encryption: bool,
    pub retire: Option<String>,
}

pub struct Session<'a> {
    settings: &'a Settings,
    options: Options,
    runtime: Runtime,
    pub store: Store,
    bar: ProgressBar,
    /// Temporary stores, so that a dry run leaves no new store behind.
    scratch: Vec<TempDir>,
}

impl<'a> Session<'a> {
    pub fn open(settings: &'a Settings, options: Options) -> Result<Self> {
        let (runtime, mut scratch) = (settings.runtime()?, Vec::new());
        let store = match options.dry_run && settings.lacks_store()? {
            true => empty_store(&mut scratch)?,
            false => settings.open_store()?,
        };
        let bar = ProgressBar::no_length()
            .with_style(ProgressStyle::with_template("Syncing: {pos} memories compared")?);
        Ok(Self { settings, options, runtime, store, bar, scratch })
    }

    /// Syncs with the peer, and records the result in `peer.last`.
    pub fn sync(&mut self, peer: &mut Peer) -> Result<Outcome> {
        peer.last.revision = peers::revision(self.settings, &self.store).unwrap_or_default();
        let outcome = self.meet(peer);
        self.bar.finish_and_clear();
        peer.last.tried = Timestamp::now().as_second();
        peer.last.error = match &outcome {
            Ok(outcome) => outcome.problems.first().cloned(),
            Err(error) => Some(failure::explain(error).message),
        };
        if peer.last.error.is_none() {
            peer.last.succeeded = Some(peer.last.tried);
        }
        outcome
    }

    fn meet(&mut self, peer: &Peer) -> Result<Outcome> {
        let (mut outcome, scope) = (Outcome::of(peer), peer.scope.as_deref().unwrap_or_default());
        // A copy of the store, or the same path on another machine, is another device.
        let machine = machine_uid::get().unwrap_or_default();
        let device = peers::short_hash(&[&machine, &peers::own_name(self.settings)?, scope]);
        let namespace = peer.namespace.as_deref().unwrap_or(&self.settings.namespace);
        let other_name = peers::short_hash(&[&peer.shown(), namespace, &device]);
        let mut here = self.side(&self.store, &self.settings.namespace, peer)?;
        let Options { dry_run, full, creates, no_encryption, .. } = self.options;
        if peer.is_folder {
            let (key, retire) =
                (self.options.folder_key.as_deref(), self.options.retire.as_deref());
            let options = FolderOptions { dry_run, full, creates, key, no_encryption, retire };
            let folder = Folder {
                path: Path::new(&peer.place),
                name: &other_name,
                device: &device,
                options,
                bar: &self.bar,
            };
            folder.sync(&mut here, &mut outcome)?;
        } else {
            let mut there = self.other_side(peer, namespace, &mut outcome)?;
            let meeting = Meeting {
                own_name: &device,
                other_name: &other_name,
                full,
                sends: !peer.receive_only,
                bar: &self.bar,
            };
            meeting.run(&mut here, &mut there, &mut outcome)?;
        }
        Ok(outcome)
    }

    fn side(&self, store: &Store, namespace: &str, peer: &Peer) -> Result<Side> {
        let sandbox = self.runtime.sandbox(store.namespace(namespace)?);
        Ok(Side::of_sandbox(sandbox, peer.scope.clone(), self.options.dry_run))
    }

    fn other_side(&mut self, peer: &Peer, namespace: &str, outcome: &mut Outcome) -> Result<Side> {
        if peer.place.starts_with("http://") || peer.place.starts_with("https://") {
            ensure!(
                peer.namespace.is_none(),
                "a server goes by the token's namespace; leave out --other-namespace"
            );
            return Ok(Side::of_server(
                peer.place.clone(),
                peer.token.clone(),
                peer.scope.clone(),
                self.options.dry_run,
            ));
        }
        let other = Settings {
            store: Some(peer.place.clone()),
            namespace: namespace.into(),
            ..self.settings.clone()
        };
        ensure!(
            other.database_url().is_some() || !peer.place.contains("://"),
            "the other store is a file, or a URL that starts with postgres://, https:// or http://"
        );
        ensure!(
            peers::own_name(&other)? != peers::own_name(self.settings)?,
            "that is this store; name another"
        );
        let own_key = read_key("MEMORANDUM_KEY", self.settings.key_file.as_deref())?;
        let key = peer.key_file.as_deref().map(|file| read_key("", Some(file))).transpose()?;
        let is_new = other.lacks_store()?;
        ensure!(
            !is_new || self.options.creates,
            Error::new(ErrorCode::NotFound, "its file is not there")
        );
        outcome
            .notes
            .extend(is_new.then(|| "There was no store there, so that is a new one.".into()));
        let store = match key {
            _ if is_new && self.options.dry_run => empty_store(&mut self.scratch),
            Some(key) => Ok(other.open_store_with(key)?),
            None => Ok(other.open_store_with(own_key).or_else(|refusal| other.open_store_with(None).map_err(|_| refusal))
                .context("the other store cannot be opened; if it has a key of its own, give that with --other-key-file")?),
        };
        self.side(&store?, namespace, peer)
    }
}

fn empty_store(scratch: &mut Vec<TempDir>) -> Result<Store> {
    let folder = tempfile::tempdir()?;
    let store = Store::sqlite(folder.path().join("empty.db"), None)?;
    scratch.push(folder);
    Ok(store)
}

/// Syncs with the remembered peers that are due. What goes wrong is noted for `health`.
pub fn catch_up(settings: &Settings) {
    let attempt = || -> Result<()> {
        if peers::load(settings)?.is_empty()
            || settings.lacks_store()?
            || !settings.setup().is_done()
        {
            return Ok(());
        }
        let Some(_lock) = peers::lock(settings, false)? else { return Ok(()) };
        let (mut session, mut all) =
            (Session::open(settings, Options::default())?, peers::load(settings)?);
        session.bar = ProgressBar::hidden();
        for at in std::iter::repeat_n(0..all.len(), ROUNDS).flatten() {
            if peers::revision(settings, &session.store).is_some_and(|it| all[at].is_due(it)) {
                session.sync(&mut all[at]).ok();
                peers::save(settings, &all)?;
            }
        }
        Ok(())
    };
    attempt().unwrap_or_else(|error| tracing::debug!("no sync: {error:#}"));
}

/// Runs [`catch_up`] every few seconds, on a thread of its own.
pub fn keep_up(settings: Settings) {
    std::thread::spawn(move || {
        loop {
            std::thread::sleep(LOOK_AGAIN);
            catch_up(&settings);
        }
    });
}
