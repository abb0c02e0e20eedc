//! A namespace in memory, with a clock to set, storage that can fail, and a model of word bags.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use memorandum_bindings::storage::{Change, Entry, Failure, Page, Values};
use memorandum_bindings::types::{Error, ErrorCode};
use memorandum_engine::{Clock, DIMENSIONS, Engine, Entropy, Host, Model, Storage, Tuning};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use xxhash_rust::xxh3::xxh3_64_with_seed;

pub const SECOND: i64 = 1_000_000;
pub const HOUR: i64 = 3600 * SECOND;
/// 2026-01-01T00:00:00Z, where every clock starts.
pub const NEW_YEAR: i64 = 1_767_225_600 * SECOND;
pub const UNKNOWN_ID: &str = "0a0a0a0a-0a0a-4a0a-8a0a-0a0a0a0a0a0a";
const WINDOW_WORDS: usize = 40;

#[derive(Clone, Default, PartialEq)]
pub struct Disk {
    pub revision: u64,
    pub values: BTreeMap<String, Vec<u8>>,
    /// Replaced and deleted values, which linger until a commit that erases succeeds.
    pub residue: Vec<Vec<u8>>,
    pub next_due: Option<i64>,
}

#[derive(Clone, Copy, Debug)]
pub struct Outage {
    /// How many storage calls succeed first.
    pub after: usize,
    pub calls: usize,
    /// Whether a commit that is reported as failed is applied.
    pub applies: bool,
}

type Interlude = (usize, Box<dyn FnOnce()>);

#[derive(Clone)]
pub struct World {
    pub disk: Rc<RefCell<Disk>>,
    pub clock: Rc<Cell<i64>>,
    pub outage: Rc<Cell<Option<Outage>>>,
    pub read_only: Rc<Cell<bool>>,
    /// Storage calls that an outage has failed.
    pub failures: Rc<Cell<usize>>,
    interlude: Rc<RefCell<Option<Interlude>>>,
    entropy: Rc<RefCell<fastrand::Rng>>,
}

impl World {
    pub fn seeded(seed: u64) -> Self {
        Self {
            disk: Rc::default(),
            clock: Rc::new(Cell::new(NEW_YEAR)),
            outage: Rc::default(),
            read_only: Rc::default(),
            failures: Rc::default(),
            interlude: Rc::default(),
            entropy: Rc::new(RefCell::new(fastrand::Rng::with_seed(seed))),
        }
    }

    /// Another namespace, empty, at the same time.
    pub fn neighbour(&self) -> Self {
        let other = Self::seeded(self.entropy.borrow_mut().u64(..));
        other.clock.set(self.clock.get());
        other
    }

    pub fn fork(&self) -> Self {
        let fork = self.neighbour();
        fork.disk.replace(self.snapshot());
        fork
    }

    pub fn snapshot(&self) -> Disk {
        self.disk.borrow().clone()
    }

    pub fn open(&self) -> Client {
        self.open_with("word-bags")
    }

    /// With sizes so small that a few memories make blocks and a graph.
    pub fn open_with(&self, identity: &'static str) -> Client {
        let embeddings = Rc::new(Cell::new(0));
        let host = Host {
            storage: Box::new(self.clone()),
            clock: Box::new(self.clone()),
            entropy: Box::new(self.clone()),
            model: Box::new(WordBags { identity, calls: embeddings.clone() }),
        };
        let tuning = Tuning {
            block_bytes: 4096,
            loose_segments: 4,
            graph_vectors: 30,
            searches_before_graph: 0,
            ..Tuning::default()
        };
        Client { engine: Engine::new(host, tuning), world: self.clone(), embeddings }
    }

    /// Midnight on a day in the first half of 2026.
    pub fn set_date(&self, month: usize, day: i64) {
        let days = [0, 31, 59, 90, 120, 151][month - 1] + day - 1;
        self.clock.set(NEW_YEAR + days * 24 * HOUR);
    }

