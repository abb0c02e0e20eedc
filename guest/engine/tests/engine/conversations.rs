use memorandum_engine::ErrorCode::InvalidInput;
use serde_json::{Value, json};

use crate::world::{Client, id, lines, start, texts};

/// The user and the assistant take turns, a minute apart, on that day of December 2025.
fn converse(client: &mut Client, scope: &str, thread: &str, day: u32, said: &[&str]) -> Vec<Value> {
    let line = |(n, text): (usize, &&str)| {
        let (speaker, at) =
            (["user", "assistant"][n % 2], format!("2025-12-{day:02}T10:{n:02}:00Z"));
        let turn = json!({"text": text, "speaker": speaker, "thread": thread, "scope": scope, "recorded_at": at});
        json!({"json": turn.to_string()})
    };
    let lines: Vec<Value> = said.iter().enumerate().map(line).collect();
    client.call("import", json!({"lines": lines})).as_array().unwrap().clone()
}

fn given(client: &mut Client, request: Value) -> Vec<String> {
    texts(&client.call("context", request)["memories"])
}

const TALK: [&str; 4] = ["hello", "hi there", "ferry leaves harbour dawn", "noted thanks"];

#[test]
fn no_number_of_turns_changes_how_facts_are_ranked_or_listed() {
    let (_, mut client) = start();
    for text in ["staging port", "staging runs nightly under cron", "figs ripen late"] {
        client.put(json!({"text": text}));
    }
    let requests = [
        ("recall", json!({"query": "staging port", "kind": "facts"})),
        ("context", json!({"prompt": "what is the staging port?"})),
        ("context", json!({"query": "staging"})),
        ("context", json!({})),
        ("recent", json!({"kind": "facts"})),
        ("review", json!({})),
    ];
    let replies = |client: &mut Client| requests.clone().map(|(name, it)| client.call(name, it));
    let before = replies(&mut client);
    for day in 1..9 {
        converse(&mut client, "", &format!("talk{day}"), day, &["staging port"; 50]);
    }
    assert_eq!(replies(&mut client), before);

    let hits = client.call("recall", json!({"query": "staging port"}))["results"].take();
    assert_eq!([&hits[0]["speaker"], &hits[0]["text"]], [&Value::Null, &json!("staging port")]);
    assert!(hits[1]["speaker"].is_string());
    let stored = client.call("store", json!({"text": "staging port", "thread": "talk1"}));
    assert_eq!(stored["outcome"], "stored");
    assert!(stored["similar"].as_array().unwrap().iter().all(|it| it["speaker"].is_null()));
}

#[test]
fn a_search_or_a_list_can_be_narrowed_to_one_kind() {
    let (_, mut client) = start();
    client.put(json!({"text": "ferry tickets cost eight euros"}));
    converse(&mut client, "", "trip", 1, &TALK);
    assert_eq!(client.recall(json!({"query": "ferry", "kind": "facts"})).len(), 1);
    assert_eq!(client.recall(json!({"query": "ferry", "kind": "conversations"})), [TALK[2]]);
    for (kind, count) in [("all", 2), ("facts", 1), ("conversations", 1)] {
        let found = client.call("recent", json!({"containing": "ferry", "kind": kind}));
        assert_eq!(texts(&found["results"]).len(), count, "{kind}");
    }
    assert_eq!(client.health()["turns"], 4);
}

#[test]
fn a_question_that_no_fact_answers_gets_a_quotation_but_a_task_gets_none() {
    let (_, mut client) = start();
    converse(&mut client, "shop", "trip", 1, &TALK);
    let ask = |prompt: &str, scope: &str| json!({"prompt": prompt, "within": scope});
    assert_eq!(given(&mut client, ask("when does the ferry leave?", "shop")), [TALK[2]]);
    for request in [
        ask("when does the ferry leave?", "blog"),
        ask("paint ferry harbour", "shop"),
        ask("hello?", "shop"),
    ] {
        assert_eq!(given(&mut client, request), [""; 0]);
    }
    client.put(json!({"text": "ferry leaves noon"}));
    assert_eq!(
        given(&mut client, ask("when does the ferry leave?", "shop")),
        ["ferry leaves noon"]
    );
}

