//! The products of a linear layer, which our host lends to the guest. `wit/lent/products.wit` is the
//! contract.
//!
//! WebAssembly has 128-bit vectors and one thread, and the processor has more of both. The sums are
//! of integers, so every kernel gives the same bits as the guest's own.

mod available;
mod crew;
mod kernel;
mod layer;
#[cfg(target_arch = "aarch64")]
mod neon;
mod tile;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use crew::start_helpers;
pub use kernel::Kernel;
pub use layer::{Layer, WrongShape};