    pub fn wait(&self, seconds: i64) {
        self.clock.set(self.clock.get() + seconds * SECOND);
    }

    /// Runs `other` once, when `after` more storage calls have been made.
    pub fn interleave(&self, after: usize, other: impl FnOnce() + 'static) {
        let other: Box<dyn FnOnce()> = Box::new(other);
        *self.interlude.borrow_mut() = Some((after, other));
    }

    /// Runs what still waits to be interleaved, and says whether there was any.
    pub fn finish_interlude(&self) -> bool {
        let Some((_, other)) = self.interlude.take() else { return false };
        other();
        true
    }

    pub fn holds_bytes(&self, needle: &[u8]) -> bool {
        let disk = self.disk.borrow();
        let has = |bytes: &[u8]| bytes.windows(needle.len()).any(|window| window == needle);
        disk.values.iter().any(|(key, value)| has(key.as_bytes()) || has(value))
            || disk.residue.iter().any(|value| has(value))
    }

    pub fn keys(&self, prefix: &str) -> Vec<String> {
        self.disk.borrow().values.keys().filter(|key| key.starts_with(prefix)).cloned().collect()
    }

    /// Begins a storage call, and gives the outage that fails it.
    fn begin(&self) -> Option<Outage> {
        match self.interlude.take() {
            Some((0, other)) => other(),
            Some((after, other)) => *self.interlude.borrow_mut() = Some((after - 1, other)),
            None => {}
        }
        let outage = self.outage.get().filter(|outage| outage.calls > 0)?;
        if outage.after > 0 {
            self.outage.set(Some(Outage { after: outage.after - 1, ..outage }));
            return None;
        }
        self.outage.set(Some(Outage { calls: outage.calls - 1, ..outage }));
        self.failures.set(self.failures.get() + 1);
        Some(outage)
    }
}

fn down() -> Failure {
    Failure::Unavailable("the disk is away".into())
}

impl Storage for World {
    fn get(&self, keys: &[String]) -> Result<Values, Failure> {
        if self.begin().is_some() {
            return Err(down());
        }
        let disk = self.disk.borrow();
        let values = keys.iter().map(|key| disk.values.get(key).cloned()).collect();
        Ok(Values { revision: disk.revision, values })
    }

    fn scan(&self, prefix: &str, after: Option<&str>, limit: u32) -> Result<Page, Failure> {
        if self.begin().is_some() {
            return Err(down());
        }
        let disk = self.disk.borrow();
        let entries = (disk.values.iter())
            .filter(|(key, _)| key.starts_with(prefix) && Some(key.as_str()) > after)
            .take(limit as usize)
            .map(|(key, value)| Entry { key: key.clone(), value: value.clone() })
            .collect();
        Ok(Page { revision: disk.revision, entries })
    }

    fn commit(&self, change: &Change) -> Result<(), Failure> {
        let mut named = BTreeSet::new();
        for key in change.puts.iter().map(|put| &put.key).chain(&change.deletes) {
            assert!(named.insert(key), "a commit names {key} twice");
            assert!(key.len() <= 64 && key.bytes().all(|byte| byte.is_ascii_graphic()), "{key}");
        }
        assert_ne!(change.next, 0);

        let outage = self.begin();
        if self.read_only.get() || outage.is_some_and(|outage| !outage.applies) {
            return Err(down());
        }
        let mut disk = self.disk.borrow_mut();
        if disk.revision != change.expected {
            return Err(if outage.is_some() { down() } else { Failure::Conflict });
        }
        for put in &change.puts {
            let old = disk.values.insert(put.key.clone(), put.value.clone());
            disk.residue.extend(old);
        }
        for key in &change.deletes {
            let old = disk.values.remove(key);
            disk.residue.extend(old);
        }
        disk.revision = change.next;
        disk.next_due = change.next_due;
        if outage.is_some() {
            return Err(down());
        }
        if change.erase {
            disk.residue.clear();
        }
        Ok(())
    }
}

