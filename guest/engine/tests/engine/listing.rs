use serde_json::{Value, json};

use crate::world::{note, start, texts};

#[test]
fn recent_pages_newest_first_without_a_gap_or_a_repeat() {
    let (_, mut client) = start();
    client.fill(21);
    assert_eq!(client.recent(json!({})).len(), 10);
    let listed = client.pages("recent", json!({"limit": 7}), "results");
    assert_eq!(texts(&Value::Array(listed)), (0..21).rev().map(note).collect::<Vec<_>>());
}

#[test]
fn recent_filters_by_time_kind_category_tags_and_thread() {
    let (world, mut client) = start();
    let first = client.put(json!({"text": "one", "thread": "diary"}));
    client.put(json!({"text": "two", "category": "work", "tags": ["a"]}));
    client.put(json!({"text": "three", "tags": ["a", "b"], "thread": "mail"}));
    world.set_date(2, 1);
    client.correct(json!({"id": first, "text": "four"}));
    for (filter, text) in [
        (json!({"thread": "mail"}), "three"),
        (json!({"category": "work"}), "two"),
        (json!({"tags": ["b", "a"]}), "three"),
        (json!({"kind": "corrections"}), "four"),
        (json!({"since": "2026-02-01"}), "four"),
    ] {
        assert_eq!(client.recent(filter), [text]);
    }
}

#[test]
fn containing_finds_a_word_in_every_field_and_status() {
    let (_, mut client) = start();
    let rows = [
        json!({"text": "Anna's birthday"}),
        json!({"text": "key", "key": "call anna"}),
        json!({"text": "scope", "scope": "anna"}),
        json!({"text": "category", "category": "anna"}),
        json!({"text": "tag", "tags": ["x", "ANNA"]}),
        json!({"text": "source", "source": "mail from Anna"}),
        json!({"text": "thread", "thread": "anna-chat"}),
        json!({"text": "metadata", "metadata": {"people": [{"name": "Anna"}]}}),
        json!({"text": "Anna was here", "superseded_at": "2025-01-01"}),
        json!({"text": "Anna is away", "valid_to": "2025-01-01"}),
    ];
    client.import(&rows);
    client.put(json!({"text": "Hannah in the savanna"}));
    client.fill(300);
    let mut found = client.pages("recent", json!({"containing": "anna", "limit": 3}), "results");
    found.reverse();
    assert_eq!(texts(&Value::Array(found)), texts(&json!(rows)));
}

#[test]
fn health_counts_by_status_and_overview_groups_what_is_current() {
    let (world, mut client) = start();
    assert!(client.health()["oldest"].is_null());
    client.put(json!({"text": "Paris", "key": "home"}));
    client.put(json!({"text": "Rome", "key": "home"}));
    client.put(json!({"text": "past", "valid_to": "2025-01-01"}));
    client.put(json!({"text": "future", "valid_from": "2027-01-01"}));
    world.set_date(2, 1);
    client.put(json!({"text": "make", "key": "build", "scope": "alpha", "category": "tools"}));

    let health = client.health();
    let counts = json!({"current": 2, "superseded": 1, "expired": 1, "not_yet_valid": 1});
    assert_eq!(health["counts"], counts);
    assert_eq!(health["oldest"], "2026-01-01T00:00:00Z");
    assert_eq!(health["newest"], "2026-02-01T00:00:00Z");
    assert_eq!(health["model"], "word-bags");
    assert_eq!(health["queued"], 0);
    assert_eq!(health["dead_letter"], 0);

    let group = |name: &str, key: &str| json!({"name": name, "count": 1, "recent_keys": [key]});
    let overview = json!({
        "current": 2,
        "scopes": [group("", "home"), group("alpha", "build")],
        "categories": [group("tools", "build"), group("user_facts", "home")],
    });
    assert_eq!(client.call("overview", json!({})), overview);
}

#[test]
fn oldest_first_pages_through_the_same_memories_backwards() {
    let (world, mut client) = start();
    client.fill(4);
    world.wait(-60);
    client.put(json!({"text": "by a clock that went back"}));
    let mut forwards = client.pages("recent", json!({"limit": 2, "oldest_first": true}), "results");
    assert_eq!(forwards[0]["text"], "by a clock that went back");
    forwards.reverse();
    assert_eq!(forwards, client.all());
}

#[test]
fn a_context_keeps_to_a_category_and_tags() {
    let (_, mut client) = start();
    client.put(json!({"text": "likes jazz", "category": "taste", "tags": ["music"]}));
    client.put(json!({"text": "likes figs", "category": "taste"}));
    client.put(json!({"text": "likes to hum", "tags": ["music"]}));
    for query in [None, Some("likes")] {
        let request = json!({"query": query, "category": "taste", "tags": ["music"]});
        assert_eq!(texts(&client.call("context", request)["memories"]), ["likes jazz"]);
    }
}

#[test]
fn a_list_can_be_narrowed_to_one_status() {
    let (_, mut client) = start();
    client.put(json!({"text": "lives in Paris", "key": "home"}));
    client.put(json!({"text": "lives in Rome", "key": "home"}));
    client.put(json!({"text": "had a cold", "valid_to": "2020-01-01"}));
    for (status, text) in
        [("superseded", "lives in Paris"), ("current", "lives in Rome"), ("expired", "had a cold")]
    {
        assert_eq!(texts(&client.call("recent", json!({"status": status}))["results"]), [text]);
    }
}
