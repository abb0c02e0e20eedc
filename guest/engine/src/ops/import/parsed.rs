//! From a line to the records that it stands for, without storage.

use crate::fault::{Fault, Result};
use crate::id::Id;
use crate::input::{self, TEXT_BYTES};
use crate::instant::Instant;
use crate::line::Line;
use crate::record::{Record, TURN_CATEGORY, Validity};
use crate::screen::{self, Allowed, Masker};

pub enum Parsed {
    Blank,
    Forgotten(Id),
    /// More than one if the text is over the limit.
    Records(Vec<Record>),
}

impl Parsed {
    /// `occurrence` is given the line's content, and returns how many identical lines came before
    /// it.
    pub fn read(
        json: &str,
        within: &Option<String>,
        now: Instant,
        masker: &mut Masker,
        occurrence: impl FnOnce(&str) -> u32,
    ) -> Result<Self> {
        if json.trim_start_matches('\u{feff}').trim().is_empty() {
            return Ok(Self::Blank);
        }
        let mut line = Line::parse(json)?;
        let given = line
            .id
            .as_deref()
            .filter(|id| !id.trim().is_empty())
            .map(|text| id("id", text))
            .transpose()?;
        if line.forgotten == Some(true) {
            return given
                .map(Self::Forgotten)
                .ok_or_else(|| Fault::invalid("`forgotten` needs an `id`"));
        }
        if let Some(said) = line.text.as_mut().filter(|_| line.speaker.is_some()) {
            *said = masker.mask(said).trim().into();
            if said.is_empty() {
                return Ok(Self::Blank);
            }
        }
        let allowed = match (line.allow_secret.take(), line.allow_sensitive.take()) {
            (Some(true), _) => Allowed::Secrets,
            (_, Some(true)) => Allowed::Numbers,
            _ => Allowed::Nothing,
        };
        let (identity, successors) = (line.identity.take(), line.successors.take());
        for mut successor in successors.unwrap_or_default() {
            let id = derived(&mut successor, within, |_| 0)?;
            line.superseded_by.get_or_insert_default().push(id.to_string());
        }
        let id = match (given, identity) {
            (Some(id), _) => id,
            (None, Some(mut identity)) => {
                line.scope = line.scope.or_else(|| within.clone());
                derived(&mut identity, within, occurrence)?
            }
            (None, None) => derived(&mut line, within, occurrence)?,
        };
        let is_exported =
            given.is_some() && line.recorded_at.is_some() && allowed == Allowed::Secrets;
        let mut record = record(id, line, now)?;
        let is_marked = record.sensitive;
        // A turn's text has been through the masker instead.
        let said = record.extras.speaker().map(|_| std::mem::take(&mut record.text));
        screen::admit(&mut record, None, allowed)?;
        record.text = said.unwrap_or(record.text);
        // An export says for itself whether the memory is sensitive.
        record.sensitive &= is_marked || !is_exported;
        Ok(Self::Records(split(record)))
    }

    pub fn ids(&self) -> Vec<Id> {
        match self {
            Self::Blank => Vec::new(),
            Self::Forgotten(id) => vec![*id],
            Self::Records(records) => records.iter().map(|record| record.id).collect(),
        }
    }
}

/// The id of a line that gives none. It puts the line in the caller's scope if it has none.
fn derived(
    line: &mut Line,
    within: &Option<String>,
    occurrence: impl FnOnce(&str) -> u32,
) -> Result<Id> {
    line.scope = line.scope.take().or_else(|| within.clone());
    let content = line.json()?;
    Ok(Id::derived(format!("{}{content}", occurrence(&content)).as_bytes()))
}

fn id(field: &str, text: &str) -> Result<Id> {
    Id::parse(text).ok_or_else(|| Fault::invalid(format!("`{field}` must hold UUIDs")))
}

fn record(own: Id, line: Line, now: Instant) -> Result<Record> {
    let text = line.text.ok_or_else(|| Fault::invalid("`text` is missing"))?;
    input::text(&text.trim_start()[..text.trim_start().floor_char_boundary(TEXT_BYTES)])?;
    let mut record =
        Record::new(own, text, input::instant("recorded_at", &line.recorded_at)?.unwrap_or(now));
    record.key = input::name("key", &line.key)?;
    record.scope = input::name("scope", &line.scope)?;
    if line.speaker.is_some() {
        record.extras.set_speaker(line.speaker);
        record.category = TURN_CATEGORY.into();
    }
    record.category = input::category(&line.category)?.unwrap_or(record.category);
    record.tags = input::tags(&line.tags)?.unwrap_or_default();
    record.source = input::name("source", &line.source)?;
    record.thread = input::name("thread", &line.thread)?;
    record.metadata = input::metadata(line.metadata.as_ref().map(|json| json.get()))?;
    record.event_at = input::instant("event_at", &line.event_at)?;
    record.sensitive = line.sensitive == Some(true);
    record.extras.set_pinned(line.pinned == Some(true));
    record.extras.set_origin(input::origin(&line.stored_by.unwrap_or_default())?);

    let links = |field, ids: Option<Vec<String>>| -> Result<Vec<Id>> {
        let mut seen = std::collections::HashSet::from([own]);
        let ids = ids.iter().flatten().map(|text| id(field, text));
        ids.filter(|id| id.as_ref().map_or(true, |&id| seen.insert(id))).collect()
    };
    record.supersedes = links("supersedes", line.supersedes)?;
    record.superseded_by = links("superseded_by", line.superseded_by)?;

    let life = &mut record.life;
    life.validity = input::validity(&line.valid_from, &line.valid_to, Validity::default())?;
    life.expires_at = input::instant("expires_at", &line.expires_at)?;
    life.superseded_at = input::instant("superseded_at", &line.superseded_at)?;
    // If the line has no status, a named successor settles it, even though that successor may never
    // be imported.
    life.settled = match line.status.as_deref() {
        Some(status) => status.eq_ignore_ascii_case("superseded"),
        None => life.superseded_at.is_none() && !record.superseded_by.is_empty(),
    };
    Ok(record)
}

/// Cuts a text that is over the limit into a thread. The first part keeps the id, key and links.
fn split(mut first: Record) -> Vec<Record> {
    if first.text.len() <= TEXT_BYTES {
        return vec![first];
    }
    let text = std::mem::take(&mut first.text);
    first.thread.get_or_insert_with(|| first.id.to_string());
    let (mut parts, mut rest) = (Vec::new(), &text[..]);
    while !rest.is_empty() {
        let most = &rest[..rest.floor_char_boundary(TEXT_BYTES)];
        let pause =
            ["\n", " "].iter().find_map(|gap| most.rfind(gap).filter(|&at| at > TEXT_BYTES / 2));
        let text;
        (text, rest) = rest
            .split_at(pause.filter(|_| most.len() < rest.len()).map_or(most.len(), |at| at + 1));
        let mut part = Record { text: text.into(), ..first.clone() };
        if !parts.is_empty() {
            part.id = Id::derived(format!("{} part {}", first.id, parts.len()).as_bytes());
            (part.key, part.supersedes, part.superseded_by) = Default::default();
        }
        parts.extend(input::text(text).is_ok().then_some(part));
    }
    parts
}
