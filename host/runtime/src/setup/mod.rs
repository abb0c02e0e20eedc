//! From the embedded guest and the pinned models to a compiled component in the cache.

mod added;
mod compiled;
mod download;
mod error;
mod manifest;
mod model_settings;
mod models;
mod options;
mod origin;
mod own_model;
mod snapshot;

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::{Path, PathBuf};

pub use download::agent as http_agent;
pub use error::SetupError;
use manifest::{MANIFEST_JSON, Manifest, Model, SAFETENSORS, TOKENIZER};
pub use model_settings::ModelOptions;
pub use options::{KnownModel, Progress, Setup};
use snapshot::{Precision, Sources};
use wasmtime::component::Component;
use wasmtime::{Config, Engine};

use crate::{private_files, products};

/// The portable components, which need only simd128.
#[non_exhaustive]
pub struct Components {
    /// Holds the model, and imports storage, a clock and random bytes.
    pub memorandum: Vec<u8>,
    /// Storage over wasi:filesystem.
    pub files: Vec<u8>,
    /// The two composed, which imports standard WASI alone.
    pub wasi: Vec<u8>,
}

pub fn engine() -> Result<Engine, SetupError> {
    let mut config = Config::new();
    // Kept in one piece, the snapshot is mapped copy-on-write, and instances share its weights.
    config.memory_guaranteed_dense_image_size(1 << 30);
    config.epoch_interruption(true).generate_address_map(false).native_unwind_info(cfg!(windows));
    Engine::new(&config).map_err(SetupError::component)
}

/// The weights' format for the component that this host runs itself.
fn precision() -> Precision {
    if matches!(products::kernel(), Ok(None)) { Precision::Int8 } else { Precision::Lent }
}

impl Setup {
    /// Sets up now. It compiles a damaged component again, and tries again for a reranker that an
    /// earlier set-up went without.
    pub fn run(&self) -> Result<(), SetupError> {
        let engine = engine()?;
        if self.damaged(&engine).next().is_some() {
            let _lock = self.lock()?;
            self.damaged(&engine).try_for_each(fs::remove_file)?;
        }
        self.compiled(&engine, true).map(drop)
    }

    /// Checks every byte of the compiled component, which a start does not. Damaged code can crash the process.
    pub fn check(&self) -> Result<(), SetupError> {
        match self.damaged(&engine()?).next() {
            Some(path) => Err(SetupError::Damaged(path)),
            None => Ok(()),
        }
    }

    fn damaged(&self, engine: &Engine) -> impl Iterator<Item = PathBuf> {
        let paths = [true, false].map(|full| self.compiled_path(engine, full, &self.installed()));
        paths.into_iter().filter(|path| self.folder().is_ok() && compiled::is_damaged(path))
    }

    /// Builds the portable components. The reranker adds 23 MB.
    pub fn components(&self, with_reranker: bool) -> Result<Components, SetupError> {
        self.components_with(with_reranker, &[])
    }

    /// Like [`Self::components`], with further models, which every namespace then uses. Each is
    /// named as for [`Self::install_model`].
    #[doc(hidden)]
    pub fn components_with(
        &self,
        with_reranker: bool,
        models: &[&str],
    ) -> Result<Components, SetupError> {
        let _lock = self.lock()?;
        let mut sources = self.sources()?;
        for source in models.iter().collect::<BTreeSet<_>>() {
            let mut model = self.obtain(source, &ModelOptions::default())?;
            model.traits.insert("is_always_used".into(), true.into());
            sources.added.push(self.files_of(&model)?);
        }
        if with_reranker {
            sources.reranker = Some(self.reranker()?);
        }
        (self.progress)(Progress::Preparing);
        let memorandum = snapshot::memorandum(sources, Precision::Int8)?;
        let files = snapshot::files().map_err(SetupError::component)?;
        (self.progress)(Progress::Ready);
        let wasi = snapshot::compose(&memorandum, &files).map_err(SetupError::component)?;
        Ok(Components { wasi, memorandum, files })
    }

    /// A large, slow component with the model's own f32 weights, to check against other runtimes.
    #[doc(hidden)]
    pub fn unquantised_component(&self) -> Result<Vec<u8>, SetupError> {
        let sources = self.lock().and_then(|_lock| self.sources())?;
        snapshot::memorandum(sources, Precision::Float)
    }

    /// Installs a model on this machine, for namespaces to add, and returns its name. `source` is a
    /// name from [`Self::known_models`], a hub id or a folder. If the model cannot run, nothing changes.
    #[doc(hidden)]
    pub fn install_model(
        &self,
        source: &str,
        options: &ModelOptions,
    ) -> Result<String, SetupError> {
        let _lock = self.lock()?;
        let (model, mut all) = (self.obtain(source, options)?, self.installed());
        if !all.contains(&model) {
            all.push(model.clone());
            self.compile(&engine()?, all).inspect_err(|_| self.delete_files(&model))?;
            (self.progress)(Progress::Ready);
        }
        Ok(model.name)
    }

