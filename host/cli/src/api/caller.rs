//! Calls an operation for someone, and adds to its result what only the host knows.

use indexmap::IndexMap;
use memorandum_runtime::{Error, ErrorCode, Sandbox, Store};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::catalogue::Operation;
use crate::peers;
use crate::project::Scope;
use crate::settings::{self, Settings};

const VERSION: &str = env!("CARGO_PKG_VERSION");
/// Metadata lies three levels deep: in a memory, in a list, in a result.
const LEVELS_AROUND_METADATA: u8 = 3;

/// Who calls, and what it can reach.
pub struct Caller<'a> {
    /// The error says why the model or the store is unavailable. `health` answers even then.
    pub sandbox: Result<&'a mut Sandbox, Error>,
    pub store: Option<&'a Store>,
    pub namespace: &'a str,
    pub scope: Scope,
    /// As `wit/api.wit` describes it, or null.
    pub stored_by: Value,
    /// Whether replies are kept small enough for a model's context.
    pub bounded: bool,
    /// Whether the caller may give only the arguments that MCP lists.
    pub listed_only: bool,
    /// Whether a prompt is waiting for the answer.
    pub impatient: bool,
    /// Whether the caller is one user of a shared store, and so is not told its location or size.
    pub is_tenant: bool,
    pub settings: &'a Settings,
}

impl Caller<'_> {
    pub fn sandbox(&mut self) -> Result<&mut Sandbox, Error> {
        self.sandbox.as_deref_mut().map_err(|error| error.clone())
    }

    /// `arguments` is a JSON object.
    pub fn call(&mut self, operation: &Operation, arguments: &str) -> Result<Value, Error> {
        match &*operation.name {
            "health" => {
                let namespace = self.namespace;
                let degraded = |cause| json!({"status": "degraded", "version": VERSION, "cause": cause, "namespace": namespace});
                let mut health = self.diagnose(operation, arguments, degraded)?;
                if let Some(store) = self.store {
                    health["store"] = self.facts_about(store);
                }
                let peers =
                    if self.is_tenant { Vec::new() } else { peers::statuses(self.settings) };
                if !peers.is_empty() {
                    health["sync"] = peers.into();
                }
                Ok(health)
            }
            "memex/memex_health" => self.diagnose(operation, arguments, |cause| {
                format!("status: degraded | memories: unknown | version: {VERSION}\ncause: {cause}")
                    .into()
            }),
            _ => self.forward(operation, arguments),
        }
    }

    /// Like [`Self::call`], but returns JSON text, in which a number keeps all its digits.
    pub fn call_for_text(
        &mut self,
        operation: &Operation,
        arguments: &str,
    ) -> Result<String, Error> {
        match &*operation.name {
            "health" | "memex/memex_health" => Ok(self.call(operation, arguments)?.to_string()),
            _ => self.ask(operation, arguments),
        }
    }

    /// Brings a project's other names into its scope. The JSON API does so by itself, and the typed
    /// functions do not.
    pub fn gather(&mut self) {
        if self.scope.project.is_some() {
            self.call(Operation::named("recent"), r#"{"limit": 1}"#).ok();
        }
    }

    /// The component's own findings, without the host's checks.
    pub fn health(&mut self) -> Result<Value, Error> {
        self.forward(Operation::named("health"), "{}")
    }

    /// Whether any memories wait for their vectors.
    pub fn has_queue(&mut self) -> bool {
        self.health().is_ok_and(|health| health["queued"] != 0)
    }

    /// Removes the store's location from an error, if the caller is a tenant.
    pub fn redact(&self, mut error: Error) -> Error {
        if let Some(store) = self.store.filter(|_| self.is_tenant) {
            error.message = error.message.replace(&format!("{}: ", store.location()), "");
        }
        error
    }

    fn forward(&mut self, operation: &Operation, arguments: &str) -> Result<Value, Error> {
        parsed(&self.ask(operation, arguments)?, LEVELS_AROUND_METADATA)
            .map_err(|error| Error::new(ErrorCode::Internal, error))
    }

    fn ask(&mut self, operation: &Operation, arguments: &str) -> Result<String, Error> {
        let caller = json!({
            "scope": self.scope.name,
            "project": self.scope.project,
            "stored_by": self.stored_by,
            // A server's zone says nothing of its users'.
            "utc_offset": if self.is_tenant { 0 } else { settings::utc_offset() },
            "namespace": self.namespace,
            "encrypted": self.store.is_some_and(Store::is_encrypted),
            "bounded": self.bounded,
            "listed_only": self.listed_only,
            "impatient": self.impatient,
            "maintains": true,
        });
        self.sandbox()?.call(&operation.name, arguments, Some(&caller.to_string()))
    }

    /// Runs a health check. A failure of the store or the model is reported as a finding, not as an
    /// error.
    fn diagnose(
        &mut self,
        operation: &Operation,
        arguments: &str,
        degraded: impl FnOnce(String) -> Value,
    ) -> Result<Value, Error> {
        // Check the compiled code first, as running damaged code would end the process.
        if !self.is_tenant
            && let Err(damage) = self.settings.setup().check()
        {
            return Ok(degraded(damage.to_string()));
        }
        match self.forward(operation, arguments) {
            Err(error) if error.code != ErrorCode::InvalidInput || self.sandbox.is_err() => {
                Ok(degraded(self.redact(error).message))
            }
            result => result,
        }
    }

    fn facts_about(&self, store: &Store) -> Value {
        let mut facts = json!({"encrypted": store.is_encrypted()});
        if !self.is_tenant {
            facts["location"] = store.location().into();
            if let Ok(bytes) = store.bytes() {
                facts["bytes"] = bytes.into();
            }
        }
        facts
    }
}

/// Metadata may be nested as deep as the parser goes, so the `outer` levels are parsed one at a time.
fn parsed(json: &str, outer: u8) -> serde_json::Result<Value> {
    let inner = |json: &RawValue| parsed(json.get(), outer - 1);
    match json.bytes().next().filter(|_| outer > 0) {
        Some(b'{') => {
            let fields: IndexMap<String, &RawValue> = serde_json::from_str(json)?;
            fields.into_iter().map(|(name, json)| Ok((name, inner(json)?))).collect()
        }
        Some(b'[') => {
            serde_json::from_str::<Vec<&RawValue>>(json)?.into_iter().map(inner).collect()
        }
        _ => serde_json::from_str(json),
    }
}
