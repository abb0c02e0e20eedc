//! A [`Layer`] as an operator in tract's graph.

use tract_onnx::tract_core::internal::*;

use crate::layer::{Layer, row};
use crate::weights::Weights;
use memorandum_kernels as kernels;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Operator {
    pub layer: Layer,
    pub weights: Weights,
}

impl Operator {
    /// The width of the output, if it is not that of the input.
    fn width(&self) -> Option<usize> {
        match &self.layer {
            Layer::Embeddings { words, .. } => Some(words.width),
            Layer::Linear(linear) => Some(linear.outputs),
            Layer::Attention { width, .. } => Some(*width),
            _ => None,
        }
    }
}

pub fn values<T: Datum>(tensor: &Tensor) -> TractResult<&[T]> {
    tensor.try_as_plain_ram()?.as_slice()
}

impl EvalOp for Operator {
    op_out_of_plan!();

    fn eval(&self, _: &EvalContext, mut inputs: TVec<TValue>) -> TractResult<TVec<TValue>> {
        let (weights, tokens) = (self.weights, inputs[0].shape()[0]);
        // The layers that keep the width work in place on their first input.
        let mut output = match (&self.layer, self.width()) {
            (Layer::Linear(linear), Some(width)) => {
                Tensor::from_shape(&[tokens, width], &linear.apply(weights, values(&inputs[0])?)?)?
            }
            (_, Some(width)) => Tensor::zero::<f32>(&[tokens, width])?,
            (_, None) => inputs.remove(0).into_tensor(),
        };
        let width = output.shape()[1];
        let mut view = output.try_as_plain_ram_mut()?;
        let states = view.as_slice_mut::<f32>()?;
        match &self.layer {
            Layer::Embeddings { words, positions, types } => {
                let tokens = values::<i64>(&inputs[0])?.iter().zip(values::<i64>(&inputs[1])?);
                for (at, (state, (&id, &kind))) in states.chunks_mut(width).zip(tokens).enumerate()
                {
                    let word = words.row(weights, id as usize)?;
                    let position: &[f32] = row(weights.get(*positions)?, width, at)?;
                    let kind: &[f32] = row(weights.get(*types)?, width, kind as usize)?;
                    for (i, state) in state.iter_mut().enumerate() {
                        *state = word[i] + kind[i] + position[i];
                    }
                }
            }
            Layer::Linear(_) => {}
            Layer::Attention { heads, .. } => {
                kernels::attend(values(&inputs[0])?, states, width, *heads);
            }
            Layer::Normalise { gain, bias, epsilon } => {
                let epsilon = row(weights.get(*epsilon)?, 1, 0)?[0];
                kernels::normalise(states, weights.get(*gain)?, weights.get(*bias)?, epsilon);
            }
            Layer::Gelu => kernels::gelu(states),
            // tract's own addition is compiled for size, and would be slower.
            Layer::Residual => {
                let earlier = values::<f32>(&inputs[0])?;
                states.iter_mut().zip(earlier).for_each(|(state, earlier)| *state += earlier);
            }
        }
        Ok(tvec!(output.into_tvalue()))
    }
}

impl Op for Operator {
    fn name(&self) -> StaticName {
        "MemorandumLayer".into()
    }

    op_as_typed_op!();
}

impl TypedOp for Operator {
    fn output_facts(&self, inputs: &[&TypedFact]) -> TractResult<TVec<TypedFact>> {
        let shape = &inputs[0].shape;
        let width = self.width().map_or_else(|| shape[1].clone(), TDim::from);
        Ok(tvec!(f32::fact([shape[0].clone(), width])))
    }

    as_op!();
}
