//! What surrounds every stored value: a checksum, the format version, and when it was written.
//!
//! The first two never move, so that any release can tell damage from a newer format.

use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use crate::fault::{Fault, Result};
use crate::moment::Moment;

pub const FORMAT: u8 = 2;

pub struct Opened<'a> {
    pub format: u8,
    /// The moment of the commit that wrote the value. Format 1 has none, and counts as older than
    /// any commit.
    pub written: Moment,
    pub payload: &'a [u8],
}

/// The checksum covers the storage key too, so a value under the wrong key counts as damaged.
fn checksum(key: &str, body: &[u8]) -> [u8; 8] {
    xxh3_64_with_seed(body, xxh3_64(key.as_bytes())).to_le_bytes()
}

pub fn wrap(key: &str, written: Moment, payload: &[u8]) -> Vec<u8> {
    let mut value = [&[0; 8][..], &[FORMAT], &written.0.to_le_bytes(), payload].concat();
    let checksum = checksum(key, &value[8..]);
    value[..8].copy_from_slice(&checksum);
    value
}

pub fn encode(key: &str, written: Moment, value: &impl Serialize) -> Result<Vec<u8>> {
    Ok(wrap(key, written, &postcard::to_stdvec(value).map_err(Fault::internal)?))
}

/// `None` if the value is damaged.
pub fn open<'a>(key: &str, value: &'a [u8]) -> Result<Option<Opened<'a>>> {
    let Some((claimed, body @ [format, rest @ ..])) = value.split_first_chunk() else {
        return Ok(None);
    };
    if *claimed != checksum(key, body) {
        return Ok(None);
    }
    match *format {
        1 => Ok(Some(Opened { format: 1, written: Moment::default(), payload: rest })),
        FORMAT => Ok(rest.split_first_chunk().map(|(written, payload)| Opened {
            format: FORMAT,
            written: Moment(u64::from_le_bytes(*written)),
            payload,
        })),
        _ => Err(Fault::unavailable(format!(
            "this store has format {format}, and this release reads formats up to {FORMAT}; upgrade Memorandum"
        ))),
    }
}
