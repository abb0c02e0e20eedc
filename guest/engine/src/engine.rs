//! The frame around every call: catch up, do the maintenance that is due, run, commit, and start again on a race.

use std::rc::Rc;

use crate::changes::Changes;
use crate::embeddings::{Embeddings, Pace};
use crate::error::Error;
use crate::fault::{Fault, Result};
use crate::host::{Change, Failure, Host, Model};
use crate::index::{Index, read_head, rebuild, write};
use crate::instant::Instant;
use crate::transaction::Transaction;
use crate::tuning::Tuning;
use crate::{conflicts, maintenance, screen, text};

/// How often a call may start again. Each lost race means that another writer succeeded, so only a
/// flood of writes reaches this.
const RACES: u32 = 1000;
/// How often a commit is sent. Sending it again is safe, because it is conditional.
const SENDS: u32 = 3;
/// How often a scrub is retried. Storage waits only briefly for another program that is still
/// reading the old bytes.
const SCRUBS: u32 = 20;
/// How often one call may rebuild the index. If it is still damaged, storage is losing data.
const REBUILDS: u32 = 2;

pub struct Engine {
    pub(crate) host: Host,
    pub(crate) index: Index,
    pub(crate) embeddings: Embeddings,
    /// Kept from one batch of an import to the next.
    pub(crate) masker: screen::Masker,
    /// The index was rebuilt in memory alone, because storage would not take it.
    is_provisional: bool,
    /// How much damage this instance has mended, and how many rebuilds it has finished.
    pub(crate) repaired: u32,
    pub(crate) rebuilt: u32,
}

impl Engine {
    /// Calls nothing on the host. The lookup tables are built now, so that a snapshot holds them.
    pub fn new(host: Host, tuning: Tuning) -> Self {
        screen::warm_up();
        text::warm_up();
        let at_hand = host.models().map(Model::description).enumerate();
        let at_hand = at_hand.map(|(at, it)| (it.id(), at == 0 || it.is_always_used)).collect();
        let index = Index::empty(host.storage.clone(), at_hand, Rc::new(tuning));
        let embeddings = Embeddings::default();
        Self {
            host,
            index,
            embeddings,
            masker: Default::default(),
            is_provisional: false,
            repaired: 0,
            rebuilt: 0,
        }
    }

    /// Embeds what every prompt is compared with, so that a snapshot holds that too.
    pub fn warm_up(&mut self) -> Result<(), Error> {
        Ok(self.host.models().try_for_each(|it| self.embeddings.of_idle_prompts(it).map(drop))?)
    }

    pub fn now(&self) -> Instant {
        Instant(self.host.clock.now())
    }

    /// Sets how much embedding the following calls wait for.
    pub fn set_pace(&mut self, pace: Pace) {
        self.embeddings.pace = pace;
    }

