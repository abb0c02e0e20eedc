//! Which scope the turns of a transcript go to, if they are to be kept at all.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};

use anyhow::Result;
use jiff::{SignedDuration, Timestamp};
use memorandum_formats::Content;
use memorandum_runtime::Store;
use serde_json::{Value, json};

use crate::api::Caller;
use crate::local::Local;
use crate::project::Scope;
use crate::settings::Settings;

pub struct Projects<'a> {
    local: Local<'a>,
    /// The caller's scope. It applies to turns that name no folder, or to all turns if `is_named`.
    own: Scope,
    is_named: bool,
    off: HashSet<String>,
    ttl: Option<SignedDuration>,
    by_folder: HashMap<Option<PathBuf>, Option<Scope>>,
    pub dry_run: bool,
}

impl<'a> Projects<'a> {
    /// `ttl` is in seconds, and 0 is never.
    pub fn new(settings: &'a Settings, store: &Store, ttl: Option<u64>) -> Result<Self> {
        let mut local = Local::within(settings, Ok(store.clone()), Scope::default());
        let off = serde_json::from_value(local.call("capture", &json!({}))?["off"].take())?;
        let own = settings.scope()?;
        let is_named =
            own.name.is_some() && settings.scope.as_deref().map(str::trim) != Some("auto");
        let ttl = ttl
            .filter(|&ttl| ttl > 0)
            .and_then(|ttl| Some(SignedDuration::from_secs(ttl.try_into().ok()?)));
        Ok(Self { local, own, is_named, off, ttl, by_folder: HashMap::new(), dry_run: false })
    }

    pub fn is_off(&self, scope: &Scope) -> bool {
        scope.names().iter().any(|name| self.off.contains(*name))
    }

    /// The scope for turns from this folder, or `None` if capture is off for it.
    fn scope_for(&mut self, folder: Option<&Path>) -> Option<Scope> {
        let real = folder.and_then(|folder| folder.canonicalize().ok());
        // If the folder is gone, its path still names the project, provided a command was once run
        // there.
        let project = folder.map(|folder| match &real {
            Some(real) => Scope::of_folder(real),
            None => Scope::named(&folder.display().to_string()),
        });
        let is_inside_one =
            |folder: &Path| folder.ancestors().any(|it| self.off.contains(&*it.to_string_lossy()));
        let is_off = folder.into_iter().chain(real.as_deref()).any(is_inside_one)
            || project.as_ref().is_some_and(|it| self.is_off(it));
        let scope = project.filter(|_| !self.is_named).unwrap_or_else(|| self.own.clone());
        if is_off || self.is_off(&scope) {
            return None;
        }
        if !self.dry_run {
            Caller { scope: scope.clone().importing(), ..self.local.caller() }.gather();
        }
        Some(scope)
    }

    /// The line with its scope and its expiry. `folder` is where its conversation was started.
    pub fn place(&mut self, line: &str, folder: Option<&Path>) -> Content {
        let key = folder.map(PathBuf::from);
        if !self.by_folder.contains_key(&key) {
            let scope = self.scope_for(folder);
            self.by_folder.insert(key.clone(), scope);
        }
        let Some(scope) = &self.by_folder[&key] else {
            return Content::Skipped("capture is off for its project".into());
        };
        amended(line, |turn| {
            let said = turn["recorded_at"].as_str().and_then(|at| at.parse().ok());
            let expiry =
                self.ttl.and_then(|ttl| said.unwrap_or_else(Timestamp::now).checked_add(ttl).ok());
            (turn["scope"], turn["expires_at"]) =
                (json!(scope.name), json!(expiry.map(|at| at.to_string())));
        })
    }

    /// Marks a line as expired, so that the component reads it for its secrets but does not keep
    /// it.
    pub fn as_past(line: &str) -> Content {
        amended(line, |turn| turn["expires_at"] = Timestamp::UNIX_EPOCH.to_string().into())
    }
}

fn amended(line: &str, amend: impl FnOnce(&mut Value)) -> Content {
    let Ok(mut turn @ Value::Object(_)) = serde_json::from_str(line) else {
        return Content::Line(line.into());
    };
    amend(&mut turn);
    Content::Line(turn.to_string())
}
