//! What libpq's `sslmode` and certificate files ask of a connection.

use std::path::Path;
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, Error, RootCertStore, SignatureScheme,
};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio_postgres::config::SslMode;

use super::url::DatabaseUrl;
use crate::store::backend::Attempt;

/// The TLS settings for a URL with a single host.
pub fn settings(url: &DatabaseUrl) -> Attempt<(SslMode, ClientConfig)> {
    let is_system = url.get("sslrootcert") == Some("system");
    let named = url.get("sslmode").unwrap_or(if is_system { "verify-full" } else { "prefer" });
    let mode = match named {
        "disable" => SslMode::Disable,
        "allow" | "prefer" => SslMode::Prefer,
        "require" | "verify-ca" | "verify-full" => SslMode::Require,
        _ => {
            return Err(
                "sslmode is disable, allow, prefer, require, verify-ca or verify-full".into()
            );
        }
    };
    if is_system && mode != SslMode::Require {
        return Err("sslrootcert=system checks nothing with that sslmode; use verify-full".into());
    }
    // PostgreSQL has no TLS on its socket.
    let is_local =
        url.get("hostaddr").is_none() && url.get("host").is_some_and(|host| host.starts_with('/'));
    let mode = if is_local { SslMode::Disable } else { mode };

    let provider = crate::tls::provider();
    let algorithms = provider.signature_verification_algorithms;
    let builder = ClientConfig::builder_with_provider(provider.clone())
        .with_safe_default_protocol_versions()?;
    let trusting = |roots| {
        let verifier = Verifier { roots, checks_name: named == "verify-full", algorithms };
        builder.clone().dangerous().with_custom_certificate_verifier(Arc::new(verifier))
    };
    let builder = match url.file("sslrootcert").filter(|_| !is_system) {
        // When TLS is optional, checking the certificate adds nothing: an impostor could simply say
        // that it has no TLS.
        _ if mode != SslMode::Require => trusting(None),
        Some(file) => trusting(Some(certificates(&file)?)),
        None => builder.clone().with_platform_verifier()?,
    };
    let mut config = match url.file("sslcert").filter(|_| mode != SslMode::Disable) {
        Some(file) => {
            let path =
                url.file("sslkey").ok_or("the client certificate needs its key, in sslkey")?;
            let key = PrivateKeyDer::from_pem_file(&path);
            let key = key.map_err(|error| format!("{}: {error}", path.display()))?;
            // rustls's usual call would refuse an X.509 version 1 certificate, which PostgreSQL
            // accepts.
            let own = CertifiedKey::new(
                certificates(&file)?,
                provider.key_provider.load_private_key(key)?,
            );
            builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(own)))
        }
        None => builder.with_no_client_auth(),
    };
    config.alpn_protocols = vec![b"postgresql".into()];
    Ok((mode, config))
}

fn certificates(path: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(path).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(all) if all.is_empty() => Err(format!("{} has no certificate in PEM", path.display())),
        all => all.map_err(|error| format!("{}: {error}", path.display())),
    }
}

#[derive(Debug)]
struct Verifier {
    /// With `None`, any certificate is accepted.
    roots: Option<Vec<CertificateDer<'static>>>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        chain: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let Some(roots) = &self.roots else { return Ok(ServerCertVerified::assertion()) };
        let (parsed, mut trusted) = (ParsedCertificate::try_from(own)?, RootCertStore::empty());
        trusted.add_parsable_certificates(roots.iter().cloned());
        match verify_server_cert_signed_by_trust_anchor(
            &parsed,
            &trusted,
            chain,
            now,
            self.algorithms.all,
        ) {
            // A self-signed certificate is its own root. rustls checks its dates first, and then
            // refuses it for being an authority, so that error is let through.
            Err(Error::InvalidCertificate(CertificateError::Other(_))) if roots.contains(own) => {}
            verified => verified?,
        }
        if self.checks_name {
            verify_server_name(&parsed, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
