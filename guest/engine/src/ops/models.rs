//! The models that a namespace uses: listing them, adding one, and removing one.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::{Error, ErrorCode};
use crate::fault::{Fault, Result};
use crate::host::{Host, Model};
use crate::index::membership::Membership;
use crate::request::{Caller, Request};
use crate::transaction::Transaction;

#[derive(Clone, Debug, Default, Deserialize, JsonSchema)]
pub struct ModelsRequest {
    /// The name of a model that this component has. `maintain` then gives the memories its vectors
    pub add: Option<String>,
    /// The name of a model to stop using. `maintain` then erases its vectors
    pub remove: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ModelState {
    /// Every namespace uses it in this component.
    BuiltIn,
    InUse,
    /// This component has it, and the namespace does not use it.
    Installed,
    /// The namespace uses it, and this component lacks it.
    Missing,
    /// Its vectors are being erased.
    Leaving,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ModelEntry {
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub identity: Option<String>,
    pub state: ModelState,
    /// How many memories wait for its vectors.
    pub queued: u32,
}

#[derive(Clone, Debug, Serialize, JsonSchema)]
pub struct ModelsReply {
    pub models: Vec<ModelEntry>,
    /// How many memories are in another language.
    pub not_english: u32,
}

impl Request for ModelsRequest {
    type Reply = ModelsReply;

    fn run(&self, engine: &mut Engine, _: &Caller) -> Result<Self::Reply, Error> {
        if let Some(name) = &self.remove {
            engine.call(|tx| remove(tx, name))?;
        }
        if let Some(name) = &self.add {
            engine.call(|tx| add(tx, name))?;
        }
        engine.call(|tx| {
            Ok(ModelsReply { models: list(tx)?, not_english: tx.index.not_english()? as u32 })
        })
    }
}

pub(super) fn named<'h>(host: &'h Host, name: &str) -> Result<&'h dyn Model> {
    let model = host.models().find(|model| model.description().name == name);
    model.ok_or_else(|| Fault::new(ErrorCode::NotFound, "this component has no model of that name"))
}

fn is_built_in(host: &Host, model: &dyn Model) -> bool {
    let it = model.description();
    it.is_always_used || it.id() == host.model.description().id()
}

fn add(tx: &mut Transaction, name: &str) -> Result<()> {
    let id = named(tx.host, name)?.description().id();
    let is_new = id != tx.host.model.description().id();
    tx.changes.membership = is_new.then(|| Membership::Joins(id, name.into()));
    Ok(())
}

/// This works even on a host that lacks the model.
fn remove(tx: &mut Transaction, name: &str) -> Result<()> {
    let own = named(tx.host, name).ok();
    if own.is_some_and(|model| is_built_in(tx.host, model)) {
        return Err(Fault::invalid("that model is built in, and cannot be removed"));
    }
    let (own, mut used) = (own.map(|model| model.description().id()), tx.index.head.models.iter());
    let used =
        used.find(|&(&id, atlas)| Some(id) == own || (atlas.name == name && !name.is_empty()));
    let (&id, _) = used.ok_or_else(|| {
        Fault::new(ErrorCode::NotFound, "this namespace uses no model of that name")
    })?;
    tx.changes.membership = Some(Membership::Leaves(id));
    Ok(())
}

pub(super) fn list(tx: &Transaction) -> Result<Vec<ModelEntry>> {
    let (index, mut all) = (tx.index, Vec::new());
    let mut entry = |id, name: &str, identity, state| -> Result<()> {
        let atlas = index.head.models.get(&id);
        let state =
            if atlas.is_some_and(|it| it.leaving.is_some()) { ModelState::Leaving } else { state };
        let waits = !matches!(state, ModelState::Installed | ModelState::Leaving);
        let queued = if waits { index.queued_for(id)? as u32 } else { 0 };
        all.push(ModelEntry { name: name.into(), identity, state, queued });
        Ok(())
    };
    for model in tx.host.models() {
        let it = model.description();
        let state = match index.head.models.contains_key(&it.id()) {
            _ if is_built_in(tx.host, model) => ModelState::BuiltIn,
            true => ModelState::InUse,
            false => ModelState::Installed,
        };
        entry(it.id(), &it.name, Some(it.identity.clone()), state)?;
    }
    for (&id, atlas) in &index.head.models {
        if !atlas.name.is_empty() && tx.host.models().all(|it| it.description().id() != id) {
            entry(id, &atlas.name, None, ModelState::Missing)?;
        }
    }
    Ok(all)
}
