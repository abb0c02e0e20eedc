use std::collections::BTreeSet;
use std::rc::Rc;

use memorandum_bindings::upkeep::{MaintainReply, MaintainRequest};

use super::Reply;
use crate::chain::end_by;
use crate::engine::Engine;
use crate::envelope;
use crate::fault::Result;
use crate::id::Id;
use crate::index::{self, Place, graph, keys};
use crate::record::Record;
use crate::transaction::Transaction;

/// What one call does of the work that waits.
const DUE_A_CALL: usize = 256;
const EMBEDDINGS_A_CALL: usize = 32;

impl Engine {
    pub fn maintain(&mut self, request: &MaintainRequest) -> Reply<MaintainReply> {
        let repaired = self.repaired;
        let discards = request.discard_damaged == Some(true);
        let verified =
            if discards || request.verify == Some(true) { self.retry(Self::verify)? } else { 0 };
        let discarded = if discards {
            self.transact(|transaction| Ok(transaction.discard_damaged()))?
        } else {
            0
        };
        let (mut erased, mut embedded) = (0, 0);
        self.retry(Self::catch_up)?;
        // Each round does a chore or more. The bound keeps an index that lies from making it endless.
        for _ in 0..=2 * self.index.places().count() {
            if !self.has_chores() {
                break;
            }
            let done = self.transact(|transaction| transaction.do_chores());
            self.embeddings = Default::default();
            let done = done?;
            (erased, embedded) = (erased + done.0, embedded + done.1);
        }
        let graph_rebuilt = request.quick != Some(true)
            && self.index.needs_graph(&self.tuning)
            && self.rebuild_graph()?;
        let dead_letter = self.index.head.set_aside.len() as u32;
        Ok(MaintainReply {
            erased,
            embedded,
            graph_rebuilt,
            verified,
            repaired: self.repaired - repaired,
            discarded,
            dead_letter,
        })
    }

    /// Other instances may write during the build. Its slots stay right, so it is published regardless.
    fn rebuild_graph(&mut self) -> Result<bool> {
        let epoch = self.index.head.epoch;
        let (coverage, pieces) = graph::build(&self.index, &self.tuning)?;
        let pieces: Rc<[_]> = pieces.into();
        self.transact(|transaction| {
            let head = &transaction.index.head;
            let fits = head.epoch == epoch && coverage.slots <= head.next_slot;
            transaction.changes.graph = fits.then(|| (coverage, pieces.clone()));
            Ok(fits)
        })
    }

    /// Reads everything afresh. Returns how many records there are.
    fn verify(&mut self) -> Result<u32> {
        self.unload();
        self.load_graph()?;
        let (mut count, mut intact, mut damaged, mut agrees) =
            (0, BTreeSet::new(), BTreeSet::new(), true);
        let index = &self.index;
        index::scan(&*self.host.storage, keys::RECORDS, None, |revision, entry| {
            let Some(seq) = keys::seq_of_record(&entry.key) else { return Ok(true) };
            count += 1;
            if Record::decode(&entry.key, &entry.value)?.is_none() {
                damaged.insert(seq);
                return Ok(true);
            }
            intact.insert(seq);
            // A record that another writer has changed meanwhile is no sign of damage.
            agrees &= revision != index.revision
                || (!index.is_set_aside(seq)
                    && index
                        .place(seq)
                        .is_some_and(|p| p.row.checksum == envelope::checksum(&entry.value)));
            Ok(true)
        })?;
        if !agrees {
            self.index.rebuild(&self.host, &self.tuning)?;
        }
        // Reading a record sets it aside if it is damaged or missing.
        let suspects: Vec<_> =
            self.index.places().map(Place::seq).filter(|seq| !intact.contains(seq)).collect();
        self.transact(|transaction| {
            transaction.changes.repairs = transaction.index.repairs > 0;
            let present =
                suspects.iter().copied().filter(|&seq| transaction.index.place(seq).is_some());
            transaction.records(present.chain(damaged.iter().copied()).collect::<Vec<_>>())
        })?;
        Ok(count)
    }
}

impl Transaction<'_> {
    /// A bounded share of erasing, settling and embedding. Returns how many it erased and embedded.
    pub(crate) fn do_chores(&mut self) -> Result<(u32, u32)> {
        let (index, now) = (self.index, self.now);
        self.changes.repairs = index.repairs > 0;
        let mut erased = 0;
        for place in index.due(now).take(DUE_A_CALL) {
            if !place.row.life().is_kept(now) {
                self.erase(place.seq(), Id(place.row.id))?;
                erased += 1;
            } else if let Some(mut record) = self.record(place.seq())? {
                end_by(&mut record.life, None, now);
                self.put(record);
            }
        }
        let records = self.records(index.unembedded().take(EMBEDDINGS_A_CALL).map(Place::seq))?;
        let embedded = records.len() as u32;
        records.into_iter().for_each(|record| self.put(record));
        Ok((erased, embedded))
    }

    /// Their ids are not marked as forgotten, so an export can still restore them.
    fn discard_damaged(&mut self) -> u32 {
        let damaged = &self.index.head.set_aside;
        damaged.iter().for_each(|&seq| self.delete(seq));
        damaged.len() as u32
    }
}
