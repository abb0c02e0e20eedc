//! One call: the engine, and what the host has said of the caller.

use memorandum_engine::{
    self as engine, Engine, Error, GatherRequest, Instant, Memory, Origin, Pace, Request,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::budget;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Caller {
    pub scope: Option<String>,
    utc_offset: i32,
    namespace: Option<String>,
    pub encrypted: bool,
    bounded: bool,
    pub listed_only: bool,
    pub strict: bool,
    stored_by: Origin,
    impatient: bool,
    maintains: bool,
    project: Option<GatherRequest>,
}

pub struct Session<'a> {
    engine: &'a mut Engine,
    pub caller: Caller,
}

impl<'a> Session<'a> {
    pub fn new(engine: &'a mut Engine, caller: &str) -> Result<Self, Error> {
        let caller = serde_json::from_str(caller).and_then(|mut fields: Map<String, Value>| {
            fields.retain(|_, value| !value.is_null());
            serde_json::from_value(fields.into())
        });
        let caller: Caller =
            caller.map_err(|_| Error::invalid("`caller` is not as api.wit describes it"))?;
        engine.set_pace(if caller.maintains { Pace::First } else { Pace::Whole });
        Ok(Self { engine, caller })
    }

    pub fn run<R: Request>(&mut self, request: &R) -> Result<R::Reply, Error> {
        let Caller { ref scope, utc_offset, ref stored_by, impatient, .. } = self.caller;
        let (scope, origin) = (scope.clone(), stored_by.clone());
        request.run(self.engine, &engine::Caller { scope, utc_offset, origin, impatient })
    }

    /// Moves memories from the project's other names into the caller's scope. If storage refuses,
    /// this call uses the scope that they are still in, and a later call tries again.
    pub fn gather(&mut self) {
        if let Some(project) = self.caller.project.clone()
            && let Ok(unmoved @ Some(_)) = self.run(&project)
        {
            self.caller.scope = unmoved;
        }
    }

    pub fn now(&self) -> Instant {
        self.engine.now()
    }

    pub fn namespace(&self) -> &str {
        self.caller.namespace.as_deref().unwrap_or("default")
    }

    /// Fits lists that share a reply into a model's context, if that is where they go. Returns how
    /// many items it dropped, if any.
    pub fn fit<T, const N: usize>(&self, lists: [&mut Vec<T>; N]) -> Option<usize>
    where
        T: Clone + AsMut<Memory> + Serialize,
    {
        self.fit_by(lists, budget::size, budget::shorten)
    }

    /// Like [`Self::fit`], for items that are shown through `shape`, with no tags or metadata.
    pub fn fit_as<T: Clone + AsMut<Memory>, S: Serialize, const N: usize>(
        &self,
        lists: [&mut Vec<T>; N],
        shape: impl Fn(&T) -> S,
    ) -> Option<usize> {
        self.fit_by(lists, |item| budget::size(&shape(item)), budget::shorten_text)
    }

    fn fit_by<T: Clone + AsMut<Memory>, const N: usize>(
        &self,
        lists: [&mut Vec<T>; N],
        size: impl Fn(&T) -> usize,
        shorten: fn(&mut Memory, usize),
    ) -> Option<usize> {
        if !self.caller.bounded {
            return None;
        }
        let shares = lists.iter().filter(|list| !list.is_empty()).count().max(1);
        let dropped = lists.into_iter().map(|list| {
            // `stored_by` would take a third of a short memory's room, and `get` still gives it.
            list.iter_mut().for_each(|item| item.as_mut().stored_by = None);
            budget::fit(list, shares, &size, shorten)
        });
        Some(dropped.sum()).filter(|&dropped| dropped > 0)
    }
}

/// For an operation whose result is the engine's reply.
pub fn as_it_is<R: Request>(session: &mut Session, request: &R) -> Result<R::Reply, Error> {
    session.run(request)
}