impl Clock for World {
    fn now(&self) -> i64 {
        self.clock.get()
    }
}

impl Entropy for World {
    fn next(&self) -> u64 {
        self.entropy.borrow_mut().u64(..)
    }
}

struct WordBags {
    identity: &'static str,
    calls: Rc<Cell<usize>>,
}

/// `akinX` means the same as `X` without sharing a keyword. As to the real model, all words of
/// other scripts are alike.
pub fn meaning(words: &[&str]) -> Vec<f32> {
    let mut sum = vec![0.0f32; DIMENSIONS];
    for word in words {
        let word = if word.is_ascii() { word.trim_start_matches("akin") } else { "?" };
        for (chunk, seed) in sum.chunks_mut(64).zip(0u64..) {
            let bits = xxh3_64_with_seed(word.as_bytes(), seed);
            for (at, value) in chunk.iter_mut().enumerate() {
                *value += if (bits >> at) & 1 == 1 { 1.0 } else { -1.0 };
            }
        }
    }
    let length = sum.iter().map(|value| value * value).sum::<f32>().sqrt();
    sum.iter().map(|value| value / length).collect()
}

impl Model for WordBags {
    fn identity(&self) -> &str {
        self.identity
    }

    fn embed(&self, text: &str, muted: &dyn Fn(&str) -> bool) -> Result<Vec<Vec<f32>>, String> {
        self.calls.set(self.calls.get() + 1);
        let text = text.to_lowercase();
        let mut words: Vec<&str> =
            text.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
        if words.iter().any(|word| !muted(word)) {
            words.retain(|word| !muted(word));
        }
        if words.is_empty() {
            words.push("?");
        }
        Ok(words.chunks(WINDOW_WORDS).map(meaning).collect())
    }

    fn can_rerank(&self) -> bool {
        false
    }

    fn rerank(&self, _: &str, _: &[&str], _: usize) -> Result<Vec<f32>, String> {
        Err("there is no reranker".into())
    }
}

/// An engine that is spoken to in JSON.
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

fn typed<T: DeserializeOwned>(request: Value) -> T {
    serde_json::from_value(request).unwrap()
}

fn untyped<T: Serialize>(reply: Result<T, Error>) -> Result<Value, Error> {
    reply.map(|reply| serde_json::to_value(reply).unwrap())
}

impl Client {
    pub fn attempt(&mut self, operation: &str, request: Value) -> Result<Value, Error> {
        let engine = &mut self.engine;
        match operation {
            "store" => untyped(engine.store(&typed(request))),
            "recall" => untyped(engine.recall(&typed(request))),
            "correct" => untyped(engine.correct(&typed(request))),
            "get" => untyped(engine.get(&typed(request))),
            "recent" => untyped(engine.recent(&typed(request))),
            "forget" => untyped(engine.forget(&typed(request))),
            "overview" => untyped(engine.overview(&typed(request))),
            "context" => untyped(engine.context(&typed(request))),
            "export" => untyped(engine.export_lines(&typed(request))),
            "import" => untyped(engine.import_lines(&typed(request))),
            "maintain" => untyped(engine.maintain(&typed(request))),
            "health" => untyped(engine.health()),
            _ => panic!("{operation} is no operation"),
        }
    }

    #[track_caller]
    pub fn call(&mut self, operation: &str, request: Value) -> Value {
        match self.attempt(operation, request.clone()) {
            Ok(reply) => reply,
            Err(error) => panic!("{operation} {request} failed: {error:?}"),
        }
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
        id(&self.call("correct", request))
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
        let reply = self.call("recall", request);
        items(&reply["results"]).iter().map(|hit| hit["memory"].clone()).collect()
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
        assert_eq!(self.import(&rows), vec!["Imported"; count]);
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
