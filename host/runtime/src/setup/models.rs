//! The pinned model files: from a folder, the cache or the hub, and always checked.

use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use serde::Deserialize;
use sha2::{Digest, Sha256};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Progress, Setup, SetupError};
use crate::private_files;

pub const MANIFEST_JSON: &str = include_str!("../../../../models/manifest.json");

#[derive(Deserialize)]
pub struct Manifest {
    pub embedder: Model,
    pub reranker: Model,
}

#[derive(Deserialize)]
pub struct Model {
    repository: String,
    revision: String,
    pooling: String,
    files: Vec<Pin>,
}

#[derive(Deserialize)]
struct Pin {
    path: String,
    bytes: u64,
    sha256: String,
}

impl Manifest {
    pub fn pinned() -> Self {
        serde_json::from_str(MANIFEST_JSON).expect("the manifest that is compiled in")
    }
}

impl Model {
    /// A store records it, and refuses another. Kernels and quantisation are no part of it.
    pub fn identity(&self) -> String {
        format!("{}@{} ({})", self.repository, &self.revision[..7], self.pooling)
    }
}

impl Pin {
    fn matches(&self, bytes: &[u8]) -> bool {
        hex::encode(Sha256::digest(bytes)) == self.sha256
    }
}

impl Setup {
    /// The caller holds the cache's lock.
    pub(super) fn fetch(&self, model: &Model, path: &str) -> Result<Vec<u8>, SetupError> {
        let pin = model.files.iter().find(|pin| pin.path == path).expect("a file of the manifest");
        let url = format!(
            "{}/{}/resolve/{}/{path}",
            self.endpoint.trim_end_matches('/'),
            model.repository,
            model.revision
        );
        if let Some(folder) = &self.models {
            let places =
                [folder.join(path), folder.join(Path::new(path).file_name().unwrap_or_default())];
            let Some(place) = places.iter().find(|place| place.is_file()) else {
                return Err(SetupError::Missing { folder: folder.clone(), file: path.into(), url });
            };
            let bytes = std::fs::read(place)?;
            return if pin.matches(&bytes) {
                Ok(bytes)
            } else {
                Err(SetupError::WrongHash(place.display().to_string()))
            };
        }

        let kept = self.cache.join("models").join(path);
        match std::fs::read(&kept) {
            Ok(bytes) if pin.matches(&bytes) => return Ok(bytes),
            Err(error) if error.kind() != std::io::ErrorKind::NotFound => return Err(error.into()),
            _ => {}
        }
        let bytes = self
            .download(&url, pin)
            .map_err(|error| SetupError::Download { url: url.clone(), cause: error.to_string() })?;
        if !pin.matches(&bytes) {
            return Err(SetupError::WrongHash(url));
        }
        private_files::write_whole(&kept, |file| file.write_all(&bytes))?;
        Ok(bytes)
    }

    /// ureq takes its proxy from `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY`.
    fn download(&self, url: &str, pin: &Pin) -> Result<Vec<u8>, ureq::Error> {
        let report = |done| {
            (self.progress)(Progress::Downloading {
                file: pin.path.clone(),
                done,
                total: pin.bytes,
            })
        };
        report(0);
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(crate::tls::provider());
        let config = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .timeout_connect(Some(Duration::from_secs(30)))
            .timeout_per_read(Some(Duration::from_secs(120)));
        let mut body = config
            .build()
            .new_agent()
            .get(url)
            .call()?
            .into_body()
            .into_reader()
            .take(pin.bytes + 1);
        let mut bytes = Vec::with_capacity(pin.bytes as usize);
        while body.by_ref().take(256 << 10).read_to_end(&mut bytes)? > 0 {
            report(bytes.len() as u64);
        }
        Ok(bytes)
    }
}
