//! The private set-up interface: exports of the core module, which the component does not expose.
//!
//! The host fills one buffer from `setup_argument` for each argument, then calls a step. A step
//! returns 0 on success; `setup_output` then holds its result, or else the error's text. An
//! argument called `model` is a model's entry in the manifest, as JSON, with its `identity` added,
//! and `precision` is the name of an `embed::Precision`, as JSON. The last steps are `setup_load`,
//! one that adds each further model, and `setup_finish`.
#![allow(unsafe_code)] // For `no_mangle` alone; no other export has these names.

use std::arch::wasm32::memory_size;
use std::cell::RefCell;
use std::hint::black_box;
use std::io::Error;
use std::rc::Rc;

use memorandum_api::Api;
use memorandum_embed::{
    self as embed, Checkpoint, Embedder, Encode, Encoder, Reranker, Vocabulary,
};
use memorandum_engine::{Calibrated, Engine, Host, Tuning};
use serde_json::from_slice;

use crate::exports::READY;
use crate::imports::{Imports, multiply};
use crate::models::Models;

thread_local! {
    static ARGUMENTS: RefCell<Vec<Vec<u8>>> = const { RefCell::new(Vec::new()) };
    static HOST: RefCell<Option<Host>> = const { RefCell::new(None) };
    static OUTPUT: RefCell<Vec<u8>> = const { RefCell::new(Vec::new()) };
}

#[unsafe(no_mangle)]
extern "C" fn setup_argument(length: usize) -> *mut u8 {
    let mut buffer = vec![0; length];
    let address = buffer.as_mut_ptr();
    ARGUMENTS.with_borrow_mut(|arguments| arguments.push(buffer));
    address
}

/// The address in the high half, and the length in the low.
#[unsafe(no_mangle)]
extern "C" fn setup_output() -> u64 {
    OUTPUT.with_borrow(|output| (output.as_ptr() as u64) << 32 | output.len() as u64)
}

pub fn step<const N: usize>(run: impl FnOnce([Vec<u8>; N]) -> embed::Result<Vec<u8>>) -> u32 {
    // tract registers its kernels in constructors, which only the component's own exports would run.
    wit_bindgen::rt::run_ctors_once();
    let result = match ARGUMENTS.take().try_into() {
        Ok(arguments) => run(arguments).map_err(|error| format!("{error:#}")),
        Err(_) => Err(format!("this step takes {N} arguments")),
    };
    let status = result.is_err().into();
    OUTPUT.set(result.unwrap_or_else(String::into_bytes));
    status
}

fn prepare(
    checkpoint: Checkpoint,
    model: &[u8],
    precision: &[u8],
    classifies: bool,
) -> embed::Result<Vec<u8>> {
    embed::prepare(checkpoint, &from_slice(model)?, from_slice(precision)?, classifies)
}

#[unsafe(no_mangle)]
extern "C" fn setup_prepare_embedder() -> u32 {
    step(|[onnx, model, precision]| prepare(Checkpoint::Onnx(&onnx), &model, &precision, false))
}

#[unsafe(no_mangle)]
extern "C" fn setup_prepare_reranker() -> u32 {
    step(|[file, model, precision]| {
        prepare(Checkpoint::Safetensors(&file), &model, &precision, true)
    })
}

#[unsafe(no_mangle)]
extern "C" fn setup_prepare_added() -> u32 {
    step(|[file, model, precision]| {
        prepare(Checkpoint::Safetensors(&file), &model, &precision, false)
    })
}

/// Loads the built-in models. An empty `reranker` means that there is none.
#[unsafe(no_mangle)]
extern "C" fn setup_load() -> u32 {
    step(|[embedder, embedder_model, reranker, reranker_model, tokenizer]| {
        let vocabulary = Rc::new(Vocabulary::load(&tokenizer)?);
        let encoder = Box::new(Encoder::load(embedder.leak(), multiply)?);
        let mut model = models(&embedder_model, vocabulary.clone(), encoder)?;
        if !reranker.is_empty() {
            let encoder = Encoder::load(reranker.leak(), multiply)?;
            model.reranker =
                Some(Reranker { vocabulary, shape: from_slice(&reranker_model)?, encoder });
        }
        HOST.set(Some(Host {
            storage: Rc::new(Imports),
            clock: Box::new(Imports),
            entropy: Box::new(Imports),
            model: Box::new(model),
            added: Vec::new(),
        }));
        Ok(Vec::new())
    })
}

#[unsafe(no_mangle)]
extern "C" fn setup_add() -> u32 {
    step(|[prepared, model, tokenizer]| {
        add(&model, &tokenizer, Box::new(Encoder::load(prepared.leak(), multiply)?))
    })
}

pub fn add(model: &[u8], tokenizer: &[u8], encoder: Box<dyn Encode>) -> embed::Result<Vec<u8>> {
    let model = models(model, Rc::new(Vocabulary::load(tokenizer)?), encoder)?;
    model
        .embedder
        .check_window()
        .map_err(|error| error.context("it cannot read a whole window"))?;
    let mut host = loaded()?;
    host.added
        .push(Box::new(Calibrated::new(Box::new(model), &*host.model).map_err(Error::other)?));
    HOST.set(Some(host));
    Ok(Vec::new())
}

#[unsafe(no_mangle)]
extern "C" fn setup_finish() -> u32 {
    step(|[]| {
        let mut engine = Engine::new(loaded()?, Tuning::default());
        engine.warm_up().map_err(|error| Error::other(error.message))?;
        READY.set(Some((engine, Api::default())));
        clear_the_litter();
        Ok(Vec::new())
    })
}

fn loaded() -> Result<Host, Error> {
    HOST.take().ok_or_else(|| Error::other("`setup_load` comes first"))
}

fn models(
    model: &[u8],
    vocabulary: Rc<Vocabulary>,
    encoder: Box<dyn Encode>,
) -> embed::Result<Models> {
    let embedder = Embedder { vocabulary, shape: from_slice(model)?, encoder };
    // The first run builds lazy tables, which the snapshot then keeps.
    embedder.embed("", "Warm up, café 1.", &|_| false, 0..1)?;
    Ok(Models { description: from_slice(model)?, embedder, reranker: None })
}

/// A snapshot leaves out runs of zeros, but keeps the contents of freed memory. So this fills every
/// gap in the heap with leaked zeros, and then frees one stretch for the first calls to use.
fn clear_the_litter() {
    const ROOM: usize = 1 << 20;
    for size in [1 << 16, 1 << 12, 1 << 8, 1 << 5] {
        let pages = memory_size::<0>();
        while memory_size::<0>() == pages {
            black_box(vec![0_u8; size].leak());
        }
    }
    drop(black_box(Vec::<u8>::with_capacity(ROOM)));
}
