//! Stored values that are wrong although their checksums are right, so that a parser sees them.

use base64::prelude::{BASE64_STANDARD, Engine as _};
use memorandum_engine::ErrorCode::{Internal, Unavailable};
use serde_json::json;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{World, lines, start, string};

pub const KINDS: [&str; 11] =
    ["head", "m/", "f/", "c/", "p/", "renames", "s/", "t/", "uncaptured", "x/e/", "x/p/"];

/// A store with every kind of value, and records that use every field.
pub fn varied() -> World {
    let (world, mut client) = start();
    let full = json!({
        "text": "Ann: where is the note?", "key": "home", "scope": "alpha", "tags": ["a"],
        "thread": "talk", "metadata": "{\"a\":1}", "event_at": "2025-12-31", "ttl_seconds": 9000,
        "pinned": true, "origin": {"client": "codex", "conversation": "c-17", "device": "laptop"},
    });
    let first = client.put(full);
    let second = client.correct(json!({"id": first, "text": "a note in Rome", "thread": "talk"}));
    client
        .correct(json!({"id": second, "text": "a note in Oslo", "valid_from": "2026-01-01T01:00"}));
    client.fill(26);
    assert_ne!(client.health()["graph_covers"], 0);
    let gone = client.put(json!({"text": "gone"}));
    client.call("forget", json!({"ids": [gone]}));
    client.put(json!({"text": "a loose note", "key": "loose"}));
    let turn = |text, thread| json!({"text": text, "speaker": "user", "thread": thread});
    client.import(&[turn("the note is lost", "kept"), turn("never mind", "dropped")]);
    client.call("forget_conversations", json!({"conversation": "dropped"}));
    client.call("capture", json!({"off": ["private"]}));
    client.call("rename_scope", json!({"from": "alpha", "to": "beta"}));
    client.call("sync_merge", json!({"peer": "desk", "bookmark": "here"}));
    for prefix in KINDS {
        assert!(!world.keys(prefix).is_empty(), "there is nothing under {prefix}");
    }
    world
}

/// Makes the checksum in a value's envelope right.
pub fn mend_checksum(key: &str, value: &mut [u8]) {
    let checksum = xxh3_64_with_seed(&value[8..], xxh3_64(key.as_bytes()));
    value[..8].copy_from_slice(&checksum.to_le_bytes());
}

/// Changes a payload, and the checksum in its envelope.
pub fn forge(world: &World, key: &str, change: impl FnOnce(&mut Vec<u8>)) {
    let values = &mut world.disk.borrow_mut().values;
    let value = values.get_mut(key).unwrap();
    let mut payload = value.split_off(17);
    change(&mut payload);
    value.append(&mut payload);
    mend_checksum(key, value);
}

/// The payload of a parcel with all that the store has.
pub fn whole_parcel(world: &World) -> Vec<u8> {
    let mut client = world.open();
    let ids = client.call("sync_changes", json!({}))["ids"].take();
    let parcel = string(&client.call("sync_pack", json!({"ids": ids}))["parcel"]);
    BASE64_STANDARD.decode(parcel).unwrap().split_off(17)
}

/// Merges a payload as a parcel with a right checksum. It may be refused, but must damage nothing.
pub fn merge_forged(world: &World, payload: &[u8]) {
    let mut parcel = [&[0, 0, 0, 0, 0, 0, 0, 0, 2][..], &[0; 8], payload].concat();
    mend_checksum("parcel", &mut parcel);
    let (before, mut client) = (world.snapshot().values, world.open());
    match client.attempt("sync_merge", json!({"parcel": BASE64_STANDARD.encode(parcel)})) {
        Ok(_) => {
            let checked = world.open().call("maintain", json!({"verify": true}));
            assert_eq!(checked["dead_letter"], 0);
            world.open().sync(&mut world.neighbour().open());
            client.export();
            use_every_call(world);
        }
        Err(error) => {
            assert!(!matches!(error.code, Internal | Unavailable), "{error:?}");
            assert!(world.snapshot().values == before, "a refused parcel changed the store");
        }
    }
}

/// Any of the calls may fail, but each must return.
pub fn use_every_call(world: &World) {
    let mut client = world.open();
    let turn = json!({"text": "said again", "speaker": "user", "thread": "dropped"});
    for hours in [0, 3] {
        world.wait(hours * 3600);
        for (operation, request) in [
            ("recall", json!({"query": "Ann note yesterday item3", "explain": true})),
            ("recall", json!({"query": "home", "as_of": "2026-01-01T00:30", "tags": ["a"]})),
            ("recent", json!({"limit": 100, "containing": "note"})),
            ("get", json!({"key": "home"})),
            ("overview", json!({})),
            ("context", json!({"query": "note"})),
            ("health", json!({})),
            ("export", json!({})),
            ("context", json!({"prompt": "where is the note?", "scope": "alpha"})),
            ("review", json!({})),
            ("scopes", json!({})),
            ("capture", json!({})),
            ("sync_bookmark", json!({"peer": "desk"})),
            ("sync_changes", json!({})),
            ("import", json!({"lines": lines(&[&turn])})),
            ("rename_scope", json!({"from": "beta", "to": "gamma"})),
            ("store", json!({"text": "a note in Bern", "key": "loose"})),
            ("import", json!({"lines": lines(&[json!({"text": "card", "key": "loose"})])})),
            ("forget", json!({"key": "note item7"})),
            ("forget_scope", json!({"scope": "beta", "dry_run": hours == 0})),
            ("maintain", json!({"discard_damaged": hours > 0})),
        ] {
            let _ = client.attempt(operation, request);
        }
    }
}
