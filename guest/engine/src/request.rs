//! What every operation has in common.

use crate::engine::Engine;
use crate::error::Error;
use crate::memory::Origin;

/// The arguments of an operation, which know how to run it.
///
/// Where a request and its reply derive `JsonSchema`, their comments describe the JSON API, and a
/// model reads them with each tool. A field that the schema skips is not offered there.
pub trait Request {
    type Reply;

    fn run(&self, engine: &mut Engine, caller: &Caller) -> Result<Self::Reply, Error>;
}

/// Who is asking.
#[derive(Clone, Debug, Default)]
pub struct Caller {
    /// A caller with a scope reads that scope and unscoped memories. One without reads all.
    pub scope: Option<String>,
    /// The user's time zone, in seconds east of UTC. It decides when "today" starts.
    pub utc_offset: i32,
    /// Recorded in each memory that the caller stores.
    pub origin: Origin,
    /// A prompt is waiting, so `context` gives nothing rather than wait for a long rebuild.
    pub impatient: bool,
}
