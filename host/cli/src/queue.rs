//! Working off what the component has queued, such as the vectors of a long text, with no caller waiting.

use std::fs::{self, File, TryLockError};
use std::time::Duration;

use anyhow::Result;
use memorandum_runtime::{Error, ErrorCode, Sandbox, Store};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::settings::Settings;
use crate::{background, terminal};

/// How long one turn may spend embedding before a server goes on to its next namespace.
const TURN_SECONDS: u32 = 1;
const LOOK_AGAIN: Duration = Duration::from_millis(250);

#[derive(Deserialize, Serialize)]
pub struct Turn {
    pub erased: u32,
    pub embedded: u32,
    pub graph_rebuilt: bool,
    pub verified: u32,
    pub repaired: u32,
    pub discarded: u32,
    pub dead_letter: u32,
    #[serde(skip_serializing)]
    pub queued: u32,
}

impl Turn {
    /// Adds up the work of two turns. What is left to do comes from the later one.
    pub fn and(self, later: Self) -> Self {
        Self {
            erased: self.erased + later.erased,
            embedded: self.embedded + later.embedded,
            graph_rebuilt: self.graph_rebuilt || later.graph_rebuilt,
            verified: self.verified + later.verified,
            repaired: self.repaired + later.repaired,
            discarded: self.discarded + later.discarded,
            ..later
        }
    }
}

/// The right to work on one namespace's queue. Two processes would embed the same texts.
pub struct Claim {
    _lock: Option<File>,
}

impl Claim {
    /// `None` if another process on this machine holds the claim. If no lock file can be made in
    /// the cache, every process gets a claim.
    pub fn take(settings: &Settings, store: &Store, namespace: &str) -> Option<Self> {
        let name = hex::encode(&Sha256::digest(format!("{}\n{namespace}", store.location()))[..16]);
        let folder = settings.setup().cache.join("queues");
        let file = fs::create_dir_all(&folder).and_then(|()| File::create(folder.join(name)));
        match file.as_ref().map(File::try_lock) {
            Ok(Err(TryLockError::WouldBlock)) => None,
            _ => Some(Self { _lock: file.ok() }),
        }
    }
}

/// Does all that is due. With a claim, it also embeds for a moment.
pub fn take_turn(sandbox: &mut Sandbox, claim: Option<&Claim>) -> Result<Turn, Error> {
    maintain(sandbox, &json!({"seconds": if claim.is_some() { TURN_SECONDS } else { 0 }}))
}

pub fn maintain(sandbox: &mut Sandbox, request: &Value) -> Result<Turn, Error> {
    let reply = sandbox.call("maintain", &request.to_string(), Some(r#"{"strict": true}"#))?;
    serde_json::from_str(&reply).map_err(|error| Error::new(ErrorCode::Internal, error))
}

/// Works until the queue is empty, or watches the process that does. Shows the progress.
pub fn finish(settings: &Settings, store: &Store, sandbox: &mut Sandbox) -> Result<Turn, Error> {
    let mut all = take_turn(sandbox, None)?;
    let bar = terminal::progress_bar(all.queued.into(), "{pos}/{len}").with_message("Embedding");
    let mut claim = None;
    while all.queued > 0 {
        claim = claim.or_else(|| Claim::take(settings, store, &settings.namespace));
        if claim.is_none() {
            std::thread::sleep(LOOK_AGAIN);
        }
        let turn = take_turn(sandbox, claim.as_ref())?;
        bar.inc(all.queued.saturating_sub(turn.queued).into());
        bar.set_length(bar.position() + u64::from(turn.queued));
        all = all.and(turn);
    }
    bar.finish_and_clear();
    Ok(all)
}

/// Starts any due work in the background as a command ends. If that fails, the work waits for the
/// next command.
pub fn start_if_due(settings: &Settings, store: &Store) {
    if store.namespaces_due().is_ok_and(|due| due.contains(&settings.namespace)) {
        start(settings, store);
    }
}

/// Starts a background process for the work, unless one is already doing it.
pub fn start(settings: &Settings, store: &Store) {
    let is_free = Claim::take(settings, store, &settings.namespace).is_some();
    if is_free && !settings.afterwards {
        background::start();
    }
}

/// The background process's loop, which runs until the queue is empty.
pub fn work(settings: &Settings) -> Result<()> {
    background::give_way();
    let store = settings.open_existing_store()?;
    let Some(claim) = Claim::take(settings, &store, &settings.namespace) else { return Ok(()) };
    let mut sandbox = settings.sandbox(&store)?;
    while !settings.lacks_store()? && take_turn(&mut sandbox, Some(&claim))?.queued > 0 {
        store.release();
    }
    Ok(())
}
