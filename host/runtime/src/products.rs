//! Lending the guest the products of its linear layers, as `wit/lent/products.wit` describes.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use memorandum_products::{Kernel, Layer};
use wasmtime::component::{Linker, WasmList};
use wasmtime::error::Context as _;
use wasmtime::{Caller, Extern, StoreContextMut};
use zerocopy::{FromBytes, Immutable, IntoBytes, transmute_ref};

pub const INTERFACE: &str = "memorandum:lent/products";
const VARIABLE: &str = "MEMORANDUM_PRODUCTS";
const NONE: &str = "guest";

static CALLS: AtomicUsize = AtomicUsize::new(0);

/// The fastest kernel that the processor has, or the one that `MEMORANDUM_PRODUCTS` names. With
/// `None`, the guest does its own products.
pub fn kernel() -> Result<Option<Kernel>, String> {
    let available = Kernel::available();
    match std::env::var(VARIABLE).unwrap_or_default().as_str() {
        "" => Ok(available.first().copied()),
        NONE => Ok(None),
        name => {
            available.iter().find(|it| it.name() == name).map(|&it| Some(it)).ok_or_else(|| {
                let names: Vec<_> = available.iter().map(|it| it.name()).chain([NONE]).collect();
                format!("{VARIABLE} is {name:?}, and this processor has: {}", names.join(", "))
            })
        }
    }
}

/// Counts a call as running in some sandbox. The cores are divided among the running calls.
pub struct Running(());

impl Running {
    pub fn start() -> Self {
        CALLS.fetch_add(1, Relaxed);
        Self(())
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        CALLS.fetch_sub(1, Relaxed);
    }
}

type Floats = WasmList<u32>;
type Arguments = (Floats, u32, WasmList<i8>, Floats, Floats);

/// wasmtime checks that each list lies in the guest's memory, and the kernel checks that their
/// sizes agree.
pub fn add_to_linker<T: 'static>(linker: &mut Linker<T>, kernel: Kernel) -> wasmtime::Result<()> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));

    let multiply = move |store: StoreContextMut<T>, arguments: Arguments| {
        let (input, width, weights, scales, bias) = arguments;
        let [input, scales, bias]: [&[f32]; 3] =
            [input, scales, bias].map(|list| transmute_ref!(list.as_le_slice(&store)));
        let layer =
            Layer { width: width as usize, weights: weights.as_le_slice(&store), scales, bias };
        Ok((kernel.multiply(&layer, input, *CORES / CALLS.load(Relaxed).max(1))?,))
    };
    linker.instance(INTERFACE)?.func_wrap("multiply", multiply)
}

/// Like [`add_to_linker`], for set-up, which runs the core module with no component around it.
pub fn add_to_core_linker(
    linker: &mut wasmtime::Linker<()>,
    kernel: Kernel,
) -> wasmtime::Result<()> {
    fn list<T: FromBytes + Immutable>(
        memory: &[u8],
        at: u32,
        length: u32,
    ) -> wasmtime::Result<&[T]> {
        let bytes = memory.get(at as usize..).unwrap_or_default();
        let list = <[T]>::ref_from_prefix_with_elems(bytes, length as usize).ok();
        Ok(list.context("a list is not in the guest's memory")?.0)
    }

    let multiply =
        move |mut caller: Caller<()>, x, xs, width: u32, w, ws, s, ss, b, bs, result: u32| {
            let (Some(Extern::Memory(memory)), Some(Extern::Func(allocate))) =
                (caller.get_export("memory"), caller.get_export("cabi_realloc"))
            else {
                wasmtime::bail!("the guest lacks its memory or its allocator");
            };
            let data = memory.data(&caller);
            let (weights, scales, bias) =
                (list(data, w, ws)?, list(data, s, ss)?, list(data, b, bs)?);
            let layer = Layer { width: width as usize, weights, scales, bias };
            let output = kernel.multiply(&layer, list(data, x, xs)?, 1)?;
            let length = output.len() as u32;
            let at: u32 = allocate.typed(&caller)?.call(&mut caller, (0, 0, 4, 4 * length))?;
            memory.write(&mut caller, at as usize, output.as_bytes())?;
            Ok(memory.write(&mut caller, result as usize, [at, length].as_bytes())?)
        };
    linker.func_wrap(INTERFACE, "multiply", multiply).map(drop)
}
