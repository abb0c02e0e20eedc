use memorandum_engine::ErrorCode::{NotFound, Unavailable};
use memorandum_engine::Tuning;
use serde_json::json;

use crate::world::{World, forgery, id, note, small, start};

const NOTES: usize = 40;

#[derive(Clone, Copy, Debug)]
enum Harm {
    FlipFirst,
    FlipFormat,
    FlipLast,
    Cut,
    Remove,
}

const HARMS: [Harm; 5] =
    [Harm::FlipFirst, Harm::FlipFormat, Harm::FlipLast, Harm::Cut, Harm::Remove];

fn harmed(world: &World, key: &str, harm: Harm) -> World {
    let fork = world.fork();
    let mut value = fork.disk.borrow_mut().values.remove(key).unwrap();
    let length = value.len();
    match harm {
        Harm::FlipFirst => value[0] ^= 1,
        Harm::FlipFormat => value[8] ^= 2,
        Harm::FlipLast => value[length - 1] ^= 0x80,
        Harm::Cut => value.truncate(length / 2),
        Harm::Remove => return fork,
    }
    fork.disk.borrow_mut().values.insert(key.into(), value);
    fork
}

/// A store with every kind of derived value.
fn furnished() -> World {
    let (world, mut client) = start();
    client.fill(NOTES);
    assert_eq!(client.health()["graph_covers"], NOTES);
    world
}

/// The head, a card, a record's vectors, and every page.
fn derived(world: &World) -> Vec<String> {
    [vec!["head".into()], world.keys("x/e/")[..2].to_vec(), world.keys("x/p/")].concat()
}

#[test]
fn damaged_derived_data_is_rebuilt_unasked() {
    let world = furnished();
    let all = world.open().all();
    for (at, key) in derived(&world).into_iter().enumerate() {
        // The pages take turns.
        for harm in HARMS.into_iter().cycle().skip(at).take(if at < 3 { HARMS.len() } else { 1 }) {
            let fork = harmed(&world, &key, harm);
            let mut client = fork.open();
            for number in [0, NOTES - 2, NOTES - 1] {
                let found = client.recall(json!({"query": format!("akinitem{number}")}));
                assert_eq!(found.first(), Some(&note(number)), "{key} {harm:?}");
            }
            assert_eq!(client.all(), all, "{key} {harm:?}");
            client.put(json!({"text": "one more"}));
            let check = client.call("maintain", json!({"verify": true}));
            assert_eq!(check["dead_letter"], 0, "{key} {harm:?}");
            assert!(client.embeddings.get() < 12, "{key} {harm:?}: intact vectors were made again");
        }
    }
}

#[test]
fn verify_finds_and_reports_damaged_derived_data() {
    let world = furnished();
    for key in derived(&world) {
        let mut client = harmed(&world, &key, Harm::FlipLast).open();
        let report = client.call("maintain", json!({"verify": true}));
        assert_ne!(report["repaired"], 0, "{key}");
        assert_eq!(report["verified"], NOTES, "{key}");
        assert_eq!(client.health()["queued"], 0, "{key}");
        assert_eq!(client.call("maintain", json!({"verify": true}))["repaired"], 0, "{key}");
    }
}

#[test]
fn a_damaged_record_is_reported_hides_no_other_and_is_restored_from_an_export() {
    let world = furnished();
    let export = world.open().export();
    let oldest = id(&world.open().all()[NOTES - 1]);
    for harm in HARMS {
        let fork = harmed(&world, &world.keys("m/")[0], harm);
        let report = fork.fork().open().call("maintain", json!({"verify": true}));
        assert_eq!(report["dead_letter"], 1, "{harm:?}");

        let mut client = fork.open();
        assert_eq!(client.export(), export[1..], "{harm:?}");
        assert_eq!(client.all().len(), NOTES - 1, "{harm:?}");
        assert_eq!(fork.open().health()["dead_letter"], 1, "{harm:?}");
        client.refuses("get", json!({"id": oldest}), NotFound);
        client.import(&export);
        assert_eq!(client.memory(&oldest)["text"], note(0), "{harm:?}");
        assert_eq!(client.health()["dead_letter"], 0, "{harm:?}");
    }
}

#[test]
fn a_damaged_record_can_be_forgotten() {
    let (world, mut client) = start();
    let id = client.put(json!({"text": "locker zq81x"}));
    let fork = harmed(&world, &world.keys("m/")[0], Harm::FlipLast);
    fork.open().call("forget", json!({"ids": [id]}));
    assert!(!fork.holds_bytes(b"zq81x"));
    assert_eq!(fork.open().health()["dead_letter"], 0);
}

#[test]
fn a_record_that_was_damaged_with_its_card_can_be_discarded_and_then_restored() {
    let (world, mut client) = start();
    client.put(json!({"text": "locker zq81x"}));
    client.put(json!({"text": "likes jazz"}));
    let export = client.export();
    let fork = harmed(&world, &world.keys("m/")[0], Harm::FlipLast);
    let fork = harmed(&fork, &world.keys("x/e/")[0], Harm::Cut);
    let mut client = fork.open();
    assert_eq!(client.call("maintain", json!({"verify": true}))["dead_letter"], 1);
    assert!(fork.holds_bytes(b"zq81x"));

    let report = client.call("maintain", json!({"discard_damaged": true}));
    assert_eq!([&report["discarded"], &report["dead_letter"]], [1, 0]);
    assert!(!fork.holds_bytes(b"zq81x"));
    assert_eq!(client.import(&export), ["imported", "duplicate"]);
}

