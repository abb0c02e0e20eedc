//! The key of a shared folder, and the keys that this machine has been given.

use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use chacha20poly1305::aead::{Aead, Payload};
use chacha20poly1305::{KeyInit, XChaCha20Poly1305};
use sha2::{Digest, Sha256};

use crate::peers;

pub type Fingerprint = [u8; 8];
const PLAIN: Fingerprint = [0; 8];
const NONCE_BYTES: usize = 24;
const CHECKSUM_BYTES: usize = 16;

/// `None` is for a folder that is not encrypted, whose files have a checksum instead.
#[derive(Clone, Copy)]
pub struct Key(Option<[u8; 32]>);

impl Key {
    fn parse(text: &str) -> Result<Self> {
        let bytes = hex::FromHex::from_hex(text.trim()).ok();
        Ok(Self(Some(bytes.context("a folder's key is 64 hexadecimal digits")?)))
    }

    fn kept(fingerprint: Fingerprint) -> Option<Self> {
        Self::parse(&std::fs::read_to_string(path(fingerprint).ok()?).ok()?).ok()
    }

    /// Tells keys apart without giving them away.
    pub fn fingerprint(&self) -> Fingerprint {
        let digest = self.0.map(|key| Sha256::digest([b"memorandum folder", &key[..]].concat()));
        digest.map_or(PLAIN, |digest| std::array::from_fn(|at| digest[at]))
    }

    /// Encrypts or checksums the bytes. They can be unsealed only with the same `label`.
    pub fn seal(&self, plain: &[u8], label: &str) -> Result<Vec<u8>> {
        let Some(key) = self.0 else { return Ok([&checksum(plain, label), plain].concat()) };
        let mut nonce = [0; NONCE_BYTES];
        getrandom::fill(&mut nonce)?;
        let sealed = XChaCha20Poly1305::new(&key.into())
            .encrypt(&nonce.into(), Payload { msg: plain, aad: label.as_bytes() });
        Ok([&nonce, &sealed.ok().context("a parcel cannot be encrypted")?[..]].concat())
    }

    pub fn unseal(&self, sealed: &[u8], label: &str) -> Option<Vec<u8>> {
        let Some(key) = self.0 else {
            let (claimed, plain) = sealed.split_at_checked(CHECKSUM_BYTES)?;
            return (claimed == checksum(plain, label)).then(|| plain.into());
        };
        let (&nonce, msg) = sealed.split_first_chunk::<NONCE_BYTES>()?;
        XChaCha20Poly1305::new(&key.into())
            .decrypt(&nonce.into(), Payload { msg, aad: label.as_bytes() })
            .ok()
    }
}

fn checksum(plain: &[u8], label: &str) -> Vec<u8> {
    Sha256::new().chain_update(label).chain_update(plain).finalize()[..CHECKSUM_BYTES].into()
}

fn path(fingerprint: Fingerprint) -> Result<PathBuf> {
    Ok(peers::folder()?.join(hex::encode(fingerprint)).with_extension("key"))
}

pub struct Keys {
    pub for_writing: Key,
}

impl Keys {
    /// Chooses the key to write with. `own` is the key that this device has used so far, and
    /// `found` has the keys of the files that it has not seen.
    pub fn choose(
        given: Option<&str>,
        declines: bool,
        own: Option<Fingerprint>,
        found: &[Fingerprint],
    ) -> Result<Self> {
        let all: Vec<Fingerprint> = own.iter().chain(found).copied().collect();
        let for_writing = if let Some(key) = given.map(Key::parse).transpose()? {
            let is_right = all.iter().all(|&it| it == PLAIN) || all.contains(&key.fingerprint());
            ensure!(is_right, "that is not the key of this folder; nothing was changed");
            key
        } else if own == Some(PLAIN) || declines {
            ensure!(
                all.contains(&PLAIN) || all.is_empty(),
                "this folder is encrypted; leave out --no-encryption"
            );
            Key(None)
        } else if let Some(key) = all.iter().find_map(|&it| Key::kept(it)) {
            key
        } else if all.is_empty() {
            let mut bytes = [0; 32];
            getrandom::fill(&mut bytes)?;
            Key(Some(bytes))
        } else if all.iter().all(|&it| it == PLAIN) {
            bail!("this folder is not encrypted; add --no-encryption if that is what you want");
        } else {
            bail!(
                "this folder is encrypted, and this machine lacks its key. Run this command on a device that has it, \
                 which names the key's file, and give a copy of that here with --folder-key-file"
            );
        };
        Ok(Self { for_writing })
    }

    /// The key for a file with this fingerprint. In an encrypted folder a plain file gets none,
    /// since anyone could have written it.
    pub fn for_reading(&self, fingerprint: Fingerprint) -> Option<Key> {
        Some(self.for_writing)
            .filter(|key| key.fingerprint() == fingerprint)
            .or_else(|| Key::kept(fingerprint))
    }

    /// Returns the file that has the key, if there is one.
    pub fn keep(&self) -> Result<Option<PathBuf>> {
        let Some(bytes) = self.for_writing.0 else { return Ok(None) };
        let (fingerprint, text) = (self.for_writing.fingerprint(), hex::encode(bytes) + "\n");
        if Key::kept(fingerprint).is_none() {
            peers::write_privately(&path(fingerprint)?, text.as_bytes())?;
        }
        path(fingerprint).map(Some)
    }
}
