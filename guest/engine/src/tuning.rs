//! The sizes and weights that the engine works with.

/// The defaults are the product's. Tests shrink the sizes, and the evaluation zeroes weights.
#[derive(Clone)]
pub struct Tuning {
    /// The most that a node of the tree holds.
    pub leaf_items: usize,
    pub branch_children: usize,
    /// A list splits when it has more codes than this, and a chart when it has more lists.
    pub list_codes: usize,
    pub chart_lists: usize,
    /// How many lists a search reads, unless a filter calls for more.
    pub probes: usize,
    /// For each memory that a search wants, how many of the nearest codes are scored by their vectors.
    pub rescored: usize,
    /// If a query has only common keywords, each gathers from this many of its newest memories.
    pub postings: usize,
    /// About how many records a rebuild indexes in one commit.
    pub rebuild_step: usize,
    /// The size of an instance's cache of index values.
    pub cache_bytes: usize,
    pub weights: Weights,
}

impl Default for Tuning {
    fn default() -> Self {
        Self {
            leaf_items: 256,
            branch_children: 128,
            list_codes: 256,
            chart_lists: 512,
            probes: 80,
            rescored: 3,
            postings: 20_000,
            rebuild_step: 1024,
            cache_bytes: 24 << 20,
            weights: Weights::default(),
        }
    }
}

/// How much each signal adds to a score. Meaning weighs 1.
#[derive(Clone)]
pub struct Weights {
    pub keywords: f32,
    /// Weight of a memory's similarity to the top hits. Its similarity to the query weighs 1.
    pub feedback: f32,
    pub nearby_keywords: f32,
    pub neighbour: f32,
    pub answer: f32,
    pub subject: f32,
    pub date: f32,
    pub tells_when: f32,
    pub question: f32,
    pub reranker: f32,
    pub reranked_neighbour: f32,
    pub mutes_common_words: bool,
}

impl Default for Weights {
    fn default() -> Self {
        Self {
            keywords: 0.5,
            feedback: 0.5,
            nearby_keywords: 0.25,
            neighbour: 0.3,
            answer: 0.3,
            subject: 0.15,
            date: 0.4,
            tells_when: 0.2,
            question: -0.1,
            reranker: 0.05,
            reranked_neighbour: 0.5,
            mutes_common_words: true,
        }
    }
}
