//! Calling an instance of the component.

use std::sync::Arc;
use std::time::Duration;

use wasmtime::Trap;
use wasmtime::component::{ComponentNamedList, InstancePre, Lift, Lower};
use wasmtime::error::Context as _;

use crate::imports::{Imports, OverCap};
use crate::limits::{Limits, NO_ADDRESS_SPACE, TICK, lacks_address_space};
use crate::products::Running;
use crate::records::*;
use crate::storage::Storage;
use crate::work::Work;

type Instance = (wasmtime::component::Instance, wasmtime::Store<Imports>);

/// One namespace's memories. After a trap, a time-out or the memory cap, the next call gets a fresh instance.
pub struct Sandbox {
    component: InstancePre<Imports>,
    limits: Limits,
    storage: Arc<dyn Storage>,
    instance: Option<Instance>,
}

macro_rules! operations {
    ($($(#[$doc:meta])* $name:ident($($argument:ident: $type:ty),*) -> $reply:ty = $interface:ident as $work:ident;)*) => {
        $($(#[$doc])*
        pub fn $name(&mut self $(, $argument: $type)*) -> Result<$reply, Error> {
            self.invoke(Work::$work, stringify!($interface), stringify!($name), ($($argument,)*))
        })*
    };
}

impl Sandbox {
    pub(crate) fn new(
        component: InstancePre<Imports>,
        limits: Limits,
        storage: Arc<dyn Storage>,
    ) -> Self {
        Self { component, limits, storage, instance: None }
    }

    operations! {
        store(request: &StoreRequest) -> StoreReply = memories as Write;
        recall(request: &RecallRequest) -> RecallReply = memories as Read;
        correct(request: &CorrectRequest) -> Memory = memories as Write;
        get(request: &GetRequest) -> GetReply = memories as Read;
        recent(request: &RecentRequest) -> RecentReply = memories as Read;
        forget(request: &ForgetRequest) -> ForgetReply = memories as Write;
        overview(request: &OverviewRequest) -> OverviewReply = briefing as Read;
        context(request: &ContextRequest) -> ContextReply = briefing as Read;
        export_lines(request: &ExportRequest) -> ExportReply = transfer as Read;
        import_lines(request: &ImportRequest) -> Vec<LineReport> = transfer as Batch;
        /// Calls no storage, so other sandboxes can embed while one imports.
        embed_lines(lines: &[String]) -> Vec<u8> = transfer as Batch;
        health() -> HealthReply = upkeep as Read;
        /// Can take minutes, so a long-running host calls it on a second sandbox.
        maintain(request: &MaintainRequest) -> MaintainReply = upkeep as Batch;
        embed(text: &str) -> Vec<Vec<f32>> = model as Read;
        describe() -> String = api as Read;
    }

    /// Any operation as JSON in and JSON out. `wit/api.wit` is the contract.
    pub fn call(
        &mut self,
        operation: &str,
        arguments: &str,
        caller: Option<&str>,
    ) -> Result<String, Error> {
        self.invoke(Work::of(operation), "api", "call", (operation, arguments, caller))
    }

    /// Bytes of memory that it has taken beyond the shared snapshot.
    pub fn memory_grown(&self) -> usize {
        self.instance.as_ref().map_or(0, |(_, store)| store.data().grown)
    }

    fn invoke<T: Lift + 'static>(
        &mut self,
        work: Work,
        interface: &str,
        function: &str,
        arguments: impl ComponentNamedList + Lower,
    ) -> Result<T, Error> {
        let Limits { deadline, long_deadline, .. } = self.limits;
        let deadline = if work == Work::Batch { long_deadline } else { deadline };
        let call = |(instance, store): &mut Instance| {
            let interface = instance.get_export_index(
                &mut *store,
                None,
                &format!("memorandum:memory/{interface}@1.0.0"),
            );
            let function = instance.get_export_index(
                &mut *store,
                interface.as_ref(),
                &function.replace('_', "-"),
            );
            let function =
                instance.get_typed_func(&mut *store, function.context("an export is missing")?)?;
            function.call(store, arguments).map(|(reply,): (Result<T, Error>,)| reply)
        };
        let _running = Running::start();
        let mut instance = match self.instance.take() {
            Some(instance) => instance,
            None => self.instantiate().map_err(|error| self.explain(&error, deadline, false))?,
        };
        instance.1.data_mut().has_committed = false;
        instance.1.data_mut().is_reading = work == Work::Read;
        instance.1.set_epoch_deadline(ticks(deadline));
        let reply = call(&mut instance)
            .map_err(|error| self.explain(&error, deadline, instance.1.data().has_committed))?;
        self.instance = Some(instance);
        reply
    }

    fn instantiate(&self) -> wasmtime::Result<Instance> {
        let Self { component, limits, .. } = self;
        let imports = Imports::new(self.storage.clone(), limits.memory);
        let mut store = wasmtime::Store::new(component.engine(), imports);
        store.limiter(|imports| imports);
        store.set_hostcall_fuel(limits.memory);
        store.set_epoch_deadline(ticks(limits.deadline));
        Ok((component.instantiate(&mut store)?, store))
    }

    fn explain(&self, error: &wasmtime::Error, deadline: Duration, has_committed: bool) -> Error {
        let (code, cause) = if error.is::<OverCap>() {
            let cap = self.limits.memory >> 20;
            (
                ErrorCode::TooLarge,
                format!("the call needed more than the sandbox's {cap} MiB of memory"),
            )
        } else if error.downcast_ref() == Some(&Trap::Interrupt) {
            (ErrorCode::Unavailable, format!("the call passed its deadline of {deadline:?}"))
        } else if lacks_address_space(&format!("{error:#}")) {
            (ErrorCode::Unavailable, NO_ADDRESS_SPACE.into())
        } else {
            (ErrorCode::Internal, format!("the component failed: {}", error.root_cause()))
        };
        let outcome = if has_committed {
            "its outcome is unknown: look before you write again"
        } else {
            "nothing was changed"
        };
        Error::new(code, format!("{cause}; {outcome}"))
    }
}

/// The deadline in ticks, plus one because the first tick can come at once.
fn ticks(deadline: Duration) -> u64 {
    (deadline.div_duration_f64(TICK).ceil() as u64).min(u32::MAX.into()) + 1
}
