//! Lines on their way to the component.

use std::collections::HashMap;

use memorandum_runtime::{Error, ImportRequest, Line, LineReport, Sandbox, Verdict};
use serde::Deserialize;
use serde_json::value::RawValue;
use sha2::{Digest, Sha256};

use super::tally::{Origin, Tally};

const BYTES: usize = 1 << 20;

/// Counts identical lines, from which the component derives distinct, repeatable ids.
#[derive(Default)]
pub struct Occurrences(HashMap<[u8; 32], u32>);

#[derive(Default)]
pub struct Batch {
    pub request: ImportRequest,
    /// Where each line came from, and whether it is a tombstone.
    origins: Vec<(Origin, bool)>,
    bytes: usize,
}

impl Batch {
    /// Lines in a batch that is embedded: few enough to spread a short file over the cores, and
    /// enough to make commits cheap.
    pub const EMBEDDED: usize = 64;
    /// Lines in a batch that is only queued. With nothing to embed, the commit is most of the work.
    pub const QUEUED: usize = 1000;

    pub fn has_room_for(&self, json: &str, lines: usize) -> bool {
        self.origins.is_empty() || (self.origins.len() < lines && self.bytes + json.len() <= BYTES)
    }

    pub fn push(&mut self, origin: Origin, json: String, occurrences: &mut Occurrences) {
        let glance: Glance = serde_json::from_str(&json).unwrap_or_default();
        let count = occurrences
            .0
            .entry(Sha256::digest(glance.identity.map_or(json.trim(), RawValue::get)).into())
            .and_modify(|count| *count += 1)
            .or_default();
        self.bytes += json.len();
        self.origins.push((origin, glance.forgotten == Some(true)));
        self.request.lines.push(Line { json, occurrence: Some(*count) });
    }

    pub fn import(&self, sandbox: &mut Sandbox, tally: &mut Tally) -> Result<(), Error> {
        self.count(sandbox.import_lines(&self.request)?, tally);
        Ok(())
    }

    pub fn count(&self, reports: Vec<LineReport>, tally: &mut Tally) {
        for ((origin, is_tombstone), report) in self.origins.iter().zip(reports) {
            match report.verdict {
                Verdict::Imported | Verdict::Duplicate if *is_tombstone => tally.count_tombstone(),
                verdict => tally.count(origin.clone(), verdict, report.note),
            }
        }
    }
}

/// What the host needs to know of a line. The component judges the rest.
#[derive(Default, Deserialize)]
struct Glance<'a> {
    #[serde(borrow)]
    identity: Option<&'a RawValue>,
    forgotten: Option<bool>,
}
