//! What a sync with one peer came to.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::failure;
use crate::peers::Peer;

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub struct Counts {
    pub added: usize,
    pub changed: usize,
    pub forgotten: usize,
}

impl std::ops::AddAssign for Counts {
    fn add_assign(&mut self, more: Self) {
        self.added += more.added;
        self.changed += more.changed;
        self.forgotten += more.forgotten;
    }
}

#[derive(Default, Serialize)]
pub struct Outcome {
    pub peer: String,
    pub received: Counts,
    /// A folder cannot tell which memories are new to the others, so all of them count as `changed`.
    pub sent: Counts,
    #[serde(skip)]
    pub is_folder: bool,
    /// What kept the sync from being complete.
    pub problems: Vec<String>,
    pub notes: Vec<String>,
}

impl Outcome {
    pub fn of(peer: &Peer) -> Self {
        Self { peer: peer.shown(), is_folder: peer.is_folder, ..Self::default() }
    }

    pub fn failed(peer: &Peer, error: &anyhow::Error) -> Self {
        Self { problems: vec![failure::explain(error).message], ..Self::of(peer) }
    }
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let words = |it: Counts, changed: &str| {
            let parts = [(it.added, "new"), (it.changed, changed), (it.forgotten, "forgotten")];
            let parts: Vec<_> =
                parts.iter().filter(|it| it.0 > 0).map(|(n, what)| format!("{n} {what}")).collect();
            if parts.is_empty() { "nothing".into() } else { parts.join(", ") }
        };
        let sent = words(self.sent, if self.is_folder { "new or changed" } else { "changed" });
        if self.problems.is_empty() || [self.received, self.sent] != [Counts::default(); 2] {
            let received = words(self.received, "changed");
            writeln!(f, "{}: received {received}; sent {sent}.", self.peer)?;
        } else {
            writeln!(f, "{}: not in sync.", self.peer)?;
        }
        self.problems.iter().try_for_each(|problem| writeln!(f, "error: {problem}"))?;
        self.notes.iter().try_for_each(|note| writeln!(f, "{note}"))
    }
}
