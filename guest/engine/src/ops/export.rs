//! Writing every record out as a line of JSON, a page at a time.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Item, Span, Term};
use crate::keys::{self, FORGOTTEN, RECORDS};
use crate::line::Line;
use crate::reach::Reach;
use crate::record::{Record, View};
use crate::request::{Caller, Request};
use crate::{envelope, screen};

const PAGE: usize = 200;

#[derive(Debug, Default, Deserialize)]
pub struct ExportRequest {
    /// The cursor of the previous reply, which is the last storage key that was read.
    pub cursor: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct ExportReply {
    pub lines: Vec<String>,
    /// Present if there may be more.
    pub cursor: Option<String>,
    /// Records on this page that are damaged, and so left out.
    pub damaged: u32,
}

impl Request for ExportRequest {
    type Reply = ExportReply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        Ok(export(engine, self, caller)?)
    }
}

fn export(engine: &mut Engine, request: &ExportRequest, caller: &Caller) -> Result<ExportReply> {
    let reach = engine.transact(|tx| Reach::new(tx.index, &caller.scope))?;
    let view = View::present(engine.now());
    let after = request.cursor.as_deref().unwrap_or(RECORDS);
    let prefix = [RECORDS, FORGOTTEN].into_iter().find(|prefix| after.starts_with(prefix));
    let prefix = prefix.ok_or_else(|| Fault::invalid("`cursor` is not from an earlier reply"))?;
    let page = engine.retry(|engine| export_page(engine, prefix, after))?;

    let last = page.keys().nth(PAGE - 1).cloned();
    let cursor = last.or_else(|| (prefix == RECORDS).then(|| FORGOTTEN.into()));
    let mut reply = ExportReply { lines: Vec::new(), cursor, damaged: 0 };
    for (key, value) in page {
        if let Some(id) = key.strip_prefix(FORGOTTEN).and_then(Id::parse) {
            reply.lines.push(Line::of_forgotten(id).json()?);
            continue;
        }
        match envelope::open(&key, &value)?.and_then(|value| Record::of_stored(&key, value)) {
            Some(record) if record.life.is_kept(view.now) && reach.reads(&record) => {
                // A stored credential was allowed in once, so a restore from this export must allow
                // it too.
                let allow_secret = screen::holds_credential(&record).then_some(true);
                let line = Line { allow_secret, ..Line::of_memory(record.show(view))? };
                reply.lines.push(line.json()?);
            }
            Some(_) => {}
            None => reply.damaged += 1,
        }
    }
    Ok(reply)
}

/// The next page of values. A record that is in the index but missing from storage appears as an
/// empty value, so that it counts as damaged.
fn export_page(
    engine: &mut Engine,
    prefix: &str,
    after: &str,
) -> Result<BTreeMap<String, Vec<u8>>> {
    let scanned = engine.host.storage.scan(prefix, Some(after), PAGE as u32)?;
    let entries = scanned.entries.into_iter().map(|entry| (entry.key, entry.value));
    let mut page: BTreeMap<_, _> = entries.filter(|(key, _)| key.as_str() > after).collect();
    if prefix != RECORDS {
        return Ok(page);
    }
    engine.catch_up()?;
    let first = keys::seq_of_record(after).map_or(0, |last| last.saturating_add(1));
    let known = engine.index.first(Span::of(Term::STORED).from((0, first)), PAGE)?;
    let known = known.iter().map(Item::seq).map(keys::record);
    let end = page.keys().nth(PAGE - 1).cloned();
    let missing: Vec<String> = known
        .filter(|key| !page.contains_key(key) && end.as_ref().is_none_or(|end| key < end))
        .collect();
    if !missing.is_empty() && scanned.revision != engine.index.revision() {
        return Err(Fault::Stale);
    }
    page.extend(missing.into_iter().map(|key| (key, Vec::new())));
    Ok(page.into_iter().take(PAGE).collect())
}
