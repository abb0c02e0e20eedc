//! An instant-distance graph over the centroids of a chart.
//!
//! Its points are only numbers. The vectors stay in the chart, where an erasure can change one
//! without building the graph again.

use instant_distance::{Builder, Hnsw, Search};
use serde::de::Error as _;
use serde::{Deserialize, Deserializer, Serialize};

use crate::fault::{Fault, Result};
use crate::index::cache::Weighed;
use crate::vector::Vector;

const EF_CONSTRUCTION: usize = 24;

/// A search only ever asks the query for distances, so stored points need know only their number.
#[derive(Clone, Serialize, Deserialize)]
struct Point<'a> {
    number: u32,
    /// The point's own vector, and the vectors of all points.
    #[serde(skip)]
    vectors: Option<(&'a Vector, &'a [Vector])>,
}

impl instant_distance::Point for Point<'_> {
    fn distance(&self, other: &Self) -> f32 {
        let dot = |(own, all): (&Vector, &[Vector])| Some(own.dot(all.get(other.number as usize)?));
        self.vectors.and_then(dot).map_or(f32::INFINITY, |similarity| 1.0 - similarity)
    }
}

#[derive(Serialize)]
pub struct Graph {
    #[serde(with = "serde_bytes")]
    bytes: Vec<u8>,
    #[serde(skip)]
    hnsw: Hnsw<Point<'static>>,
}

impl Graph {
    /// A search of the graph will return up to `breadth` points.
    pub fn build(vectors: &[Vector], breadth: usize) -> Result<Self> {
        let point = |(number, own)| Point { number, vectors: Some((own, vectors)) };
        let builder =
            Builder::default().seed(0).ef_construction(EF_CONSTRUCTION).ef_search(breadth);
        let (hnsw, _) = builder.build_hnsw((0..).zip(vectors).map(point).collect());
        let bytes = postcard::to_stdvec(&hnsw).map_err(Fault::internal)?;
        Self::parse(bytes).ok_or_else(|| Fault::internal("a new graph cannot be read back"))
    }

    /// instant-distance trusts its links, so they are checked first.
    fn parse(bytes: Vec<u8>) -> Option<Self> {
        type Links = [u32; 32];
        type Layout = (usize, Vec<u32>, Vec<[Links; 2]>, Vec<Vec<Links>>);
        let (_breadth, points, bottom, upper): Layout = postcard::from_bytes(&bytes).ok()?;
        let stay_below = |links: &[Links], end: usize| {
            links.as_flattened().iter().all(|&link| link == u32::MAX || (link as usize) < end)
        };
        let sizes = std::iter::once(bottom.len()).chain(upper.iter().map(Vec::len));
        let is_sound = bottom.len() == points.len()
            && sizes.is_sorted_by(|below, above| below >= above && *above > 0)
            && stay_below(bottom.as_flattened(), bottom.len())
            && upper.iter().all(|layer| stay_below(layer, layer.len()));
        let hnsw = postcard::from_bytes(&bytes).ok().filter(|_| is_sound)?;
        Some(Self { bytes, hnsw })
    }

    /// The positions of the nearest vectors, with their cosines.
    pub fn nearest(&self, query: &Vector, vectors: &[Vector]) -> Vec<(f32, usize)> {
        let (hnsw, mut search): (&Hnsw<Point>, _) = (&self.hnsw, Search::default());
        let found = hnsw.search(&Point { number: 0, vectors: Some((query, vectors)) }, &mut search);
        found.map(|item| (1.0 - item.distance, item.point.number as usize)).collect()
    }
}

impl<'de> Deserialize<'de> for Graph {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(serde_bytes::deserialize(deserializer)?)
            .ok_or_else(|| D::Error::custom("the graph's links lead nowhere"))
    }
}

impl Weighed for Graph {
    fn weight(&self) -> usize {
        3 * self.bytes.len()
    }
}
