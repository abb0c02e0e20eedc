//! What a sandbox may use, and what the system may refuse it.

use std::time::Duration;

/// How often deadlines are checked.
pub const TICK: Duration = Duration::from_millis(250);

pub const NO_ADDRESS_SPACE: &str = "the system refused the sandbox its memory. Each reserves 5 GB \
    of address space and uses little of it, so lift any cap on that (`ulimit -v`, `LimitAS=`), or free some memory";

/// wasmtime gives the system's error only as text.
pub fn lacks_address_space(cause: &str) -> bool {
    ["mmap failed", "Cannot allocate memory", "out of memory"]
        .iter()
        .any(|sign| cause.contains(sign))
}

/// What one sandbox may use.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Limits {
    /// The cap on linear memory, in bytes, including the models' 50 MB.
    pub memory: usize,
    /// The time allowed for an ordinary call.
    pub deadline: Duration,
    /// The time allowed for `maintain`, and for calls that embed a whole batch.
    pub long_deadline: Duration,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            memory: 1 << 30,
            deadline: Duration::from_secs(60),
            long_deadline: Duration::from_secs(3600),
        }
    }
}
