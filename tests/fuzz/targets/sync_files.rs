//! A shared folder's file is cut short or changed. It then reads as it was written, or not at all.
//! The target `parcels` goes on with what such a file holds.
#![no_main]
// The binary uses the rest of these two files.
#![allow(dead_code)]

#[path = "../../../host/cli/src/sync/folder/file.rs"]
mod file;
#[path = "../../../host/cli/src/sync/folder/key.rs"]
mod key;

/// In place of the binary's: this machine has been given no other key.
mod peers {
    pub fn folder() -> anyhow::Result<std::path::PathBuf> {
        anyhow::bail!("no keys are kept")
    }

    pub fn write_privately(_: &std::path::Path, _: &[u8]) -> anyhow::Result<()> {
        folder().map(drop)
    }
}

use std::fs;

use file::{Reader, Unreadable};
use key::Keys;
use memorandum_fuzz::world::UNKNOWN_ID;
use sha2::{Digest, Sha256};

const PARCEL: &str = "YSBwYXJjZWw=";

thread_local!(static FOLDER: tempfile::TempDir = tempfile::tempdir().unwrap());
thread_local!(static WRITTEN: [(Keys, String, Vec<u8>); 2] = [true, false].map(written));

fn written(is_plain: bool) -> (Keys, String, Vec<u8>) {
    let key = Some("01".repeat(32)).filter(|_| !is_plain);
    let keys = Keys::choose(key.as_deref(), is_plain, None, &[]).unwrap();
    FOLDER.with(|folder| {
        let (device, ids) = ("0123456789abcdef", [UNKNOWN_ID.into()]);
        let name = file::write(folder.path(), device, &keys.for_writing, &ids, PARCEL).unwrap();
        let bytes = fs::read(&file::list(folder.path()).unwrap()[&name][0]).unwrap();
        (keys, name, bytes)
    })
}

libfuzzer_sys::fuzz_target!(|input: (bool, bool, Option<u8>, Vec<(u8, u8)>)| {
    let (is_encrypted, mends_header, length, patches) = input;
    WRITTEN.with(|written| {
        let (keys, name, original) = &written[usize::from(is_encrypted)];
        let mut bytes = original.clone();
        patches.iter().for_each(|&(at, byte)| bytes[usize::from(at) % original.len()] = byte);
        if mends_header {
            let checksum = Sha256::digest(&bytes[..32]);
            bytes[32..36].copy_from_slice(&checksum[..4]);
        }
        bytes.resize(length.map_or(bytes.len(), usize::from), 0);
        let path = FOLDER.with(|folder| folder.path().join("changed"));
        fs::write(&path, &bytes).unwrap();

        let read = || -> Result<_, Unreadable> {
            let mut reader = Reader::open(name, &path)?;
            Ok((reader.ids(keys)?, reader.parcel(keys)?))
        };
        match read() {
            Ok(content) => assert_eq!(content, (vec![UNKNOWN_ID.parse().unwrap()], PARCEL.into())),
            Err(cause) if original.starts_with(&bytes) => {
                assert_eq!(cause, Unreadable::Incomplete);
                assert_ne!(&bytes, original);
            }
            Err(_) => {}
        }
    });
});
