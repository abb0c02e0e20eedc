//! Layer normalisation and GELU, in place.

use wide::f32x4;

const EPSILON: f32 = 1e-12;

/// Gives each row mean 0 and variance 1, then applies `gain` and `bias`.
pub fn normalise(states: &mut [f32], gain: &[f32], bias: &[f32]) {
    for row in states.chunks_mut(gain.len()) {
        let centre = mean(row, |x| x);
        let scale = 1.0 / (mean(row, |x| (x - centre) * (x - centre)) + EPSILON).sqrt();
        for ((x, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
            *x = (*x - centre) * scale * gain + bias;
        }
    }
}

fn mean(row: &[f32], term: impl Fn(f32x4) -> f32x4) -> f32 {
    let (quads, rest) = row.as_chunks();
    let sum = quads.iter().fold(f32x4::ZERO, |sum, &quad| sum + term(f32x4::from_array(quad)));
    let rest: f32 = rest.iter().map(|&x| term(f32x4::splat(x)).to_array()[0]).sum();
    (sum.reduce_add() + rest) / row.len() as f32
}

pub fn gelu(states: &mut [f32]) {
    let (quads, rest) = states.as_chunks_mut();
    for quad in quads {
        *quad = gelu_quad(f32x4::from_array(*quad)).to_array();
    }
    for x in rest {
        *x = gelu_quad(f32x4::splat(*x)).to_array()[0];
    }
}

/// `max(x, 0) − |x| erfc(|x|/√2) / 2`, with Abramowitz and Stegun's formula 7.1.28 for erfc, which
/// is within 3 × 10⁻⁷ and needs no exponential.
#[inline(always)]
fn gelu_quad(x: f32x4) -> f32x4 {
    const SERIES: [f32; 6] =
        [2.765_672e-4, 1.520_143e-4, 9.270_527e-3, 4.228_201e-2, 7.052_308e-2, 1.0];
    let size = x.abs().fast_min(f32x4::splat(8.0));
    let z = size * std::f32::consts::FRAC_1_SQRT_2;
    let base = SERIES.iter().fold(f32x4::splat(4.30638e-5), |sum, &term| sum * z + term);
    let power = (0..4).fold(base, |power, _| power * power);
    x.fast_max(f32x4::ZERO) - size * 0.5 / power
}
