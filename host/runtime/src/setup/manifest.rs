//! What is known of a model, as `models/manifest.json` has it for the pinned ones.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

pub const MANIFEST_JSON: &str = include_str!("../../../../models/manifest.json");
pub const TOKENIZER: &str = "tokenizer.json";
pub const SAFETENSORS: &str = "model.safetensors";

#[derive(Deserialize)]
pub struct Manifest {
    pub embedder: Model,
    pub reranker: Model,
    /// The models that can be added by name.
    pub offered: Vec<Model>,
    /// The traits that go with each value of a model's `reads`, unless it has its own.
    readings: Map<String, Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Model {
    pub name: String,
    pub about: String,
    pub repository: String,
    /// The hub's revision. For a model that is not pinned, it is the hash of its files and
    /// settings.
    pub revision: String,
    pub method: String,
    /// The weights file is first.
    pub files: Vec<Pin>,
    /// What the guest needs to know of it.
    #[serde(flatten)]
    pub traits: Map<String, Value>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

impl Manifest {
    pub fn pinned() -> Self {
        serde_json::from_str(MANIFEST_JSON).expect("the manifest that is compiled in")
    }
}

impl Model {
    /// The name that a store keeps the model's vectors under. Kernels and quantisation do not
    /// affect it.
    pub fn identity(&self) -> String {
        format!("{}@{:.7} ({})", self.repository, self.revision, self.method)
    }

    /// The model's description for the guest, as JSON.
    pub fn description(&self) -> Vec<u8> {
        let reads = self.traits.get("reads").and_then(Value::as_str).unwrap_or_default();
        let reading = Manifest::pinned().readings.remove(reads);
        let mut description = reading.and_then(|it| it.as_object().cloned()).unwrap_or_default();
        description.extend(self.traits.clone());
        description.insert("name".into(), self.name.clone().into());
        description.insert("identity".into(), self.identity().into());
        Value::Object(description).to_string().into_bytes()
    }

    /// Whether tract runs the model's own ONNX graph, and not the guest's layers.
    pub fn is_plain_onnx(&self) -> bool {
        !self.traits.contains_key("layers")
    }
}

impl Pin {
    pub fn of(path: &str, bytes: &[u8]) -> Self {
        let sha256 = hex::encode(Sha256::digest(bytes));
        Self { path: path.into(), bytes: bytes.len() as u64, sha256 }
    }

    pub fn matches(&self, bytes: &[u8]) -> bool {
        Self::of(&self.path, bytes) == *self
    }
}
