//! What an instance is lent: one namespace's storage, a clock, random bytes, and memory up to a cap.

use std::sync::Arc;
use std::time::SystemTime;

use wasmtime::ResourceLimiter;
use wasmtime::component::{HasSelf, Linker};

use crate::bindings::memorandum::memory::storage::{self, Change, Failure, Page, Values};
use crate::bindings::wasi::clocks::wall_clock::{self, Datetime};
use crate::bindings::wasi::random::random;
use crate::storage::Storage;

pub struct Imports {
    storage: Arc<dyn Storage>,
    memory_cap: usize,
    pub grown: usize,
    /// Whether the current call has tried to commit.
    pub has_committed: bool,
    /// Whether the current call only reads. Anything that it commits can then be left to a later
    /// call.
    pub is_reading: bool,
}

impl Imports {
    pub fn new(storage: Arc<dyn Storage>, memory_cap: usize) -> Self {
        Self { storage, memory_cap, grown: 0, has_committed: false, is_reading: false }
    }

    pub fn add_to_linker(linker: &mut Linker<Self>) -> wasmtime::Result<()> {
        storage::add_to_linker::<_, HasSelf<Self>>(linker, |imports| imports)?;
        wall_clock::add_to_linker::<_, HasSelf<Self>>(linker, |imports| imports)?;
        random::add_to_linker::<_, HasSelf<Self>>(linker, |imports| imports)
    }
}

#[derive(Debug, thiserror::Error)]
#[error("over the memory cap")]
pub struct OverCap;

impl ResourceLimiter for Imports {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > self.memory_cap {
            return Err(OverCap.into());
        }
        self.grown += if current == 0 { 0 } else { desired - current };
        Ok(true)
    }

    fn table_growing(&mut self, _: usize, _: usize, _: Option<usize>) -> wasmtime::Result<bool> {
        Ok(true)
    }
}

impl storage::Host for Imports {
    fn get(&mut self, keys: Vec<String>) -> Result<Values, Failure> {
        self.storage.get(&keys)
    }

    fn scan(&mut self, prefix: String, after: Option<String>, limit: u32) -> Result<Page, Failure> {
        self.storage.scan(&prefix, after.as_deref(), limit)
    }

    fn commit(&mut self, change: Change) -> Result<(), Failure> {
        self.has_committed = true;
        if self.is_reading {
            self.storage.commit_unless_busy(change)
        } else {
            self.storage.commit(change)
        }
    }
}

impl wall_clock::Host for Imports {
    fn now(&mut self) -> Datetime {
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Datetime { seconds: now.as_secs(), nanoseconds: now.subsec_nanos() }
    }

    fn resolution(&mut self) -> Datetime {
        Datetime { seconds: 0, nanoseconds: 1000 }
    }
}

impl random::Host for Imports {
    fn get_random_bytes(&mut self, length: u64) -> wasmtime::Result<Vec<u8>> {
        wasmtime::ensure!(length <= 1 << 16, "too many random bytes were asked for");
        let mut bytes = vec![0; length as usize];
        getrandom::fill(&mut bytes)?;
        Ok(bytes)
    }

    fn get_random_u64(&mut self) -> wasmtime::Result<u64> {
        Ok(getrandom::u64()?)
    }
}
