//! The dot product of two stored vectors, which a search spends most of its time in.

const LENGTH: usize = 384;

/// This is unrolled, because a loop's deadline check would cost more than its body. The volatile
/// store makes Cranelift use each group of loads before it makes the next, instead of spilling them
/// all.
#[cfg(target_feature = "simd128")]
#[allow(unsafe_code)]
#[inline(never)]
pub fn dot(a: &[i8; LENGTH], b: &[i8; LENGTH]) -> i32 {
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
pub fn dot(a: &[i8; LENGTH], b: &[i8; LENGTH]) -> i32 {
    a.iter().zip(b).fold(0, |sum, (&a, &b)| sum.wrapping_add(i32::from(a).wrapping_mul(b.into())))
}
