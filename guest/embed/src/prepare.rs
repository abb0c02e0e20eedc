//! From the published weights of a BERT encoder to its layers, with those weights packed.

use memorandum_kernels::{Panels, pack_for_host, quantise};
use prost::Message;
use safetensors::SafeTensors;
use tract_onnx::pb::ModelProto;
use tract_onnx::tract_core::internal::{TractErrorContext, TractResult, ensure};

use crate::encoder::Blueprint;
use crate::layer::{Layer, Linear, Matrix};
use crate::shape::Architecture;
use crate::sources::{self, Source};
use crate::weights::{Packer, Precision};

/// The most inputs or outputs of a linear layer that a host multiplies.
const WIDEST: usize = 4096;

/// The file that has a model's weights.
#[derive(Clone, Copy)]
pub enum Checkpoint<'a> {
    /// An export from PyTorch, of which only the weights are taken.
    Onnx(&'a [u8]),
    Safetensors(&'a [u8]),
}

/// Finds a tensor by its name.
type Lookup<'a> = dyn Fn(&str) -> TractResult<Source> + 'a;

/// Packs a model's weights. With `classifies`, the model is a cross-encoder.
pub fn prepare(
    checkpoint: Checkpoint,
    architecture: &Architecture,
    precision: Precision,
    classifies: bool,
) -> TractResult<Vec<u8>> {
    let source: Box<Lookup> = match checkpoint {
        Checkpoint::Onnx(bytes) => {
            let graph = ModelProto::decode(bytes)?.graph.context("it has no graph")?;
            Box::new(move |name| sources::from_onnx(&graph, name))
        }
        Checkpoint::Safetensors(bytes) => {
            let tensors =
                SafeTensors::deserialize(bytes).context("its weights are not safetensors")?;
            Box::new(move |name| sources::from_safetensors(&tensors, name))
        }
    };
    let packer = Packer::default();
    let mut builder = Builder { source: &source, architecture, precision, packer, width: 0 };
    let mut layers = vec![builder.embeddings()?, builder.normalise("embeddings")?];
    for layer in 0..architecture.layers {
        layers.extend(builder.block(&format!("encoder.layer.{layer}"))?);
    }
    let head = if classifies {
        let width = builder.width;
        Some([builder.linear(&["pooler.dense"], width)?, builder.linear(&["classifier"], width)?])
    } else {
        None
    };
    Ok(builder.packer.finish(&postcard::to_stdvec(&Blueprint { layers, head })?))
}

struct Builder<'a> {
    source: &'a Lookup<'a>,
    architecture: &'a Architecture,
    precision: Precision,
    packer: Packer,
    /// The width of a token's state.
    width: usize,
}

impl Builder<'_> {
    fn embeddings(&mut self) -> TractResult<Layer> {
        let words = (self.source)("embeddings.word_embeddings.weight")?;
        self.width = words.width;
        let heads = self.architecture.heads;
        ensure!(heads > 0 && self.width.is_multiple_of(heads), "its heads do not divide its width");
        let positions = self.sized("embeddings.position_embeddings.weight", self.width)?.values;
        let skipped = self.architecture.first_position.saturating_mul(self.width);
        // DistilBERT has no token type embeddings.
        let types = self.sized("embeddings.token_type_embeddings.weight", self.width);
        let types = types.map_or(vec![0.0; self.width], |it| it.values);
        Ok(Layer::Embeddings {
            words: self.matrix(words, |rows, _| rows.to_vec()),
            positions: self.packer.push(positions.get(skipped..).unwrap_or_default()),
            types: self.packer.push(&types),
        })
    }

    fn block(&mut self, name: &str) -> TractResult<[Layer; 10]> {
        let (heads, width) = (self.architecture.heads, self.width);
        let inner = (self.source)(&format!("{name}.intermediate.dense.bias"))?.values.len();
        let mut linear = |parts: &[&str], inputs: usize, outputs: usize| {
            let names: Vec<String> = parts.iter().map(|part| format!("{name}.{part}")).collect();
            let linear =
                self.linear(&names.iter().map(String::as_str).collect::<Vec<_>>(), inputs)?;
            ensure!(linear.outputs == outputs, "the tensors of {} do not fit the rest", names[0]);
            Ok(Layer::Linear(linear))
        };
        // The three projections of attention read one input, so they are one product.
        let projections = ["attention.self.query", "attention.self.key", "attention.self.value"];
        let (projected, mixed) = (
            linear(&projections, width, 3 * width)?,
            linear(&["attention.output.dense"], width, width)?,
        );
        let (widened, narrowed) = (
            linear(&["intermediate.dense"], width, inner)?,
            linear(&["output.dense"], inner, width)?,
        );
        Ok([
            projected,
            Layer::Attention { heads, width },
            mixed,
            Layer::Residual,
            self.normalise(&format!("{name}.attention.output"))?,
            widened,
            Layer::Gelu,
            narrowed,
            Layer::Residual,
            self.normalise(&format!("{name}.output"))?,
        ])
    }

    fn normalise(&mut self, module: &str) -> TractResult<Layer> {
        let gain = self.sized(&format!("{module}.LayerNorm.weight"), self.width)?;
        let bias = self.sized(&format!("{module}.LayerNorm.bias"), self.width)?;
        Ok(Layer::Normalise {
            gain: self.packer.push(&gain.values),
            bias: self.packer.push(&bias.values),
            epsilon: self.packer.push(&[self.architecture.epsilon]),
        })
    }

    /// One layer with the outputs of all these modules.
    fn linear(&mut self, names: &[&str], width: usize) -> TractResult<Linear> {
        let (mut values, mut bias) = (Vec::new(), Vec::new());
        for name in names {
            let weights = self.sized(&format!("{name}.weight"), width)?;
            bias.extend(self.sized(&format!("{name}.bias"), weights.rows())?.values);
            values.extend(weights.values);
        }
        let outputs = bias.len();
        ensure!(width.max(outputs) <= WIDEST, "{} is wider than {WIDEST}", names[0]);
        let arrange = if self.precision == Precision::Lent { pack_for_host } else { Panels::pack };
        let matrix = self.matrix(Source { width, values }, arrange);
        Ok(Linear { matrix, outputs, bias: self.packer.push(&bias) })
    }

    fn matrix(&mut self, source: Source, arrange: fn(&[i8], usize) -> Vec<i8>) -> Matrix {
        let (Source { width, values }, precision) = (source, self.precision);
        let (values, scales) = if precision == Precision::Float {
            (self.packer.push(&values), Vec::new())
        } else {
            let (rows, scales) = quantise(&values, width);
            drop(values);
            (self.packer.push(&arrange(&rows, width)), scales)
        };
        Matrix { width, precision, values, scales: self.packer.push(&scales) }
    }

    fn sized(&self, name: &str, width: usize) -> TractResult<Source> {
        let source = (self.source)(name)?;
        ensure!(source.width == width, "the tensor {name} does not fit the rest");
        Ok(source)
    }
}
