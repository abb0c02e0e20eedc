//! Calling an engine in JSON, and picking its replies apart.

use std::cell::Cell;
use std::rc::Rc;

use memorandum_engine::{self as engine, Caller, Engine, Error, ErrorCode, Request};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::World;

pub struct Client {
    pub engine: Engine,
    pub world: World,
    /// How often its model was called.
    pub embeddings: Rc<Cell<usize>>,
}

/// An empty namespace and an engine on it.
pub fn start() -> (World, Client) {
    let world = World::seeded(1);
    let client = world.open();
    (world, client)
}

fn run<R>(engine: &mut Engine, request: Value) -> Result<Value, Error>
where
    R: Request<Reply: Serialize> + DeserializeOwned,
{
    let caller = Caller {
        scope: request["within"].as_str().map(String::from),
        utc_offset: request["utc_offset"].as_i64().unwrap_or(0) as i32,
        origin: serde_json::from_value(request["origin"].clone()).unwrap_or_default(),
        impatient: request["impatient"] == true,
    };
    let reply = serde_json::from_value::<R>(request).unwrap().run(engine, &caller)?;
    // As in the JSON API, a reply that cannot be written is an error.
    serde_json::to_value(reply).map_err(|it| Error::new(ErrorCode::Internal, it))
}

impl Client {
    /// The request's `within`, `utc_offset`, `origin` and `impatient` describe the caller.
    pub fn attempt(&mut self, operation: &str, request: Value) -> Result<Value, Error> {
        let run = match operation {
            "store" => run::<engine::StoreRequest>,
            "recall" => run::<engine::RecallRequest>,
            "correct" => run::<engine::CorrectRequest>,
            "get" => run::<engine::GetRequest>,
            "recent" => run::<engine::RecentRequest>,
            "forget" => run::<engine::ForgetRequest>,
            "overview" => run::<engine::OverviewRequest>,
            "context" => run::<engine::ContextRequest>,
            "export" => run::<engine::ExportRequest>,
            "import" => run::<engine::ImportRequest>,
            "maintain" => run::<engine::MaintainRequest>,
            "sync_bookmark" => run::<engine::SyncBookmarkRequest>,
            "sync_changes" => run::<engine::SyncChangesRequest>,
            "sync_pack" => run::<engine::SyncPackRequest>,
            "sync_merge" => run::<engine::SyncMergeRequest>,
            "scopes" => run::<engine::ScopesRequest>,
            "rename_scope" => run::<engine::RenameScopeRequest>,
            "forget_scope" => run::<engine::ForgetScopeRequest>,
            "forget_conversations" => run::<engine::ForgetConversationsRequest>,
            "keep" => run::<engine::KeepRequest>,
            "capture" => run::<engine::CaptureRequest>,
            "gather" => run::<engine::GatherRequest>,
            "review" => run::<engine::ReviewRequest>,
            "supersede" => run::<engine::SupersedeRequest>,
            "keep_both" => run::<engine::KeepBothRequest>,
            "models" => run::<engine::ModelsRequest>,
            "health" => run::<engine::HealthRequest>,
            _ => panic!("{operation} is no operation"),
        };
        run(&mut self.engine, request)
    }

    #[track_caller]
    pub fn call(&mut self, operation: &str, request: Value) -> Value {
        match self.attempt(operation, request.clone()) {
            Ok(reply) => reply,
            Err(error) => panic!("{operation} {request} failed: {error:?}"),
        }
    }

    /// For what JSON does not carry.
    #[track_caller]
    pub fn run<R: Request>(&mut self, request: &R) -> R::Reply {
        request.run(&mut self.engine, &Caller::default()).unwrap()
    }

