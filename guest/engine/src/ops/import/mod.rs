//! Taking in lines of JSON, a batch at a time.

mod parsed;

use std::collections::{BTreeMap, BTreeSet, HashMap};

use parsed::Parsed;
use serde::{Deserialize, Serialize};

use crate::backdating::{self, comes_before};
use crate::chain::{self, end_by, join};
use crate::changes::Changes;
use crate::embeddings::{Embeddings, Pace};
use crate::engine::Engine;
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::index::{Span, Term};
use crate::instant::Instant;
use crate::mark::Mark;
use crate::record::Record;
use crate::request::{Caller, Request};
use crate::screen::Masker;
use crate::silences::Silences;
use crate::transaction::Transaction;
use crate::{input, reach};

const LINES: usize = 1000;
const BYTES: usize = 4 << 20;

#[derive(Debug, Deserialize)]
pub struct ImportLine {
    pub json: String,
    /// How many identical lines came before this one in the file. By default, they are counted
    /// within the request.
    pub occurrence: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
pub struct ImportRequest {
    pub lines: Vec<ImportLine>,
    /// The reply to an [`EmbedLinesRequest`]. Vectors that it lacks are computed here. If it is
    /// empty, the lines are queued instead.
    pub embedded: Option<Vec<u8>>,
    #[serde(default)]
    pub dry_run: bool,
}

#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Verdict {
    Imported,
    Duplicate,
    Skipped,
    Refused,
}

#[derive(Debug, Serialize)]
pub struct LineReport {
    pub verdict: Verdict,
    /// The line's id, then those of its further parts.
    pub ids: Vec<String>,
    pub note: Option<String>,
}

impl Request for ImportRequest {
    type Reply = Vec<LineReport>;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error> {
        import_lines(engine, self, caller)
    }
}

/// Does the slow part of an import without calling storage.
pub struct EmbedLinesRequest {
    pub lines: Vec<String>,
}

impl Request for EmbedLinesRequest {
    type Reply = Vec<u8>;

    fn run(&self, engine: &mut Engine, _: &Caller) -> Result<Self::Reply, Error> {
        Ok(embed_lines(engine, &self.lines)?)
    }
}

fn import_lines(
    engine: &mut Engine,
    request: &ImportRequest,
    caller: &Caller,
) -> Result<Vec<LineReport>, Error> {
    check_size(request.lines.iter().map(|line| &line.json))?;
    let (within, now) = (input::name("scope", &caller.scope)?, engine.now());
    let (mut seen, masker) = (HashMap::<String, u32>::new(), &mut engine.masker);
    let lines = request.lines.iter().map(|line| {
        let mut count = |content: &str| {
            *seen.entry(content.into()).and_modify(|count| *count += 1).or_default()
        };
        Parsed::read(&line.json, &within, now, masker, |content| {
            line.occurrence.unwrap_or_else(|| count(content))
        })
        .map_err(Error::from)
    });
    let lines: Vec<Result<Parsed, Error>> = lines.collect();
    match request.embedded.as_deref() {
        None => {}
        Some([]) => engine.set_pace(Pace::Later),
        Some(bytes) => {
            engine.embeddings.adopt(&*engine.host.model, bytes).ok_or_else(|| {
                Fault::invalid("`embedded` is not from `embed-lines` with this model")
            })?;
        }
    }
    engine.call(|tx| {
        let forgotten = tx.forgotten(lines.iter().flatten().flat_map(Parsed::ids))?;
        // Each line looks these up. Reading them together calls storage once for all the lines.
        let ids = lines.iter().flatten().flat_map(Parsed::ids);
        tx.index.all(ids.flat_map(|id| [Term::id(id), Term::link(id)]).map(Span::of))?;
        let (mut scopes, mut silences) = (BTreeMap::new(), Silences::default());
        let reports = lines.iter().map(|line| match line {
            Ok(Parsed::Records(parts)) if silences.cover(tx.index, &parts[0])? => {
                Ok(report(Verdict::Skipped, "its conversation was forgotten"))
            }
            Ok(line) => import(tx, line, &forgotten, &mut scopes).map(|report| LineReport {
                ids: line.ids().iter().map(Id::to_string).collect(),
                ..report
            }),
            Err(error) => Ok(report(Verdict::Refused, &error.message)),
        });
        let reports = reports.collect();
        if request.dry_run {
            tx.changes = Changes::default();
        }
        reports
    })
}

fn embed_lines(engine: &Engine, lines: &[String]) -> Result<Vec<u8>> {
    check_size(lines.iter())?;
    let (mut embeddings, mut masker) = (Embeddings::default(), Masker::default());
    for line in lines {
        if let Ok(Parsed::Records(records)) =
            Parsed::read(line, &None, Instant(0), &mut masker, |_| 0)
        {
            records.iter().try_for_each(|record| {
                embeddings.of_record(&*engine.host.model, record).map(drop)
            })?;
        }
    }
    embeddings.encode(&*engine.host.model)
}

