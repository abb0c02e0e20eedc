//! The innermost product, for any width of vector: a few tokens by a block of outputs.
//!
//! A vector holds the weights that several outputs give to one pair of inputs. That pair is repeated
//! across another vector, so one instruction adds to the sum of every output, and the sums stay in
//! registers from the first input to the last.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use crate::layer::{BLOCK, Layer, PANEL};

/// Adding 1.5 × 2²³ rounds a float to an integer, which its low bits then hold.
const ROUNDER: f32 = 12_582_912.0;
/// How many bytes ahead the weights are prefetched. A short text spends most of its time waiting
/// for them.
const AHEAD: usize = 2048;

/// One set of vector instructions. Every function is unsafe to call on a processor that lacks them.
pub trait Lanes {
    /// How many outputs a vector serves. It divides [`PANEL`].
    const OUTPUTS: usize;
    /// A pair of 16-bit numbers for each output.
    type Pairs: Copy;
    type Sums: Copy;

    unsafe fn zero() -> Self::Sums;
    /// Reads `2 × OUTPUTS` bytes, at any alignment.
    unsafe fn widen(weights: *const i8) -> Self::Pairs;
    unsafe fn repeat(pair: i32) -> Self::Pairs;
    /// It wraps on overflow.
    unsafe fn add_products(sums: Self::Sums, a: Self::Pairs, b: Self::Pairs) -> Self::Sums;
    /// Writes `OUTPUTS` totals, at any alignment.
    unsafe fn write(sums: Self::Sums, totals: *mut i32);
    /// The address need not be valid.
    unsafe fn prefetch(_: *const i8) {}
}

/// One token's next [`BLOCK`] inputs, which fill a cache line.
#[derive(Clone, Copy)]
#[repr(C, align(64))]
struct Run([i16; BLOCK]);

/// The input rounded to 16 bits, ordered by tile, then run, then row.
pub struct Tiles {
    runs: Vec<Run>,
    /// One for each row.
    scales: Vec<f32>,
    height: usize,
}

pub struct Tile<'a> {
    first_row: usize,
    runs: &'a [Run],
    pub scales: &'a [f32],
}

impl Tiles {
    /// Rounds the input to 16 bits. Tiles are of about equal height, since widening the weights
    /// costs a short tile as much as a tall one.
    #[inline(always)]
    pub fn round(input: &[f32], width: usize, most_rows: usize) -> Self {
        let (tokens, steps) = (input.len() / width, width.div_ceil(BLOCK));
        let height = tokens.div_ceil(tokens.div_ceil(most_rows));
        // The most that cannot overflow a 32-bit sum of `width` products.
        let limit = (i32::MAX as usize / (128 * width)).min(i16::MAX as usize) as f32;
        let (mut runs, mut scales) = (vec![Run([0; BLOCK]); tokens * steps], Vec::new());
        for (rows, runs) in input.chunks(height * width).zip(runs.chunks_mut(height * steps)) {
            for (r, row) in rows.chunks(width).enumerate() {
                // Non-negative floats sort as their bits do, and an integer maximum vectorises.
                let largest =
                    row.iter().fold(1e-20f32.to_bits(), |top, x| top.max(x.abs().to_bits()));
                let gain = limit / f32::from_bits(largest);
                for (step, values) in row.chunks(BLOCK).enumerate() {
                    for (rounded, x) in
                        runs[step * (rows.len() / width) + r].0.iter_mut().zip(values)
                    {
                        *rounded = (x * gain + ROUNDER).to_bits() as i16;
                    }
                }
                scales.push(1.0 / gain);
            }
        }
        Self { runs, scales, height }
    }

    pub fn each(&self) -> impl Iterator<Item = Tile<'_>> {
        let runs = self.runs.chunks(self.runs.len() / self.scales.len() * self.height);
        let tile = |(n, (runs, scales))| Tile { first_row: n * self.height, runs, scales };
        runs.zip(self.scales.chunks(self.height)).enumerate().map(tile)
    }
}

