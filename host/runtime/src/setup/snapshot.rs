//! Hands the models to the guest, and snapshots the instance that is ready to serve.

use miniz_oxide::inflate::decompress_to_vec;
use wac_graph::types::Package;
use wac_graph::{CompositionGraph, EncodeOptions};
use wasmtime::error::Context as _;
use wasmtime::{
    Config, Engine, Instance, Linker, Memory, Module, OptLevel, RegallocAlgorithm, Store, Val,
};
use wasmtime_wizer::{InstanceState, SnapshotVal, ValType, Wizer};
use wit_component::ComponentEncoder;

use super::error::SetupError;
use super::manifest::{Manifest, Model};
use crate::products;

const GUEST: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/component.deflated"));
/// The guest with all of tract's operators.
const GUEST_FOR_ONNX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/onnx.deflated"));
/// The most memory that the models may take, which leaves a sandbox a quarter of its 1 GiB to work
/// in.
const MOST_MEMORY: usize = 768 << 20;
const FILES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/files.wasm"));

pub struct Sources {
    pub onnx: Vec<u8>,
    pub tokenizer: Vec<u8>,
    pub reranker: Option<Vec<u8>>,
    pub added: Vec<Added>,
}

pub struct Added {
    pub model: Model,
    pub weights: Vec<u8>,
    pub tokenizer: Vec<u8>,
}

/// As `guest/embed` names them.
#[derive(Clone, Copy, Hash, PartialEq, serde::Serialize)]
pub enum Precision {
    Int8,
    /// For the products that this host lends. With any other precision, the component imports only
    /// the released interfaces.
    Lent,
    Float,
}

pub fn memorandum(sources: Sources, precision: Precision) -> Result<Vec<u8>, SetupError> {
    snapshot(sources, precision)
        .map_err(|error| error.downcast().unwrap_or_else(SetupError::component))
}

fn snapshot(sources: Sources, precision: Precision) -> wasmtime::Result<Vec<u8>> {
    let has_onnx = sources.added.iter().any(|it| it.model.is_plain_onnx());
    let guest = decompress_to_vec(if has_onnx { GUEST_FOR_ONNX } else { GUEST }).map_err(failed)?;
    let wizer = Wizer::new();
    let (context, instrumented) = wizer.instrument(&guest)?;
    // This code runs once, so it is compiled quickly, not well.
    let mut config = Config::new();
    config
        .cranelift_opt_level(OptLevel::None)
        .cranelift_regalloc_algorithm(RegallocAlgorithm::SinglePass);
    let module = Module::new(&Engine::new(&config)?, instrumented)?;

    // Other instances prepare the weights, so that the snapshot holds neither their sources nor
    // freed memory.
    let packing = serde_json::to_vec(&precision)?;
    let manifest = Manifest::pinned();
    let [embedder_model, reranker_model] =
        [manifest.embedder, manifest.reranker].map(|it| it.description());
    let embedder = Guest::new(&module)?
        .step("setup_prepare_embedder", &[&sources.onnx, &embedder_model, &packing])?;
    let reranker = match &sources.reranker {
        Some(tensors) => Guest::new(&module)?
            .step("setup_prepare_reranker", &[tensors, &reranker_model, &packing])?,
        None => Vec::new(),
    };
    let mut ready = Guest::new(&module)?;
    ready.step(
        "setup_load",
        &[&embedder, &embedder_model, &reranker, &reranker_model, &sources.tokenizer],
    )?;
    for added in sources.added {
        let name = added.model.name.clone();
        add(&mut ready, &module, added, &packing)
            .map_err(|it| SetupError::model(&name, it.root_cause()))?;
    }
    ready.step("setup_finish", &[])?;
    let snapshot = futures_executor::block_on(wizer.snapshot(&context, &mut ready))?;
    let mut encoder = ComponentEncoder::default();
    encoder.module(&snapshot).map_err(failed)?;
    if precision != Precision::Lent {
        encoder.adapter(products::INTERFACE, &products_that_trap()).map_err(failed)?;
    }
    encoder.encode().map_err(failed)
}