    /// Runs a public operation, after catching up and doing the maintenance that is due.
    pub(crate) fn call<T>(
        &mut self,
        mut operation: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T, Error> {
        let result = self.retry(|engine| {
            engine.catch_up()?;
            // Failed maintenance is ignored, so that a store that cannot be written can still be
            // read. A write will run into the same failure and report it.
            let embeds = engine.embeddings.pace == Pace::Whole;
            if engine.needs_maintenance(embeds) {
                let step = |tx: &mut Transaction| {
                    tx.changes.is_maintenance = true;
                    maintenance::step(tx, embeds)
                };
                engine.transact(step).ok();
                // Maintenance may have failed in the middle of a rebuild.
                engine.catch_up()?;
            }
            engine.attempt(&mut operation)
        });
        self.embeddings.clear();
        Ok(result?)
    }

    pub(crate) fn needs_maintenance(&self, embeds: bool) -> bool {
        maintenance::is_due(&self.index, self.now(), embeds)
    }

    pub(crate) fn retry<T>(
        &mut self,
        mut attempt: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let (mut rebuilds, finished) = (0, self.rebuilt);
        for _ in 0..RACES {
            match attempt(self) {
                // A rebuild that loses a race has not failed.
                Err(Fault::Stale) if self.rebuilt == finished => rebuilds = 0,
                Err(Fault::Stale) => {}
                Err(Fault::Damaged) if rebuilds < REBUILDS => {
                    rebuilds += 1;
                    self.index.start_again();
                }
                // The index in memory may hold half of a rebuild step.
                Err(Fault::Damaged) => {
                    self.unload();
                    return Err(Fault::Damaged);
                }
                result => return result,
            }
        }
        Err(Fault::Stale)
    }

    /// Whether the next call would first have to rebuild a large index.
    pub(crate) fn faces_long_rebuild(&mut self) -> Result<bool> {
        self.read_head()?;
        Ok(rebuild::is_long(&self.index))
    }

    fn read_head(&mut self) -> Result<()> {
        let before = self.index.revision();
        self.index.catch_up()?;
        self.is_provisional &= self.index.revision() == before;
        Ok(())
    }

    /// Moves to the latest revision, and finishes any rebuild that is under way.
    pub(crate) fn catch_up(&mut self) -> Result<()> {
        self.read_head()?;
        self.finish_rebuild(false)
    }

    /// Like [`Self::catch_up`], but fails unless the finished index is in storage.
    pub(crate) fn catch_up_for_good(&mut self) -> Result<()> {
        self.read_head()?;
        if self.is_provisional { self.rebuild_for_good() } else { self.finish_rebuild(true) }
    }

    /// Each step is committed, so that whoever comes next carries on from there. If storage refuses
    /// one, the rest is done in memory unless `must_save`: a store on a full disk can still be read.
    fn finish_rebuild(&mut self, must_save: bool) -> Result<()> {
        while self.index.head.rebuild.is_some() {
            match rebuild::step(&mut self.index) {
                Ok(()) => {}
                Err(Fault::Damaged) => return Err(Fault::Damaged),
                Err(fault) => {
                    self.unload();
                    return Err(fault);
                }
            }
            if !self.is_provisional {
                match self.save(Changes::of_repairs()) {
                    Ok(()) => self.rebuilt += u32::from(self.index.head.rebuild.is_none()),
                    Err(Fault::Failed(_)) if !must_save => self.is_provisional = true,
                    Err(fault) => {
                        self.unload();
                        return Err(fault);
                    }
                }
            }
        }
        Ok(())
    }

    /// Drops the index from memory, so that the next call reads and checks it again.
    pub(crate) fn unload(&mut self) {
        (self.index, self.is_provisional) = (self.index.unloaded(), false);
    }

    pub(crate) fn transact<T>(
        &mut self,
        mut operation: impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        self.retry(|engine| engine.catch_up().and_then(|()| engine.attempt(&mut operation)))
    }

    /// Runs the operation on the index as it stands, and commits what it wrote.
    fn attempt<T>(
        &mut self,
        operation: &mut impl FnMut(&mut Transaction) -> Result<T>,
    ) -> Result<T> {
        loop {
            let now = self.now();
            let mut transaction =
                Transaction::new(&self.host, &self.index, &mut self.embeddings, now);
            let result = operation(&mut transaction)
                .and_then(|reply| conflicts::confirm_edited(&mut transaction).map(|()| reply));
            let (changes, damaged) = transaction.finish();
            if damaged.is_empty() {
                return result.and_then(|reply| self.commit(changes).map(|()| reply));
            }
            // Set the damaged records aside and run again, so that they displace no other memory
            // from the result.
            let mut index = self.index.clone();
            write::set_aside(&mut index, damaged)?;
            self.index = index;
            if !self.is_provisional {
                self.save(Changes::of_repairs()).ok();
            }
        }
    }

    fn commit(&mut self, changes: Changes) -> Result<()> {
        match (changes.is_empty(), self.is_provisional) {
            (true, _) => Ok(()),
            (false, false) => self.save(changes),
            (false, true) => self.rebuild_for_good(),
        }
    }

    /// A provisional index is too large for one commit. So before a write, the index is rebuilt in
    /// storage step by step, and the call starts again. If storage still refuses, the provisional
    /// index stays in use.
    fn rebuild_for_good(&mut self) -> Result<()> {
        let provisional = self.index.clone();
        self.unload();
        let rebuilt = self.read_head().and_then(|()| {
            if self.index.head.rebuild.is_none() && self.index.revision() == provisional.revision()
            {
                self.index.start_again();
            }
            self.finish_rebuild(true)
        });
        if let Err(Fault::Failed(_)) = rebuilt {
            (self.index, self.is_provisional) = (provisional, true);
        }
        rebuilt.and(Err(Fault::Stale))
    }

    fn save(&mut self, changes: Changes) -> Result<()> {
        let (mut index, is_maintenance) = (self.index.clone(), changes.is_maintenance);
        let change = changes.apply(&mut index, &self.host, &mut self.embeddings)?;
        let needs_scrub = self.send(&change)?;
        self.repaired += write::saved(&mut index, &change);
        self.index = index;
        // No caller is waiting for an erasure by maintenance, and storage will finish it later.
        if needs_scrub && !is_maintenance { self.scrub() } else { Ok(()) }
    }

    /// Succeeds if the change was applied. Returns whether an erasure that it asked for is in doubt.
    fn send(&self, change: &Change) -> Result<bool> {
        let mut doubt = None;
        for _ in 0..SENDS {
            match self.host.storage.commit(change) {
                Ok(()) => return Ok(false),
                Err(Failure::Conflict) if doubt.is_none() => return Err(Fault::Stale),
                Err(Failure::Conflict) => break,
                Err(Failure::Unavailable(cause)) => doubt = Some(cause),
            }
        }
        let cause = doubt.unwrap_or_default();
        match read_head(&*self.host.storage) {
            Ok((_, Some(head))) if head.log.contains(&change.next) => Ok(change.erase),
            Ok((revision, _)) if revision == change.expected => {
                Err(Failure::Unavailable(cause).into())
            }
            Ok((_, Some(head))) if head.log.contains(&change.expected) => Err(Fault::Stale),
            _ => Err(Fault::unavailable(format!(
                "storage failed: {cause}. The outcome is unknown: look before you write again"
            ))),
        }
    }

    /// Asks for erasure again, after a commit that applied but did not report success.
    fn scrub(&mut self) -> Result<()> {
        let mut failures = 0;
        let scrubbed = self.retry(|engine| {
            engine.catch_up()?;
            let changes = Changes { scrub: true, ..Changes::default() };
            let change =
                changes.apply(&mut engine.index.clone(), &engine.host, &mut engine.embeddings)?;
            match engine.host.storage.commit(&change) {
                Err(Failure::Unavailable(_)) if failures < SCRUBS => {
                    failures += 1;
                    Err(Fault::Stale)
                }
                outcome => Ok(outcome?),
            }
        });
        scrubbed.map_err(|fault| {
            Fault::unavailable(format!(
                "the memories are deleted, but the outcome of erasing their bytes is unknown ({}); forget them again",
                Error::from(fault).message
            ))
        })
    }
}
