//! Running a whole product on one set of instructions.
#![allow(unsafe_code)]

use crate::crew;
use crate::layer::{BLOCK, Layer, WrongShape};
use crate::tile::{Output, Tiles};

/// The fewest multiply-adds worth a thread. Less work is done before another thread could join in.
const WORK_A_THREAD: usize = 400_000;

/// The code for one set of instructions. A value exists only if the processor has them.
#[derive(Clone, Copy)]
pub struct Kernel {
    pub(crate) name: &'static str,
    pub(crate) round: unsafe fn(&[f32], usize) -> Tiles,
    pub(crate) block: unsafe fn(&Layer, &Tiles, usize, &Output),
}

impl Kernel {
    pub fn name(self) -> &'static str {
        self.name
    }

    /// `input × weightsᵀ + bias`, with a row of each for a token, on up to `threads` threads.
    pub fn multiply(
        self,
        layer: &Layer,
        input: &[f32],
        threads: usize,
    ) -> Result<Vec<f32>, WrongShape> {
        let (tokens, outputs) = (layer.tokens(input)?, layer.bias.len());
        // SAFETY: the processor has this kernel's instructions.
        let tiles = unsafe { (self.round)(input, layer.width) };
        let mut values = vec![0.0; tokens * outputs];
        let output = Output::new(&mut values, outputs);
        let threads = threads.min(tokens * layer.weights.len() / WORK_A_THREAD);
        crew::share(outputs.div_ceil(BLOCK), threads, &|block| {
            // SAFETY: the processor has the instructions, and the crew gives each block to one
            // thread.
            unsafe { (self.block)(layer, &tiles, block, &output) }
        });
        Ok(values)
    }
}

/// A [`Kernel`] whose tiles are `rows` high and `vectors` wide, compiled for these features.
macro_rules! kernel {
    ($name:literal, $features:literal, $lanes:ty, vectors: $vectors:literal, rows: [$($rows:literal)*]) => {{
        use $crate::{layer::Layer, tile::{self, Output, Tiles}};

        const HEIGHT: usize = [$($rows),*].len();

        #[target_feature(enable = $features)]
        fn round(input: &[f32], width: usize) -> Tiles {
            Tiles::round(input, width, HEIGHT)
        }

        #[target_feature(enable = $features)]
        unsafe fn block(layer: &Layer, tiles: &Tiles, block: usize, output: &Output) {
            for tile in tiles.each() {
                match tile.scales.len() {
                    // SAFETY: the features are enabled here, and the caller has the block to itself.
                    $($rows => unsafe {
                        tile::multiply::<$lanes, $vectors, $rows>(layer, &tile, block, output)
                    },)*
                    _ => unreachable!("a tile is at most {HEIGHT} rows high"),
                }
            }
        }

        $crate::kernel::Kernel { name: $name, round, block }
    }};
}
pub(crate) use kernel;
