//! Updating the lists: a new code joins the nearest list, a full list splits, and a nearly empty
//! one is dissolved.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use super::atlas::Atlas;
use super::chart::Chart;
use super::codes::Codes;
use super::graph::Graph;
use crate::fault::{Fault, Result};
use crate::index::pages::Pages;
use crate::keys::{Part, Seq};
use crate::tuning::Tuning;
use crate::vector::Vector;

/// Records, each with a list that holds a code of it.
pub type Memberships = BTreeSet<(Seq, u64)>;

/// Takes out the codes that are `gone`, and puts in those of `new`. Returns the memberships of the
/// lists that it changed, before and after.
pub fn update(
    pages: &mut Pages,
    atlas: &mut Atlas,
    gone: &Memberships,
    mut new: Vec<(Seq, Vector)>,
    tuning: &Tuning,
) -> Result<(Memberships, Memberships)> {
    if let (0, Some((_, vector))) = (atlas.dimensions, new.first()) {
        atlas.dimensions = vector.values().len().try_into().unwrap_or(u16::MAX);
    }
    let charts = atlas.charts.iter().copied().zip(atlas.charts(pages)?);
    let charts = charts.map(|(page, chart)| Sheet { page, chart, is_changed: false }).collect();
    let (lists, before) = Default::default();
    let dimensions = atlas.dimensions.into();
    let mut update = Update { pages, tuning, dimensions, charts, lists, before };
    update.take_out(gone, &mut new)?;
    update.put_in(new)?;
    update.finish(atlas)
}

struct Sheet {
    page: u64,
    chart: Rc<Chart>,
    is_changed: bool,
}

impl Sheet {
    fn change(&mut self) -> &mut Chart {
        self.is_changed = true;
        Rc::make_mut(&mut self.chart)
    }
}

struct Update<'a> {
    pages: &'a mut Pages,
    tuning: &'a Tuning,
    dimensions: usize,
    charts: Vec<Sheet>,
    /// The lists that this update changes, by page.
    lists: BTreeMap<u64, Codes>,
    before: Memberships,
}

