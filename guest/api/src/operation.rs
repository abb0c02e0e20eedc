//! One entry of the API: a typed function, with all that a host needs to offer it.

use std::collections::BTreeMap;

use memorandum_engine::{Error, ErrorCode};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
use serde_json::{Map, Value, json};

use crate::parameter::Parameter;
use crate::schema::{self, Results};
use crate::session::{Caller, Session};

const REQUEST_BYTES: usize = 4 << 20;
/// Gemini CLI adds this argument to every tool for its own scheduling, and may pass it on.
const CLIENTS_OWN: &str = "wait_for_previous";
/// Arguments that a language may take as its own type for a point in time.
const INSTANTS: [&str; 7] =
    ["event_at", "valid_from", "valid_to", "as_of", "since", "until", "compacted_at"];

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Reads,
    Adds,
    Erases,
}

type Run = Box<dyn Fn(&mut Session, Map<String, Value>) -> Result<String, Error>>;

pub struct Operation {
    /// A plain name for a native operation, and otherwise `SET/TOOL`.
    pub name: &'static str,
    description: &'static str,
    effect: Effect,
    tool: Option<String>,
    resource: Option<&'static str>,
    is_served: bool,
    arguments: Value,
    parameters: Vec<Parameter>,
    ignores_unknown: bool,
    result: fn(&mut Results) -> Value,
    run: Run,
}

impl Operation {
    /// By default an operation is an MCP tool. A native one is also a REST route and a JavaScript
    /// method.
    pub fn new<A, R>(
        name: &'static str,
        effect: Effect,
        run: impl Fn(&mut Session, &A) -> Result<R, Error> + 'static,
        description: &'static str,
    ) -> Self
    where
        A: DeserializeOwned + JsonSchema,
        R: Serialize + JsonSchema,
    {
        let internal = |error| Error::new(ErrorCode::Internal, error);
        let run = move |session: &mut Session, values: Map<String, Value>| {
            let arguments = serde_json::from_value(values.into()).map_err(internal)?;
            serde_json::to_string(&run(session, &arguments)?).map_err(internal)
        };
        let tool = name.split_once('/').map_or(format!("memory_{name}"), |(_, tool)| tool.into());
        let arguments = schema::of_arguments::<A>();
        Self {
            name,
            description,
            effect,
            tool: Some(tool),
            resource: None,
            is_served: true,
            parameters: Parameter::all_of(&arguments),
            arguments,
            ignores_unknown: false,
            result: Results::of::<R>,
            run: Box::new(run),
        }
    }

    /// Offers no MCP tool for the operation, as each tool costs a model some of its context.
    pub fn without_tool(self) -> Self {
        Self { tool: None, ..self }
    }

    /// Offers the operation as an MCP resource instead of a tool.
    pub fn offered_at(self, uri: &'static str) -> Self {
        Self { resource: Some(uri), ..self.without_tool() }
    }

    /// Keeps the operation off every server: it is for the store's owner, and may take minutes.
    pub fn unserved(self) -> Self {
        Self { is_served: false, ..self.without_tool() }
    }

    pub fn ignoring_unknown(self) -> Self {
        Self { ignores_unknown: true, ..self }
    }

    /// MCP leaves these arguments out, to spare the model's context.
    pub fn unlisted(self, names: &[&str]) -> Self {
        self.with(names, |parameter| parameter.is_listed = false)
    }

    /// For these arguments, `""` or 0 is not the same as leaving them out.
    pub fn taking_blank(self, names: &[&str]) -> Self {
        self.with(names, |parameter| parameter.takes_blank = true)
    }

    fn with(mut self, names: &[&str], change: fn(&mut Parameter)) -> Self {
        for name in names {
            let parameter = self.parameters.iter_mut().find(|parameter| parameter.name == *name);
            change(parameter.expect("the table of operations names a field of the arguments"));
        }
        self
    }

    pub fn call(&self, session: &mut Session, arguments: &str) -> Result<String, Error> {
        if session.caller.listed_only && self.tool.is_none() {
            return Err(Error::invalid(format!("{} is not offered to models", self.name)));
        }
        let values = self.read(arguments, &session.caller)?;
        session.gather();
        let result = (self.run)(session, values)?;
        // Gather again, as the call may have stored the scope's first memory.
        if matches!(self.effect, Effect::Adds) {
            session.gather();
        }
        Ok(result)
    }

    fn read(&self, arguments: &str, caller: &Caller) -> Result<Map<String, Value>, Error> {
        let Caller { listed_only, strict, .. } = *caller;
        if arguments.len() > REQUEST_BYTES {
            return Err(Error::new(ErrorCode::TooLarge, "a request is at most 4 MiB; send less"));
        }
        let given: BTreeMap<String, &RawValue> = serde_json::from_str(arguments)
            .map_err(|_| Error::invalid("the arguments must be one JSON object"))?;
        let known: Vec<_> =
            self.parameters.iter().filter(|it| it.is_listed || !listed_only).collect();
        let mut values = Map::new();
        for (name, json) in given {
            match known.iter().find(|parameter| parameter.name == name) {
                Some(parameter) => {
                    values.extend(parameter.read(json, strict)?.map(|value| (name, value)))
                }
                None if self.ignores_unknown || name == CLIENTS_OWN => {}
                None => {
                    let name: String = name.chars().take(32).collect();
                    let own = self.tool.as_deref().filter(|_| listed_only).unwrap_or(self.name);
                    let names: Vec<_> = known.iter().map(|parameter| &*parameter.name).collect();
                    let names = if names.is_empty() { "none".into() } else { names.join(", ") };
                    return Err(Error::invalid(format!(
                        "`{name}` is not an argument of {own}, which takes {names}"
                    )));
                }
            }
        }
        match known.iter().find(|it| it.is_required && !values.contains_key(&it.name)) {
            Some(missing) => Err(Error::invalid(format!("`{}` is required", missing.name))),
            None => Ok(values),
        }
    }

    pub fn describe(&self, results: &mut Results) -> Value {
        let names = |keep: fn(&Parameter) -> bool| -> Vec<&str> {
            self.parameters.iter().filter(|it| keep(it)).map(|it| &*it.name).collect()
        };
        let set = self.name.split_once('/').map(|(set, _)| set);
        json!({
            "name": self.name,
            "set": set.unwrap_or("native"),
            "description": self.description,
            "effect": self.effect,
            "served": self.is_served,
            "tool": self.tool,
            "resource": self.resource,
            "arguments": schema::published(self.arguments.clone()),
            "unlisted": names(|parameter| !parameter.is_listed),
            "instants": names(|parameter| INSTANTS.contains(&&*parameter.name)),
            // The systems that the drop-in sets replace publish no result schemas.
            "result": set.is_none().then(|| (self.result)(results)),
        })
    }
}
