//! What the long-running commands share: sandboxes, queues and background maintenance.

mod identity;
mod maintenance;
mod pool;
mod quota;
mod startup;

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

pub use identity::{Identity, Rights};
use maintenance::{Maintained, Maintenance};
use memorandum_runtime::{Error, ErrorCode, Store};
pub use pool::Bounds;
use pool::{Pool, Tenant};
use quota::Usage;
use serde_json::Value;
use startup::Startup;
use tokio::sync::Semaphore;

use crate::api::{Caller, Effect};
use crate::queue::{Claim, take_turn};
use crate::settings::Settings;
use crate::sync;

/// How long a call waits for first-use set-up before it reports progress instead.
const SETUP_PATIENCE: Duration = Duration::from_secs(20);
/// How many calls may run at once. It is more than the cores, so that slow calls share those
/// instead of holding others up.
const RUNNING: usize = 32;
/// The size of tokio's blocking pool, which would otherwise grow to 512 in a burst of calls. The
/// spare threads serve `/healthz` and standard output.
pub const THREADS: usize = RUNNING + 4;
/// How many calls pass between checks on whether a namespace needs `maintain`.
const CALLS_A_LOOK: u64 = 64;

/// The one user of `mcp` or `ui` has nobody else to be fair to.
const SINGLE_USER: Bounds =
    Bounds { sandboxes: 1, bytes: usize::MAX, queue: 10_000, stored_mib: None };

/// Why a call was not run.
#[derive(Clone, Copy)]
pub enum Refusal {
    /// The namespace has too many calls waiting.
    Overloaded,
    Full {
        mib: u64,
    },
}

impl From<Refusal> for Error {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Overloaded => Self::new(
                ErrorCode::Unavailable,
                "too many of your calls are waiting; try again in a second",
            ),
            Refusal::Full { mib } => Self::new(
                ErrorCode::TooLarge,
                format!(
                    "your memories fill {mib} MiB, which is this server's --max-stored; forget some, or ask its operator for more"
                ),
            ),
        }
    }
}

pub struct Service {
    settings: Settings,
    startup: Arc<Startup>,
    store: Mutex<Option<Store>>,
    pub pool: Pool,
    running: Arc<Semaphore>,
    /// Calls that are using the store.
    serving: AtomicUsize,
    maintenance: Maintenance,
}

impl Service {
    /// For the settings' own namespace.
    pub fn for_one(settings: &Settings) -> anyhow::Result<(Arc<Self>, Identity)> {
        let identity = Identity::local(settings)?;
        sync::keep_up(settings.clone());
        Ok((Self::start(settings, SINGLE_USER, Some(identity.namespace.clone())), identity))
    }

    pub fn for_all(settings: &Settings, bounds: Bounds) -> Arc<Self> {
        Self::start(settings, bounds, None)
    }

    fn start(settings: &Settings, bounds: Bounds, only: Option<String>) -> Arc<Self> {
        let service = Arc::new(Self {
            settings: settings.clone(),
            startup: Startup::begin(settings.setup()),
            store: Mutex::default(),
            pool: Pool::new(bounds),
            running: Arc::new(Semaphore::new(RUNNING)),
            serving: AtomicUsize::new(0),
            maintenance: Maintenance::default(),
        });
        service.maintenance.start(&service, only);
        service
    }

    /// The store, which is opened at first use, and again after a failure. This blocks.
    pub fn store(&self) -> Result<Store, Error> {
        let mut store = self.store.lock().unwrap_or_else(PoisonError::into_inner);
        match &*store {
            Some(store) => Ok(store.clone()),
            None => Ok(store.insert(self.settings.open_store()?).clone()),
        }
    }

    /// Whether a call would be served now. This blocks.
    pub fn check(&self) -> Result<(), Error> {
        self.startup.runtime(Duration::ZERO)?;
        self.namespaces_due().map(drop)
    }

    /// This blocks.
    pub fn namespaces_due(&self) -> Result<Vec<String>, Error> {
        let due = self.store()?.namespaces_due();
        self.release_if_idle();
        due
    }

