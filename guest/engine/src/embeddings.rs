//! Asking the model for vectors.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::ops::Range;

use xxhash_rust::xxh3::xxh3_128;

use crate::fault::{Fault, Result};
use crate::host::{Model, Role, Windows};
use crate::index::{Term, Vectors};
use crate::keys::ModelId;
use crate::record::Record;
use crate::text;
use crate::vector::Vector;

/// About 300 words: all of a note, or the start of a document.
const FIRST_WINDOWS: usize = 4;

/// How much embedding a call waits for.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Pace {
    /// Embed all that the call writes, and part of the queue, as the host may never run `maintain`.
    #[default]
    Whole,
    /// Embed the first windows of what the call writes. The host runs `maintain` for the rest.
    First,
    /// Embed nothing, and queue what the call writes.
    Later,
}

/// A vector for each window of a query, or none if the model cannot read it.
pub fn of_query(
    model: &dyn Model,
    text: &str,
    muted: &dyn Fn(&str) -> bool,
) -> Result<Vec<Vector>> {
    Ok(Part::embed(model, text, Role::Query, muted, Windows::ALL)?.vectors)
}

/// The vectors of some of a text's windows.
#[derive(Default)]
struct Part {
    /// How many windows the whole text has.
    windows: usize,
    vectors: Vec<Vector>,
}

impl Part {
    fn embed(
        model: &dyn Model,
        text: &str,
        role: Role,
        muted: &dyn Fn(&str) -> bool,
        wanted: Range<usize>,
    ) -> Result<Self> {
        let Some(text) = text::readable(text, model.description()) else {
            return Ok(Self::default());
        };
        let Windows { count, vectors } =
            model.embed(&text, role, muted, wanted).map_err(Fault::internal)?;
        Ok(Self { windows: count, vectors: vectors.iter().map(|it| Vector::round(it)).collect() })
    }
}

/// The vectors made during one call, so that a writer that loses a race need not make them again.
#[derive(Default)]
pub struct Embeddings {
    pub pace: Pace,
    /// By the model, the hash of the text, and the windows that were wanted.
    made: HashMap<(ModelId, u128, Range<usize>), Part>,
    /// The vectors of the prompts that need no memory. Unlike `made`, they are kept between calls.
    idle_prompts: HashMap<ModelId, Vec<Vector>>,
}

impl Embeddings {
    pub fn clear(&mut self) {
        self.made = HashMap::new();
    }

    fn part(&mut self, model: &dyn Model, text: &str, wanted: Range<usize>) -> Result<&Part> {
        let key = (model.description().id(), xxh3_128(text.as_bytes()), wanted.clone());
        Ok(match self.made.entry(key) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                new.insert(Part::embed(model, text, Role::Memory, &text::is_stop_word, wanted)?)
            }
        })
    }

    /// The vectors of some sample prompts that need no memory.
    pub fn of_idle_prompts(&mut self, model: &dyn Model) -> Result<&[Vector]> {
        Ok(match self.idle_prompts.entry(model.description().id()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => {
                let each = text::IDLE_PROMPTS.map(|it| of_query(model, it, &text::is_stop_word));
                new.insert(each.into_iter().collect::<Result<Vec<_>>>()?.concat())
            }
        })
    }

    fn windows_at_once(&self) -> usize {
        if self.pace == Pace::Whole { Windows::ALL.end } else { FIRST_WINDOWS }
    }

    /// The vectors of as many of the text's windows as the pace allows.
    pub fn of_text(&mut self, model: &dyn Model, text: &str) -> Result<&[Vector]> {
        Ok(&self.part(model, text, 0..self.windows_at_once())?.vectors)
    }

    /// Like [`Self::of_text`], with the vectors of the record's key too.
    pub fn of_record(&mut self, model: &dyn Model, record: &Record) -> Result<Vectors> {
        self.continued(model, record, None, self.windows_at_once())
    }

    /// The vectors that the record `had`, plus those of up to `most` further windows of its text.
    pub fn continued(
        &mut self,
        model: &dyn Model,
        record: &Record,
        had: Option<&Vectors>,
        most: usize,
    ) -> Result<Vectors> {
        let (id, key) = (record.id, record.key.as_deref().map_or(Term::NONE, Term::key));
        if model.description().say.only_threads && record.thread.is_none() {
            return Ok(Vectors { id, key, all: Vec::new(), lacking: 0..0 });
        }
        let mut all = match (had, &record.key) {
            (Some(had), _) => had.all.clone(),
            (None, Some(key)) => self.part(model, key, Windows::ALL)?.vectors.clone(),
            (None, None) => Vec::new(),
        };
        let first = had.map_or(0, |had| had.lacking.start.min(all.len()));
        let part = self.part(model, &record.text, first..first.saturating_add(most))?;
        all.splice(first..first, part.vectors.iter().cloned());
        Ok(Vectors { id, key, all, lacking: first + part.vectors.len()..part.windows })
    }

    pub fn encode(&self, model: &dyn Model) -> Result<Vec<u8>> {
        let whole = self.made.iter().map(|((_, hash, _), part)| (hash, &part.vectors));
        let whole: HashMap<_, _> = whole.collect();
        postcard::to_stdvec(&(&model.description().identity, whole)).map_err(Fault::internal)
    }

    /// Adopts the vectors that another instance has encoded. `None` if it used another model.
    pub fn adopt(&mut self, model: &dyn Model, bytes: &[u8]) -> Option<()> {
        let (identity, all): (&str, HashMap<u128, Vec<Vector>>) =
            postcard::from_bytes(bytes).ok()?;
        let fits = |vector: &Vector| vector.values().len() == model.description().dimensions;
        let is_own = identity == model.description().identity && all.values().flatten().all(fits);
        let part = |(hash, vectors): (u128, Vec<Vector>)| {
            (
                (model.description().id(), hash, Windows::ALL),
                Part { windows: vectors.len(), vectors },
            )
        };
        is_own.then(|| self.made = all.into_iter().map(part).collect())
    }
}
