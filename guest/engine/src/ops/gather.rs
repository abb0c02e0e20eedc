//! Bringing what was stored under a project's other names into its scope.

use serde::Deserialize;

use crate::alias::Alias;
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::Result;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;
use crate::{input, scopes};

/// Tells the engine which folder the caller's project is in. Nothing is written if it knows
/// already.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct GatherRequest {
    /// Memories stored under this name move to the project's scope, and the name becomes its alias.
    pub folder: String,
    /// Names that the project may have had. If the folder is an alias of one, that scope's memories
    /// move too.
    pub formerly: Vec<String>,
    /// Memories are about to be stored under the folder's name, so it must not lead to another project.
    pub claims_folder: bool,
}

impl Request for GatherRequest {
    /// The old scope that still has memories, if storage refused to move them.
    type Reply = Option<String>;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        if caller.impatient && engine.faces_long_rebuild()? {
            return Ok(None);
        }
        loop {
            let mut moving = None;
            match engine.call(|tx| step(tx, self, caller, &mut moving)) {
                Ok(true) => {}
                Ok(false) => return Ok(None),
                Err(error) => return moving.map(Some).ok_or(error),
            }
        }
    }
}

/// Returns whether it changed anything.
fn step(
    tx: &mut Transaction,
    request: &GatherRequest,
    caller: &Caller,
    moving: &mut Option<String>,
) -> Result<bool> {
    // A name that is too long for a scope never was one.
    let Ok(folder) = scopes::required("folder", &request.folder) else { return Ok(false) };
    let Some(name) = input::name("scope", &caller.scope)? else { return Ok(false) };
    tx.changes.is_maintenance = true;
    let alias = tx.index.alias(&folder)?;
    if name == folder {
        // The folder no longer holds a repository, so its alias to the old project is stale.
        let is_stale = alias.is_some_and(|alias| alias.is_folder);
        tx.changes.aliases.extend(is_stale.then_some((folder, None)));
        return Ok(is_stale);
    }
    let (scope, before) =
        (tx.index.scope_named(name)?, alias.map_or(folder.clone(), |it| it.scope));
    if before == scope {
        return Ok(false);
    }
    let joins = before == folder || request.formerly.contains(&before);
    if joins && scopes::move_batch(tx, &before, Some(&scope))? > 0 {
        *moving = Some(before);
        return Ok(true);
    }
    // Do not store the name of a project that has no memories here.
    if scopes::size(tx.index, &scope)? == 0 && (before == folder || !request.claims_folder) {
        return Ok(false);
    }
    if joins {
        scopes::redirect(tx, &before, Some(&scope))?;
    }
    tx.changes.aliases.insert(folder.clone(), Some(Alias { name: folder, scope, is_folder: true }));
    Ok(true)
}
