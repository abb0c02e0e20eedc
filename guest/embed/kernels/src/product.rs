//! Products of activations with constant int8 matrices.
//!
//! Activations are rounded to 16 bits, a row at a time, which costs no accuracy worth measuring and
//! lets `i32x4.dot_i16x8_s` do eight multiply-adds an instruction.

use wide::f32x4;

use crate::tile::{
    Inputs, ROWS, RUN, SPAN, STEPS, Sums, Weights, accumulate, round_run, take_totals, unrolled,
};

/// Outputs that are finished together: two pairs.
const COLUMNS: usize = 4;

/// Rounds each row to bytes. Returns them, and each row's scale.
pub fn quantise(values: &[f32], width: usize) -> (Vec<i8>, Vec<f32>) {
    let scales: Vec<f32> = values.chunks(width).map(|row| largest(row) / 127.0).collect();
    let rows = values.chunks(width).zip(&scales);
    (
        rows.flat_map(|(row, scale)| row.iter().map(move |x| (x / scale).round() as i8)).collect(),
        scales,
    )
}

/// The greatest magnitude, or a tiny one if all are 0.
fn largest(row: &[f32]) -> f32 {
    let (runs, rest) = row.as_chunks::<RUN>();
    let mut top = f32x4::ZERO;
    for run in runs {
        let size = |at: usize| f32x4::from_array(run.as_chunks().0[at]).abs();
        let four =
            |at| size(at).fast_max(size(at + 1)).fast_max(size(at + 2).fast_max(size(at + 3)));
        top = top.fast_max(four(0).fast_max(four(4)));
    }
    top.to_array().iter().chain(rest).fold(1e-20, |top, x| x.abs().max(top))
}

/// A linear layer whose weights are in the order that the inner loop reads them.
pub struct Panels<'a> {
    /// The number of inputs.
    pub width: usize,
    /// From [`Panels::pack`].
    pub values: &'a [i8],
    /// One for each output, like `bias`.
    pub scales: &'a [f32],
    pub bias: &'a [f32],
}

impl Panels<'_> {
    /// Orders the weights by panel of outputs, span, pair, step and output, padding with zeros.
    pub fn pack(rows: &[i8], width: usize) -> Vec<i8> {
        let padded = width.next_multiple_of(SPAN);
        let mut packed = vec![0; (rows.len() / width).next_multiple_of(COLUMNS) * padded];
        for (output, row) in rows.chunks(width).enumerate() {
            for (step, run) in row.chunks(RUN).enumerate() {
                let span = output / COLUMNS * COLUMNS * padded + step / STEPS * COLUMNS * SPAN;
                let start =
                    span + output / 2 % 2 * 2 * SPAN + (step % STEPS * 2 + output % 2) * RUN;
                packed[start..][..run.len()].copy_from_slice(run);
            }
        }
        packed
    }

    /// `output = input × weightsᵀ + bias`, with a row of each for a token.
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        let mut tile = vec![Inputs([[[0; RUN]; ROWS]; STEPS]); self.width.div_ceil(SPAN)];
        // Use tiles of about equal height, as a short last one would cost as much to widen the
        // weights.
        let tokens = input.len() / self.width;
        let height = tokens.div_ceil(tokens.div_ceil(ROWS));
        for (input, output) in
            input.chunks(height * self.width).zip(output.chunks_mut(height * self.bias.len()))
        {
            let scales = self.round(input, &mut tile);
            let kernels = [
                Self::tile::<1>,
                Self::tile::<2>,
                Self::tile::<3>,
                Self::tile::<4>,
                Self::tile::<5>,
                Self::tile::<6>,
                Self::tile::<7>,
                Self::tile::<8>,
            ];
            kernels[input.len() / self.width - 1](self, &tile, &scales, output);
        }
    }

    /// The outputs of `R` tokens, which stay in the first-level cache while the weights stream past.
    fn tile<const R: usize>(
        &self,
        tile: &[Inputs],
        input_scales: &[f32; ROWS],
        output: &mut [f32],
    ) {
        let weights: &[Weights] = self.values.as_chunks().0.as_chunks().0.as_chunks().0;
        let (outputs, mut sums) = (self.bias.len(), [Sums::default(); 2]);
        let mut finished = vec![[[0.0; COLUMNS]; R]; outputs.div_ceil(COLUMNS)];
        let panels = weights.as_chunks::<2>().0.chunks_exact(tile.len());
        for (n, (panel, finished)) in panels.zip(&mut finished).enumerate() {
            for (inputs, [first, second]) in tile.iter().zip(panel) {
                accumulate::<R>(&mut sums[0], inputs, first);
                accumulate::<R>(&mut sums[1], inputs, second);
            }
            let (scales, bias) =
                (lanes(&self.scales[n * COLUMNS..]), lanes(&self.bias[n * COLUMNS..]));
            finish(&mut sums, input_scales, [scales, bias], finished);
        }
        for (row, output) in output.chunks_exact_mut(outputs).enumerate().take(R) {
            let (fours, rest) = output.as_chunks_mut();
            fours.iter_mut().zip(&finished).for_each(|(four, finished)| *four = finished[row]);
            rest.iter_mut()
                .zip(finished[finished.len() - 1][row])
                .for_each(|(one, value)| *one = value);
        }
    }

    /// Fills the tile with the rows in 16 bits. Returns each row's scale.
    fn round(&self, input: &[f32], tile: &mut [Inputs]) -> [f32; ROWS] {
        // The largest magnitude that cannot overflow a 32-bit sum of `width` products.
        let limit = (i32::MAX as usize / (128 * self.width)).min(i16::MAX as usize) as f32;
        let mut scales = [0.0; ROWS];
        for (r, row) in input.chunks(self.width).enumerate() {
            let gain = limit / largest(row);

            let (runs, rest) = row.as_chunks::<RUN>();
            for (step, run) in runs.iter().enumerate() {
                round_run(run, gain, &mut tile[step / STEPS].0[step % STEPS][r]);
            }
            if !rest.is_empty() {
                let run = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0.0));
                round_run(&run, gain, &mut tile[runs.len() / STEPS].0[runs.len() % STEPS][r]);
            }
            scales[r] = 1.0 / gain;
        }
        scales
    }
}

/// Out of line, so that its vectors stay clear of the caller's deadline checks.
#[inline(never)]
fn finish<const R: usize>(
    sums: &mut [Sums; 2],
    input_scales: &[f32; ROWS],
    [scales, bias]: [f32x4; 2],
    finished: &mut [[f32; COLUMNS]; R],
) {
    unrolled!(row in [0 1 2 3 4 5 6 7] {
        if let Some(finished) = finished.get_mut(row) {
            *finished = (take_totals(sums, row) * scales * input_scales[row] + bias).to_array();
        }
    });
}

/// The first four, or as many as there are.
#[inline(always)]
fn lanes(values: &[f32]) -> f32x4 {
    let padded = || std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0));
    f32x4::from_array(values.first_chunk().copied().unwrap_or_else(padded))
}
