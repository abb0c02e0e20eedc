//! The commands that look after a store.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Args;
use memorandum_runtime::{Error, ErrorCode, Store};
use serde_json::{Value, json};

use crate::local::Local;
use crate::report::{exit_code, model_advice, show};
use crate::settings::{Settings, read_key};
use crate::{connect, display, queue, terminal};

pub fn health(settings: &Settings) -> Result<ExitCode> {
    let mut reply = match settings.require_store() {
        Err(absence) if absence.code == ErrorCode::NotFound => {
            health_without_store(settings, &absence)?
        }
        _ => Local::open(settings)?.call("health", &json!({}))?,
    };
    reply["cache"] = settings.setup().cache.display().to_string().into();
    let advice = [
        (
            reply["reranker"] == false,
            "`memorandum setup` fetches the reranker, which `thorough` recall uses.",
        ),
        (
            reply["queued"].as_u64() > Some(0),
            "Keywords find the queued memories until they are embedded. `memorandum maintain` waits for that.",
        ),
    ];
    let advice: String = advice
        .iter()
        .filter(|(applies, _)| *applies)
        .map(|(_, advice)| advice.to_string())
        .chain(model_advice(&reply))
        .map(|advice| terminal::inert(&advice) + "\n")
        .collect();
    let clients = connect::check(
        reply["store"]["location"].as_str().filter(|_| settings.database_url().is_none()),
    );
    let findings: String = clients.iter().map(|client| format!("{client}\n")).collect();
    let mut plain = reply.clone();
    let peers = plain.as_object_mut().and_then(|it| it.shift_remove("sync")).unwrap_or_default();
    let peers: String = display::items(&peers).iter().map(peer_status).collect();
    let for_people = display::fields(&plain) + &terminal::inert(&(findings + &peers)) + &advice;
    reply["clients"] = json!(clients);
    show(settings, &reply, |_| for_people)?;
    Ok(exit_code(reply["status"] == "ok"))
}

fn peer_status(status: &Value) -> String {
    let [peer, scope, synced, error] =
        ["peer", "scope", "last_synced", "error"].map(|it| status[it].as_str());
    let scope = scope.map(|it| format!(" (only {it})")).unwrap_or_default();
    let error = error.map(|it| format!("; the last try failed: {it}")).unwrap_or_default();
    format!(
        "sync with {}{scope}: last synced {}{error}\n",
        peer.unwrap_or_default(),
        synced.unwrap_or("never")
    )
}

/// Checks an empty temporary store instead, so that a fresh installation reports as healthy.
fn health_without_store(settings: &Settings, absence: &Error) -> Result<Value> {
    let folder = tempfile::tempdir()?;
    let key = read_key("MEMORANDUM_KEY", settings.key_file.as_deref())?;
    let stand_in = Store::sqlite(folder.path().join("empty.db"), key);
    let mut reply = Local::of(settings, stand_in)?.call("health", &json!({}))?;
    reply["store"]["location"] = settings.store_path()?.display().to_string().into();
    reply["store"]["bytes"] = 0.into();
    reply["note"] = absence.message.as_str().into();
    Ok(reply)
}

#[derive(Args)]
pub struct Maintain {
    /// Also read and check every stored value
    #[arg(long)]
    verify: bool,
    /// Verify, then erase the damaged records. An export can still restore them
    #[arg(long)]
    discard_damaged: bool,
}

impl Maintain {
    pub fn run(self, settings: &Settings) -> Result<ExitCode> {
        let store = settings.open_existing_store()?;
        // Mend the file first, or the component would treat records that SQLite cannot find as
        // lost.
        let was_mended = (self.verify || self.discard_damaged) && mend_file(&store)?;
        let mut sandbox = settings.sandbox(&store)?;
        // Checking comes before the queue, so that the work starts from a sound index.
        let check =
            json!({"verify": self.verify, "discard_damaged": self.discard_damaged, "seconds": 0});
        let checked = queue::maintain(&mut sandbox, &check)?;
        let mut done = checked.and(queue::finish(settings, &store, &mut sandbox)?);
        done.repaired += u32::from(was_mended);
        show(settings, &json!(done), display::fields)?;
        Ok(exit_code(done.dead_letter == 0))
    }
}

/// Returns whether the database's own indexes were damaged. Other damage to its file is an error.
fn mend_file(store: &Store) -> Result<bool> {
    let Some(damage) = store.damage()? else { return Ok(false) };
    let place = store.location();
    let advice = format!(
        "{place} is damaged ({damage}); save what is left with `memorandum export`, and import that into a new store"
    );
    ensure!(
        store.reindex().is_ok() && store.damage()?.is_none(),
        Error::new(ErrorCode::Unavailable, advice)
    );
    terminal::note(&format!(
        "memorandum: an index in {place} was damaged ({damage}), and is now mended"
    ));
    Ok(true)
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
        let store = settings.open_existing_store()?;
        let Some(name) = self.erase else {
            show(settings, &json!({"namespaces": store.namespaces()?}), |reply| {
                display::names(&reply["namespaces"])
            })?;
            return Ok(ExitCode::SUCCESS);
        };
        ensure!(
            self.yes || terminal::can_ask(),
            "there is no terminal to ask on; add --yes to erase it"
        );
        if !self.yes && !terminal::confirm(&format!("Erase every memory of {name} for good?"))? {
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
        let deed = if settings.lacks_store()? { "started an empty store at" } else { "rewrote" };
        // A run that was interrupted after its commit has left the store under the new key.
        let store = settings
            .open_store()
            .or_else(|refusal| settings.open_store_with(key.clone()).map_err(|_| refusal))?;
        let location = store.location();
        store.change_key(key.as_ref())?;
        terminal::note(&format!("memorandum: {deed} {location}"));
        let advice = match key {
            Some(_) => {
                "Encrypted. Every command now needs this key, in MEMORANDUM_KEY or MEMORANDUM_KEY_FILE.\n"
            }
            None => "Decrypted. Unset MEMORANDUM_KEY and MEMORANDUM_KEY_FILE.\n",
        };
        show(settings, &json!({"encrypted": key.is_some()}), |_| advice.into())
    }
}
