//! Finds a sheet's delimiter and header row, and what each column holds.

use std::collections::HashSet;
use std::io::Read;

use csv::{ReaderBuilder, StringRecord};

use super::entry;
use super::names::{self, snake};

const MOST_TITLE_ROWS: usize = 20;
/// Rows below a header that are looked at to judge it.
const SAMPLE_ROWS: usize = 20;

pub struct Header {
    pub delimiter: u8,
    pub rows_above: usize,
    pub columns: Vec<Column>,
    /// The position of the text column's name in `names::TEXT`. Lower is likelier.
    text_rank: usize,
    /// How many columns have a title, and how many of those name a field.
    titles: usize,
    fields: usize,
    /// A space follows each delimiter, as in prose.
    is_padded: bool,
    /// Most rows below it are as wide as it is.
    is_regular: bool,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Column {
    Field(&'static str),
    Extra(String),
}

impl Header {
    /// The row and delimiter that name the most fields, the text among them.
    pub fn find(head: &str) -> Option<Self> {
        let hint = head.trim_start().strip_prefix("sep=").and_then(|rest| rest.bytes().next());
        let found = hint.into_iter().chain(*b",;\t|").filter_map(|delimiter| {
            let rows = reader(delimiter, head.as_bytes()).into_records().map_while(Result::ok);
            let rows: Vec<_> = rows.take(MOST_TITLE_ROWS + SAMPLE_ROWS).collect();
            let candidates = (0..rows.len().min(MOST_TITLE_ROWS))
                .filter_map(|rows_above| Self::at(delimiter, &rows, rows_above));
            candidates.reduce(|upper, lower| if lower.displaces(&upper) { lower } else { upper })
        });
        // Width breaks a tie, since `text;;` names the text under any delimiter.
        let merit = |header: &Self| (header.fields, header.columns.len());
        found.reduce(|best, other| if merit(&other) > merit(&best) { other } else { best })
    }

    fn at(delimiter: u8, rows: &[StringRecord], rows_above: usize) -> Option<Self> {
        let (above, [cells, below @ ..]) = rows.split_at(rows_above) else { return None };
        let column_of = |name| cells.iter().position(|title| names::are_same(title, name));
        let (text_rank, text_column) =
            (0..).zip(names::TEXT).find_map(|(rank, name)| Some((rank, column_of(name)?)))?;
        let columns = columns(cells, text_column);
        let is_field =
            |column: &&Column| !matches!(column, Column::Extra(name) if !names::is_usual(name));
        let (titles, fields) = (filled(cells), columns.iter().filter(is_field).count());

        // In "Buy milk,note", "note" is a value and not a title. The signs are that it recurs
        // below, or that a row above has as many cells filled.
        let recurs = below.iter().any(|row| {
            row.get(text_column) == cells.get(text_column) && row != cells && titles > 1
        });
        let is_outdone = above.iter().any(|row| filled(row) >= titles.max(2));
        if fields == 1 && text_rank > 1 && (recurs || is_outdone) {
            return None;
        }
        let is_padded = cells.iter().skip(1).all(|cell| cell.starts_with(' '));
        let fits = below.iter().filter(|row| row.len() == cells.len()).count();
        let is_regular = 2 * fits > below.len();
        Some(Self {
            delimiter,
            rows_above,
            columns,
            text_rank,
            titles,
            fields,
            is_padded,
            is_regular,
        })
    }

    /// Whether this row is the header, and `upper` only a title such as "Notes".
    fn displaces(&self, upper: &Self) -> bool {
        let is_likelier = self.text_rank < upper.text_rank;
        let is_wider = self.titles > 1 && upper.text_rank >= names::SURE_TEXTS;
        match upper.titles {
            1 => self.fields > 1 || is_likelier || is_wider,
            _ => self.fields > upper.fields && self.titles >= upper.titles,
        }
    }

    /// Whether the header alone shows that the file is a sheet. Notes can hold the word "text" too,
    /// or a Markdown table.
    pub fn is_convincing(&self) -> bool {
        match self.columns.len() {
            _ if self.delimiter == b'|' => false,
            1 => self.rows_above == 0 && self.text_rank <= 1,
            width if self.fields == width && !self.is_padded => true,
            _ => self.is_regular && (self.fields > 1 || (self.rows_above == 0 && !self.is_padded)),
        }
    }
}

fn filled(row: &StringRecord) -> usize {
    row.iter().filter(|cell| !cell.trim().is_empty()).count()
}

fn columns(titles: &StringRecord, text_column: usize) -> Vec<Column> {
    let (mut columns, mut seen) = (Vec::new(), HashSet::new());
    for (at, name) in titles.iter().map(snake).enumerate() {
        let column = match entry::field(&name) {
            Some(field) => Column::Field(field),
            None if at == text_column => Column::Field("text"),
            None => Column::Extra(name.clone()),
        };
        let unusable = name.is_empty() || !entry::is_label(&name) || !seen.insert(column.clone());
        columns.push(if unusable { Column::Extra(format!("column_{}", at + 1)) } else { column });
    }
    columns
}

pub fn reader<R: Read>(delimiter: u8, text: R) -> csv::Reader<R> {
    ReaderBuilder::new().delimiter(delimiter).has_headers(false).flexible(true).from_reader(text)
}
