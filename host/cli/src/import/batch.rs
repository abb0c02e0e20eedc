//! Lines on their way to the component, and the count of what it made of them.

use std::collections::HashMap;

use memorandum_runtime::{Error, ImportRequest, Line, LineReport, Sandbox, Verdict};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

/// Small enough to spread a short file over the cores, large enough to make commits cheap.
const LINES: usize = 64;
const BYTES: usize = 1 << 20;

/// Counts identical lines, from which the component derives distinct, repeatable ids.
#[derive(Default)]
pub struct Occurrences(HashMap<[u8; 32], u32>);

#[derive(Default)]
pub struct Batch {
    pub request: ImportRequest,
    numbers: Vec<u64>,
    bytes: usize,
}

impl Batch {
    pub fn has_room_for(&self, json: &str) -> bool {
        self.numbers.is_empty() || (self.numbers.len() < LINES && self.bytes + json.len() <= BYTES)
    }

    pub fn push(&mut self, number: u64, json: String, occurrences: &mut Occurrences) {
        let count = occurrences
            .0
            .entry(Sha256::digest(json.trim()).into())
            .and_modify(|count| *count += 1)
            .or_default();
        self.bytes += json.len();
        self.numbers.push(number);
        self.request.lines.push(Line { json, occurrence: Some(*count) });
    }

    pub fn import(&self, sandbox: &mut Sandbox, tally: &mut Tally) -> Result<(), Error> {
        self.count(sandbox.import_lines(&self.request)?, tally);
        Ok(())
    }

    pub fn count(&self, reports: Vec<LineReport>, tally: &mut Tally) {
        self.numbers
            .iter()
            .zip(reports)
            .for_each(|(&number, report)| tally.count(number, report.verdict, report.note));
    }
}

/// Of each verdict, so that skipped lines hide no refusal.
const NOTES: usize = 1000;
pub const VERDICTS: [&str; 4] = ["imported", "duplicate", "skipped", "refused"];

#[derive(Default)]
pub struct Tally {
    counts: [u64; VERDICTS.len()],
    notes: Vec<(u64, &'static str, String)>,
    noted: [usize; VERDICTS.len()],
    notes_omitted: u64,
}

impl Tally {
    pub fn count(&mut self, line: u64, verdict: Verdict, note: Option<String>) {
        self.counts[verdict as usize] += 1;
        let Some(note) = note else { return };
        let noted = &mut self.noted[verdict as usize];
        if *noted < NOTES {
            *noted += 1;
            self.notes.push((line, VERDICTS[verdict as usize], note));
        } else {
            self.notes_omitted += 1;
        }
    }

    fn sorted_notes(&self) -> Vec<&(u64, &'static str, String)> {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort_by_key(|(line, ..)| line);
        notes
    }

    pub fn reply(&self) -> Value {
        let mut reply: Value = VERDICTS.into_iter().zip(self.counts).collect();
        reply["notes"] = self
            .sorted_notes()
            .iter()
            .map(|(line, verdict, note)| json!({"line": line, "verdict": verdict, "note": note}))
            .collect();
        if self.notes_omitted > 0 {
            reply["notes_omitted"] = self.notes_omitted.into();
        }
        reply
    }

    pub fn notes(&self) -> String {
        self.sorted_notes()
            .iter()
            .map(|(line, verdict, note)| format!("line {line}: {verdict}: {note}\n"))
            .chain(
                (self.notes_omitted > 0)
                    .then(|| format!("and {} more notes\n", self.notes_omitted)),
            )
            .collect()
    }

    pub fn summary(&self) -> String {
        VERDICTS
            .iter()
            .zip(self.counts)
            .map(|(verdict, count)| format!("{count} {verdict}"))
            .collect::<Vec<_>>()
            .join(", ")
    }
}
