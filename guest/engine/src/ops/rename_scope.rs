//! Giving a scope another name, or merging it into another.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::fault::{Fault, Result};
use crate::request::{Caller, Request};
use crate::transaction::Transaction;
use crate::{input, reach, scopes};

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct RenameScopeRequest {
    /// It goes on naming these memories
    pub from: String,
    /// "" for everywhere
    pub to: String,
    /// Go on if `to` has memories. Of two values of one key, the later supersedes the other
    #[serde(default)]
    pub merge: bool,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct RenameScopeReply {
    pub moved: usize,
    /// Where they are now. Empty for everywhere.
    pub scope: String,
}

impl Request for RenameScopeRequest {
    type Reply = RenameScopeReply;

    fn run(&self, engine: &mut Engine, _: &Caller) -> Result<Self::Reply, Error> {
        let (from, to) = engine.call(|tx| ends(tx, self))?;
        let mut moved = 0;
        while let more @ 1.. = engine.call(|tx| step(tx, &from, to.as_deref()))? {
            moved += more;
        }
        Ok(RenameScopeReply { moved, scope: to.unwrap_or_default() })
    }
}

fn ends(tx: &mut Transaction, request: &RenameScopeRequest) -> Result<(String, Option<String>)> {
    let from = tx.index.scope_named(scopes::required("from", &request.from)?)?;
    if scopes::size(tx.index, &from)? == 0 {
        let message = "`from` names no scope that has memories; `scopes` lists those that do";
        return Err(Fault::new(ErrorCode::NotFound, message));
    }
    let given = input::name("to", &Some(request.to.clone()))?;
    // A scope may take one of its earlier names back.
    let to = reach::scope(tx.index, "to", &given)?.filter(|to| *to != from).or(given);
    let is_taken = match &to {
        Some(to) if *to == from => return Err(Fault::invalid("`from` and `to` are one scope")),
        Some(to) => scopes::size(tx.index, to)? > 0,
        None => true,
    };
    if is_taken && !request.merge {
        return Err(Fault::invalid("`to` is in use; merge the two, or choose another name"));
    }
    Ok((from, to))
}

/// The old name becomes an alias only after the last batch, so that memories not yet moved can
/// still be reached.
fn step(tx: &mut Transaction, from: &str, to: Option<&str>) -> Result<usize> {
    let moved = scopes::move_batch(tx, from, to)?;
    tx.changes.aliases.extend(to.map(|to| (to.to_owned(), None)));
    if moved == 0 {
        scopes::redirect(tx, from, to)?;
    }
    Ok(moved)
}
