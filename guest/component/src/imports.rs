//! What the host lends, as the engine's traits.

use memorandum_engine::host::{Change, Failure, Page, Values};
use memorandum_engine::{Clock, Entropy, Storage};
use zerocopy::transmute_ref;

use crate::bindings::{products, random, storage, wall_clock};

pub struct Imports;

impl Storage for Imports {
    fn get(&self, keys: &[String]) -> Result<Values, Failure> {
        Ok(storage::get(keys)?.into())
    }

    fn scan(&self, prefix: &str, after: Option<&str>, limit: u32) -> Result<Page, Failure> {
        Ok(storage::scan(prefix, after, limit)?.into())
    }

    fn commit(&self, change: &Change) -> Result<(), Failure> {
        Ok(storage::commit(&change.into())?)
    }
}

impl Clock for Imports {
    fn now(&self) -> i64 {
        let now = wall_clock::now();
        (now.seconds as i64)
            .saturating_mul(1_000_000)
            .saturating_add(i64::from(now.nanoseconds / 1000))
    }
}

impl Entropy for Imports {
    fn next(&self) -> u64 {
        random::get_random_u64()
    }
}

/// Calls the host's lent products. The portable component never does: a stub replaces the import,
/// and its weights are packed for the guest's own kernels.
pub fn multiply(
    input: &[f32],
    width: usize,
    weights: &[i8],
    scales: &[f32],
    bias: &[f32],
) -> Vec<f32> {
    let [input, scales, bias]: [&[u32]; 3] = [input, scales, bias].map(|it| transmute_ref!(it));
    products::multiply(input, width as u32, weights, scales, bias)
}
