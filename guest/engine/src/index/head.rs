//! The head: the stored value that every call starts from.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::format1;
use super::tree::Node;
use super::vectors::Atlas;
use crate::envelope;
use crate::fault::Result;
use crate::host::{Revision, Storage};
use crate::instant::Instant;
use crate::keys::{self, ModelId, Seq};
use crate::memory::Kind;
use crate::moment::Moment;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Head {
    /// The moment of the latest commit.
    pub moment: Moment,
    /// The latest revisions, newest last: a writer in doubt looks for its commit here.
    pub log: Vec<Revision>,
    /// The latest entry of the feed, with its revision.
    pub feed: Option<(Moment, Revision)>,
    pub next_seq: Seq,
    pub next_page: u64,
    /// The rebuild that is under way. Until it ends, the index is incomplete.
    pub rebuild: Option<Progress>,
    /// The totals for each `Kind`.
    pub sizes: [Size; 2],
    pub next_due: Option<Instant>,
    /// Whether the latest commit told storage that maintenance is due, because a model had records
    /// queued.
    pub has_queue: bool,
    pub models: BTreeMap<ModelId, Atlas>,
    pub root: Node,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub struct Size {
    pub cards: u64,
    /// The sum of the cards' lengths.
    pub keywords: u64,
}

/// How far a rebuild has come.
#[derive(Clone, Serialize, Deserialize)]
pub enum Progress {
    /// The rebuild is sweeping one kind of stored value, and has seen the keys up to `after`.
    Sweeping { kind: usize, after: Option<String> },
    /// The rebuild has indexed the records before this position.
    Indexing(Seq),
}

impl Head {
    pub fn cards(&self) -> u64 {
        self.sizes[0].cards.saturating_add(self.sizes[1].cards)
    }

    pub fn turns(&self) -> u64 {
        self.sizes[Kind::Conversations as usize].cards
    }

    /// A model that is being removed, and the position from which its removal continues.
    pub fn leaving(&self) -> Option<(ModelId, Seq)> {
        self.models.iter().find_map(|(&model, atlas)| Some((model, atlas.leaving?)))
    }

    /// The head of an index that is to be built from the start.
    pub fn emptied(&self) -> Self {
        let Self { moment, feed, next_seq, next_page, .. } = *self;
        let rebuild = Some(Progress::Sweeping { kind: 0, after: None });
        let models = self.models.iter().map(|(&model, atlas)| (model, atlas.emptied())).collect();
        let log = self.log.clone();
        Self { moment, log, feed, next_seq, next_page, rebuild, models, ..Self::default() }
    }
}

/// The head is `None` if it is missing or damaged. A head of format 1 is returned emptied, which
/// starts the migration.
pub fn read_head(storage: &dyn Storage) -> Result<(Revision, Option<Head>)> {
    let mut reply = storage.get(&[keys::HEAD.into()])?;
    let value = reply.values.pop().flatten().unwrap_or_default();
    let head = envelope::open(keys::HEAD, &value)?.and_then(|opened| match opened.format {
        1 => format1::head(opened.payload)
            .map(|(next_seq, log)| Head { next_seq, log, ..Head::default() }.emptied()),
        _ => postcard::from_bytes(opened.payload).ok(),
    });
    Ok((reply.revision, head))
}
