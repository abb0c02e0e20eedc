//! A sandbox for each namespace in use, with a queue before it. The least recently used idle ones are dropped.

use std::collections::HashMap;
use std::num::NonZeroU64;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use memorandum_runtime::Sandbox;

use super::quota::Usage;

/// What an instance costs before its memory grows: the snapshot's pages that it writes to.
const BASE_BYTES: usize = 2 << 20;

#[derive(Clone, Copy)]
pub struct Bounds {
    pub sandboxes: usize,
    pub bytes: usize,
    /// Calls that may wait for one namespace.
    pub queue: usize,
    /// What one namespace may store.
    pub stored_mib: Option<NonZeroU64>,
}

#[derive(Default)]
pub struct Tenant {
    pub sandbox: Option<Sandbox>,
    /// The generation of the runtime that made the sandbox.
    pub generation: u64,
    pub calls: u64,
    pub usage: Usage,
}

#[derive(Default)]
pub struct Slot {
    /// Its lock is fair, so calls run in the order they came.
    pub tenant: Arc<tokio::sync::Mutex<Tenant>>,
    bytes: AtomicUsize,
}

impl Slot {
    pub fn measure(&self, tenant: &Tenant) {
        self.bytes.store(
            tenant.sandbox.as_ref().map_or(0, |sandbox| BASE_BYTES + sandbox.memory_grown()),
            Relaxed,
        );
    }
}

pub struct Pool {
    pub bounds: Bounds,
    /// Every other reference to a slot is a call that waits or runs.
    slots: Mutex<HashMap<String, (Arc<Slot>, Instant)>>,
}

impl Pool {
    pub fn new(bounds: Bounds) -> Self {
        Self { bounds, slots: Mutex::default() }
    }

    fn slots(&self) -> MutexGuard<'_, HashMap<String, (Arc<Slot>, Instant)>> {
        self.slots.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `None` if the namespace's queue is full.
    pub fn join(&self, namespace: &str) -> Option<Arc<Slot>> {
        let mut slots = self.slots();
        let (slot, used) =
            slots.entry(namespace.into()).or_insert_with(|| (Arc::default(), Instant::now()));
        *used = Instant::now();
        (Arc::strong_count(slot) <= self.bounds.queue).then(|| slot.clone())
    }

    /// How many sandboxes there are, and about how much memory they hold.
    pub fn size(&self) -> (usize, usize) {
        let slots = self.slots();
        (slots.len(), slots.values().map(|(slot, _)| slot.bytes.load(Relaxed)).sum())
    }

    pub fn trim(&self) {
        while let (count @ 2.., bytes) = self.size()
            && (count > self.bounds.sandboxes || bytes > self.bounds.bytes)
        {
            let mut slots = self.slots();
            let idle = slots.iter().filter(|(_, (slot, _))| Arc::strong_count(slot) == 1);
            let Some(oldest) = idle.min_by_key(|(_, (_, used))| used).map(|(name, _)| name.clone())
            else {
                return;
            };
            let evicted = slots.remove(&oldest);
            // Unmapping takes a while, so it happens outside the lock.
            drop(slots);
            drop(evicted);
        }
    }
}
