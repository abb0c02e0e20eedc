//! CSV, as spreadsheets save it.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::{self, BufRead, ErrorKind, Read};

use anyhow::{Context, Result, ensure};
use csv::ByteRecord;

use super::bounds::Metered;
use super::entry::Entry;
use super::header::{Column, Header, reader};
use super::lines::{self, Lines};
use super::row::{Each, Row};
use super::snapshot::Snapshot;
use super::warnings::Warnings;

/// Stands in for a line that is over the limit. No UTF-8 text holds these bytes.
const OVERLONG: &[u8] = b"\xff\xfe\xff";

/// Whether a spreadsheet could run the cell as a formula. Export guards such a cell with a leading
/// apostrophe. Existing apostrophes are ignored here, so that removing one always undoes the guard.
pub fn is_formula(cell: &str) -> bool {
    cell.trim_start_matches(['\'', ' ']).starts_with(['=', '+', '-', '@', '\t', '\r', '\n'])
}

fn row(header: &Header, line: u64, record: &ByteRecord, warnings: &mut Warnings) -> Option<Row> {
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
    if header.columns.len() == 1 {
        // A lone column shows no delimiter, so a comma in it may well be unquoted.
        let delimiter = char::from(header.delimiter).to_string();
        let cell: String =
            cells().take(last + 1).flat_map(|cell| [&delimiter, cell]).skip(1).collect();
        return Some(Entry::of_text(unguarded(&cell)).row(line));
    }
    if last >= header.columns.len() {
        let reason = "it has more cells than the header; quote any that holds the delimiter";
        return Some(Row::refused(line, reason));
    }
    let mut entry = Entry::default();
    for (column, cell) in header.columns.iter().zip(cells()) {
        match column {
            Column::Field(field) => entry.set(field, unguarded(cell)),
            Column::Extra(name) => entry.keep(name, unguarded(cell)),
        }
    }
    entry.interpret();
    Some(entry.warned_row(line, warnings))
}

fn unguarded(cell: &str) -> &str {
    let cell = cell.trim();
    cell.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(cell)
}

pub fn read(file: &Snapshot, each: Each, warnings: &mut Warnings) -> Result<()> {
    let header = Header::find(&file.head()?).context(
        "the sheet has no column named `text`, `content` or the like; add a header row with one",
    )?;
    let text = Unix { lines: Lines::new(file.text()?), ready: VecDeque::new(), ended: false };
    let left = &Cell::new(lines::MOST_BYTES);
    let mut sheet = reader(header.delimiter, Metered { reader: text, left });
    let (mut names, mut record) = (ByteRecord::new(), ByteRecord::new());
    let mut titles = 0;
    for _ in 0..=header.rows_above {
        let above = names.as_slice().trim_ascii();
        titles += usize::from(
            !above.is_empty() && !above.starts_with(b"sep=") && !above.starts_with(b"```"),
        );
        sheet.read_byte_record(&mut names)?;
    }
    match titles {
        0 => {}
        1 => warnings.of_the_file("the row above the header was left out"),
        _ => warnings.of_the_file(format!("the {titles} rows above the header were left out")),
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
        // Count back from the record's end, since its own position includes blank lines before it.
        let breaks = record.as_slice().iter().filter(|&&byte| byte == b'\n').count();
        let line = sheet.position().line().saturating_sub(breaks as u64);
        if sheet.get_ref().reader.ended {
            let reason = "a quote opens here and never closes, so nothing after it was read";
            return each(Row::refused(line, reason));
        }
        // Sheets that were joined repeat their header.
        if record != names
            && let Some(row) = row(&header, line.saturating_sub(1), &record, warnings)
        {
            each(row)?;
        }
    }
}

/// Ends every line with `\n`, within cells too. The CSV reader then reaches the end of the input in
/// mid-record only if a quote is still open.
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
