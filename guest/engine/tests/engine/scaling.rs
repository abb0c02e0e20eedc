//! Work is counted in stored bytes and calls. Ten times the request is about ten times the work, and
//! ten times the store is about the same.

use memorandum_engine::Tuning;
use serde_json::{Value, json};

use crate::world::{Client, World, id, lines, note, with};

/// The records' traffic and the model's calls, for a store that `prepare` has filled.
fn work(size: usize, prepare: impl Fn(&mut Client, usize) -> (&'static str, Value)) -> [usize; 2] {
    let world = World::seeded(1);
    let mut client = world.open_tuned("word-bags", Default::default());
    let (operation, request) = prepare(&mut client, size);
    world.record_traffic.set(0);
    client.embeddings.set(0);
    client.call(operation, request);
    [world.record_traffic.get(), client.embeddings.get()]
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

/// Pages so small that a few thousand memories stand for a large store.
fn miniature() -> Tuning {
    Tuning {
        leaf_items: 32,
        branch_children: 16,
        list_codes: 32,
        chart_lists: 64,
        probes: 12,
        ..Tuning::default()
    }
}

fn open_miniature(world: &World) -> Client {
    world.open_tuned("word-bags", miniature())
}

#[test]
fn an_import_reads_a_keys_history_once_for_all_its_lines() {
    let row = |n: usize| json!({"text": note(n), "key": "home", "recorded_at": format!("{}-01-01", 2020 - n)});
    let world = World::seeded(1);
    open_miniature(&world).import(&(0..1000).map(row).collect::<Vec<_>>());
    let [one, ten] = [1, 10].map(|count| {
        let world = world.fork();
        let without_a_cache = Tuning { cache_bytes: 0, ..miniature() };
        let rows: Vec<_> = (1000..1000 + count).map(row).collect();
        world.open_tuned("word-bags", without_a_cache).import(&rows);
        world.traffic.get()
    });
    assert!(ten < 3 * one, "from {one} to {ten}");
}

#[test]
fn all_that_grows_with_the_store_in_a_new_instances_call_is_the_charts() {
    let [small, large] = [1000, 10_000].map(|size| {
        let world = World::seeded(1);
        let mut client = open_miniature(&world);
        let row = |n: usize| {
            let (key, scope) = (n.is_multiple_of(3).then(|| format!("key{n}")), ["a", "b"][n % 2]);
            let recorded_at = format!("{}-{:02}-01", 2025 - n / 600, 1 + n / 50 % 12);
            let expires_at = n.is_multiple_of(size / 10).then_some("2026-01-02");
            json!({"text": format!("item{n} topic{}", n / 20), "key": key, "scope": scope,
                "thread": format!("talk{}", n / 10), "recorded_at": recorded_at, "expires_at": expires_at})
        };
        for batch in Vec::from_iter(0..size).chunks(250) {
            client.import(&batch.iter().copied().map(row).collect::<Vec<_>>());
        }
        let id = id(&client.call("get", json!({"key": "key3"}))["memory"]);
        (world, id)
    });
    // With lists so short, the centroids and their graphs take up to 40 bytes for each memory.
    const CHARTS: usize = 40 * 9000;
    for (operation, request, charts) in [
        ("recall", json!({"query": "item7 topic3"}), CHARTS),
        ("recall", json!({"query": "topic3 in March 2025"}), CHARTS),
        ("recall", json!({"query": "March 2025"}), 0),
        ("recall", json!({"query": "topic3", "thread": "talk6"}), 0),
        ("context", json!({"within": "a"}), 0),
        ("store", json!({"text": "item7 again", "key": "key6"}), CHARTS),
        ("get", json!({"id": "ID"}), 0),
        ("recent", json!({"within": "b"}), 0),
        ("recent", json!({"containing": "absent"}), 0),
        ("recent", json!({"containing": "talk7"}), 0),
        ("overview", json!({}), 0),
        ("health", json!({}), 0),
        ("forget", json!({"ids": ["ID"]}), CHARTS),
        ("maintain", json!({}), CHARTS),
    ] {
        let [small, large] = [&small, &large].map(|(world, id)| {
            let world = world.fork();
            world.wait(if operation == "maintain" { 86_400 } else { 0 });
            let request = request.to_string().replace("ID", &id[..8]).parse().unwrap();
            open_miniature(&world).call(operation, request);
            [world.traffic.get(), world.calls.get()]
        });
        // The tree is a level deeper.
        assert!(
            large[0] < 2 * small[0] + charts && large[1] < 2 * small[1],
            "{operation} {request}: from {small:?} to {large:?}"
        );
    }
}
