//! Threads that help with a product.
//!
//! A product takes some tens of microseconds, which is less than it takes to wake a thread. So a
//! helper stays awake for a moment after each, and the caller starts at once and never waits for a
//! helper that has not begun. General thread pools do wait for every task that they were handed.
#![allow(unsafe_code)]

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

/// About the longest that the guest works between two products of one text.
const AWAKE: Duration = Duration::from_micros(700);
/// More helpers gain little, as the guest's own share of the work then takes most of the time.
const MOST_HELPERS: usize = 7;
/// How often a waiting thread looks before it offers its core to another.
const SPINS: u32 = 32;

type Work<'a> = dyn Fn(usize) + Sync + 'a;

struct Job {
    /// Valid only until `done` reaches `parts`.
    work: *const Work<'static>,
    parts: usize,
    claimed: AtomicUsize,
    done: AtomicUsize,
}

// SAFETY: `work` is `Sync`, and is only ever called.
unsafe impl Send for Job {}
// SAFETY: as for `Send`.
unsafe impl Sync for Job {}

struct Board {
    /// The current job, and how many more helpers it wants.
    job: Option<(Arc<Job>, usize)>,
    helpers: Vec<Thread>,
}

impl Board {
    fn hire(&mut self, helpers: usize) {
        while self.helpers.len() < helpers
            && let Ok(helper) =
                thread::Builder::new().name("memorandum-products".into()).spawn(help)
        {
            self.helpers.push(helper.thread().clone());
        }
    }
}

static BOARD: Mutex<Board> = Mutex::new(Board { job: None, helpers: Vec::new() });
/// Counts the jobs, so that a helper can watch for the next without the lock.
static POSTED: AtomicUsize = AtomicUsize::new(0);

/// Calls `work` once for each part, on this thread and on up to `threads - 1` others.
pub fn share(parts: usize, threads: usize, work: &Work) {
    let helpers = threads.min(parts).saturating_sub(1).min(MOST_HELPERS);
    if helpers == 0 {
        return (0..parts).for_each(work);
    }
    // SAFETY: only the lifetime changes, and `join_in` keeps within the real one.
    let work = unsafe { std::mem::transmute::<&Work, *const Work<'static>>(work) };
    let job = Arc::new(Job { work, parts, claimed: 0.into(), done: 0.into() });
    post(&job, helpers);
    job.join_in();
    wait_until(|| job.done.load(Acquire) == parts);
}

/// Starts the helpers early. They inherit the priority of the thread that starts them, so a thread
/// calls this before it lowers its own.
pub fn start_helpers() {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    board().hire((cores - 1).min(MOST_HELPERS));
}

fn board() -> MutexGuard<'static, Board> {
    BOARD.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Offers the job to the helpers. It replaces any other caller's job, which then gets no more help.
fn post(job: &Arc<Job>, helpers: usize) {
    let mut board = board();
    board.job = Some((job.clone(), helpers));
    board.hire(helpers);
    board.helpers.iter().take(helpers).for_each(Thread::unpark);
    drop(board);
    POSTED.fetch_add(1, Release);
}

fn help() {
    loop {
        let seen = POSTED.load(Acquire);
        let job = board().job.as_mut().and_then(|(job, wanted)| {
            *wanted = wanted.checked_sub(1)?;
            Some(job.clone())
        });
        if let Some(job) = job {
            job.join_in();
            let since = Instant::now();
            wait_until(|| POSTED.load(Acquire) != seen || since.elapsed() > AWAKE);
        } else {
            thread::park();
        }
    }
}

fn wait_until(is_over: impl Fn() -> bool) {
    while !(0..SPINS).any(|_| {
        std::hint::spin_loop();
        is_over()
    }) {
        thread::yield_now();
    }
}

impl Job {
    fn join_in(&self) {
        while let part = self.claimed.fetch_add(1, Relaxed)
            && part < self.parts
        {
            // SAFETY: `share` does not return before this part is done, and nothing unwinds past it.
            let work = unsafe { &*self.work };
            let work = std::panic::AssertUnwindSafe(|| work(part));
            std::panic::catch_unwind(work).unwrap_or_else(|_| std::process::abort());
            self.done.fetch_add(1, Release);
        }
    }
}
