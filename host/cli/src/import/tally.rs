//! The count of what became of an import's rows.

use std::sync::Arc;

use memorandum_runtime::{Error, Verdict};
use serde_json::{Value, json};

/// The most notes kept for each verdict, so that many skipped lines cannot crowd out a refusal.
const NOTES: usize = 1000;
const VERDICTS: [&str; 4] = ["imported", "duplicate", "skipped", "refused"];

/// Where a row stands.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Origin {
    /// Set only when several files are imported.
    pub file: Option<Arc<str>>,
    /// From 1, or 0 for the whole file.
    pub line: u64,
}

impl std::fmt::Display for Origin {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        let file = self.file.as_ref().map(|name| name.replace('\n', "\\n"));
        match (file, self.line) {
            (Some(file), 0) => write!(f, "{file}"),
            (Some(file), line) => write!(f, "{file}, line {line}"),
            (None, line) => write!(f, "line {line}"),
        }
    }
}

#[derive(Default)]
pub struct Tally {
    counts: [u64; VERDICTS.len()],
    /// Ids of forgotten memories, which an export has beside its memories.
    tombstones: u64,
    notes: Vec<(Origin, &'static str, String)>,
    noted: [usize; VERDICTS.len()],
    notes_omitted: u64,
}

impl Tally {
    pub fn count(&mut self, origin: Origin, verdict: Verdict, note: Option<String>) {
        self.counts[verdict as usize] += 1;
        let Some(note) = note else { return };
        let noted = &mut self.noted[verdict as usize];
        if *noted < NOTES {
            *noted += 1;
            self.notes.push((origin, VERDICTS[verdict as usize], note));
        } else {
            self.notes_omitted += 1;
        }
    }

    pub fn count_tombstone(&mut self) {
        self.tombstones += 1;
    }

    pub fn imported(&self) -> u64 {
        self.counts[Verdict::Imported as usize]
    }

    /// The error that ended an import, with how far it had come.
    pub fn interrupted_by(&self, error: Error) -> Error {
        let cause = error.message.trim_end_matches("; nothing was changed");
        let count = self.imported();
        let message = format!(
            "the import stopped with {count} imported, which are kept: {cause}. Running it again is safe, and makes no copies"
        );
        Error::new(error.code, message)
    }

    fn sorted_notes(&self) -> Vec<&(Origin, &'static str, String)> {
        let mut notes: Vec<_> = self.notes.iter().collect();
        notes.sort_by_key(|(origin, ..)| origin);
        notes
    }

    pub fn reply(&self) -> Value {
        let mut reply: Value = VERDICTS.into_iter().zip(self.counts).collect();
        if self.tombstones > 0 {
            reply["forgotten"] = self.tombstones.into();
        }
        let note = |(origin, verdict, note): &(Origin, &str, String)| {
            let mut shape = json!({"line": origin.line, "verdict": verdict, "note": note});
            if let Some(file) = &origin.file {
                shape["file"] = (**file).into();
            }
            shape
        };
        reply["notes"] = self.sorted_notes().into_iter().map(note).collect();
        if self.notes_omitted > 0 {
            reply["notes_omitted"] = self.notes_omitted.into();
        }
        reply
    }

    /// The JSON Schema of [`reply`](Self::reply), for an import of one file.
    pub fn schema() -> Value {
        let note = json!({
            "type": "object",
            "properties": {
                "line": {"type": "integer"},
                "note": {"type": "string"},
                "verdict": {"type": "string", "enum": VERDICTS},
            },
            "required": ["line", "note", "verdict"],
        });
        let counts = VERDICTS.into_iter().chain(["forgotten", "notes_omitted"]);
        let mut fields: Value = counts.map(|name| (name, json!({"type": "integer"}))).collect();
        fields["notes"] = json!({"type": "array", "items": note});
        let required: Value = VERDICTS.into_iter().chain(["notes"]).collect();
        json!({"type": "object", "properties": fields, "required": required})
    }

    pub fn notes(&self) -> String {
        self.sorted_notes()
            .iter()
            .map(|(origin, verdict, note)| format!("{origin}: {verdict}: {note}\n"))
            .chain(
                (self.notes_omitted > 0)
                    .then(|| format!("and {} more notes\n", self.notes_omitted)),
            )
            .collect()
    }

    pub fn summary(&self) -> String {
        let counts =
            VERDICTS.iter().zip(self.counts).map(|(verdict, count)| format!("{count} {verdict}"));
        let tombstones = match self.tombstones {
            0 => None,
            1 => Some("1 forgotten id noted".into()),
            count => Some(format!("{count} forgotten ids noted")),
        };
        counts.chain(tombstones).collect::<Vec<_>>().join(", ")
    }
}
