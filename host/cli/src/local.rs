//! The namespace that the settings name, for one command.

use anyhow::Result;
use memorandum_runtime::{Error, ErrorCode, Sandbox, Store};
use serde_json::Value;

use crate::api::{Caller, Operation};
use crate::project::Scope;
use crate::report::show;
use crate::settings::Settings;
use crate::{background, peers, queue};

pub struct Local<'a> {
    settings: &'a Settings,
    pub store: Result<Store, Error>,
    pub sandbox: Result<Sandbox, Error>,
    scope: Scope,
    pub impatient: bool,
}

impl<'a> Local<'a> {
    pub fn open(settings: &'a Settings) -> Result<Self> {
        Self::of(settings, settings.open_existing_store())
    }

    /// An unavailable store or model fails the later call and not this, so that `health` can report
    /// it.
    pub fn of(settings: &'a Settings, store: Result<Store, Error>) -> Result<Self> {
        Ok(Self::within(settings, store, settings.scope()?))
    }

    pub fn within(settings: &'a Settings, store: Result<Store, Error>, scope: Scope) -> Self {
        let sandbox = store.clone().and_then(|store| settings.sandbox(&store));
        Self { settings, store, sandbox, scope, impatient: false }
    }

    /// Resolves a scope that is given as an argument, which may be `auto`, to its name.
    pub fn scope_named(&mut self, name: &str) -> Result<String> {
        let scope = self.settings.scope_called(name)?;
        let name = scope.name.clone().unwrap_or_default();
        Caller { scope, ..self.caller() }.gather();
        Ok(name)
    }

    pub fn caller(&mut self) -> Caller<'_> {
        Caller {
            sandbox: self.sandbox.as_mut().map_err(|error| error.clone()),
            store: self.store.as_ref().ok(),
            namespace: &self.settings.namespace,
            scope: self.scope.clone(),
            bounded: false,
            stored_by: Value::Null,
            listed_only: false,
            impatient: self.impatient,
            is_tenant: false,
            settings: self.settings,
        }
    }

    pub fn call(
        &mut self,
        operation: &str,
        arguments: &impl serde::Serialize,
    ) -> Result<Value, Error> {
        let arguments = serde_json::to_string(arguments)
            .map_err(|error| Error::new(ErrorCode::Internal, error))?;
        self.caller().call(Operation::named(operation), &arguments)
    }

    pub fn show(
        &mut self,
        operation: &str,
        arguments: &impl serde::Serialize,
        for_people: impl FnOnce(&Value) -> String,
    ) -> Result<()> {
        show(self.settings, &self.call(operation, arguments)?, for_people)
    }
}

impl Drop for Local<'_> {
    fn drop(&mut self) {
        if let (Ok(store), Ok(_)) = (&self.store, &self.sandbox) {
            if !self.settings.afterwards && peers::are_due(self.settings, store) {
                // The background process works on the queue too, after the sync.
                background::start();
            } else {
                queue::start_if_due(self.settings, store);
            }
        }
    }
}
