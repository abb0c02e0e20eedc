//! How much a namespace has stored, measured only now and then.

use std::time::{Duration, Instant};

use memorandum_runtime::{Error, Store};

/// Measuring reads every value. A result is reused for this many times as long as it took, so that
/// measuring stays a small share of a user's time, however much is stored.
const LASTS: u32 = 20;
/// The longest that a result is reused, since it may have been slow only from waiting for the
/// store.
const LONGEST: Duration = Duration::from_secs(3);

/// The last measure, and until when it serves.
#[derive(Default)]
pub struct Usage(Option<(u64, Instant)>);

impl Usage {
    pub fn bytes(&mut self, store: &Store, namespace: &str) -> Result<u64, Error> {
        let start = Instant::now();
        if let Some((bytes, _)) = self.0.filter(|&(_, until)| start < until) {
            return Ok(bytes);
        }
        let bytes = store.bytes_of(namespace)?;
        self.0 = Some((bytes, Instant::now() + LONGEST.min(LASTS * start.elapsed())));
        Ok(bytes)
    }
}