#[test]
fn discarding_goes_by_what_is_stored_now() {
    let world = furnished();
    let keys = world.keys("m/");
    let fork = harmed(&world, &keys[0], Harm::Cut);
    assert_eq!(fork.open().call("maintain", json!({"verify": true}))["dead_letter"], 1);
    fork.disk
        .borrow_mut()
        .values
        .insert(keys[0].clone(), world.snapshot().values[&keys[0]].clone());
    let mut client = harmed(&fork, &keys[1], Harm::Cut).open();
    assert_eq!(client.call("maintain", json!({"discard_damaged": true}))["discarded"], 1);
    assert_eq!(client.world.keys("m/")[..2], [0, 2].map(|at| keys[at].clone()));
}

#[test]
fn a_damaged_mark_still_keeps_a_forgotten_memory_out() {
    let (world, mut client) = start();
    let id = client.put(json!({"text": "likes jazz"}));
    let export = client.export();
    client.call("forget", json!({"ids": [id]}));
    let fork = harmed(&world, &world.keys("f/")[0], Harm::Cut);
    assert_eq!(fork.open().import(&export), ["skipped"]);
}

#[test]
fn a_newer_format_is_refused_untouched() {
    let world = furnished();
    for (key, value) in &mut world.disk.borrow_mut().values {
        value[8] += 1;
        forgery::mend_checksum(key, value);
    }
    let mut client = world.open();
    for operation in ["store", "recall", "health", "maintain", "export"] {
        let request = json!({"text": "x", "query": "x", "verify": true});
        assert!(client.refuses(operation, request, Unavailable).contains("format"));
    }
}

#[test]
fn a_damaged_index_on_storage_that_cannot_be_written_still_answers() {
    let world = furnished();
    let fork = harmed(&world, &world.keys("x/e/")[0], Harm::Cut);
    fork.read_only.set(true);
    let mut client = fork.open();
    assert_eq!(client.all(), world.open().all());
    assert_eq!(client.recall(json!({"query": "akinitem0"}))[0], note(0));
    client.refuses("store", json!({"text": "likes figs"}), Unavailable);
    fork.read_only.set(false);
    client.put(json!({"text": "likes figs"}));
    assert_eq!(fork.open().call("maintain", json!({"verify": true}))["repaired"], 0);
}

#[test]
fn a_rebuild_that_fails_half_way_is_never_taken_for_a_whole_index() {
    let world = furnished();
    let all = world.open().all();
    let mut client = world.open_tuned("word-bags", Tuning { cache_bytes: 0, ..small() });
    world.hides_pages.set(true);
    assert_eq!(client.attempt("recall", json!({"query": "item0"})).unwrap_err().code, Unavailable);
    world.hides_pages.set(false);
    client.put(json!({"text": "likes figs"}));
    assert_eq!(world.open().all()[1..], all);
}

/// Another writer commits right after each of the next `races` sweeps.
fn race_sweeps(world: &World, races: usize) {
    let (other, sweeps) = (world.clone(), world.sweeps.get());
    world.interleave(0, move || {
        let has_swept = other.sweeps.get() > sweeps;
        other.disk.borrow_mut().revision += u64::from(has_swept);
        if let left @ 1.. = races - usize::from(has_swept) {
            race_sweeps(&other, left);
        }
    });
}

#[test]
fn a_rebuild_that_loses_races_is_not_blamed_on_the_disk() {
    let world = furnished();
    let fork = harmed(&world, &world.keys("x/e/")[0], Harm::Cut);
    race_sweeps(&fork, 4);
    assert_eq!(fork.open().all(), world.open().all());
    assert!(!fork.finish_interlude(), "it lost every race");
}

#[test]
fn a_record_that_claims_another_place_is_damaged() {
    let world = forgery::varied();
    forgery::forge(&world, &world.keys("m/")[1], |record| record[0] = 9);
    assert_eq!(world.fork().open().call("maintain", json!({"verify": true}))["dead_letter"], 1);
    // It is now due to be settled, which no write to the other place would ever do.
    world.wait(3600);
    assert_eq!(world.open().call("maintain", json!({}))["dead_letter"], 1);
}

/// A small, seeded share of what the fuzz target `stored_values` does.
#[test]
fn no_value_with_a_right_checksum_makes_a_call_panic() {
    let (world, mut rng) = (forgery::varied(), fastrand::Rng::with_seed(1));
    for key in world.keys("") {
        for _ in 0..3 {
            let fork = world.fork();
            forgery::forge(&fork, &key, |payload| {
                payload.resize(payload.len().max(1), 0);
                let at = rng.usize(..payload.len());
                payload[at..].iter_mut().take(8).for_each(|byte| *byte = rng.u8(..));
            });
            forgery::use_every_call(&fork);
        }
    }
}

/// A small, seeded share of what the fuzz target `parcels` does.
#[test]
fn no_parcel_with_a_right_checksum_damages_a_store() {
    let (world, mut rng) = (forgery::varied(), fastrand::Rng::with_seed(1));
    let whole = forgery::whole_parcel(&world);
    for round in 0..200 {
        let mut payload = whole.clone();
        payload[rng.usize(..whole.len())] = rng.u8(..);
        let taker = if round % 2 == 0 { world.fork() } else { world.neighbour() };
        forgery::merge_forged(&taker, &payload);
    }
}
