//! The layers of a BERT encoder, over row-major `[tokens, width]` states.

use serde::{Deserialize, Serialize};
use tract_onnx::tract_core::internal::{TractErrorContext, TractResult};

use crate::weights::{Precision, Span, Weights};
use memorandum_kernels::Panels;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Layer {
    Embeddings {
        words: Matrix,
        positions: Span,
        types: Span,
    },
    Linear(Linear),
    /// Its input has each token's query, key and value side by side.
    Attention {
        heads: usize,
        width: usize,
    },
    Normalise {
        gain: Span,
        bias: Span,
        epsilon: Span,
    },
    Gelu,
    /// Adds the output of the latest normalisation, which is its second input.
    Residual,
}

/// One row for each token of the vocabulary, or for each output of a linear layer.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Matrix {
    pub width: usize,
    pub precision: Precision,
    pub values: Span,
    /// One for each row of bytes.
    pub scales: Span,
}

impl Matrix {
    /// One row as floats. The matrix must be unpacked, as the vocabulary's is.
    pub fn row(&self, weights: Weights, index: usize) -> TractResult<Vec<f32>> {
        if self.precision == Precision::Float {
            return Ok(row(weights.get(self.values)?, self.width, index)?.to_vec());
        }
        let scale = row(weights.get::<f32>(self.scales)?, 1, index)?[0];
        let values = row(weights.get::<i8>(self.values)?, self.width, index)?;
        Ok(values.iter().map(|&value| f32::from(value) * scale).collect())
    }
}

pub fn row<T>(values: &[T], width: usize, index: usize) -> TractResult<&[T]> {
    values.chunks_exact(width).nth(index).context("a token or position that the model lacks")
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Linear {
    pub matrix: Matrix,
    pub outputs: usize,
    pub bias: Span,
}

impl Linear {
    pub fn apply(&self, weights: Weights, input: &[f32]) -> TractResult<Vec<f32>> {
        let Matrix { width, precision, values, scales } = self.matrix;
        let (scales, bias): (&[f32], &[f32]) = (weights.get(scales)?, weights.get(self.bias)?);
        Ok(match precision {
            Precision::Lent => (weights.products)(input, width, weights.get(values)?, scales, bias),
            Precision::Int8 => {
                let mut output = vec![0.0; input.len() / width * bias.len()];
                Panels { width, values: weights.get(values)?, scales, bias }
                    .multiply(input, &mut output);
                output
            }
            Precision::Float => {
                let rows = weights.get::<f32>(values)?.chunks_exact(width).zip(bias);
                let dot = |x: &[f32], row| x.iter().zip(row).map(|(x, w)| x * w).sum::<f32>();
                let outputs = |x| rows.clone().map(move |(row, bias)| bias + dot(x, row));
                input.chunks_exact(width).flat_map(outputs).collect()
            }
        })
    }
}
