//! Multi-head self-attention over one unpadded text.

use std::f32::consts::LOG2_E;

use wide::{f32x4, i32x4};

use crate::block::{BLOCK, Block, each_quad, quad};
use crate::tile::{ROUNDER, unrolled};

/// A square tile of a matrix, by rows.
type Square = [Block; BLOCK];
/// A block for each of two tokens, which share the loads of the matrix.
type Pair = [Block; 2];

/// Each token's row of `projections` is its query, key and value. Its row of `output` becomes the
/// values that it attends to.
pub fn attend(projections: &[f32], output: &mut [f32], width: usize, heads: usize) {
    let (tokens, depth) = (output.len() / width, width / heads);
    let (long, deep) = (tokens.div_ceil(BLOCK), depth.div_ceil(BLOCK));
    // The factor log₂ e lets the softmax use powers of two.
    let scale = LOG2_E / (depth as f32).sqrt();
    // A head's keys, transposed, and its values: by column of squares, and padded with zeros.
    let [mut keys, mut values] = [(); 2].map(|()| vec![Square::default(); long * deep]);
    let [mut queries, mut scores, mut mixed] =
        [deep, long, deep].map(|it| vec![Pair::default(); it]);

    for head in (0..heads).map(|head| head * depth) {
        let blocks = |token: usize, part: usize| {
            projections[(3 * token + part) * width + head..][..depth].chunks(BLOCK).map(padded)
        };
        for token in 0..tokens {
            let (run, at) = (token / BLOCK, token % BLOCK);
            for (b, (key, value)) in blocks(token, 1).zip(blocks(token, 2)).enumerate() {
                let square = &mut keys[run * deep + b];
                unrolled!(row in [0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] { square[row][at] = key[row] });
                values[b * long + run][at] = value;
            }
        }
        for first in (0..tokens).step_by(2) {
            let both = [first, (first + 1).min(tokens - 1)];
            for (pair, (a, b)) in queries.iter_mut().zip(blocks(both[0], 0).zip(blocks(both[1], 0)))
            {
                *pair = [a, b].map(|block| each_quad(&block, |quad| quad * scale));
            }
            mix(&queries, &keys, &mut scores);
            let totals = [0, 1].map(|own| exponentiate(&mut scores, own, tokens));
            mix(&scores, &values, &mut mixed);
            for (own, token) in both.into_iter().enumerate() {
                let share = 1.0 / totals[own];
                for (output, pair) in
                    output[token * width + head..][..depth].chunks_mut(BLOCK).zip(&mixed)
                {
                    let block = each_quad(&pair[own], |quad| quad * share);
                    match <&mut Block>::try_from(&mut *output) {
                        Ok(whole) => *whole = block,
                        Err(_) => output.copy_from_slice(&block[..output.len()]),
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn padded(values: &[f32]) -> Block {
    let short = |_| std::array::from_fn(|at| values.get(at).copied().unwrap_or(0.0));
    values.try_into().unwrap_or_else(short)
}

/// The sum of the matrix's rows, each times its weight.
fn mix(weights: &[Pair], matrix: &[Square], output: &mut [Pair]) {
    for (column, sums) in matrix.chunks(weights.len()).zip(output) {
        accumulate::<true>(sums, &weights[0], &column[0]);
        weights
            .iter()
            .zip(column)
            .skip(1)
            .for_each(|(it, square)| accumulate::<false>(sums, it, square));
    }
}

/// This has no loop and stores each sum at once, for the reasons given in `tile`.
#[allow(unsafe_code)]
#[inline(never)]
fn accumulate<const IS_FIRST: bool>(sums: &mut Pair, weights: &Pair, square: &Square) {
    unrolled!(step in [0 1 2 3] {
        let weight = |own: usize, row: usize| f32x4::splat(weights[own][4 * step + row]);
        let four = |own| [weight(own, 0), weight(own, 1), weight(own, 2), weight(own, 3)];
        let weights = [four(0), four(1)];
        unrolled!(at in [0 1 2 3] {
            let row = |row: usize| quad(&square[4 * step + row], at);
            let rows = [row(0), row(1), row(2), row(3)];
            unrolled!(own in [0 1] {
                let term = |row: usize| rows[row] * weights[own][row];
                let run = (term(0) + term(1)) + (term(2) + term(3));
                let sum = (&raw mut sums[own].as_chunks_mut::<4>().0[at]).cast::<Unaligned>();
                // SAFETY: `sum` points at four floats of `sums`, and `Unaligned` needs no alignment.
                unsafe {
                    let total = if IS_FIRST && step == 0 { run } else { sum.read_volatile().0 + run };
                    sum.write_volatile(Unaligned(total));
                }
            });
        });
    });
}

#[repr(C, packed)]
struct Unaligned(f32x4);

/// Turns one token's first `count` scores into the numerators of their softmax. Returns their sum.
fn exponentiate(scores: &mut [Pair], own: usize, count: usize) -> f32 {
    let last = scores.len() - 1;
    scores[last][own][count - last * BLOCK..].fill(f32::MIN);
    let top = scores.iter().map(|pair| &pair[own]).fold(f32x4::splat(f32::MIN), |top, it| {
        top.fast_max(quad(it, 0).fast_max(quad(it, 1)).fast_max(quad(it, 2).fast_max(quad(it, 3))))
    });
    let top = top.to_array().into_iter().fold(f32::MIN, |a, b| if b > a { b } else { a });
    let mut total = f32x4::ZERO;
    for block in scores.iter_mut().map(|pair| &mut pair[own]) {
        // The floor keeps products clear of subnormal numbers, which are slow.
        *block = each_quad(block, |it| power_of_two((it - top).fast_max(f32x4::splat(-58.0))));
        total += (quad(block, 0) + quad(block, 1)) + (quad(block, 2) + quad(block, 3));
    }
    total.reduce_add()
}

/// 2ˣ to within 3 × 10⁻⁶, from the Taylor series of the fraction. The whole part goes straight into
/// the exponent's bits.
#[inline(always)]
fn power_of_two(x: f32x4) -> f32x4 {
    const SERIES: [f32; 5] = [9.618_129e-3, 5.550_411e-2, 0.240_226_5, std::f32::consts::LN_2, 1.0];
    let rounded = x + ROUNDER;
    let fraction = x - (rounded - ROUNDER);
    let power = SERIES.iter().fold(f32x4::splat(1.333_356e-3), |sum, &term| sum * fraction + term);
    let bits = |it: f32x4| -> i32x4 { wide::bytemuck::cast(it) };
    wide::bytemuck::cast(bits(power) + (bits(rounded) << 23))
}
