//! Ten times the size is about ten times the work, counted in stored bytes and calls of the model.

use serde_json::{Value, json};

use crate::world::{Client, World, lines, note, with};

/// Storage's traffic and the model's calls, for a store that `prepare` has filled.
fn work(size: usize, prepare: impl Fn(&mut Client, usize) -> (&'static str, Value)) -> [usize; 2] {
    let world = World::seeded(1);
    let mut client = world.open_tuned("word-bags", Default::default());
    let (operation, request) = prepare(&mut client, size);
    world.traffic.set(0);
    client.embeddings.set(0);
    client.call(operation, request);
    [world.traffic.get(), client.embeddings.get()]
}

#[track_caller]
fn grows_at_most(
    times: usize,
    size: usize,
    prepare: impl Fn(&mut Client, usize) -> (&'static str, Value),
) {
    let (small, large) = (work(size, &prepare), work(10 * size, &prepare));
    assert!(small[0] > 0);
    assert!((0..2).all(|at| large[at] <= times * small[at]), "from {small:?} to {large:?}");
}

fn rows(count: usize, shared: Value) -> Vec<Value> {
    (0..count).map(|n| with(&json!({"text": note(n)}), &shared)).collect()
}

#[test]
fn a_longer_text() {
    grows_at_most(11, 400, |_, words| {
        ("store", json!({"text": (0..words).map(note).collect::<Vec<_>>().join(" ")}))
    });
}

#[test]
fn more_tags() {
    grows_at_most(10, 6, |_, tags| {
        ("store", json!({"text": "x", "tags": (0..tags).map(note).collect::<Vec<_>>()}))
    });
}

#[test]
fn more_rows_to_import() {
    for shared in [json!({}), json!({"key": "home"}), json!({"thread": "talk"})] {
        grows_at_most(11, 100, |_, count| {
            ("import", json!({"lines": lines(&rows(count, shared.clone()))}))
        });
    }
}

#[test]
fn a_longer_chain() {
    for (times, operation, request) in [
        (2, "store", json!({"text": "Rome", "key": "home"})),
        (11, "get", json!({"key": "home"})),
        (11, "recall", json!({"query": "item0"})),
        (11, "forget", json!({"key": "home"})),
    ] {
        grows_at_most(times, 100, |client, versions| {
            client.import(&rows(versions, json!({"key": "home"})));
            (operation, request.clone())
        });
    }
}

#[test]
fn a_write_passes_over_the_holders_of_its_key_at_other_times_and_in_other_scopes() {
    let shapes: [fn(usize) -> Value; 3] = [
        |n| json!({"valid_from": format!("{}-01-01", 2100 + n)}),
        |n| json!({"valid_from": format!("{}-01-01", 2100 + n), "valid_to": format!("{}-02-01", 2100 + n)}),
        |n| json!({"scope": note(n)}),
    ];
    for shape in shapes {
        grows_at_most(2, 100, |client, holders| {
            let row = |n| with(&json!({"text": note(n), "key": "home"}), &shape(n));
            client.import(&(0..holders).map(row).collect::<Vec<_>>());
            ("store", row(holders))
        });
    }
}
