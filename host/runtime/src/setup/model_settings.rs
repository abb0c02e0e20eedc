//! Working out how to run a model, from the settings files that sentence-transformers writes.

use serde_json::{Map, Value, json};

const USUAL_WINDOW: u64 = 128;
/// The host multiplies no more rows than this at once.
const WINDOWS: std::ops::RangeInclusive<u64> = 16..=512;
/// Only a model for many languages has so many tokens.
const MANY_TOKENS: u64 = 100_000;
/// About what a token takes in a `tokenizer.json`.
const BYTES_A_TOKEN: u64 = 30;

/// What to take in place of what a model's own files say.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct ModelOptions {
    /// By default, the last part of its hub id or folder.
    pub name: Option<String>,
    /// `mean` or `cls`.
    pub pooling: Option<String>,
    pub query_prefix: Option<String>,
    pub text_prefix: Option<String>,
    /// How many tokens it reads at a time.
    pub window: Option<u64>,
    /// Where it counts: `english`, `all` languages, or English `conversations`.
    pub reads: Option<String>,
}

/// Fields of the description that the guest is given.
pub type Traits = Map<String, Value>;

/// The content of each settings file, which is `Null` if the model lacks that file.
pub struct ModelSettings {
    config: Value,
    modules: Value,
    pooling: Value,
    sentences: Value,
    prompts: Value,
}

impl ModelSettings {
    pub fn read<E>(file: impl Fn(&str) -> Result<Value, E>) -> Result<Self, E> {
        Ok(Self {
            config: file("config.json")?,
            modules: file("modules.json")?,
            pooling: file("1_Pooling/config.json")?,
            sentences: file("sentence_bert_config.json")?,
            prompts: file("config_sentence_transformers.json")?,
        })
    }

    /// How the model reads a text. The error is why it cannot be used.
    pub fn traits(&self, options: &ModelOptions, tokenizer_bytes: usize) -> Result<Traits, String> {
        check_modules(&self.modules)?;
        let pooling = options.pooling.clone().map_or_else(|| pooling(&self.pooling), Ok)?;
        let stated = self.sentences["max_seq_length"].as_u64().unwrap_or(USUAL_WINDOW);
        let positions = self.config["max_position_embeddings"].as_u64().unwrap_or(u64::MAX);
        let window = options.window.unwrap_or(stated.min(positions).min(*WINDOWS.end()));
        if !WINDOWS.contains(&window) {
            return Err("its window must be from 16 to 512 tokens".into());
        }
        let prefix = |given: &Option<String>, names: &[&str]| {
            let mut own = names.iter().filter_map(|name| self.prompts["prompts"][name].as_str());
            given.as_deref().or(own.find(|it| !it.is_empty())).unwrap_or_default().to_owned()
        };
        let tokens = self.config["vocab_size"].as_u64();
        let is_polyglot = tokens.unwrap_or(tokenizer_bytes as u64 / BYTES_A_TOKEN) > MANY_TOKENS;
        let reads = options.reads.as_deref().unwrap_or(if is_polyglot { "all" } else { "english" });
        Ok(fields(json!({
            "pooling": pooling,
            "window": window - 2,
            "overlap": window / 4 - 2,
            "query_prefix": prefix(&options.query_prefix, &["query"]),
            "text_prefix": prefix(&options.text_prefix, &["document", "passage", "corpus"]),
            "reads": reads,
        })))
    }

    /// What the guest's own layers need to know. The error is why they cannot run the model.
    pub fn architecture(&self) -> Result<Traits, String> {
        architecture(&self.config)
    }
}

fn architecture(config: &Value) -> Result<Traits, String> {
    let either =
        |names: [&str; 2]| names.map(|name| &config[name]).into_iter().find(|it| !it.is_null());
    let first_position = match config["model_type"].as_str() {
        Some("bert" | "distilbert") => 0,
        Some("roberta" | "xlm-roberta" | "camembert") => {
            config["pad_token_id"].as_u64().unwrap_or(1).saturating_add(1)
        }
        Some(other) => return Err(format!("its architecture, {other}, is not of the BERT family")),
        None => return Err("it has no config.json with a model_type".into()),
    };
    if let Some(other) = either(["hidden_act", "activation"]).filter(|it| *it != "gelu") {
        return Err(format!("its activation is {other}, and not gelu"));
    }
    if let Some(other) = config.get("position_embedding_type").filter(|it| *it != "absolute") {
        return Err(format!("its positions are {other}, and not absolute"));
    }
    let number = |names: [&str; 2]| {
        let number = either(names).and_then(Value::as_u64);
        number.ok_or(format!("its config.json has no {}", names[0]))
    };
    Ok(fields(json!({
        "layers": number(["num_hidden_layers", "n_layers"])?,
        "heads": number(["num_attention_heads", "n_heads"])?,
        "epsilon": config["layer_norm_eps"].as_f64().unwrap_or(1e-12),
        "first_position": first_position,
    })))
}

fn check_modules(modules: &Value) -> Result<(), String> {
    let kinds = modules.as_array().into_iter().flatten().filter_map(|it| it["type"].as_str());
    let mut kinds = kinds.filter_map(|kind| kind.rsplit('.').next());
    let other = kinds.find(|kind| !["Transformer", "Pooling", "Normalize"].contains(kind));
    other.map_or(Ok(()), |kind| Err(format!("it has a {kind} module, which is not supported")))
}

fn pooling(config: &Value) -> Result<String, String> {
    let flags = config.as_object().into_iter().flatten().filter(|(_, is_on)| **is_on == true);
    let flags = flags.filter_map(|(name, _)| name.strip_prefix("pooling_mode_"));
    match flags.chain(config["pooling_mode"].as_str()).collect::<Vec<_>>()[..] {
        [] | ["mean" | "mean_tokens" | "mean_sqrt_len_tokens"] => Ok("mean".into()),
        ["cls" | "cls_token"] => Ok("cls".into()),
        ref other => Err(format!("its pooling is {}, and not mean or cls", other.join(" with "))),
    }
}

fn fields(object: Value) -> Traits {
    serde_json::from_value(object).unwrap_or_default()
}
