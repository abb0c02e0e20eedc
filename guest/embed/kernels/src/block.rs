//! Sixteen floats as four vectors. Loops take a block per iteration, as the deadline check of each
//! iteration would otherwise be much of the work.

use wide::f32x4;

use crate::tile::unrolled;

pub const BLOCK: usize = 16;
pub type Block = [f32; BLOCK];

#[inline(always)]
pub fn quad(block: &Block, at: usize) -> f32x4 {
    f32x4::from_array(block.as_chunks().0[at])
}

#[inline(always)]
pub fn each_quad(block: &Block, change: impl Fn(f32x4) -> f32x4) -> Block {
    let mut changed = Block::default();
    unrolled!(at in [0 1 2 3] { changed.as_chunks_mut().0[at] = change(quad(block, at)).to_array() });
    changed
}
