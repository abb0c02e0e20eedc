//! What there is to call. The list is built in, so that a client gets it before the model is set up.

use std::sync::LazyLock;

use serde::Deserialize;
use serde_json::Value;

use super::schemas;

static CATALOGUE: LazyLock<Catalogue> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../../../guest/api/operations.json"))
        .expect("`./x api` writes this file")
});

#[derive(Deserialize)]
struct Catalogue {
    operations: Vec<Operation>,
    #[serde(rename = "$defs")]
    definitions: Value,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Effect {
    Reads,
    Adds,
    Erases,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolSet {
    Native,
    Memorious,
    Memex,
    Helmdeck,
}

impl ToolSet {
    /// The set's operations that a server may offer.
    pub fn operations(self) -> impl Iterator<Item = &'static Operation> {
        CATALOGUE.operations.iter().filter(move |it| it.set == self && it.served)
    }
}

#[derive(Deserialize)]
pub struct Operation {
    pub name: String,
    pub set: ToolSet,
    pub description: String,
    pub effect: Effect,
    served: bool,
    /// Its name as an MCP tool.
    pub tool: Option<String>,
    /// Its URI as an MCP resource.
    pub resource: Option<String>,
    /// A JSON Schema.
    pub arguments: Value,
    unlisted: Vec<String>,
    result: Option<Value>,
}

impl Operation {
    /// Panics for an unknown name, so it is only for names written in this program.
    pub fn named(name: &str) -> &'static Self {
        Self::find(name).expect("a released operation is never removed")
    }

    pub fn find(name: &str) -> Option<&'static Self> {
        CATALOGUE.operations.iter().find(|operation| operation.name == name)
    }

    /// The effect on the store's size. A sync merge can add memories, unless it only erases or is a
    /// dry run.
    pub fn effect_on_size(&self, arguments: &[u8]) -> Effect {
        let adds = || {
            let given: Value = serde_json::from_slice(arguments).unwrap_or_default();
            given["only_erase"] != true && given["dry_run"] != true
        };
        if self.name == "sync_merge" && adds() { Effect::Adds } else { self.effect }
    }

    /// The schema of the arguments that a model is told of.
    pub fn listed_arguments(&self) -> Value {
        let mut schema = self.arguments.clone();
        if let Value::Object(properties) = &mut schema["properties"] {
            properties.retain(|name, _| !self.unlisted.contains(name));
        }
        schema
    }

    /// The schema of the result, if the operation publishes one.
    pub fn result(&self) -> Option<Value> {
        self.result.clone().map(|schema| schemas::inlined(schema, &CATALOGUE.definitions))
    }
}
