//! Turning capture off for one project. The store keeps the list, so it holds for every clone.

use anyhow::Result;
use serde_json::json;

use crate::import::Projects;
use crate::local::Local;
use crate::project::Scope;
use crate::report::show;
use crate::settings::Settings;
use crate::terminal::inert;

pub fn run(settings: &Settings, state: Option<&str>) -> Result<()> {
    let project = match settings.scope()? {
        Scope { name: None, .. } => settings.scope_called("auto")?,
        named => named,
    };
    let store =
        if state.is_some() { settings.open_store()? } else { settings.open_existing_store()? };
    let mut local = Local::within(settings, Ok(store.clone()), project.clone());
    if let Some(state) = state {
        local.call("capture", &json!({state: project.names()}))?;
    }
    let is_on = !Projects::new(settings, &store, None)?.is_off(&project);
    let name = project.name.unwrap_or_default();
    let meaning = match is_on {
        true => "on, in the clients that were connected with --capture",
        false => "off. What was captured before stays: see `memorandum forget --help`",
    };
    show(settings, &json!({"scope": name, "capture": is_on}), |_| {
        inert(&format!("For {name}, capture is {meaning}.\n"))
    })
}
