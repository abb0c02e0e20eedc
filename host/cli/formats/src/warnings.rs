//! What the user should know about a file, beside the verdict on each row.

/// How many kinds of row warning are counted. Warnings quote names from the file, so there could be
/// any number of kinds.
const MOST_KINDS: usize = 100;
/// The most characters that a message quotes of a name from the file.
const NAME_CHARS: usize = 32;

#[derive(Default)]
pub struct Warnings {
    of_the_file: Vec<String>,
    /// The first of each kind, with its line and the number of rows that had that kind.
    of_rows: Vec<(Warning, u64, u64)>,
    has_more: bool,
}

/// About one row. Warnings with the same `what` are of one kind.
pub struct Warning {
    pub what: String,
    pub why: String,
}

impl Warning {
    pub fn too_large(name: &str) -> Self {
        let why = "it is a vector, or too large for a memory's metadata".into();
        Self { what: format!("{} was left out", quoted(name)), why }
    }
}

pub fn quoted(name: &str) -> String {
    let chars = name.chars().take(NAME_CHARS);
    format!("`{}`", chars.map(|c| if c.is_control() { ' ' } else { c }).collect::<String>())
}

impl Warnings {
    pub fn of_the_file(&mut self, warning: impl Into<String>) {
        self.of_the_file.push(warning.into());
    }

    pub fn of_a_row(&mut self, line: u64, warning: Warning) {
        match self.of_rows.iter().position(|(first, ..)| first.what == warning.what) {
            Some(kind) => self.of_rows[kind].2 += 1,
            None if self.of_rows.len() < MOST_KINDS => self.of_rows.push((warning, line, 1)),
            None => self.has_more = true,
        }
    }

    pub fn messages(self) -> Vec<String> {
        let message = |(Warning { what, why }, line, rows)| match rows {
            1 => format!("{what} at line {line}: {why}"),
            _ => format!("{what} in {rows} rows, first at line {line}: {why}"),
        };
        let more = self.has_more.then(|| format!("only {MOST_KINDS} kinds of warning are shown"));
        let of_rows = self.of_rows.into_iter().map(message);
        self.of_the_file.into_iter().chain(of_rows).chain(more).collect()
    }
}
