//! Prepared layers, as a graph that tract runs.

use serde::{Deserialize, Serialize};
use tract_onnx::tract_core::internal::*;

use crate::layer::{Layer, Linear};
use crate::operator::{Operator, values};
use crate::weights::{Products, Weights};

pub trait Encode {
    /// A row for each token, or just one if the model does its own pooling.
    fn states(&self, ids: &[i64]) -> TractResult<States>;
}

pub struct States {
    pub rows: usize,
    pub values: Vec<f32>,
}

/// What follows the weights in a prepared model.
#[derive(Serialize, Deserialize)]
pub struct Blueprint {
    /// Each takes the output of the one before.
    pub layers: Vec<Layer>,
    /// A cross-encoder's pooler and classifier.
    pub head: Option<[Linear; 2]>,
}

pub struct Encoder {
    plan: Arc<TypedSimplePlan>,
    weights: Weights,
    head: Option<[Linear; 2]>,
}

impl Encoder {
    pub fn load(prepared: &'static [u8], products: Products) -> TractResult<Self> {
        let (weights, trailer) =
            Weights::open(prepared, products).context("the model is cut short")?;
        let Blueprint { layers, head } = postcard::from_bytes(trailer)?;

        let mut model = TypedModel::default();
        let tokens = i64::fact([model.sym("tokens")]);
        let mut last =
            tvec![model.add_source("ids", tokens.clone())?, model.add_source("types", tokens)?];
        let mut normalised = last[0];
        for (number, layer) in layers.into_iter().enumerate() {
            if layer == Layer::Residual {
                last.push(normalised);
            }
            let normalises = matches!(layer, Layer::Normalise { .. });
            last = model.wire_node(number.to_string(), Operator { layer, weights }, &last)?;
            normalised = if normalises { last[0] } else { normalised };
        }
        model.select_output_outlets(&last)?;
        Ok(Self { plan: SimplePlan::new(model)?, weights, head })
    }

    /// The last hidden state of each token. Those from `second` on belong to a pair's second text.
    fn run(&self, ids: &[i64], second: usize) -> TractResult<Vec<f32>> {
        let types: Vec<i64> = (0..ids.len()).map(|at| i64::from(at >= second)).collect();
        let outputs = self.plan.run(tvec!(tensor1(ids).into(), tensor1(&types).into()))?;
        Ok(values(&outputs[0])?.to_vec())
    }

    pub fn classify(&self, ids: &[i64], second: usize) -> TractResult<f32> {
        let [pooler, classifier] = self.head.as_ref().context("not a cross-encoder")?;
        let states = self.run(ids, second)?;
        let mut pooled = pooler.apply(self.weights, &states[..pooler.matrix.width])?;
        pooled.iter_mut().for_each(|x| *x = x.tanh());
        Ok(classifier.apply(self.weights, &pooled)?[0])
    }
}

impl Encode for Encoder {
    fn states(&self, ids: &[i64]) -> TractResult<States> {
        Ok(States { rows: ids.len(), values: self.run(ids, ids.len())? })
    }
}
