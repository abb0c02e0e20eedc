//! The arithmetic of the encoder, in 128-bit SIMD. Every kernel takes any shape.

mod attention;
mod pooling;
mod product;
mod rowwise;
mod tile;

pub use attention::attend;
pub use pooling::{unit_mean, windows};
pub use product::{Panels, quantise};
pub use rowwise::{gelu, normalise};
