use memorandum_bindings::types::Status;
use memorandum_bindings::upkeep::{Counts, HealthReply};

use super::Reply;
use crate::engine::Engine;
use crate::transaction::Transaction;

impl Engine {
    pub fn health(&mut self) -> Reply<HealthReply> {
        self.call(|transaction| Ok(transaction.health()))
    }
}

impl Transaction<'_> {
    fn health(&self) -> HealthReply {
        let index = self.index;
        let mut counts = Counts { current: 0, superseded: 0, expired: 0, not_yet_valid: 0 };
        let (mut oldest, mut newest, mut covered, mut uncovered) = (None, None, 0, 0);
        for place in index.places().filter(|place| !index.is_set_aside(place.seq())) {
            let life = place.row.life();
            if !life.is_kept(self.now) {
                continue;
            }
            *match life.status(self.view()) {
                Status::Current => &mut counts.current,
                Status::Superseded => &mut counts.superseded,
                Status::Expired => &mut counts.expired,
                Status::NotYetValid => &mut counts.not_yet_valid,
            } += 1;
            oldest = Some(life.recorded_at.min(oldest.unwrap_or(life.recorded_at)));
            newest = newest.max(Some(life.recorded_at));
            covered += u32::from(index.covers(place.row));
            uncovered += u32::from(place.row.vectors > 0 && !index.covers(place.row));
        }
        let for_graph = if index.needs_graph(self.tuning) { covered + uncovered } else { 0 };
        HealthReply {
            version: env!("CARGO_PKG_VERSION").into(),
            model: index.head.model.clone(),
            reranker: self.host.model.can_rerank(),
            counts,
            oldest: oldest.map(|at| at.to_string()),
            newest: newest.map(|at| at.to_string()),
            graph_covers: covered,
            queued: index.unembedded().count() as u32 + for_graph,
            dead_letter: index.head.set_aside.len() as u32,
        }
    }
}
