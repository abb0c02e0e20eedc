//! Loads the runtime in the background, so that a handshake never waits for a download.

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
}

impl Startup {
    pub fn begin(setup: Setup) -> Arc<Self> {
        let startup = Arc::new(Self {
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

    /// Waits for it a while. After a failure, each call tries afresh.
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
