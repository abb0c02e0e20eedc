//! CSV, as spreadsheets save it.

use std::cell::Cell;
use std::collections::{HashSet, VecDeque};
use std::io::{self, BufRead, ErrorKind, Read};

use anyhow::{Context, Result, ensure};
use csv::{ByteRecord, ReaderBuilder};

use super::bounds::Metered;
use super::entry::{self, Entry};
use super::lines::{self, Lines};
use super::snapshot::Snapshot;
use super::{Each, Row};

const MOST_TITLE_ROWS: usize = 20;
/// Stands in for a line that is over the limit. No UTF-8 text holds these bytes.
const OVERLONG: &[u8] = b"\xff\xfe\xff";

/// Whether a spreadsheet could run the cell, which a leading apostrophe prevents. Apostrophes
/// that are already there count for nothing, so that taking one off is always the inverse.
pub fn is_formula(cell: &str) -> bool {
    cell.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

pub struct Header {
    delimiter: u8,
    rows_above: usize,
    columns: Vec<Column>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Column {
    Field(&'static str),
    Extra(String),
}

impl Header {
    /// The row and delimiter that name the most fields, the text among them.
    pub fn find(head: &str) -> Option<Self> {
        let hint = head.trim_start().strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        let mut best: Option<Self> = None;
        for delimiter in hint.into_iter().chain(*b",;\t|") {
            let rows = reader(delimiter, head.as_bytes()).into_records().take(MOST_TITLE_ROWS);
            for (rows_above, names) in rows.map_while(|names| names.ok()).enumerate() {
                let header = Self { delimiter, rows_above, columns: columns(&names) };
                if header.columns.contains(&Column::Field("text"))
                    && best.as_ref().is_none_or(|best| header.merit() > best.merit())
                {
                    best = Some(header);
                }
            }
        }
        best
    }

    /// Notes can hold the word "text" too, or a Markdown table.
    pub fn is_convincing(&self) -> bool {
        self.delimiter != b'|' && (self.rows_above == 0 || self.fields() > 1)
    }

    /// Width breaks a tie, since `text;;` names the text under any delimiter.
    fn merit(&self) -> (usize, usize) {
        (self.fields(), self.columns.len())
    }

    fn fields(&self) -> usize {
        self.columns.iter().filter(|column| matches!(column, Column::Field(_))).count()
    }

    fn row(&self, line: u64, record: &ByteRecord) -> Option<Row> {
        if record.as_slice().windows(OVERLONG.len()).any(|bytes| bytes == OVERLONG) {
            return Some(Row::refused(line, lines::TOO_LONG));
        }
        if record.iter().any(|cell| str::from_utf8(cell).is_err()) {
            return Some(Row::refused(line, lines::UNDECODABLE));
        }
        let cells = || record.iter().flat_map(str::from_utf8);
        let (last, _) = cells().enumerate().filter(|(_, cell)| !cell.trim().is_empty()).last()?;
        // The end of the code block that the sheet was copied from.
        if last == 0 && &record[0] == b"```" {
            return None;
        }
        if self.columns.len() == 1 {
            // A lone column shows no delimiter, so a comma in it may well be unquoted.
            let delimiter = char::from(self.delimiter).to_string();
            let cell: String =
                cells().take(last + 1).flat_map(|cell| [&delimiter, cell]).skip(1).collect();
            return Some(Entry::of_text(unguarded(&cell)).row(line));
        }
        if last >= self.columns.len() {
            let reason = "it has more cells than the header; quote any that holds the delimiter";
            return Some(Row::refused(line, reason));
        }
        let mut entry = Entry::default();
        for (column, cell) in self.columns.iter().zip(cells()) {
            match column {
                Column::Field(field) => entry.set(field, unguarded(cell)),
                Column::Extra(name) => entry.keep(name, unguarded(cell)),
            }
        }
        Some(entry.row(line))
    }
}

fn unguarded(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

fn columns(names: &csv::StringRecord) -> Vec<Column> {
    let has_text = names.iter().any(|name| entry::field(name) == Some("text"));
    let (mut columns, mut seen) = (Vec::new(), HashSet::new());
    for (number, name) in (1..).zip(names) {
        let name = entry::snake(name);
        let column = match entry::field(&name) {
            Some(field) => Column::Field(field),
            None if name == "value" && !has_text => Column::Field("text"),
            None => Column::Extra(name.clone()),
        };
        let unusable = name.is_empty() || !entry::is_label(&name) || !seen.insert(column.clone());
        columns.push(if unusable { Column::Extra(format!("column_{number}")) } else { column });
    }
    columns
}

fn reader<R: Read>(delimiter: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}

pub fn read(file: &Snapshot, each: Each, warnings: &mut Vec<String>) -> Result<()> {
    let header = Header::find(&file.head()?)
        .context("the sheet has no column named `text` or `value`; add a header row with one")?;
    if header.columns.contains(&Column::Extra("ttl_seconds".into())) {
        warnings.push("`ttl_seconds` is only kept as metadata; give `expires_at` instead".into());
    }
    let text = Unix { lines: Lines::new(file.text()?), ready: VecDeque::new(), ended: false };
    let left = &Cell::new(lines::MOST_BYTES);
    let mut sheet = reader(header.delimiter, Metered { reader: text, left });
    let (mut names, mut record) = (ByteRecord::new(), ByteRecord::new());
    for _ in 0..=header.rows_above {
        sheet.read_byte_record(&mut names)?;
    }
    ensure!(
        str::from_utf8(names.as_slice()).is_ok(),
        "the header is refused: {}",
        lines::UNDECODABLE
    );
    loop {
        left.set(lines::MOST_BYTES);
        let start = sheet.position().line();
        match sheet.read_byte_record(&mut record) {
            Ok(true) => {}
            Ok(false) => return Ok(()),
            Err(error) => {
                return match error.kind() {
                    csv::ErrorKind::Io(cause) if cause.kind() == ErrorKind::FileTooLarge => {
                        each(Row::refused(start, lines::ENDLESS))
                    }
                    _ => Err(error.into()),
                };
            }
        }
        // Counted back from its end, since a record's own position is that of blank lines before it.
        let breaks = record.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        let line = sheet.position().line().saturating_sub(breaks as u64);
        if sheet.get_ref().reader.ended {
            let reason = "a quote opens here and never closes, so nothing after it was read";
            return each(Row::refused(line, reason));
        }
        // Sheets that were joined repeat their header.
        if record != names
            && let Some(row) = header.row(line.saturating_sub(1), &record)
        {
            each(row)?;
        }
    }
}

/// Ends every line with `\n`, within cells too. So only an open quote reads to the very end.
struct Unix<R> {
    lines: Lines<R>,
    ready: VecDeque<u8>,
    ended: bool,
}

impl<R: BufRead> Read for Unix<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.ready.is_empty() {
            match self.lines.next().transpose()? {
                Some(line) => {
                    self.ready.extend(line.bytes.as_deref().unwrap_or(OVERLONG));
                    self.ready.push_back(b'\n');
                }
                None => self.ended = true,
            }
        }
        self.ready.read(buffer)
    }
}
