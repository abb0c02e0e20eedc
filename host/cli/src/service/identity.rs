//! Whom a call is for, and what it may do.

use crate::api::Effect;
use crate::project::Scope;
use crate::settings::Settings;

#[derive(Clone, Copy, PartialEq)]
pub enum Rights {
    All,
    /// The token has the `read_only` claim.
    ReadOnly,
    /// The user has allowed reading, and can be asked for more.
    ReadScope,
}

#[derive(Clone)]
pub struct Identity {
    pub namespace: String,
    pub scope: Scope,
    pub rights: Rights,
    pub is_tenant: bool,
}

impl Identity {
    /// The identity of whoever runs the command.
    pub fn local(settings: &Settings) -> anyhow::Result<Self> {
        let (namespace, scope) = (settings.namespace.clone(), settings.scope()?);
        Ok(Self { namespace, scope, rights: Rights::All, is_tenant: false })
    }

    pub fn permit(&self, effect: Effect) -> Result<(), &'static str> {
        if self.rights != Rights::All && effect != Effect::Reads {
            Err("this token is read-only")
        } else {
            Ok(())
        }
    }
}
