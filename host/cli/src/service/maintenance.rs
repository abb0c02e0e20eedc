//! Deciding when `maintain` runs in the background, and for which namespaces.

use std::collections::BTreeSet;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Duration;

use memorandum_runtime::{Error, start_helpers};

use crate::background;

const PERIOD: Duration = Duration::from_secs(2);

pub trait Maintained: Send + Sync + 'static {
    /// The namespaces in which something has expired, or is queued.
    fn due(&self) -> Result<Vec<String>, Error>;
    /// Does all that is due, and with `embeds` works on the queue for a moment. Returns whether this
    /// process has more to embed.
    fn maintain(&self, namespace: &str, embeds: bool) -> Result<bool, Error>;
}

/// The namespaces that have work queued.
#[derive(Clone, Default)]
pub struct Maintenance(Arc<(Mutex<BTreeSet<String>>, Condvar)>);

impl Maintenance {
    pub fn request(&self, namespace: &str) {
        self.waiting().insert(namespace.into());
        self.0.1.notify_one();
    }

    /// Expiry has a thread of its own, so that it never waits for a queue. The queues take turns,
    /// and with many users they get only the time that no call wants.
    pub fn start(&self, store: &Arc<impl Maintained>, only: Option<String>) {
        // Only Linux can lower the priority of a single thread.
        let gives_way = only.is_none() && cfg!(target_os = "linux");
        let (maintenance, due_in) = (self.clone(), store.clone());
        thread::spawn(move || {
            loop {
                thread::sleep(PERIOD);
                // A store that is down is reported by the calls that need it.
                let due = due_in.due().unwrap_or_default().into_iter();
                for name in due.filter(|name| only.as_ref().is_none_or(|only| only == name)) {
                    maintenance.run(&*due_in, &name, false);
                }
            }
        });
        let (maintenance, store) = (self.clone(), store.clone());
        thread::spawn(move || {
            if gives_way {
                start_helpers();
                background::give_way();
            }
            loop {
                maintenance.next().iter().for_each(|name| maintenance.run(&*store, name, true));
            }
        });
    }

    fn run(&self, store: &impl Maintained, namespace: &str, embeds: bool) {
        match store.maintain(namespace, embeds) {
            Ok(true) => self.request(namespace),
            Ok(false) => tracing::debug!("maintained a namespace"),
            Err(error) => tracing::warn!("maintenance failed: {}", error.message),
        }
    }

    /// Waits until some namespace has work, and takes all that do.
    fn next(&self) -> BTreeSet<String> {
        let waiting = self.0.1.wait_while(self.waiting(), |waiting| waiting.is_empty());
        std::mem::take(&mut *waiting.unwrap_or_else(PoisonError::into_inner))
    }

    fn waiting(&self) -> MutexGuard<'_, BTreeSet<String>> {
        self.0.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
