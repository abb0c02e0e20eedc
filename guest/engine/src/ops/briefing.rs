use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

use memorandum_bindings::briefing::{
    ContextReply, ContextRequest, Group, OverviewReply, OverviewRequest,
};
use memorandum_bindings::memories::Order;

use super::Reply;
use crate::engine::Engine;
use crate::fault::{Fault, Result};
use crate::index::{Flag, Place, Row};
use crate::input;
use crate::record::Record;
use crate::search::{Filter, Floor, Reach, Search};
use crate::transaction::Transaction;

const GROUPS: usize = 100;
const RECENT_KEYS: usize = 5;
const DEFAULT_BUDGET: u32 = 500;
const CONTEXT_MEMORIES: usize = 100;

impl Engine {
    pub fn overview(&mut self, request: &OverviewRequest) -> Reply<OverviewReply> {
        self.call(|transaction| {
            let reach = Reach::new(&request.within)?;
            let places = newest_current(Filter::new(transaction.index, transaction.view(), reach));
            Ok(OverviewReply {
                current: places.len() as u32,
                scopes: transaction.groups(
                    &places,
                    |row| row.scope.get(),
                    |record| record.scope.unwrap_or_default(),
                )?,
                categories: transaction.groups(
                    &places,
                    |row| row.category.get(),
                    |record| record.category,
                )?,
            })
        })
    }

    pub fn context(&mut self, request: &ContextRequest) -> Reply<ContextReply> {
        self.search(|transaction| transaction.context(request))
    }
}

fn newest_current(mut filter: Filter) -> Vec<Place> {
    filter.current_only = true;
    let mut places: Vec<Place> =
        filter.index.places().filter(|&place| filter.admits(place).is_some()).collect();
    places.sort_by_cached_key(|place| Reverse((place.row.life().recorded_at, place.seq())));
    places
}

impl Transaction<'_> {
    fn groups(
        &mut self,
        newest: &[Place],
        group_of: fn(&Row) -> u64,
        name_of: fn(Record) -> String,
    ) -> Result<Vec<Group>> {
        let mut members = BTreeMap::<u64, Vec<Place>>::new();
        newest
            .iter()
            .for_each(|&place| members.entry(group_of(place.row)).or_default().push(place));
        let mut largest: Vec<Vec<Place>> = members.into_values().collect();
        largest.sort_by_key(|members| Reverse(members.len()));

        let mut groups = Vec::new();
        for members in largest.into_iter().take(GROUPS) {
            let keyed =
                members.iter().filter(|place| place.row.key != 0 && !place.row.is(Flag::Sensitive));
            let keyed = self.records(keyed.take(RECENT_KEYS).map(|place| place.seq()))?;
            groups.extend(self.record(members[0].seq())?.map(|record| Group {
                name: name_of(record),
                count: members.len() as u32,
                recent_keys: keyed.into_iter().filter_map(|record| record.key).collect(),
            }));
        }
        groups.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(groups)
    }

    fn context(&mut self, request: &ContextRequest) -> Result<ContextReply> {
        let reach = Reach::new(&request.within)?;
        let budget = request.budget.unwrap_or(DEFAULT_BUDGET);
        if budget == 0 {
            return Err(Fault::invalid("`budget` must be at least 1 token"));
        }
        let filter = Filter::new(self.index, self.view(), reach)
            .labelled(&request.category, &request.tags)?;
        let mut places = match request.query.as_deref().filter(|query| !query.trim().is_empty()) {
            Some(query) => {
                let search = Search::new(
                    input::query("query", query)?,
                    &filter,
                    CONTEXT_MEMORIES,
                    Order::CurrentFirst,
                );
                let hits = self
                    .rank(&Search { current_only: true, floor: Floor::Unasked, ..search })?
                    .hits;
                hits.into_iter().map(|hit| hit.place).collect()
            }
            None => {
                let mut places = newest_current(filter);
                places.sort_by_key(|place| (!reach.owns(place.row), place.row.key == 0));
                places
            }
        };
        // A scope's own holder of a key comes first, and hides the one for everywhere.
        let mut keys = HashSet::new();
        places
            .retain(|place| place.row.key == 0 || !reach.is_scoped() || keys.insert(place.row.key));
        let shown =
            places.iter().filter(|place| !place.row.is(Flag::Sensitive)).take(CONTEXT_MEMORIES);

        let mut reply = ContextReply { memories: Vec::new(), tokens: 0 };
        for record in self.records(shown.map(|place| place.seq()))? {
            let cost = tokens(&record);
            if cost <= budget - reply.tokens {
                reply.tokens += cost;
                reply.memories.push(record.show(self.view()));
            }
        }
        Ok(reply)
    }
}

/// Clients' tokenisers differ: about four ASCII characters or one other make a token, and a few frame a line.
fn tokens(record: &Record) -> u32 {
    let chars = record.text.chars().chain(record.key.iter().flat_map(|key| key.chars()));
    chars.map(|c| if c.is_ascii() { 1 } else { 4 }).sum::<u32>().div_ceil(4) + 8
}
