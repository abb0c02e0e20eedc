//! Products of activations with constant int8 matrices.
//!
//! Activations are rounded to 16 bits, a row at a time, which costs no accuracy worth measuring and
//! lets `i32x4.dot_i16x8_s` do eight multiply-adds an instruction.

use wide::f32x4;

use crate::tile::{Inputs, ROWS, RUN, SPAN, STEPS, Sums, Weights, accumulate, take_totals};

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
    let (quads, rest) = row.as_chunks();
    let lanes =
        quads.iter().fold(f32x4::ZERO, |top, &quad| top.fast_max(f32x4::from_array(quad).abs()));
    lanes.to_array().iter().chain(rest).fold(1e-20, |top, x| x.abs().max(top))
}

/// A linear layer whose weights are in the order that the inner loop reads them.
pub struct Panels<'a> {
    /// Inputs.
    pub width: usize,
    /// From [`Panels::pack`].
    pub values: &'a [i8],
    /// One for each output, like `bias`.
    pub scales: &'a [f32],
    pub bias: &'a [f32],
}

impl Panels<'_> {
    /// Interleaves each pair of outputs' rows of weights, a run at a time, padding with zeros.
    pub fn pack(rows: &[i8], width: usize) -> Vec<i8> {
        let padded = width.next_multiple_of(SPAN);
        let mut packed = vec![0; (rows.len() / width).next_multiple_of(COLUMNS) * padded];
        for (output, row) in rows.chunks(width).enumerate() {
            for (step, run) in row.chunks(RUN).enumerate() {
                let start = output / 2 * 2 * padded + (2 * step + output % 2) * RUN;
                packed[start..][..run.len()].copy_from_slice(run);
            }
        }
        packed
    }

    /// `output = input × weightsᵀ + bias`, with a row of each for a token.
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        let (spans, outputs) = (self.width.div_ceil(SPAN), self.bias.len());
        let weights: &[Weights] = self.values.as_chunks().0.as_chunks().0.as_chunks().0;
        let mut tile = vec![Inputs([[[0; RUN]; ROWS]; STEPS]); spans];
        // Tiles of about equal height: a short last one would pay as much to widen the weights.
        let tokens = input.len() / self.width;
        let height = tokens.div_ceil(tokens.div_ceil(ROWS));
        let mut sums = [Sums::default(); 2];

        // A tile stays in the first-level cache while all the weights stream past it.
        for (input, output) in
            input.chunks(height * self.width).zip(output.chunks_mut(height * outputs))
        {
            let input_scales = self.round(input, &mut tile);
            let accumulate = accumulate(input_scales.len());
            for (first, panel) in (0..).step_by(COLUMNS).zip(weights.chunks(2 * spans)) {
                for (sums, weights) in sums.iter_mut().zip(panel.chunks(spans)) {
                    tile.iter()
                        .zip(weights)
                        .for_each(|(inputs, weights)| accumulate(sums, inputs, weights));
                }
                let (scales, bias) = (lanes(&self.scales[first..]), lanes(&self.bias[first..]));
                for (row, &scale) in input_scales.iter().enumerate().take(ROWS) {
                    let values = (take_totals(&mut sums, row) * scales * scale + bias).to_array();
                    let output = &mut output[row * outputs + first..(row + 1) * outputs];
                    match output.first_chunk_mut() {
                        Some(four) => *four = values,
                        None => output.copy_from_slice(&values[..outputs - first]),
                    }
                }
            }
        }
    }

    /// Fills the tile with the rows in 16 bits. Returns each row's scale.
    fn round(&self, input: &[f32], tile: &mut [Inputs]) -> Vec<f32> {
        // Adding 1.5 × 2²³ rounds a float to an integer, which its low bits then hold.
        const ROUNDER: f32 = 12_582_912.0;
        // The most that cannot overflow a 32-bit sum of `width` products.
        let limit = (i32::MAX as usize / (128 * self.width)).min(i16::MAX as usize) as f32;
        let mut scales = Vec::with_capacity(ROWS);
        for (r, row) in input.chunks(self.width).enumerate() {
            let gain = limit / largest(row);
            let round = |x: f32| (x * gain + ROUNDER).to_bits() as i16;
            let (runs, rest) = row.as_chunks::<RUN>();
            for (step, run) in runs.iter().enumerate() {
                let rounded = &mut tile[step / STEPS].0[step % STEPS][r];
                rounded.iter_mut().zip(run).for_each(|(rounded, &x)| *rounded = round(x));
            }
            for (at, &x) in rest.iter().enumerate() {
                tile[runs.len() / STEPS].0[runs.len() % STEPS][r][at] = round(x);
            }
            scales.push(1.0 / gain);
        }
        scales
    }
}

/// The first four, or as many as there are.
#[inline(always)]
fn lanes(values: &[f32]) -> f32x4 {
    let padded = || std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0));
    f32x4::from_array(values.first_chunk().copied().unwrap_or_else(padded))
}