fn add(ready: &mut Guest, module: &Module, added: Added, packing: &[u8]) -> wasmtime::Result<()> {
    let Added { model, mut weights, tokenizer } = added;
    let description = model.description();
    if !model.is_plain_onnx() {
        weights =
            Guest::new(module)?.step("setup_prepare_added", &[&weights, &description, packing])?;
    }
    let step = if model.is_plain_onnx() { "setup_add_onnx" } else { "setup_add" };
    ready.step(step, &[&weights, &description, &tokenizer])?;
    wasmtime::ensure!(
        ready.memory.data_size(&ready.store) <= MOST_MEMORY,
        "with the other installed models, it needs more than 768 MiB of memory"
    );
    Ok(())
}

/// A module to stand in for the lent products. Its function takes the width, the address and length
/// of each of four lists, and the address for the result.
fn products_that_trap() -> Vec<u8> {
    use wasm_encoder::{
        CodeSection, ExportKind, ExportSection, Function, FunctionSection, TypeSection,
    };

    let (mut types, mut body) = (TypeSection::new(), Function::new([]));
    types.ty().function([wasm_encoder::ValType::I32; 10], []);
    body.instructions().unreachable().end();
    let mut module = wasm_encoder::Module::new();
    module.section(&types).section(FunctionSection::new().function(0));
    module.section(ExportSection::new().export("multiply", ExportKind::Func, 0));
    module.section(CodeSection::new().function(&body));
    module.finish()
}

pub fn files() -> wasmtime::Result<Vec<u8>> {
    ComponentEncoder::default().module(FILES).and_then(ComponentEncoder::encode).map_err(failed)
}

pub fn compose(memorandum: &[u8], files: &[u8]) -> wasmtime::Result<Vec<u8>> {
    let mut graph = CompositionGraph::new();
    let mut register = |name, bytes: &[u8]| {
        let package = Package::from_bytes(name, None, bytes, graph.types_mut()).map_err(failed)?;
        graph.register_package(package).map_err(failed)
    };
    let (socket, plug) =
        (register("memorandum:guest", memorandum)?, register("memorandum:files", files)?);
    wac_graph::plug(&mut graph, vec![plug], socket).map_err(failed)?;
    // Whoever runs the component validates its code, which would be slow here.
    graph.encode(EncodeOptions { validate: false, ..EncodeOptions::default() }).map_err(failed)
}

fn failed(error: impl std::fmt::Display) -> wasmtime::Error {
    wasmtime::format_err!("{error:#}")
}

/// An instance of the core module, whose imports trap, but for the products.
/// `guest/component/src/setup.rs` is the other side.
struct Guest {
    store: Store<()>,
    instance: Instance,
    memory: Memory,
}

impl Guest {
    fn new(module: &Module) -> wasmtime::Result<Self> {
        let (mut store, mut linker) =
            (Store::new(module.engine(), ()), Linker::new(module.engine()));
        if let Some(kernel) = products::kernel().map_err(failed)? {
            products::add_to_core_linker(&mut linker, kernel)?;
        }
        linker.define_unknown_imports_as_traps(module)?;
        let instance = linker.instantiate(&mut store, module)?;
        let memory =
            instance.get_memory(&mut store, "memory").context("the guest has no memory")?;
        Ok(Self { store, instance, memory })
    }

    fn step(&mut self, name: &str, arguments: &[&[u8]]) -> wasmtime::Result<Vec<u8>> {
        let Self { store, instance, memory } = self;
        let allocate = instance.get_typed_func::<u32, u32>(&mut *store, "setup_argument")?;
        for argument in arguments {
            let address = allocate.call(&mut *store, argument.len().try_into()?)?;
            memory.write(&mut *store, address as usize, argument)?;
        }
        let status =
            instance.get_typed_func::<(), u32>(&mut *store, name)?.call(&mut *store, ())?;
        let span = instance
            .get_typed_func::<(), u64>(&mut *store, "setup_output")?
            .call(&mut *store, ())?;
        let mut output = vec![0; span as u32 as usize];
        memory.read(store, (span >> 32) as usize, &mut output)?;
        wasmtime::ensure!(status == 0, "{}", String::from_utf8_lossy(&output));
        Ok(output)
    }
}

impl InstanceState for Guest {
    async fn global_get(&mut self, name: &str, _: ValType) -> SnapshotVal {
        match self
            .instance
            .get_global(&mut self.store, name)
            .map(|global| global.get(&mut self.store))
        {
            Some(Val::I32(value)) => SnapshotVal::I32(value),
            _ => unreachable!("Rust's only mutable global is the stack pointer"),
        }
    }

    async fn memory_contents(&mut self, _: &str, contents: impl FnOnce(&[u8]) + Send) {
        contents(self.memory.data(&self.store));
    }
}
