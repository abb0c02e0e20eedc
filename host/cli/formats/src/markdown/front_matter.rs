//! The block between two `---` lines at the top of a note.

use serde_json::{Map, Value};

use crate::names;
use crate::warnings::Warnings;

/// Front matter is repeated in every memory of the file. A longer block is read as a note instead.
const MOST_BYTES: usize = 4 << 10;

pub type Fields = Map<String, Value>;

pub enum FrontMatter {
    None,
    Fields(Fields),
    /// A block that is not YAML fields: the document up to the closing rule, with the opening rule
    /// blanked.
    Prose(String),
}

/// Blanks the block out of the document, whose offsets and line numbers stay as they are.
pub fn take(document: &mut String, warnings: &mut Warnings) -> FrontMatter {
    let start = document.len() - document.trim_start().len();
    let mut lines = document[start..].split_inclusive('\n');
    let Some(opening) = lines.next().filter(|line| line.trim_end() == "---") else {
        return FrontMatter::None;
    };
    let inside = start + opening.len();
    let is_closing = |line: &str| matches!(line.trim_end(), "---" | "...");
    let end = inside + lines.take_while(|line| !is_closing(line)).map(str::len).sum::<usize>();
    if end == document.len() {
        return FrontMatter::None;
    }
    let (block, first) = (&document[inside..end], document[inside..end].lines().next());
    let taken = match fields(block) {
        Some(fields) => FrontMatter::Fields(fields),
        // These are ordinary horizontal rules, and not front matter.
        None if start > 0 || first.is_none_or(|line| line.trim().is_empty()) => {
            return FrontMatter::None;
        }
        None => {
            if first.and_then(|line| line.split_once(':')).is_some_and(|(name, _)| is_field(name)) {
                warnings.of_the_file(
                    "the front matter is not valid YAML or is over 4 KiB, so it was read as a note",
                );
            }
            FrontMatter::Prose(blank(opening) + block)
        }
    };
    let range = start..end + "---".len();
    document.replace_range(range.clone(), &blank(&document[range]));
    taken
}

fn blank(text: &str) -> String {
    text.bytes().map(|byte| if byte == b'\n' { '\n' } else { ' ' }).collect()
}

fn fields(yaml: &str) -> Option<Fields> {
    let options = serde_saphyr::options! {
        // Otherwise the country NO would be false, and the postcode 01234 a number.
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        // Only aliases can expand a block this far.
        budget: serde_saphyr::budget! {
            max_nodes: 2 * MOST_BYTES,
            max_total_scalar_bytes: 4 * MOST_BYTES,
        },
    };
    let yaml = Some(yaml).filter(|it| it.len() <= MOST_BYTES)?;
    let fields: Fields = serde_saphyr::from_str_with_options(yaml, options).ok()?;
    let is_short = serde_json::to_string(&fields).is_ok_and(|json| json.len() <= 2 * MOST_BYTES);
    (is_short && fields.keys().any(|name| is_field(name))).then_some(fields)
}

/// Whether the name looks like a field's. Parsing cannot tell, as "Remember: buy milk" is YAML too.
fn is_field(name: &str) -> bool {
    let is_known = names::is_usual(name) || names::are_same(name, "title");
    is_known || (!name.starts_with(char::is_uppercase) && name.split(' ').count() <= 2)
}
