//! Any encoder in ONNX, run by tract as it is. This needs all of tract's operators, so only the
//! guest that set-up uses for such a model refers to it.

use tract_onnx::prelude::*;
use tract_onnx::tract_core::internal::{TractErrorContext, bail};

use crate::encoder::{Encode, States};
use crate::operator::values;

/// What an input holds for the token with this position and id.
type Fill = fn(usize, i64) -> i64;

pub struct PlainEncoder {
    plan: Arc<TypedSimplePlan>,
    inputs: Vec<(Fill, DatumType)>,
}

impl PlainEncoder {
    pub fn load(onnx: &[u8]) -> TractResult<Self> {
        let loader = tract_onnx::onnx().with_ignore_output_shapes(true);
        let mut model =
            loader.model_for_read(&mut &*onnx).context("it is not ONNX that tract reads")?;
        let (tokens, mut inputs) = (model.sym("memorandum_tokens"), Vec::new());
        for (at, input) in model.input_outlets()?.to_vec().into_iter().enumerate() {
            let fill: Fill = match &*model.node(input.node).name {
                "input_ids" => |_, id| id,
                "attention_mask" => |_, _| 1,
                "token_type_ids" => |_, _| 0,
                "position_ids" => |at, _| at as i64,
                other => bail!("it has an input, {other}, that a text encoder does not have"),
            };
            let kind = model.input_fact(at)?.datum_type().unwrap_or(DatumType::I64);
            model.set_input_fact(at, kind.fact([TDim::from(1), tokens.clone().into()]).into())?;
            inputs.push((fill, kind));
        }
        let first = *model.output_outlets()?.first().context("it has no output")?;
        model.select_output_outlets(&[first])?;
        let model = model.into_optimized().context("tract cannot run its graph")?;
        Ok(Self { plan: TypedSimplePlan::new(model)?, inputs })
    }
}

impl Encode for PlainEncoder {
    fn states(&self, ids: &[i64]) -> TractResult<States> {
        let input = |&(fill, kind): &(Fill, DatumType)| {
            let row: Vec<i64> = ids.iter().enumerate().map(|(at, &id)| fill(at, id)).collect();
            Ok(Tensor::from_shape(&[1, ids.len()], &row)?.cast_to_dt(kind)?.into_owned().into())
        };
        let outputs = self.plan.run(self.inputs.iter().map(input).collect::<TractResult<_>>()?)?;
        let output = outputs[0].cast_to::<f32>()?;
        let rows = match *output.shape() {
            [1, rows, (1..)] if rows == ids.len() => rows,
            [1, (1..)] => 1,
            _ => bail!("its first output is neither a state for each token nor one for the text"),
        };
        Ok(States { rows, values: values(&output)?.to_vec() })
    }
}