fn check_size<'a>(lines: impl ExactSizeIterator<Item = &'a String>) -> Result<()> {
    if lines.len() > LINES || lines.map(String::len).sum::<usize>() > BYTES {
        return Err(Fault::too_large("lines", "1,000 lines and 4 MiB"));
    }
    Ok(())
}

fn report(verdict: Verdict, note: &str) -> LineReport {
    LineReport { verdict, ids: Vec::new(), note: (!note.is_empty()).then(|| note.into()) }
}

/// `scopes` caches the scope that each name leads to, because each look-up calls storage.
fn import(
    tx: &mut Transaction,
    line: &Parsed,
    forgotten: &BTreeMap<Id, Mark>,
    scopes: &mut BTreeMap<Option<String>, Option<String>>,
) -> Result<LineReport> {
    let Some(&id) = line.ids().first() else {
        return Ok(report(Verdict::Skipped, "the line is blank"));
    };
    let is_forgotten = forgotten.contains_key(&id) || tx.changes.forgotten.contains_key(&id);
    let is_held = tx.by_id(id)?.is_some();
    Ok(match line {
        Parsed::Records(_) if is_held => report(Verdict::Duplicate, ""),
        Parsed::Records(_) if is_forgotten => {
            report(Verdict::Skipped, "it was forgotten, or has expired")
        }
        Parsed::Records(parts) if !parts[0].life.is_kept(tx.now) => {
            report(Verdict::Skipped, "it has expired")
        }
        Parsed::Records(parts) => {
            for part in parts.iter().filter(|part| !forgotten.contains_key(&part.id)) {
                if part.id == id || tx.by_id(part.id)?.is_none() {
                    if !scopes.contains_key(&part.scope) {
                        scopes.insert(
                            part.scope.clone(),
                            reach::scope(tx.index, "scope", &part.scope)?,
                        );
                    }
                    let scope = scopes[&part.scope].clone();
                    adopt(tx, Record { scope, ..part.clone() })?;
                }
            }
            let split = format!(
                "the text is over 64 KiB, so it was split into a thread of {}",
                parts.len()
            );
            report(Verdict::Imported, if parts.len() > 1 { &split } else { "" })
        }
        _ if is_forgotten => report(Verdict::Duplicate, ""),
        _ if is_held => report(
            Verdict::Skipped,
            &format!("an import never erases; forget {id} if it should go here too"),
        ),
        _ => {
            tx.changes.forgotten.insert(id, Mark::default());
            report(Verdict::Imported, "")
        }
    })
}

/// Inserts a record, and completes the links between it and those already there.
fn adopt(tx: &mut Transaction, mut record: Record) -> Result<()> {
    // A good copy replaces a damaged record.
    tx.index.find(Term::id(record.id))?.iter().for_each(|damaged| tx.delete(damaged.seq));

    let mut others = tx.find(Term::link(record.id))?;
    for id in
        record.supersedes.iter().chain(&record.superseded_by).copied().collect::<BTreeSet<_>>()
    {
        others.extend(tx.by_id(id)?);
    }
    others.sort_by_key(|other| other.seq);
    others.dedup_by_key(|other| other.seq);
    for mut other in others {
        let before = other.clone();
        if record.superseded_by.contains(&other.id) || other.supersedes.contains(&record.id) {
            join(&mut record, &mut other, tx.now);
        }
        if record.supersedes.contains(&other.id) || other.superseded_by.contains(&record.id) {
            join(&mut other, &mut record, tx.now);
        }
        if other != before {
            tx.put_joined(other);
        }
    }
    let rivals =
        if record.life.is_superseded(tx.now) { Vec::new() } else { chain::rivals(tx, &record)? };
    let (later, earlier): (Vec<_>, Vec<_>) =
        rivals.into_iter().partition(|rival| comes_before(&record.life, &rival.life));
    for mut rival in earlier {
        join(&mut rival, &mut record, tx.now);
        tx.put(rival);
    }
    let has_started = |rival: &Record| rival.life.start(tx.now) <= tx.now;
    if later.iter().any(has_started)
        && let Some(next) = backdating::next_version(tx, &record, comes_before)?
    {
        backdating::put_before(tx, &mut record, next, comes_before)?;
    } else {
        for mut rival in later {
            join(&mut record, &mut rival, tx.now);
            tx.put(rival);
        }
    }
    end_by(&mut record.life, None, tx.now);
    tx.insert(record);
    Ok(())
}