impl Update<'_> {
    fn load(&mut self, lists: impl Iterator<Item = u64>) -> Result<()> {
        let lists: BTreeSet<u64> = lists.filter(|list| !self.lists.contains_key(list)).collect();
        let read = self.pages.read::<Codes>(lists.iter().copied().map(Part::Page))?;
        for (list, codes) in lists.into_iter().zip(read) {
            self.before.extend(codes.seqs().map(|seq| (seq, list)));
            self.lists.insert(list, Rc::unwrap_or_clone(codes));
        }
        Ok(())
    }

    /// The chart that has the list, to be changed, and the list's position there.
    fn chart_of(&mut self, list: u64) -> Result<(&mut Chart, usize)> {
        let found = self.charts.iter_mut().find_map(|sheet| {
            let at = sheet.chart.lists.iter().position(|&other| other == list)?;
            Some((sheet.change(), at))
        });
        found.ok_or(Fault::Damaged)
    }

    fn count(&self) -> usize {
        self.charts.iter().map(|sheet| sheet.chart.lists.len()).sum()
    }

    /// Removes the codes that are `gone`. A list that becomes too small is dissolved, and its
    /// remaining codes are added to `homeless`.
    fn take_out(&mut self, gone: &Memberships, homeless: &mut Vec<(Seq, Vector)>) -> Result<()> {
        self.load(gone.iter().map(|&(_, list)| list))?;
        for (list, codes) in std::mem::take(&mut self.lists) {
            let (codes, dimensions) =
                (codes.without(|seq| gone.contains(&(seq, list))), self.dimensions);
            let least = if self.count() > 1 { self.tuning.list_codes / 8 } else { 0 };
            let (chart, at) = self.chart_of(list)?;
            if codes.len() > least {
                chart.centroids[at] = codes.centroid(dimensions);
                self.lists.insert(list, codes);
            } else {
                chart.lists.remove(at);
                chart.centroids.remove(at);
                chart.covered = 0;
                homeless.extend(codes.vectors(dimensions));
                self.pages.delete(Part::Page(list));
            }
        }
        Ok(())
    }

    fn nearest(&self, vector: &Vector) -> Option<u64> {
        let all = self.charts.iter().flat_map(|Sheet { chart, .. }| {
            chart.compare(vector, 0).map(|(cosine, at)| (cosine, chart.lists[at]))
        });
        all.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, list)| list)
    }

    fn put_in(&mut self, new: Vec<(Seq, Vector)>) -> Result<()> {
        let homes: Option<Vec<u64>> = new.iter().map(|(_, vector)| self.nearest(vector)).collect();
        let Some(homes) = homes else { return self.start_with(&new) };
        self.load(homes.iter().copied())?;
        for (list, (seq, vector)) in homes.into_iter().zip(&new) {
            self.lists.entry(list).or_default().push(*seq, vector);
        }
        self.split_full_lists()
    }

    fn start_with(&mut self, new: &[(Seq, Vector)]) -> Result<()> {
        let (mut codes, list) = (Codes::default(), self.pages.allocate());
        new.iter().for_each(|(seq, vector)| codes.push(*seq, vector));
        let centroids = vec![codes.centroid(self.dimensions)];
        let chart = Rc::new(Chart { lists: vec![list], centroids, ..Chart::default() });
        self.charts.push(Sheet { page: self.pages.allocate(), chart, is_changed: true });
        self.lists.insert(list, codes);
        self.split_full_lists()
    }

    fn split_full_lists(&mut self) -> Result<()> {
        let mut waiting: Vec<u64> = self.lists.keys().copied().collect();
        while let Some(list) = waiting.pop() {
            if self.lists[&list].len() <= self.tuning.list_codes {
                continue;
            }
            let halves = self.lists[&list].halves(self.dimensions);
            let [own, other] = halves.each_ref().map(|half| half.centroid(self.dimensions));
            let sibling = self.pages.allocate();
            let (chart, at) = self.chart_of(list)?;
            chart.centroids[at] = own;
            chart.centroids.push(other);
            chart.lists.push(sibling);
            self.lists.extend([list, sibling].into_iter().zip(halves));
            waiting.extend([list, sibling]);
        }
        Ok(())
    }

    fn finish(mut self, atlas: &mut Atlas) -> Result<(Memberships, Memberships)> {
        (atlas.lists, atlas.charts) = (self.count(), Vec::new());
        while let Some(mut sheet) = self.charts.pop() {
            if sheet.chart.lists.len() > self.tuning.chart_lists {
                let chart = sheet.change();
                let half = chart.lists.len() / 2;
                let (lists, centroids) =
                    (chart.lists.split_off(half), chart.centroids.split_off(half));
                chart.covered = 0;
                let chart = Rc::new(Chart { lists, centroids, ..Chart::default() });
                self.charts.extend([
                    sheet,
                    Sheet { page: self.pages.allocate(), chart, is_changed: true },
                ]);
                continue;
            }
            if sheet.is_changed {
                self.renew_graph(sheet.change(), atlas.has_graph(self.tuning))?;
                self.pages.put(Part::Page(sheet.page), sheet.chart.clone());
            }
            match sheet.chart.lists.is_empty() {
                true => self.pages.delete(Part::Page(sheet.page)),
                false => atlas.charts.insert(0, sheet.page),
            }
        }
        let mut after = Memberships::new();
        for (list, codes) in self.lists {
            after.extend(codes.seqs().map(|seq| (seq, list)));
            self.pages.put(Part::Page(list), Rc::new(codes));
        }
        Ok((self.before, after))
    }

    /// instant-distance cannot add a point, so the graph is rebuilt once it lacks a fifth of the
    /// centroids.
    fn renew_graph(&mut self, chart: &mut Chart, is_wanted: bool) -> Result<()> {
        let all = chart.lists.len();
        if is_wanted && all > 0 && chart.covered.saturating_mul(5) > all * 4 {
            return Ok(());
        }
        chart.covered = 0;
        chart.graph.take().into_iter().for_each(|page| self.pages.delete(Part::Page(page)));
        if is_wanted && all > 0 {
            let page = self.pages.allocate();
            let graph = Graph::build(&chart.centroids, self.tuning.probes)?;
            self.pages.put(Part::Page(page), Rc::new(graph));
            (chart.graph, chart.covered) = (Some(page), all);
        }
        Ok(())
    }
}
