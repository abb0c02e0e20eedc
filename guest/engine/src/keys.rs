//! Storage keys. They hold no user text.

use xxhash_rust::xxh3::xxh3_64_with_seed;

use crate::id::Id;
pub use crate::model_id::ModelId;
use crate::moment::Moment;

/// A record's place in the stored order. Never reused.
pub type Seq = u64;

pub const HEAD: &str = "head";
pub const RECORDS: &str = "m/";
pub const FORGOTTEN: &str = "f/";
pub const CHANGES: &str = "c/";
pub const ALIASES: &str = "s/";
pub const UNCAPTURED: &str = "uncaptured";
pub const RENAMES: &str = "renames";
pub const PEERS: &str = "p/";
const SILENCES: &str = "t/";
pub const ENTRIES: &str = "x/e/";
pub const PAGES: &str = "x/p/";

pub fn record(seq: Seq) -> String {
    format!("{RECORDS}{seq:016x}")
}

pub fn seq_of_record(key: &str) -> Option<Seq> {
    number(key.strip_prefix(RECORDS)?)
}

pub fn forgotten(id: Id) -> String {
    format!("{FORGOTTEN}{id}")
}

pub fn alias(name: &str) -> String {
    format!("{ALIASES}{:016x}", xxh3_64_with_seed(name.as_bytes(), b'a'.into()))
}

/// The key of a thread's forgotten periods. `thread` is its term.
pub fn silence(thread: u64) -> String {
    format!("{SILENCES}{:016x}", xxh3_64_with_seed(&thread.to_le_bytes(), b't'.into()))
}

pub fn peer(name: &str) -> String {
    format!("{PEERS}{:016x}", xxh3_64_with_seed(name.as_bytes(), b'p'.into()))
}

pub fn change(moment: Moment) -> String {
    format!("{CHANGES}{:016x}", moment.0)
}

pub fn moment_of_change(key: &str) -> Option<Moment> {
    number(key.strip_prefix(CHANGES)?).map(Moment)
}

fn number(digits: &str) -> Option<u64> {
    u64::from_str_radix(digits, 16).ok()
}

/// A value of the index. All of them can be made again from the records.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Part {
    Card(Seq),
    Vectors(Seq, ModelId),
    /// A node of the tree, a list of codes, a chart or a graph.
    Page(u64),
}

impl Part {
    pub fn key(self) -> String {
        match self {
            Self::Card(seq) => format!("{ENTRIES}{seq:016x}"),
            Self::Vectors(seq, model) => format!("{ENTRIES}{seq:016x}/{:016x}", model.0),
            Self::Page(page) => format!("{PAGES}{page:016x}"),
        }
    }

    pub fn parse(key: &str) -> Option<Self> {
        if let Some(page) = key.strip_prefix(PAGES) {
            return number(page).map(Self::Page);
        }
        let entry = key.strip_prefix(ENTRIES)?;
        Some(match entry.split_once('/') {
            Some((seq, model)) => Self::Vectors(number(seq)?, ModelId(number(model)?)),
            None => Self::Card(number(entry)?),
        })
    }
}
