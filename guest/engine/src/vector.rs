//! Vectors as they are stored and compared: a byte a dimension, and one scale.

use zerocopy::little_endian::F32;
use zerocopy::{FromBytes, Immutable, IntoBytes, KnownLayout, Unaligned};

pub const DIMENSIONS: usize = 384;

#[derive(Clone, Copy, FromBytes, IntoBytes, Immutable, KnownLayout, Unaligned)]
#[repr(C)]
pub struct Vector {
    scale: F32,
    values: [i8; DIMENSIONS],
}

impl Vector {
    pub fn round(values: &[f32; DIMENSIONS]) -> Self {
        let scale = values.iter().fold(1e-20f32, |top, x| top.max(x.abs())) / 127.0;
        Self { scale: scale.into(), values: values.map(|x| (x / scale).round() as i8) }
    }

    /// Not of unit length, unless the vectors are all alike.
    pub fn mean<'a>(vectors: impl ExactSizeIterator<Item = &'a Self>) -> Self {
        let share = 1.0 / vectors.len() as f32;
        let mut sum = [0.0; DIMENSIONS];
        for vector in vectors {
            let scale = vector.scale.get() * share;
            sum.iter_mut().zip(vector.values).for_each(|(sum, x)| *sum += f32::from(x) * scale);
        }
        Self::round(&sum)
    }

    /// One unit vector for all the windows of a text.
    pub fn centre(windows: &[Self]) -> Option<Self> {
        let mut mean = (!windows.is_empty()).then(|| Self::mean(windows.iter()))?;
        mean.scale = (mean.scale.get() / mean.dot(&mean).sqrt().max(1e-10)).into();
        Some(mean)
    }

    pub fn dot(&self, other: &Self) -> f32 {
        dot(&self.values, &other.values) as f32 * self.scale.get() * other.scale.get()
    }

    pub fn best_dot(&self, others: &[Self]) -> Option<f32> {
        others.iter().map(|other| self.dot(other)).reduce(|a, b| if b > a { b } else { a })
    }
}

/// It has no loop, whose deadline check would cost more than its body. The volatile store makes
/// Cranelift use each few loads before it makes the next, instead of spilling them all.
#[cfg(target_feature = "simd128")]
#[allow(unsafe_code)]
#[inline(never)]
fn dot(a: &[i8; DIMENSIONS], b: &[i8; DIMENSIONS]) -> i32 {
    use std::arch::wasm32::*;

    // SAFETY: it reads the 8 bytes of `bytes`, and needs no alignment.
    let widen = |bytes: &[i8; 8]| unsafe { i16x8_load_extend_i8x8(bytes.as_ptr()) };
    let term =
        |at: usize| i32x4_dot_i16x8(widen(&a.as_chunks().0[at]), widen(&b.as_chunks().0[at]));
    let (mut sums, mut sink) = (i32x4_splat(0), i32x4_splat(0));
    macro_rules! add_four_terms_from {
        ($($at:literal)*) => {$(
            sums = i32x4_add(sums, i32x4_add(i32x4_add(term($at), term($at + 1)), i32x4_add(term($at + 2), term($at + 3))));
            // SAFETY: `sink` is a local.
            unsafe { (&raw mut sink).write_volatile(sums) };
        )*};
    }
    add_four_terms_from!(0 4 8 12 16 20 24 28 32 36 40 44);
    let lanes: [i32; 4] = zerocopy::transmute!(sums);
    lanes.iter().sum()
}

#[cfg(not(target_feature = "simd128"))]
fn dot(a: &[i8; DIMENSIONS], b: &[i8; DIMENSIONS]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into())))
}
