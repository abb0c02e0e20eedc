//! Writes native lines as they are, as Markdown to read, or as CSV for a spreadsheet.
//!
//! Only JSON Lines is lossless: the others leave out the ids of what was forgotten.

use std::collections::BTreeMap;
use std::io::Write;

use anyhow::{Context, Result};
use serde_json::Value;
use serde_json::value::RawValue;

use super::cell::SEPARATORS;
use super::entry::FIELDS;
use super::json::Members;
use super::{markdown, sheet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Output {
    Jsonl,
    Markdown,
    Csv,
}

pub struct Writer<W: Write> {
    sink: Sink<W>,
}

enum Sink<W: Write> {
    Jsonl(W),
    Markdown(W),
    Csv(Box<csv::Writer<W>>),
}

impl<W: Write> Writer<W> {
    pub fn new(output: Output, mut sink: W) -> Result<Self> {
        let sink = match output {
            Output::Jsonl => Sink::Jsonl(sink),
            Output::Markdown => {
                writeln!(sink, "{}\n\n# Memories\n", markdown::EXPORT_MARK)?;
                Sink::Markdown(sink)
            }
            Output::Csv => {
                // Without the mark, Excel reads the file in a legacy code page.
                sink.write_all("\u{feff}".as_bytes())?;
                // Where the delimiter is a semicolon, an unquoted `a;=b` would open as a formula.
                let mut sheet = csv::WriterBuilder::new()
                    .quote_style(csv::QuoteStyle::Always)
                    .from_writer(sink);
                write_record(&mut sheet, FIELDS.map(String::from))?;
                Sink::Csv(Box::new(sheet))
            }
        };
        Ok(Self { sink })
    }

    pub fn line(&mut self, namespace: Option<&str>, native_line: &str) -> Result<()> {
        match &mut self.sink {
            Sink::Jsonl(sink) => match namespace {
                Some(namespace) => {
                    let members = native_line.strip_prefix('{').context("not a JSON object")?;
                    writeln!(sink, "{{\"namespace\":{},{members}", Value::from(namespace))?;
                }
                None => writeln!(sink, "{native_line}")?,
            },
            Sink::Markdown(sink) => {
                let mut cells = cells(namespace, native_line)?;
                let Some(text) = cells.remove("text") else { return Ok(()) };
                writeln!(sink, "- {}", escaped(&text, "  "))?;
                for field in FIELDS {
                    match (field, cells.get(field).map(String::as_str)) {
                        (_, None) | ("category", Some("user_facts")) => {}
                        ("status", Some("current")) if !cells.contains_key("superseded_by") => {}
                        (_, Some(cell)) => {
                            writeln!(sink, "  - {field}: {}", escaped(cell, "    "))?
                        }
                    }
                }
            }
            Sink::Csv(sheet) => {
                let mut cells = cells(namespace, native_line)?;
                if cells.contains_key("text") {
                    let record = FIELDS.map(|field| cells.remove(field).unwrap_or_default());
                    write_record::<W>(sheet, record)?;
                }
            }
        }
        Ok(())
    }

    pub fn finish(self) -> Result<()> {
        match self.sink {
            Sink::Jsonl(mut sink) | Sink::Markdown(mut sink) => sink.flush()?,
            Sink::Csv(mut sheet) => sheet.flush()?,
        }
        Ok(())
    }
}

fn write_record<W: Write>(sheet: &mut csv::Writer<W>, cells: [String; FIELDS.len()]) -> Result<()> {
    let cells = cells.map(|cell| if sheet::is_formula(&cell) { format!("'{cell}") } else { cell });
    // Return the bare I/O error, so that the caller can recognise a closed pipe.
    sheet.write_record(cells).map_err(|error| match error.into_kind() {
        csv::ErrorKind::Io(error) => anyhow::Error::from(error),
        other => anyhow::anyhow!("cannot write CSV: {other:?}"),
    })
}

fn cells(namespace: Option<&str>, native_line: &str) -> Result<BTreeMap<String, String>> {
    let Members(members) = Members::parse(native_line).ok().context("not a JSON object")?;
    let cells = members.into_iter().map(|(name, value)| (name, cell(&value)));
    Ok(cells.chain(namespace.map(|name| ("namespace".to_owned(), name.to_owned()))).collect())
}

/// A list of strings is joined with commas, unless it would not read back the same.
fn cell(value: &RawValue) -> String {
    let json = value.get();
    let is_plain = |item: &String| !item.contains(SEPARATORS) && !item.starts_with('[');
    match serde_json::from_str::<Vec<String>>(json) {
        Ok(items) if items.iter().all(is_plain) => items.join(", "),
        _ => serde_json::from_str(json).unwrap_or_else(|_| json.to_owned()),
    }
}

/// Markdown that shows as `text`, and stays within a bullet whose content is at `indent`.
fn escaped(text: &str, indent: &str) -> String {
    let chars: Vec<char> = text.chars().collect();
    let last_visible = chars.iter().rposition(|c| !c.is_whitespace()).unwrap_or(0);
    let mut out = String::new();
    // Whether the line so far could be the number of a list item.
    let mut only_digits = true;
    for (at, &c) in chars.iter().enumerate() {
        let before = at.checked_sub(1).map_or('\n', |at| chars[at]);
        let after = chars.get(at + 1).copied().unwrap_or('\n');
        let is_markup = match c {
            '_' => !(before.is_alphanumeric() && after.is_alphanumeric()),
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '&' | '~' | '|' | '$' => true,
            '.' | ')' => only_digits,
            '#' | '-' | '+' | '=' | ':' => before == '\n',
            _ => false,
        };
        if c == '\n' && at > 0 && at < last_visible {
            out.extend(["\\\n", indent]);
        } else if c.is_control() || (c.is_whitespace() && (before == '\n' || after == '\n')) {
            out.push_str(&format!("&#{};", u32::from(c)));
        } else {
            out.extend(is_markup.then_some('\\'));
            out.push(c);
        }
        only_digits = c == '\n' || (only_digits && c.is_ascii_digit());
    }
    out
}
