//! Reading a user's own model from its folder or the hub.

use serde_json::{Value, json};

use super::error::SetupError;
use super::manifest::{Model, Pin, SAFETENSORS, TOKENIZER};
use super::model_settings::{ModelOptions, ModelSettings, Traits};
use super::origin::Origin;

const ONNX: [&str; 2] = ["onnx/model.onnx", "model.onnx"];
const SETTINGS_BYTES: u64 = 1 << 20;
const TOKENIZER_BYTES: u64 = 64 << 20;

/// The model, with the content of its files. The caller holds the cache's lock.
pub fn read(origin: &Origin, options: &ModelOptions) -> Result<(Model, [Vec<u8>; 2]), SetupError> {
    let file = |path: &str| -> Result<Value, SetupError> {
        let Some(bytes) = origin.small_file(path, SETTINGS_BYTES)? else { return Ok(Value::Null) };
        serde_json::from_slice(&bytes).map_err(|error| origin.refusal(format!("{path}: {error}")))
    };
    let tokenizer = origin.small_file(TOKENIZER, TOKENIZER_BYTES)?.ok_or_else(|| {
        let or_else =
            if origin.hub_id().is_some() { ", or there is no such public model" } else { "" };
        origin.refusal(format!("it has no {TOKENIZER}{or_else}"))
    })?;
    let settings = ModelSettings::read(file)?;
    let mut traits = settings.traits(options, tokenizer.len()).map_err(|it| origin.refusal(it))?;
    let pooling = traits["pooling"].as_str().unwrap_or_default();
    let window = traits["window"].as_u64().unwrap_or_default() + 2;
    let method = format!("{pooling}, centred, windows of {window} tokens");
    let (path, weights) = weights(origin, &settings, &mut traits)?;
    let files = vec![Pin::of(path, &weights), Pin::of(TOKENIZER, &tokenizer)];
    let name = options.name.clone().unwrap_or_else(|| origin.last_part());
    let model = Model {
        about: origin.hub_id().unwrap_or("from a folder").into(),
        repository: origin.hub_id().unwrap_or(&name).into(),
        name,
        revision: Pin::of("", json!([files, traits]).to_string().as_bytes()).sha256,
        method,
        files,
        traits,
    };
    Ok((model, [weights, tokenizer]))
}

/// The model's safetensors if the guest's own layers can run them, which is faster, and otherwise
/// its ONNX.
fn weights(
    origin: &Origin,
    settings: &ModelSettings,
    traits: &mut Traits,
) -> Result<(&'static str, Vec<u8>), SetupError> {
    let architecture = settings.architecture();
    if let Ok(architecture) = &architecture
        && let Some(weights) = origin.weights(SAFETENSORS)?
    {
        traits.extend(architecture.clone());
        return Ok((SAFETENSORS, weights));
    }
    for path in ONNX {
        if let Some(weights) = origin.weights(path)? {
            return Ok((path, weights));
        }
    }
    let cause = architecture.err().unwrap_or(format!("it has no {SAFETENSORS}"));
    Err(origin.refusal(format!("{cause}, and it has no model.onnx")))
}
