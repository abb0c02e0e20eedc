//! The names that other programs, and people, give to a memory's fields. All are in snake case.

/// Names for a memory's text, the likeliest first.
pub const TEXT: [&str; 17] = [
    "text",
    "value",
    "content",
    "memory",
    "fact",
    "note",
    "body",
    "message",
    "observation",
    "statement",
    "memory_text",
    "notes",
    "contents",
    "entry",
    "document",
    "description",
    "summary",
];

/// The first this many of [`TEXT`] can hardly mean anything else. "Notes" could also be a title.
pub const SURE_TEXTS: usize = 5;

/// A field, and its names.
pub type Usual = (&'static str, &'static [&'static str]);

/// The fields that can be said of a whole file.
pub const OF_A_FILE: [Usual; 4] = [
    ("tags", &["tags", "tag", "labels", "label", "categories", "keywords", "topics"]),
    ("category", &["category", "memory_type"]),
    (
        "recorded_at",
        &[
            "recorded_at",
            "created_at",
            "created",
            "created_on",
            "created_time",
            "create_time",
            "creation_date",
            "creation_time",
            "date_created",
            "created_date",
            "date_added",
            "added",
            "added_at",
            "saved_at",
            "inserted_at",
            "timestamp",
            "ts",
        ],
    ),
    (
        "event_at",
        &[
            "event_at",
            "event_date",
            "event_time",
            "occurred_at",
            "happened_at",
            "datetime",
            "date",
            "time",
        ],
    ),
];

pub const OF_A_ROW: [Usual; 7] = [
    ("source", &["source"]),
    ("thread", &["thread"]),
    ("key", &["key"]),
    ("scope", &["scope"]),
    ("valid_from", &["valid_from", "valid_at"]),
    ("valid_to", &["valid_to", "valid_until", "invalid_at"]),
    ("expires_at", &["expires_at"]),
];

pub const LINKS: [Usual; 2] =
    [("superseded_by", &["superseded_by", "replaced_by"]), ("supersedes", &["supersedes"])];

/// The members under which a JSON document keeps its rows.
pub const LISTS: [&str; 11] = [
    "memories",
    "results",
    "records",
    "items",
    "data",
    "entries",
    "rows",
    "facts",
    "notes",
    "documents",
    "messages",
];

pub fn is_usual(name: &str) -> bool {
    OF_A_FILE.iter().chain(&OF_A_ROW).flat_map(|(_, names)| *names).any(|it| are_same(it, name))
}

/// Compares two names, ignoring case, spacing and punctuation.
pub fn are_same(one: &str, other: &str) -> bool {
    fn letters(name: &str) -> impl Iterator<Item = char> {
        name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase())
    }
    letters(one).eq(letters(other))
}

/// `Due Date` and `dueDate` are both `due_date`.
pub fn snake(name: &str) -> String {
    let (mut spaced, mut after_lower) = (String::new(), false);
    for c in name.chars() {
        if after_lower && c.is_uppercase() {
            spaced.push(' ');
        }
        spaced.push(if matches!(c, '_' | '-') { ' ' } else { c });
        after_lower = c.is_lowercase();
    }
    spaced.to_lowercase().split_whitespace().collect::<Vec<_>>().join("_")
}
