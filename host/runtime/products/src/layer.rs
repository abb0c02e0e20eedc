//! A linear layer as the guest describes it, and the check of its shape that the kernels rely on.

/// How many outputs have their weights stored together.
pub const PANEL: usize = 16;
/// Inputs and outputs are padded to a multiple of this.
pub const BLOCK: usize = 32;

/// These limits keep one product, during which no deadline is checked, to about a tenth of a
/// second.
const MOST_TOKENS: usize = 512;
const MOST_WIDTH: usize = 4096;

#[derive(Clone, Copy)]
pub struct Layer<'a> {
    /// The number of inputs.
    pub width: usize,
    /// Ordered by panel, then pair of inputs, then output, then input.
    pub weights: &'a [i8],
    /// One for each output, like `bias`.
    pub scales: &'a [f32],
    pub bias: &'a [f32],
}

#[derive(Debug, PartialEq)]
pub struct WrongShape(&'static str);

impl Layer<'_> {
    /// How many rows the input has, if it fits the layer and the layer fits together.
    pub(crate) fn tokens(&self, input: &[f32]) -> Result<usize, WrongShape> {
        let (width, outputs) = (self.width, self.bias.len());
        let require = |holds: bool, rule| holds.then_some(()).ok_or(WrongShape(rule));
        require((1..=MOST_WIDTH).contains(&width), "from 1 to 4,096 inputs")?;
        require((1..=MOST_WIDTH).contains(&outputs), "from 1 to 4,096 outputs")?;
        require(self.scales.len() == outputs, "a scale for each output")?;
        let padded = width.next_multiple_of(BLOCK) * outputs.next_multiple_of(BLOCK);
        require(self.weights.len() == padded, "a weight for each input and output")?;
        require(input.len().is_multiple_of(width), "whole rows")?;
        require((1..=MOST_TOKENS).contains(&(input.len() / width)), "from 1 to 512 rows")?;
        Ok(input.len() / width)
    }
}

impl std::fmt::Display for WrongShape {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "a product needs {}", self.0)
    }
}

impl std::error::Error for WrongShape {}