    /// Deletes a model's files from this machine. Returns whether it was installed.
    #[doc(hidden)]
    pub fn uninstall_model(&self, name: &str) -> Result<bool, SetupError> {
        let _lock = self.lock()?;
        let (gone, rest): (Vec<_>, _) =
            self.installed().into_iter().partition(|it| it.name == name);
        let Some(gone) = gone.first() else { return Ok(false) };
        let engine = engine()?;
        let old = [true, false].map(|full| self.compiled_path(&engine, full, &self.installed()));
        self.compile(&engine, rest)?;
        self.delete_files(gone);
        old.iter().for_each(|path| compiled::remove(path));
        (self.progress)(Progress::Ready);
        Ok(true)
    }

    /// Whether [`Runtime::load`](crate::Runtime::load) would return at once.
    pub fn is_done(&self) -> bool {
        engine().is_ok_and(|engine| {
            [true, false]
                .into_iter()
                .any(|full| self.cached(&engine, full, &self.installed()).is_some())
        })
    }

    pub(crate) fn compiled(
        &self,
        engine: &Engine,
        seek_reranker: bool,
    ) -> Result<Component, SetupError> {
        let enough = || {
            let added = self.installed();
            self.cached(engine, true, &added)
                .or_else(|| self.cached(engine, false, &added).filter(|_| !seek_reranker))
        };
        if let Some(component) = enough() {
            return Ok(component);
        }
        let _lock = self.lock()?;
        let component = enough().map_or_else(|| self.compile(engine, self.installed()), Ok)?;
        (self.progress)(Progress::Ready);
        Ok(component)
    }

    /// Compiles the component with the `added` models whose files are present, and records those as
    /// installed.
    fn compile(&self, engine: &Engine, mut added: Vec<Model>) -> Result<Component, SetupError> {
        self.damaged(engine).try_for_each(fs::remove_file)?;
        let mut sources = self.sources()?;
        let skipped =
            |error: &SetupError| (self.progress)(Progress::NoReranker { cause: error.to_string() });
        sources.reranker = self.reranker().inspect_err(skipped).ok();
        added.retain(|model| {
            let files = self.files_of(model).map(|files| sources.added.push(files));
            let lost = |it: SetupError| Progress::NoModel {
                name: model.name.clone(),
                cause: it.to_string(),
            };
            files.map_err(|error| (self.progress)(lost(error))).is_ok()
        });
        let full = sources.reranker.is_some();
        let path = self.compiled_path(engine, full, &added);
        if self.cached(engine, full, &added).is_none() {
            (self.progress)(Progress::Preparing);
            let wasm = snapshot::memorandum(sources, precision())?;
            (self.progress)(Progress::Compiling);
            compiled::write(
                &path,
                &engine.precompile_component(&wasm).map_err(SetupError::component)?,
            )?;
        }
        if added != self.installed() {
            self.record_installed(&added)?;
        }
        self.cached(engine, full, &added)
            .ok_or_else(|| SetupError::Component(format!("{} cannot be mapped", path.display())))
    }

    fn compiled_path(&self, engine: &Engine, with_reranker: bool, added: &[Model]) -> PathBuf {
        let mut hasher = DefaultHasher::new();
        // The compatibility hash covers wasmtime's version, its settings and the CPU's features.
        let added: Vec<_> = added.iter().map(Model::description).collect();
        let contents = (env!("GUEST_HASH"), MANIFEST_JSON, added, with_reranker, precision());
        (contents, engine.precompile_compatibility_hash()).hash(&mut hasher);
        self.cache.join("compiled").join(format!("{:016x}.cwasm", hasher.finish()))
    }

    /// `None` if it is missing, stale or cut short.
    #[allow(unsafe_code)]
    fn cached(&self, engine: &Engine, with_reranker: bool, added: &[Model]) -> Option<Component> {
        self.folder().ok()?;
        // SAFETY: only `compile` writes this file, in a folder private to the user, and by renaming
        // a complete one into place, so a mapped file never changes.
        unsafe {
            Component::deserialize_file(engine, self.compiled_path(engine, with_reranker, added))
        }
        .ok()
    }

    /// The cache folder. An empty path is refused, so that native code is never loaded from
    /// whatever the working folder happens to be.
    fn folder(&self) -> io::Result<&Path> {
        let is_named = !self.cache.as_os_str().is_empty();
        is_named.then_some(&*self.cache).ok_or_else(|| io::Error::other("there is no home folder"))
    }

    /// Locks the cache until the file is dropped, or the process ends.
    fn lock(&self) -> Result<File, SetupError> {
        private_files::create_folder(self.folder()?)?;
        let file = private_files::creating().open(self.cache.join("lock"))?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            (self.progress)(Progress::Waiting);
            file.lock()?;
        }
        Ok(file)
    }

    fn sources(&self) -> Result<Sources, SetupError> {
        let embedder = Manifest::pinned().embedder;
        let (onnx, tokenizer) =
            (self.fetch(&embedder, "onnx/model.onnx")?, self.fetch(&embedder, TOKENIZER)?);
        Ok(Sources { onnx, tokenizer, reranker: None, added: Vec::new() })
    }

    fn reranker(&self) -> Result<Vec<u8>, SetupError> {
        self.fetch(&Manifest::pinned().reranker, SAFETENSORS)
    }
}
