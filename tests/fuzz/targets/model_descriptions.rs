//! Any settings files of a model are refused, or give a description that the guest can run by.
//! Any Unigram vocabulary is refused, or cuts a word into pieces of it.
//!
//! An input is one JSON object, with the content of each file under the file's name.
#![no_main]
// The product uses the rest of these files. Their crates would bring in wasmtime and tract.
#![allow(dead_code)]

#[path = "../../../host/runtime/src/setup/model_settings.rs"]
mod model_settings;
#[path = "../../../guest/embed/src/shape.rs"]
mod shape;
#[path = "../../../guest/embed/src/unigram.rs"]
mod unigram;

use model_settings::{ModelOptions, ModelSettings};
use serde_json::{Value, from_value};
use shape::{Architecture, Shape};
use unigram::Unigram;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(files) = serde_json::from_slice::<Value>(bytes) else { return };
    let Ok(settings) =
        ModelSettings::read(|path| Ok::<_, std::convert::Infallible>(files[path].clone()));
    if let Ok(traits) = settings.traits(&ModelOptions::default(), bytes.len()) {
        let shape: Shape = from_value(traits.into()).unwrap();
        assert!(shape.overlap < shape.window && shape.window <= 510);
    }
    if let Ok(traits) = settings.architecture() {
        from_value::<Architecture>(traits.into()).unwrap();
    }

    let model = &files["tokenizer.json"]["model"];
    let Ok(vocabulary) = Unigram::load(&model.to_string(), &[1]) else { return };
    let word = files["word"].as_str().unwrap_or_default();
    let pieces: Option<String> = (vocabulary.cut(word).into_iter())
        .map(|id| model["vocab"][id as usize][0].as_str().filter(|_| model["unk_id"] != id))
        .collect();
    assert!(pieces.is_none_or(|joined| joined == word));
});
