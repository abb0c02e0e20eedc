//! The cryptography behind downloads and database connections.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;

/// rustls now prefers aws-lc, for post-quantum key exchange. ring builds in a fraction of the time.
#[allow(deprecated)]
pub fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}
