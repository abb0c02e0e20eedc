//! Plain text. Each bullet or paragraph is a fact, or each line if the file has no blank lines.

use anyhow::Result;

use super::entry::Entry;
use super::lines::{Lines, MOST_BYTES};
use super::origin::Origin;
use super::row::{Each, Row};
use super::snapshot::Snapshot;

/// A shorter line was ended on purpose, not wrapped.
const WRAPPED_CHARS: usize = 50;

pub fn read(file: &Snapshot, origin: &Origin, each: Each) -> Result<()> {
    let row = |(number, fact): (u64, String)| {
        // The text keeps an item's number, which says where it stands. Its id leaves that out.
        let mut entry = Entry::of_text(after_bullet(&fact).unwrap_or(&fact));
        entry.identify();
        if fact.starts_with(|c: char| c.is_ascii_digit()) {
            entry.set("text", &fact);
        }
        origin.name_in(&mut entry);
        entry.row(number)
    };
    let has_paragraphs = file.head()?.trim().lines().any(|line| line.trim().is_empty());
    let mut open: Option<(u64, String)> = None;
    let mut wrapped = false;
    for line in Lines::new(file.text()?) {
        let line = line?;
        let whole = line.text().unwrap_or_default();
        let text = whole.trim();
        let bullet = after_bullet(text);
        let runs_on = whole.starts_with([' ', '\t'])
            || (has_paragraphs && (wrapped || text.starts_with(char::is_lowercase)));
        wrapped = text.chars().count() >= WRAPPED_CHARS;
        if let Some((_, fact)) = &mut open
            && runs_on
            && bullet.is_none()
            && !text.is_empty()
        {
            // Past the limit the row is refused, so the rest need not be kept.
            if fact.len() <= MOST_BYTES {
                fact.extend([" ", text]);
            }
            continue;
        }
        open.take().map(row).map_or(Ok(()), &mut *each)?;
        match line.text() {
            Err(reason) => each(Row::refused(line.number, reason))?,
            Ok(_) if text.is_empty() => {}
            Ok(_) => open = Some((line.number, text.into())),
        }
    }
    open.map(row).map_or(Ok(()), each)
}

fn after_bullet(line: &str) -> Option<&str> {
    let (mark, rest) = line.split_once([' ', '\t'])?;
    let numbered = mark.strip_suffix(['.', ')']).is_some_and(|number| number.parse::<u8>().is_ok());
    (numbered || matches!(mark, "-" | "*" | "+" | "•" | "–")).then_some(rest.trim_start())
}
