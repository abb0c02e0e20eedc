//! What the host provides to the engine: storage, a clock, random bytes and models.

use std::ops::Range;
use std::rc::Rc;

use crate::description::Description;

pub struct Host {
    pub storage: Rc<dyn Storage>,
    pub clock: Box<dyn Clock>,
    pub entropy: Box<dyn Entropy>,
    /// The built-in one, which every namespace uses.
    pub model: Box<dyn Model>,
    /// The models that a namespace can add.
    pub added: Vec<Box<dyn Model>>,
}

impl Host {
    /// The built-in one is first.
    pub fn models(&self) -> impl Iterator<Item = &dyn Model> {
        std::iter::once(&self.model).chain(&self.added).map(|model| &**model)
    }
}

/// The `storage` interface of the WIT package, whose comments are the contract.
pub trait Storage {
    fn get(&self, keys: &[String]) -> Result<Values, Failure>;
    fn scan(&self, prefix: &str, after: Option<&str>, limit: u32) -> Result<Page, Failure>;
    fn commit(&self, change: &Change) -> Result<(), Failure>;
}

/// Names a committed state. It is 0 until the first commit, and then random.
pub type Revision = u64;

#[derive(Debug)]
pub enum Failure {
    /// The revision is not the expected one. Nothing was changed.
    Conflict,
    /// A commit that fails this way may or may not have been applied.
    Unavailable(String),
}

#[derive(Clone)]
pub struct Entry {
    pub key: String,
    pub value: Vec<u8>,
}

pub struct Values {
    pub revision: Revision,
    /// One for each key asked for.
    pub values: Vec<Option<Vec<u8>>>,
}

pub struct Page {
    pub revision: Revision,
    pub entries: Vec<Entry>,
}

pub struct Change {
    pub expected: Revision,
    pub next: Revision,
    pub puts: Vec<Entry>,
    pub deletes: Vec<String>,
    /// Leave no replaced or deleted value in the bytes of the store.
    pub erase: bool,
    /// When maintenance next falls due, by the clock's count.
    pub next_due: Option<i64>,
}

pub trait Clock {
    /// Microseconds since 1970 UTC. It may jump either way.
    fn now(&self) -> i64;
}

pub trait Entropy {
    fn next(&self) -> u64;
}

/// What a text is embedded as. Some models read a question differently from its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    Query,
    Memory,
    /// Just as the model's publisher would embed it.
    Plain,
}

pub trait Model {
    fn description(&self) -> &Description;

    /// Cuts the text into windows, and embeds the `wanted` ones. Words that `muted` picks are left
    /// out of the pooling.
    fn embed(
        &self,
        text: &str,
        role: Role,
        muted: &dyn Fn(&str) -> bool,
        wanted: Range<usize>,
    ) -> Result<Windows, String>;

    fn can_rerank(&self) -> bool {
        false
    }

    /// Scores as many of the first texts as fit in `budget` tokens. A score is the reranker's
    /// logit, less its logit for a text that is plainly no answer.
    fn rerank(&self, _query: &str, _texts: &[&str], _budget: usize) -> Result<Vec<f32>, String> {
        Err("this model has no reranker".into())
    }
}

pub struct Windows {
    /// How many windows the whole text has.
    pub count: usize,
    /// The vectors of the wanted windows, each of unit length.
    pub vectors: Vec<Vec<f32>>,
}

impl Windows {
    pub const ALL: Range<usize> = 0..usize::MAX;

    /// Picks the `wanted` windows, for a model that has already embedded them all.
    pub fn among(all: Vec<Vec<f32>>, wanted: Range<usize>) -> Self {
        let count = all.len();
        Self { count, vectors: all.into_iter().take(wanted.end).skip(wanted.start).collect() }
    }
}
