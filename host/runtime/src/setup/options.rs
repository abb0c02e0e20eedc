//! What a caller can choose about set-up, and what it hears meanwhile.

use std::path::PathBuf;
use std::sync::Arc;

/// Where the models come from, and where they and the compiled code are kept.
#[derive(Clone)]
#[non_exhaustive]
pub struct Setup {
    /// By default `MEMORANDUM_CACHE_DIR`, or the platform's cache folder. Empty if there is neither.
    pub cache: PathBuf,
    /// A folder to take the models from instead of downloading. By default `MEMORANDUM_MODEL_DIR`.
    pub models: Option<PathBuf>,
    /// The model hub. By default `HF_ENDPOINT`, or huggingface.co.
    pub endpoint: String,
    pub progress: Arc<dyn Fn(Progress) + Send + Sync>,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Progress {
    /// Another process is setting up.
    Waiting,
    #[non_exhaustive]
    Downloading {
        file: String,
        done: u64,
        total: u64,
    },
    /// Set-up goes on without the reranker.
    #[non_exhaustive]
    NoReranker {
        cause: String,
    },
    /// Set-up goes on without a model that was added.
    #[non_exhaustive]
    NoModel {
        name: String,
        cause: String,
    },
    Preparing,
    Compiling,
    Ready,
}

impl Default for Setup {
    fn default() -> Self {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        // On Windows, data and caches have one parent, and deleting a cache must not delete memories.
        let is_shared = dirs::cache_dir() == dirs::data_local_dir();
        let name = if is_shared { "memorandum-cache" } else { "memorandum" };
        let platform = || dirs::cache_dir().map(|cache| cache.join(name)).unwrap_or_default();
        Self {
            cache: variable("MEMORANDUM_CACHE_DIR").map_or_else(platform, PathBuf::from),
            models: variable("MEMORANDUM_MODEL_DIR").map(PathBuf::from),
            endpoint: variable("HF_ENDPOINT")
                .map_or("https://huggingface.co".into(), |url| url.to_string_lossy().into()),
            progress: Arc::new(|_| {}),
        }
    }
}

/// A model that is built in, installed on this machine, or offered by name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct KnownModel {
    pub name: String,
    pub about: String,
    /// The size of its files.
    pub bytes: u64,
    pub is_installed: bool,
}
