//! The keys that tokens are checked with, kept up to date as their issuer rotates them.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use jsonwebtoken::jwk::{AlgorithmParameters, Jwk, PublicKeyUse};
use jsonwebtoken::{Algorithm, DecodingKey};
use serde::Deserialize;
use serde_json::Value;

use super::oauth;

/// The source is read again this often, so that a key that was withdrawn ceases to be trusted.
const FRESH: Duration = Duration::from_secs(600);
/// The least time between fetches for an unknown key, since anyone can send a token that names one.
const PAUSE: Duration = Duration::from_secs(5);

pub struct Key {
    pub id: Option<String>,
    pub key: DecodingKey,
    pub algorithms: Vec<Algorithm>,
}

pub enum Source {
    Secret(Vec<u8>),
    File(PathBuf),
    Provider { issuer: String },
}

impl Source {
    fn read(&self) -> Result<Vec<Key>> {
        match self {
            Self::Secret(secret) => {
                let key = DecodingKey::from_secret(secret)?;
                Ok(vec![Key { id: None, key, algorithms: vec![Algorithm::HS256] }])
            }
            Self::File(path) => (std::fs::read(path).map_err(Into::into))
                .and_then(|set| public_keys(&set))
                .with_context(|| format!("cannot use the keys in {}", path.display())),
            Self::Provider { issuer } => oauth::key_set(issuer)
                .and_then(|set| public_keys(&set))
                .with_context(|| format!("cannot get the keys of {issuer}")),
        }
    }
}

pub struct Keys {
    source: Source,
    held: RwLock<Arc<[Key]>>,
    /// When a token last caused a fetch. The lock is held while the source is read.
    asked: tokio::sync::Mutex<Option<Instant>>,
}

impl Keys {
    /// A provider that is down does not keep the server from starting.
    pub fn open(source: Source) -> Result<Arc<Self>> {
        let is_remote = matches!(source, Source::Provider { .. });
        let held = if is_remote { Vec::new() } else { source.read()? };
        let keys = Arc::new(Self { source, held: RwLock::new(held.into()), asked: None.into() });
        if is_remote {
            keys.refresh();
        }
        let renewed = keys.clone();
        std::thread::spawn(move || {
            loop {
                std::thread::sleep(FRESH);
                renewed.refresh();
            }
        });
        Ok(keys)
    }

    pub fn held(&self) -> Arc<[Key]> {
        self.held.read().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Fetches the keys again, for a token whose key may be new.
    pub async fn look_again(self: &Arc<Self>) {
        let mut asked = self.asked.lock().await;
        if asked.is_none_or(|at| at.elapsed() >= PAUSE) {
            // Set the time before the fetch too, as the request may be dropped while it waits.
            *asked = Some(Instant::now());
            let keys = self.clone();
            tokio::task::spawn_blocking(move || keys.refresh()).await.ok();
            *asked = Some(Instant::now());
        }
    }

    /// After a failure, the keys that are held go on serving.
    fn refresh(&self) {
        match self.source.read() {
            Ok(keys) => *self.held.write().unwrap_or_else(PoisonError::into_inner) = keys.into(),
            Err(error) => tracing::warn!("{error:#}"),
        }
    }
}

/// A key of a kind that we do not know is passed over, as RFC 7517 asks.
fn public_keys(set: &[u8]) -> Result<Vec<Key>> {
    #[derive(Deserialize)]
    struct Set {
        keys: Vec<Value>,
    }
    let all = serde_json::from_slice::<Set>(set)?.keys.into_iter();
    let keys: Vec<Key> =
        all.filter_map(|jwk| signing_key(serde_json::from_value(jwk).ok()?)).collect();
    ensure!(!keys.is_empty(), "it has no public signing key");
    Ok(keys)
}

fn signing_key(jwk: Jwk) -> Option<Key> {
    use Algorithm::*;
    let algorithms = match jwk.algorithm {
        _ if jwk.common.public_key_use == Some(PublicKeyUse::Encryption) => return None,
        AlgorithmParameters::RSA(_) => vec![RS256, RS384, RS512, PS256, PS384, PS512],
        AlgorithmParameters::EllipticCurve(_) => vec![ES256, ES384],
        AlgorithmParameters::OctetKeyPair(_) => vec![EdDSA],
        _ => return None,
    };
    Some(Key { key: DecodingKey::from_jwk(&jwk).ok()?, id: jwk.common.key_id, algorithms })
}
