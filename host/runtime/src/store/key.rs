//! Encryption at rest: XChaCha20-Poly1305, with each value bound to its namespace and storage key.

use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use sha2::{Digest, Sha256};

use super::backend::Answer;
use crate::records::{Error, ErrorCode};

/// Long enough to be drawn at random for every value.
const NONCE_BYTES: usize = 24;

/// 32 secret bytes. It parses from 64 hexadecimal digits.
#[derive(Clone)]
pub struct EncryptionKey([u8; 32]);

impl From<[u8; 32]> for EncryptionKey {
    fn from(bytes: [u8; 32]) -> Self {
        Self(bytes)
    }
}

impl std::str::FromStr for EncryptionKey {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        hex::FromHex::from_hex(text.trim()).map(Self).map_err(|_| {
            Error::new(
                ErrorCode::InvalidInput,
                "a key is 64 hexadecimal digits; `openssl rand -hex 32` makes one",
            )
        })
    }
}

impl EncryptionKey {
    /// Tells keys apart without giving them away. Empty for no key.
    pub(super) fn fingerprint(key: Option<&Self>) -> String {
        key.map_or_else(String::new, |key| {
            hex::encode(Sha256::digest([b"memorandum fingerprint", &key.0[..]].concat()))
        })
    }

    pub(super) fn encrypt(&self, namespace: &str, name: &str, plain: &[u8]) -> Answer<Vec<u8>> {
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce).map_err(|error| error.to_string())?;
        let payload = Payload { msg: plain, aad: &place(namespace, name) };
        let encrypted = XChaCha20Poly1305::new(&self.0.into()).encrypt(&nonce.into(), payload);
        Ok([&nonce, &encrypted.map_err(|error| error.to_string())?[..]].concat())
    }

    pub(super) fn decrypt(&self, namespace: &str, name: &str, encrypted: &[u8]) -> Option<Vec<u8>> {
        let (&nonce, msg) = encrypted.split_first_chunk::<NONCE_BYTES>()?;
        let payload = Payload { msg, aad: &place(namespace, name) };
        XChaCha20Poly1305::new(&self.0.into()).decrypt(&nonce.into(), payload).ok()
    }
}

/// The associated data of a value. Neither part can hold a NUL, so it is unambiguous.
fn place(namespace: &str, name: &str) -> Vec<u8> {
    format!("{namespace}\0{name}").into()
}
