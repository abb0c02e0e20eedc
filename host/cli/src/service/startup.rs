//! Loads the runtime in the background, so that a handshake never waits for a download.

use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use memorandum_runtime::{Error, ErrorCode, Limits, Runtime, Setup};

use crate::terminal;

enum State {
    Loading(String),
    Ready(Runtime),
    Failed(String),
}

pub struct Startup {
    setup: Setup,
    state: Mutex<State>,
    settled: Condvar,
    /// The names of the installed models, when the runtime was loaded.
    models: Mutex<Vec<String>>,
    /// Counts the times that the runtime was replaced.
    pub generation: AtomicU64,
}

impl Startup {
    pub fn begin(setup: Setup) -> Arc<Self> {
        let startup = Arc::new(Self {
            models: Mutex::new(installed(&setup)),
            generation: AtomicU64::new(0),
            setup,
            state: Mutex::new(State::Loading("starting".into())),
            settled: Condvar::new(),
        });
        startup.load();
        startup
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn load(self: &Arc<Self>) {
        let (startup, watcher, mut setup) = (self.clone(), self.clone(), self.setup.clone());
        setup.progress = Arc::new(move |progress| {
            *watcher.state() = State::Loading(terminal::describe(&progress));
            (watcher.setup.progress)(progress);
        });
        std::thread::spawn(move || {
            let loaded = Runtime::load(&setup, Limits::default())
                .inspect_err(|error| tracing::error!("{error}"));
            *startup.state() =
                loaded.map_or_else(|error| State::Failed(error.to_string()), State::Ready);
            startup.settled.notify_all();
        });
    }

    /// Takes up a model that was installed or deleted meanwhile. Calls go on with the old runtime until then.
    pub fn follow_models(&self) {
        let (now, mut then) =
            (installed(&self.setup), self.models.lock().unwrap_or_else(PoisonError::into_inner));
        if now != *then && matches!(*self.state(), State::Ready(_)) {
            *then = now;
            if let Ok(runtime) = Runtime::load(&self.setup, Limits::default()) {
                *self.state() = State::Ready(runtime);
                self.generation.fetch_add(1, SeqCst);
            }
        }
    }

    /// Waits up to `patience` for the runtime. After a failure, each call tries to load it again.
    pub fn runtime(self: &Arc<Self>, patience: Duration) -> Result<Runtime, Error> {
        let mut state = self.state();
        if let State::Failed(cause) = &*state {
            *state = State::Loading(format!("trying again after: {cause}"));
            self.load();
        }
        let waited = self
            .settled
            .wait_timeout_while(state, patience, |state| matches!(state, State::Loading(_)));
        let cause = match &*waited.unwrap_or_else(PoisonError::into_inner).0 {
            State::Ready(runtime) => return Ok(runtime.clone()),
            State::Loading(step) => format!(
                "Memorandum is setting up for its first use: {step}. Nothing was changed; try again shortly"
            ),
            State::Failed(cause) => cause.clone(),
        };
        Err(Error::new(ErrorCode::Unavailable, cause))
    }
}

fn installed(setup: &Setup) -> Vec<String> {
    setup.known_models().into_iter().filter(|it| it.is_installed).map(|it| it.name).collect()
}