    /// Checks that the call fails with `code` and writes nothing. Returns the message.
    #[track_caller]
    pub fn refuses(&mut self, operation: &str, request: Value, code: ErrorCode) -> String {
        let shown: String = request.to_string().chars().take(200).collect();
        let before = self.world.snapshot();
        let Err(error) = self.attempt(operation, request) else {
            panic!("{operation} took {shown}");
        };
        assert_eq!(error.code, code, "{operation} {shown}: {}", error.message);
        assert!(self.world.snapshot() == before, "{operation} {shown} failed, but wrote");
        error.message
    }

    /// Stores, and returns the id.
    #[track_caller]
    pub fn put(&mut self, request: Value) -> String {
        id(&self.call("store", request)["memory"])
    }

    /// Corrects, and returns the id.
    #[track_caller]
    pub fn correct(&mut self, request: Value) -> String {
        id(&self.call("correct", request)["memory"])
    }

    #[track_caller]
    pub fn memory(&mut self, id: &str) -> Value {
        self.call("get", json!({"id": id}))["memory"].take()
    }

    #[track_caller]
    pub fn status(&mut self, id: &str) -> Value {
        self.memory(id)["status"].take()
    }

    #[track_caller]
    pub fn health(&mut self) -> Value {
        self.call("health", json!({}))
    }

    /// The memories that a recall finds.
    #[track_caller]
    pub fn hits(&mut self, request: Value) -> Vec<Value> {
        items(&self.call("recall", request)["results"]).to_vec()
    }

    /// The texts that a recall finds.
    #[track_caller]
    pub fn recall(&mut self, request: Value) -> Vec<String> {
        texts(&Value::Array(self.hits(request)))
    }

    /// The texts that `recent` lists.
    #[track_caller]
    pub fn recent(&mut self, request: Value) -> Vec<String> {
        texts(&self.call("recent", request)["results"])
    }

    /// Every memory, newest first.
    pub fn all(&mut self) -> Vec<Value> {
        self.pages("recent", json!({"limit": 100}), "results")
    }

    pub fn export(&mut self) -> Vec<String> {
        self.pages("export", json!({}), "lines").iter().map(string).collect()
    }

    pub fn pages(&mut self, operation: &str, mut request: Value, field: &str) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let mut reply = self.call(operation, request.clone());
            all.extend_from_slice(items(&reply[field]));
            if reply["cursor"].is_null() {
                return all;
            }
            request["cursor"] = reply["cursor"].take();
        }
    }

    /// Imports, and returns the verdicts.
    #[track_caller]
    pub fn import(&mut self, rows: &[impl ToString]) -> Vec<String> {
        column(&self.call("import", json!({"lines": lines(rows)})), "verdict")
    }

    /// Imports the first `count` of [`note`], each of which has a word of its own.
    pub fn fill(&mut self, count: usize) {
        let rows: Vec<Value> = (0..count).map(|n| json!({"text": note(n)})).collect();
        assert_eq!(self.import(&rows), vec!["imported"; count]);
    }
}

pub fn note(number: usize) -> String {
    format!("note item{number}")
}

pub fn lines(rows: &[impl ToString]) -> Value {
    rows.iter().map(|row| json!({"json": row.to_string()})).collect()
}

#[track_caller]
pub fn items(list: &Value) -> &[Value] {
    list.as_array().unwrap()
}

#[track_caller]
pub fn string(value: &Value) -> String {
    value.as_str().unwrap().to_owned()
}

#[track_caller]
pub fn id(memory: &Value) -> String {
    string(&memory["id"])
}

pub fn column(list: &Value, field: &str) -> Vec<String> {
    items(list).iter().map(|item| string(&item[field])).collect()
}

pub fn texts(memories: &Value) -> Vec<String> {
    column(memories, "text")
}

pub fn sorted(mut texts: Vec<String>) -> Vec<String> {
    texts.sort();
    texts
}

/// `base`, with the fields of `extra` set.
pub fn with(base: &Value, extra: &Value) -> Value {
    let mut fields = base.as_object().unwrap().clone();
    fields.extend(extra.as_object().unwrap().clone());
    Value::Object(fields)
}