/// The rows of a result, whose blocks of columns several threads fill at once.
pub struct Output<'a> {
    values: *mut [f32],
    width: usize,
    borrowed: PhantomData<&'a mut [f32]>,
}

// SAFETY: it is only written through `write`, whose callers keep to columns of their own.
unsafe impl Sync for Output<'_> {}

impl<'a> Output<'a> {
    pub fn new(values: &'a mut [f32], width: usize) -> Self {
        Self { values, width, borrowed: PhantomData }
    }

    /// No other thread may use these positions.
    #[inline(always)]
    unsafe fn write(&self, row: usize, column: usize, values: &[f32]) {
        let start = row * self.width + column;
        assert!(start + values.len() <= self.values.len());
        // SAFETY: the places are within the borrowed slice, and are this thread's.
        unsafe {
            self.values
                .cast::<f32>()
                .add(start)
                .copy_from_nonoverlapping(values.as_ptr(), values.len())
        };
    }
}

/// Writes one block of outputs for a tile of `R` rows, `V` vectors at a time. The processor must
/// have the instructions of `L`, and no other thread may work on this block.
#[inline(always)]
pub unsafe fn multiply<L: Lanes, const V: usize, const R: usize>(
    layer: &Layer,
    tile: &Tile,
    block: usize,
    output: &Output,
) {
    let steps: &[[Run; R]] = tile.runs.as_chunks().0;
    let panel_bytes = steps.len() * BLOCK * PANEL;
    let weights =
        &layer.weights[block * BLOCK / PANEL * panel_bytes..][..BLOCK / PANEL * panel_bytes];
    let mut totals = [[0; BLOCK]; R];
    for first in (0..BLOCK).step_by(V * L::OUTPUTS) {
        let columns: [usize; V] = std::array::from_fn(|v| first + v * L::OUTPUTS);
        let starts = columns.map(|column| column / PANEL * panel_bytes + column % PANEL * 2);
        // SAFETY: a vector's weights lie within one of the `steps.len() * BLOCK / 2` pairs of its
        // panel, a pair of inputs within its run, and a vector's totals within their block.
        unsafe {
            let (mut sums, mut at) = ([[L::zero(); V]; R], weights.as_ptr());
            for runs in steps {
                for pair in 0..BLOCK / 2 {
                    let mut widened = [L::repeat(0); V];
                    for v in 0..V {
                        if (v * L::OUTPUTS).is_multiple_of(PANEL) {
                            L::prefetch(at.wrapping_add(starts[v] + AHEAD));
                        }
                        widened[v] = L::widen(at.add(starts[v]));
                    }
                    for r in 0..R {
                        let inputs = L::repeat(runs[r].0.as_ptr().cast::<i32>().add(pair).read());
                        for v in 0..V {
                            sums[r][v] = L::add_products(sums[r][v], widened[v], inputs);
                        }
                    }
                    at = at.add(2 * PANEL);
                }
            }
            for r in 0..R {
                for v in 0..V {
                    L::write(sums[r][v], totals[r].as_mut_ptr().add(columns[v]));
                }
            }
        }
    }

    let columns = block * BLOCK..layer.bias.len().min((block + 1) * BLOCK);
    let (mut scales, mut bias) = ([0.0; BLOCK], [0.0; BLOCK]);
    scales[..columns.len()].copy_from_slice(&layer.scales[columns.clone()]);
    bias[..columns.len()].copy_from_slice(&layer.bias[columns.clone()]);
    for (r, (totals, input_scale)) in totals.iter().zip(tile.scales).enumerate() {
        let mut values = [0.0; BLOCK];
        for at in 0..BLOCK {
            values[at] = totals[at] as f32 * scales[at] * input_scale + bias[at];
        }
        // SAFETY: the caller has the block to itself.
        unsafe {
            match columns.len() {
                // With a known length, the copy is a few instructions.
                BLOCK => output.write(tile.first_row + r, columns.start, &values),
                some => output.write(tile.first_row + r, columns.start, &values[..some]),
            }
        }
    }
}
