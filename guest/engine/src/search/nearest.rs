//! The memories nearest in meaning, by the graph and an exact scan of what it does not cover.

use std::collections::HashSet;

use super::filter::{Best, Filter};
use crate::index::Place;
use crate::index::graph::Graph;
use crate::vector::Vector;

/// Up to `size` current places and as many others, each with its cosine.
pub fn nearest<'a>(
    query: &Vector,
    filter: &Filter<'a>,
    graph: Option<&Graph>,
    size: usize,
) -> Vec<(f32, Place<'a>)> {
    let index = filter.index;
    let mut best = Best::new(filter, size);
    let mut offer = |place: Place<'a>| best.offer(place, || query.best_dot(place.vectors()));

    let Some(graph) = graph else {
        index.places().for_each(|place| _ = offer(place));
        return best.finish().collect();
    };
    let mut seen = HashSet::new();
    let found = graph.nearest(query).into_iter().filter_map(|seq| index.place(seq));
    let survivors = found.filter(|&place| seen.insert(place.seq()) && offer(place)).count();
    if survivors < size / 2 {
        // The filter is narrow, or the neighbourhood is mostly history.
        return nearest(query, filter, None, size);
    }
    for layer in index.layers() {
        if !layer.is_sealed {
            layer
                .places()
                .filter(|place| !seen.contains(&place.seq()))
                .for_each(|place| _ = offer(place));
        } else if layer.segment.summary.last_slot >= graph.coverage.slots {
            layer
                .places()
                .filter(|place| !index.covers(place.row))
                .for_each(|place| _ = offer(place));
        }
    }
    best.finish().collect()
}