    /// Closes the store between calls, leaving one file that its owner can copy, replace or remove.
    pub fn release_if_idle(&self) {
        if self.serving.load(SeqCst) == 0 {
            let store = self.store.lock().unwrap_or_else(PoisonError::into_inner).clone();
            store.inspect(Store::release);
        }
    }

    /// Runs `work` in the identity's sandbox, when its turn comes.
    pub async fn call<T: Send + 'static>(
        self: &Arc<Self>,
        identity: Identity,
        effect: Effect,
        work: impl FnOnce(&mut Caller) -> Result<T, Error> + Send + 'static,
    ) -> Result<Result<T, Error>, Refusal> {
        let slot = self.pool.join(&identity.namespace).ok_or(Refusal::Overloaded)?;
        let mut tenant = slot.tenant.clone().lock_owned().await;
        let (permit, service) = (self.running.clone().acquire_owned().await, self.clone());
        let task = tokio::task::spawn_blocking(move || {
            service.serving.fetch_add(1, SeqCst);
            let room = service.check_room(&mut tenant.usage, &identity.namespace, effect);
            let reply = room.map(|()| service.serve(&mut tenant, &identity, work));
            service.serving.fetch_sub(1, SeqCst);
            service.release_if_idle();
            slot.measure(&tenant);
            drop((tenant, slot));
            service.pool.trim();
            drop(permit);
            reply
        });
        task.await.unwrap_or_else(|panic| Ok(Err(Error::new(ErrorCode::Internal, panic))))
    }

    /// Refuses a write to a full namespace. If the size cannot be read, the call goes ahead and
    /// reports the cause itself.
    fn check_room(
        &self,
        usage: &mut Usage,
        namespace: &str,
        effect: Effect,
    ) -> Result<(), Refusal> {
        match (effect, self.pool.bounds.stored_mib.map(u64::from)) {
            (Effect::Erases, _) => *usage = Usage::default(),
            (Effect::Adds, Some(mib)) => {
                let bytes = self.store().and_then(|store| usage.bytes(&store, namespace));
                if bytes.is_ok_and(|bytes| bytes >> 20 >= mib) {
                    return Err(Refusal::Full { mib });
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn serve<T>(
        &self,
        tenant: &mut Tenant,
        identity: &Identity,
        work: impl FnOnce(&mut Caller) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (namespace, store) = (&identity.namespace, self.store());
        let generation = self.startup.generation.load(SeqCst);
        if std::mem::replace(&mut tenant.generation, generation) != generation {
            tenant.sandbox = None;
        }
        let sandbox = match &mut tenant.sandbox {
            Some(sandbox) => Ok(sandbox),
            empty => {
                store.clone().and_then(|store| store.namespace(namespace)).and_then(|storage| {
                    Ok(empty.insert(self.startup.runtime(SETUP_PATIENCE)?.sandbox(storage)))
                })
            }
        };
        let mut caller = Caller {
            sandbox,
            store: store.as_ref().ok(),
            namespace,
            scope: identity.scope.clone(),
            stored_by: Value::Null,
            bounded: true,
            listed_only: false,
            impatient: false,
            is_tenant: identity.is_tenant,
            settings: &self.settings,
        };
        let reply = work(&mut caller).map_err(|error| caller.redact(error));
        // Not at the first call, which is the one that a user waits for.
        if tenant.calls % CALLS_A_LOOK == 1 && caller.has_queue() {
            self.maintenance.request(namespace);
        }
        tenant.calls += 1;
        reply
    }
}

impl Maintained for Service {
    fn due(&self) -> Result<Vec<String>, Error> {
        self.startup.follow_models();
        self.namespaces_due()
    }

    /// Runs on a second instance, so that the first goes on serving.
    fn maintain(&self, namespace: &str, embeds: bool) -> Result<bool, Error> {
        let (runtime, store) = (self.startup.runtime(Duration::ZERO)?, self.store()?);
        let claim = embeds.then(|| Claim::take(&self.settings, &store, namespace)).flatten();
        let turn = take_turn(&mut runtime.sandbox(store.namespace(namespace)?), claim.as_ref());
        self.release_if_idle();
        Ok(turn?.queued > 0 && embeds == claim.is_some())
    }
}
