//! The kinds of call, which differ in how long they may take and wait.

use std::sync::LazyLock;

use serde::Deserialize;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    /// A read does not wait for another process's write.
    Read,
    Write,
    /// A batch has the long deadline.
    Batch,
}

#[derive(Deserialize)]
struct Description {
    operations: Vec<Operation>,
}

#[derive(Deserialize)]
struct Operation {
    name: String,
    effect: String,
    served: bool,
}

impl Work {
    /// The kind of an operation of the JSON API.
    pub fn of(name: &str) -> Self {
        static API: LazyLock<Description> = LazyLock::new(|| {
            serde_json::from_str(include_str!("../../../guest/api/operations.json"))
                .expect("`./x api` writes this file")
        });
        match API.operations.iter().find(|operation| operation.name == name) {
            Some(operation) if !operation.served => Self::Batch,
            Some(operation) if operation.effect == "reads" => Self::Read,
            _ => Self::Write,
        }
    }
}