#[test]
fn a_question_that_was_asked_before_gets_the_reply() {
    let (_, mut client) = start();
    converse(&mut client, "", "trip", 1, &["which ferry harbour?", "texel", "thanks"]);
    assert_eq!(given(&mut client, json!({"prompt": "which ferry harbour?"})), ["texel"]);
}

#[test]
fn a_question_that_was_asked_before_does_not_hide_what_was_stated() {
    let (_, mut client) = start();
    let stated = "the ferry harbour is texel, past the old lighthouse.";
    converse(&mut client, "", "plan", 1, &[stated, "noted"]);
    converse(&mut client, "", "trip", 2, &["which ferry harbour?", "no idea"]);
    assert_eq!(given(&mut client, json!({"prompt": "which ferry harbour?"})), ["no idea", stated]);
}

#[test]
fn a_later_word_on_a_quotation_comes_before_it_but_a_reply_that_repeats_it_does_not() {
    let (_, mut client) = start();
    let (old, new) = ("ferry leaves texel north pier", "texel north pier closed now");
    converse(&mut client, "", "plan", 1, &[old, "texel north pier, noted"]);
    let prompt = json!({"prompt": "when does the ferry leave?"});
    assert_eq!(given(&mut client, prompt.clone()), [old]);
    converse(&mut client, "", "change", 2, &[new, "thanks"]);
    assert_eq!(given(&mut client, prompt), [new, old]);
}

#[test]
fn a_conversation_is_quoted_to_itself_only_from_before_its_compaction() {
    let (_, mut client) = start();
    converse(&mut client, "", "trip", 1, &TALK);
    let mut ask = |conversation: &str, compacted_at: Option<&str>| {
        let request = json!({"prompt": "when does the ferry leave?", "conversation": conversation, "compacted_at": compacted_at});
        given(&mut client, request).len()
    };
    assert_eq!([ask("trip", None), ask("other", None)], [0, 1]);
    assert_eq!(
        [ask("trip", Some("2025-12-01T10:01:00Z")), ask("trip", Some("2025-12-02"))],
        [0, 1]
    );
}

#[test]
fn a_new_conversation_hears_how_the_last_one_of_its_project_went() {
    let (_, mut client) = start();
    converse(&mut client, "shop", "trip", 2, &TALK);
    converse(&mut client, "shop", "older", 1, &["mend boiler", "boiler mended"]);
    converse(&mut client, "", "elsewhere", 3, &["plant figs", "figs planted"]);
    let mut last = |scope: &str, conversation: &str| {
        let request = json!({"carry_on": true, "within": scope, "conversation": conversation});
        client.call("context", request).get("last_conversation").map(texts)
    };
    assert_eq!(last("shop", "new").unwrap(), TALK[2..]);
    assert_eq!(last("shop", "trip").unwrap(), ["mend boiler", "boiler mended"]);
    assert_eq!(last("blog", "new"), None);
}

#[test]
fn a_turn_opens_with_its_neighbours_and_can_be_kept_as_a_fact_that_outlives_it() {
    let (_, mut client) = start();
    let turn = converse(&mut client, "shop", "trip", 1, &TALK)[2]["ids"][0].take();
    let opened = client.call("get", json!({"id": turn, "around": 2}));
    assert_eq!([texts(&opened["before"]), texts(&opened["after"])], [&TALK[..2], &TALK[3..]]);

    let fact = client.call("keep", json!({"id": turn}))["memory"].take();
    assert_eq!([&fact["speaker"], &fact["scope"]], [&Value::Null, &json!("shop")]);
    client.refuses("keep", json!({"id": id(&fact)}), InvalidInput);
    let preview = client.call("forget", json!({"ids": [id(&fact)], "dry_run": true}));
    assert_eq!(preview["candidates"][0]["id"], turn);

    client.call("forget_conversations", json!({"conversation": turn}));
    assert_eq!(client.all().iter().map(id).collect::<Vec<_>>(), [id(&fact)]);
}

