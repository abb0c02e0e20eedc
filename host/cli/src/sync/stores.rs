//! A sync with a store that can be reached: changes go both ways in turns, until there are none.

use indicatif::ProgressBar;
use memorandum_runtime::Error;

use super::outcome::{Counts, Outcome};
use super::side::{Changes, Side};

/// The most rounds once both sides have caught up. A conflict takes a few rounds to settle, but a
/// store that is being written to would keep the sync going for ever.
const LAST_ROUNDS: usize = 8;

/// The changes of one side, on their way to the other.
struct Flow<'a> {
    /// What the receiver calls the sender.
    name: &'a str,
    cursor: Option<String>,
    saved: Option<String>,
    /// Known once the sender has accepted the cursor.
    source: Option<String>,
    counts: Counts,
}

impl<'a> Flow<'a> {
    fn to(receiver: &mut Side, name: &'a str, full: bool) -> Result<Self, Error> {
        let cursor = receiver.bookmark(name)?.filter(|_| !full);
        Ok(Self { name, saved: cursor.clone(), cursor, source: None, counts: Counts::default() })
    }

    /// Sends these changes. The bookmark moves in the same commit that merges the last of them.
    fn carry(
        &mut self,
        changes: &Changes,
        from: &mut Side,
        to: &mut Side,
        bar: &ProgressBar,
    ) -> Result<(), Error> {
        (self.cursor, self.source) = (Some(changes.cursor.clone()), Some(changes.source.clone()));
        let (mut ids, bookmark) = (&changes.ids[..], (self.name, &*changes.cursor));
        if ids.is_empty() && !changes.renamed {
            if !changes.more && self.saved != self.cursor {
                to.merge(None, &changes.source, Some(bookmark))?;
                self.saved.clone_from(&self.cursor);
            }
            return Ok(());
        }
        while self.saved != self.cursor {
            let (parcel, packed) = from.pack(&mut ids)?;
            self.counts +=
                to.merge(Some(&parcel), &changes.source, ids.is_empty().then_some(bookmark))?;
            bar.inc(packed.len() as u64);
            if ids.is_empty() {
                self.saved.clone_from(&self.cursor);
            }
        }
        Ok(())
    }

    /// Sends only the tombstones. A full receiver takes nothing else, and they make room there.
    fn carry_erasures(&mut self, from: &mut Side, to: &mut Side) -> Result<(), Error> {
        let mut cursor = self.saved.clone();
        loop {
            let changes = from.changes(cursor.as_deref(), None)?;
            let mut ids = &changes.erased[..];
            while !ids.is_empty() {
                match to.erase(&from.pack(&mut ids)?.0) {
                    Err(_) if to.refuses_writes => return Ok(()),
                    counts => self.counts += counts?,
                }
            }
            if !changes.more {
                return Ok(());
            }
            cursor = Some(changes.cursor);
        }
    }
}

pub struct Meeting<'a> {
    /// What each side calls the other.
    pub own_name: &'a str,
    pub other_name: &'a str,
    pub full: bool,
    pub sends: bool,
    pub bar: &'a ProgressBar,
}

impl Meeting<'_> {
    pub fn run(
        mut self,
        here: &mut Side,
        there: &mut Side,
        outcome: &mut Outcome,
    ) -> Result<(), Error> {
        let mut sent = Flow::to(there, self.own_name, self.full)?;
        let mut received = Flow::to(here, self.other_name, self.full)?;
        let mut rounds = 0;
        while rounds < LAST_ROUNDS {
            // Both are asked before either is written to, so that a first sync sends nothing back.
            let own = self
                .sends
                .then(|| here.changes(sent.cursor.as_deref(), received.source.as_deref()))
                .transpose()?;
            let other = there.changes(received.cursor.as_deref(), sent.source.as_deref())?;
            match own.as_ref().map(|own| sent.carry(own, here, there, self.bar)) {
                Some(Err(error)) if there.refuses_writes => {
                    self.sends = false;
                    outcome.problems.push(error.message);
                    sent.carry_erasures(here, there)?;
                }
                result => _ = result.transpose()?,
            }
            received.carry(&other, there, here, self.bar)?;
            let lists = || own.iter().chain([&other]);
            if lists().all(|it| !it.more && it.ids.is_empty()) {
                break;
            }
            rounds += usize::from(lists().all(|it| !it.more));
        }
        (outcome.sent, outcome.received) = (sent.counts, received.counts);
        Ok(())
    }
}
