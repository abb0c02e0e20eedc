//! `context --hook`: what a client runs when a conversation starts, and before each prompt.

mod conversation;
pub mod event;

use std::io;
use std::time::Duration;

use anyhow::{Result, ensure};
use conversation::Conversation;
use event::{Event, Occasion};
use serde_json::{Value, json};

use crate::local::Local;
use crate::report::show;
use crate::settings::Settings;
use crate::{block, display, failure, queue, terminal};

/// A prompt goes ahead without memories rather than wait longer.
const PATIENCE: Duration = Duration::from_secs(3);

pub fn run(settings: &Settings, budget: Option<u32>) {
    harmlessly(|| answer(settings, budget));
}

/// A hook never fails or waits long, as a client may then refuse the prompt.
pub fn harmlessly(hook: impl FnOnce() -> Result<()>) {
    std::thread::spawn(|| {
        std::thread::sleep(PATIENCE);
        std::process::exit(0);
    });
    hook().unwrap_or_else(|error| {
        terminal::note(&format!("memorandum: {}", failure::explain(&error).message))
    });
}

fn answer(settings: &Settings, budget: Option<u32>) -> Result<()> {
    let event = Event::read(io::stdin().lock())?;
    let setup = settings.setup();
    ensure!(setup.is_done(), "run `memorandum setup` first");
    let conversation = Conversation::named(&setup.cache, event.conversation());
    if event.empties_the_context() {
        conversation.start_again();
    }
    if event.tells_of_compaction(conversation.is_new()) {
        conversation.note_compaction();
    }
    let (given, compacted_at) = (conversation.given(), conversation.compacted_at());
    let mut requests = match event.occasion() {
        Occasion::Other => return Ok(()),
        Occasion::Start => vec![json!({})],
        Occasion::Resumption => vec![json!({"pinned": true})],
        // Ask for the pinned memories again: not every client passes on what it is given at the
        // start, and a rule may have been pinned since.
        Occasion::Prompt(prompt) if conversation.is_known() => {
            vec![json!({"pinned": true}), json!({"prompt": prompt})]
        }
        Occasion::Prompt(prompt) => vec![json!({"prompt": prompt})],
    };

    let is_opening = match event.occasion() {
        Occasion::Start => true,
        Occasion::Prompt(_) => conversation.is_known() && event.has_no_start(),
        Occasion::Resumption | Occasion::Other => false,
    };
    requests[0]["carry_on"] =
        (is_opening && conversation.is_new() && compacted_at.is_none()).into();

    let scope = event.folder().map_or_else(|| settings.scope(), |it| settings.scope_in(&it))?;
    let mut local = Local::within(settings, settings.open_existing_store(), scope);
    local.impatient = true;
    let mut reply = json!({"memories": [], "tokens": 0});
    for mut request in requests {
        let given: Vec<&str> = given.iter().map(String::as_str).chain(ids(&reply)).collect();
        (request["budget"], request["given"]) = (budget.into(), given.into());
        (request["conversation"], request["compacted_at"]) =
            (event.session().into(), json!(compacted_at));
        let part = local.call("context", &request)?;
        if part["awaits_rebuild"] == true {
            queue::start(settings, &local.store.clone()?);
            return show(settings, &part, |_| String::new());
        }
        add(&mut reply, part, conversation.is_new());
    }
    show(settings, &reply, |reply| event.output(&block::of(reply)))?;
    // Note the ids last, so that the memories are given again if this hook is cut short.
    conversation.note(ids(&reply));
    Ok(())
}

fn ids(reply: &Value) -> impl Iterator<Item = &str> {
    let whole =
        display::items(&reply["last_conversation"]).iter().filter(|it| it["truncated"] != true);
    display::items(&reply["memories"])
        .iter()
        .chain(whole)
        .filter_map(|memory| memory["id"].as_str())
}

fn add(reply: &mut Value, part: Value, is_first: bool) {
    let tokens = [&*reply, &part].map(|it| it["tokens"].as_u64().unwrap_or_default());
    reply["memories"] = [&*reply, &part].map(|it| display::items(&it["memories"])).concat().into();
    reply["tokens"] = (tokens[0] + tokens[1]).into();
    if let Some(turns) = part.get("last_conversation") {
        reply["last_conversation"] = turns.clone();
    }
    if let Some(omitted) = part.get("pinned_omitted").filter(|_| is_first) {
        reply["pinned_omitted"] = omitted.clone();
    }
}