#[test]
fn forgetting_a_fact_names_the_turns_that_no_model_can_compare_with_it() {
    let queued = json!([]);
    for (fact, said, other, embedded) in [
        ("ferry leaves harbour", "our ferry leaves the harbour at dawn", "ferry tickets", queued),
        ("паром уходит утром", "наш паром уходит утром", "паром стоит дорого", Value::Null),
    ] {
        let (_, mut client) = start();
        let fact = client.put(json!({"text": fact}));
        let turns = [said, other].map(|text| json!({"text": text, "speaker": "user"}));
        client.call("import", json!({"lines": lines(&turns), "embedded": embedded}));
        assert_eq!(texts(&client.call("forget", json!({"ids": [fact]}))["candidates"]), [said]);
    }
}

#[test]
fn a_forgotten_conversation_leaves_no_byte_and_never_comes_back() {
    let (world, mut client) = start();
    let long = ["zq81x"; 60];
    (1..6).for_each(|day| _ = converse(&mut client, "shop", "trip", day, &long));
    converse(&mut client, "shop", "other", 1, &TALK);
    let request = json!({"conversation": "trip", "dry_run": true});
    assert_eq!(
        client.call("forget_conversations", request),
        json!({"turns": 300, "conversations": 1})
    );
    assert_eq!(
        client.call("forget_conversations", json!({"conversation": "trip", "within": "blog"}))["turns"],
        0
    );
    assert_eq!(client.call("forget_conversations", json!({"conversation": "trip"}))["turns"], 300);
    assert!(!world.holds_bytes(b"zq81x"));
    assert!(
        converse(&mut client, "shop", "trip", 1, &long).iter().all(|it| it["verdict"] == "skipped")
    );
    assert_eq!(client.health()["turns"], 4);
    assert_eq!(client.call("maintain", json!({"verify": true}))["repaired"], 0);
}

#[test]
fn forgetting_a_period_takes_its_turns_and_no_fact() {
    let (_, mut client) = start();
    (1..5).for_each(|day| _ = converse(&mut client, "", &format!("talk{day}"), day, &TALK));
    let fact = json!({"text": "figs ripen late", "thread": "talk2", "recorded_at": "2025-12-02T10:00:00Z"});
    client.call("import", json!({"lines": [{"json": fact.to_string()}]}));
    client.refuses("forget_conversations", json!({}), InvalidInput);
    client.refuses(
        "forget_conversations",
        json!({"since": "2025-12-04", "until": "2025-12-02"}),
        InvalidInput,
    );
    let period = json!({"since": "2025-12-02", "until": "2025-12-04"});
    assert_eq!(
        client.call("forget_conversations", period),
        json!({"turns": 8, "conversations": 2})
    );
    assert_eq!(client.all().len(), 9);
}

#[test]
fn capture_stays_off_for_a_scope_that_is_renamed() {
    let (world, mut client) = start();
    client.put(json!({"text": "figs ripen late", "scope": "shop"}));
    client.call("capture", json!({"off": ["shop"]}));
    client.call("rename_scope", json!({"from": "shop", "to": "store"}));
    assert_eq!(world.open().call("capture", json!({}))["off"], json!(["shop", "store"]));
    assert_eq!(client.call("capture", json!({"on": ["store"]}))["off"], json!([]));
}

#[test]
fn forgetting_a_conversation_takes_its_corrections_and_the_turns_that_were_not_yet_captured() {
    let (world, mut client) = start();
    let turn = |text: &str, at: &str| {
        [
            json!({"text": text, "speaker": "user", "thread": "pay", "recorded_at": format!("2026-01-01T{at}Z")}),
        ]
    };
    world.wait(3600);
    client.import(&turn("my salary", "00:10:00"));
    let id = client.all()[0]["id"].clone();
    client.correct(json!({"id": id, "text": "my real salary"}));
    client.call("forget_conversations", json!({"conversation": "pay"}));
    assert_eq!(client.import(&turn("forget what I said of my salary", "00:59:00")), ["skipped"]);
    assert_eq!(client.import(&turn("something else", "01:01:00")), ["imported"]);
    assert_eq!(client.recent(json!({})), ["something else"]);
}
