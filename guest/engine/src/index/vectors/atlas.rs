//! One model's lists, and finding those that are near a query.

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::chart::Chart;
use super::codes::Codes;
use super::graph::Graph;
use crate::fault::{Fault, Result};
use crate::index::pages::Pages;
use crate::keys::{Part, Seq};
use crate::tuning::Tuning;
use crate::vector::Vector;

/// What the head says of a model.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Atlas {
    /// The name that the model was added under. It is empty for a built-in model.
    pub name: String,
    /// Set while the model is being removed. Records from this position on may still have its
    /// vectors.
    pub leaving: Option<Seq>,
    /// The length of the model's vectors, or 0 until the first is stored.
    pub dimensions: u16,
    /// The page of each chart.
    pub charts: Vec<u64>,
    pub lists: usize,
    /// The model has embedded every record before this position. A host that has it continues from
    /// here.
    pub complete_below: Seq,
}

impl Atlas {
    /// For an index that is to be built from the start.
    pub fn emptied(&self) -> Self {
        Self { name: self.name.clone(), leaving: self.leaving.map(|_| 0), ..Self::default() }
    }

    /// Whether there are enough lists to need a graph. With fewer, a search reads them all.
    pub fn has_graph(&self, tuning: &Tuning) -> bool {
        self.lists > tuning.probes
    }

    pub(super) fn charts(&self, pages: &Pages) -> Result<Vec<Rc<Chart>>> {
        let charts = pages.read::<Chart>(self.charts.iter().copied().map(Part::Page))?;
        let is_sound = charts.iter().all(|chart| chart.lists.len() == chart.centroids.len());
        is_sound.then_some(charts).ok_or(Fault::Damaged)
    }

    fn graphs(charts: &[Rc<Chart>], pages: &Pages) -> Result<Vec<Rc<Graph>>> {
        pages.read(charts.iter().filter_map(|chart| chart.graph).map(Part::Page))
    }

    /// The pages of all the model's lists. The charts and graphs are read too, so that damage to
    /// them is found.
    pub fn all_lists(&self, pages: &Pages) -> Result<Vec<u64>> {
        let charts = self.charts(pages)?;
        Self::graphs(&charts, pages)?;
        Ok(charts.iter().flat_map(|chart| chart.lists.clone()).collect())
    }

    /// The `count` lists whose centroids are nearest.
    pub fn nearest(
        &self,
        pages: &Pages,
        query: &Vector,
        count: usize,
        tuning: &Tuning,
    ) -> Result<Vec<Rc<Codes>>> {
        let charts = self.charts(pages)?;
        // A search of the graph returns at most `probes` lists.
        let by_graph = count <= tuning.probes && self.has_graph(tuning);
        let mut graphs = Self::graphs(if by_graph { &charts } else { &[] }, pages)?.into_iter();
        let mut near = Vec::new();
        for chart in &charts {
            let (found, covered) = match chart.graph.and_then(|_| graphs.next()) {
                Some(graph) => (graph.nearest(query, &chart.centroids), chart.covered),
                None => (Vec::new(), 0),
            };
            let found = found.into_iter().chain(chart.compare(query, covered));
            near.extend(found.filter_map(|(cosine, at)| Some((cosine, *chart.lists.get(at)?))));
        }
        near.sort_by(|a, b| b.0.total_cmp(&a.0));
        pages.read(near.into_iter().take(count).map(|(_, list)| Part::Page(list)))
    }
}
