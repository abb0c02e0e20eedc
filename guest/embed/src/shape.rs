//! How to run a model, beyond its weights. `models/manifest.json` has the values of the pinned ones.

use serde::Deserialize;

#[derive(Deserialize)]
pub struct Shape {
    pub pooling: Pooling,
    /// How many tokens the model reads at a time, not counting the opening and closing ones.
    pub window: usize,
    /// For an embedder: how many of them each window shares with the one before.
    #[serde(default)]
    pub overlap: usize,
    /// What the model expects before a query, and before any other text.
    #[serde(default)]
    pub query_prefix: String,
    #[serde(default)]
    pub text_prefix: String,
    /// For a reranker: its logit for a text that is plainly no answer is below this.
    #[serde(default)]
    pub no_answer: f32,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
    /// The state of the opening token.
    Cls,
}

/// The dimensions of an encoder of the BERT family.
#[derive(Deserialize)]
pub struct Architecture {
    pub layers: usize,
    pub heads: usize,
    /// The epsilon of its layer normalisation.
    pub epsilon: f32,
    /// The row of the position table that a text starts at.
    #[serde(default)]
    pub first_position: usize,
}
