//! The list of which memories each commit changed. It holds ids only, so it needs no erasing.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::host::Revision;
use crate::id::Id;

#[derive(Default, Serialize, Deserialize)]
pub struct FeedEntry {
    /// The revision of the entry's commit. A store that was restored or replaced has a different
    /// revision at this moment, or no entry.
    pub revision: Revision,
    pub own: BTreeSet<Id>,
    /// The ids whose changes came from `source`, and need not be sent back there.
    pub relayed: BTreeSet<Id>,
    pub source: u64,
}
