//! Products of activations with constant int8 matrices.
//!
//! Activations are rounded to 16 bits, a row at a time, which costs no accuracy worth measuring and
//! lets `i32x4.dot_i16x8_s` do eight multiply-adds an instruction.

use wide::f32x4;

/// Outputs in a panel of weights.
const COLUMNS: usize = 8;
/// Tokens in a tile. Its 8 sums and 6 operands fit x86's 16 vector registers; more would spill.
const ROWS: usize = 4;

/// Two neighbouring inputs' weights, for each output of a panel.
type WeightPairs = [i8; 2 * COLUMNS];
/// Two neighbouring activations, for each token of a tile.
type InputPairs = [[i16; 2]; ROWS];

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
    /// Reorders one row of weights for each output, padding with zeros.
    pub fn pack(rows: &[i8], width: usize) -> Vec<i8> {
        let panel = width.next_multiple_of(2) * COLUMNS;
        let mut packed = vec![0; (rows.len() / width).div_ceil(COLUMNS) * panel];
        for (output, row) in rows.chunks(width).enumerate() {
            let start = output / COLUMNS * panel + output % COLUMNS * 2;
            for (input, &weight) in row.iter().enumerate() {
                packed[start + input / 2 * 2 * COLUMNS + input % 2] = weight;
            }
        }
        packed
    }

    /// `output = input × weightsᵀ + bias`, with a row of each for a token.
    pub fn multiply(&self, input: &[f32], output: &mut [f32]) {
        let (pairs, outputs) = (self.width.div_ceil(2), self.bias.len());
        let (tiles, input_scales) = self.round(input);
        // A panel stays in the first-level cache while every tile passes over it.
        for (n, panel) in self.values.as_chunks().0.chunks(pairs).enumerate() {
            let columns = n * COLUMNS..outputs.min((n + 1) * COLUMNS);
            let [scales, bias] = [self.scales, self.bias].map(|all| lanes(&all[columns.clone()]));
            for (t, (tile, rows)) in tiles.chunks(pairs).zip(input_scales.chunks(ROWS)).enumerate()
            {
                let sums = match rows.len() {
                    1 => sums::<1>(tile, panel),
                    2 => sums::<2>(tile, panel),
                    3 => sums::<3>(tile, panel),
                    _ => sums::<ROWS>(tile, panel),
                };
                for (r, (sums, &scale)) in sums.iter().zip(rows).enumerate() {
                    let half = |h: usize| (sums[h] * scales[h] * scale + bias[h]).to_array();
                    let (halves, row) = ([half(0), half(1)], (t * ROWS + r) * outputs);
                    let output = &mut output[row..][columns.clone()];
                    match output.as_chunks_mut() {
                        ([low, high], _) => [*low, *high] = halves,
                        _ => output.copy_from_slice(&halves.as_flattened()[..columns.len()]),
                    }
                }
            }
        }
    }

    /// The input as tiles of 16-bit pairs, and each row's scale.
    fn round(&self, input: &[f32]) -> (Vec<InputPairs>, Vec<f32>) {
        // Adding 1.5 × 2²³ rounds a float to an integer, which its low bits then hold.
        const ROUNDER: f32 = 12_582_912.0;
        // The most that cannot overflow a 32-bit sum of `width` products.
        let limit = (i32::MAX as usize / (128 * self.width)).min(i16::MAX as usize) as f32;
        let pairs = self.width.div_ceil(2);
        let mut tiles = vec![[[0; 2]; ROWS]; (input.len() / self.width).div_ceil(ROWS) * pairs];
        let mut rounded = vec![0; pairs * 2];
        let mut scales = Vec::new();
        for (r, row) in input.chunks(self.width).enumerate() {
            let gain = limit / largest(row);
            for (rounded, x) in rounded.iter_mut().zip(row) {
                *rounded = (x * gain + ROUNDER).to_bits() as i16;
            }
            for (slot, &pair) in tiles[r / ROWS * pairs..].iter_mut().zip(rounded.as_chunks().0) {
                slot[r % ROWS] = pair;
            }
            scales.push(1.0 / gain);
        }
        (tiles, scales)
    }
}

fn lanes(values: &[f32]) -> [f32x4; 2] {
    match values.as_chunks() {
        (&[low, high], _) => [low, high],
        _ => [0, 4].map(|half| std::array::from_fn(|i| *values.get(half + i).unwrap_or(&0.0))),
    }
    .map(f32x4::from_array)
}

/// The products of a tile's first `R` tokens with a panel's outputs.
#[cfg(target_feature = "simd128")]
#[allow(unsafe_code)]
#[inline(never)]
fn sums<const R: usize>(tile: &[InputPairs], panel: &[WeightPairs]) -> [[f32x4; 2]; ROWS] {
    use std::arch::wasm32::*;

    let mut sums = [[i32x4_splat(0); 2]; ROWS];
    for (inputs, weights) in tile.iter().zip(panel) {
        // SAFETY: each load reads 8 of the 16 bytes of `weights`, and needs no alignment.
        let weights = [0, 8].map(|at| unsafe { i16x8_load_extend_i8x8(weights.as_ptr().add(at)) });
        for (sums, &pair) in sums.iter_mut().zip(inputs).take(R) {
            let pair = i32x4_splat(zerocopy::transmute!(pair));
            *sums = [0, 1].map(|h| i32x4_add(sums[h], i32x4_dot_i16x8(pair, weights[h])));
        }
    }
    sums.map(|row| row.map(|sum| f32x4::from_array(zerocopy::transmute!(f32x4_convert_i32x4(sum)))))
}

#[cfg(not(target_feature = "simd128"))]
fn sums<const R: usize>(tile: &[InputPairs], panel: &[WeightPairs]) -> [[f32x4; 2]; ROWS] {
    let mut sums = [[0; COLUMNS]; ROWS];
    for (inputs, weights) in tile.iter().zip(panel) {
        for (sums, pair) in sums.iter_mut().zip(inputs).take(R) {
            for (at, &weight) in weights.iter().enumerate() {
                sums[at / 2] += i32::from(pair[at % 2]) * i32::from(weight);
            }
        }
    }
    sums.map(|row| lanes(&row.map(|sum| sum as f32)))
}
