import asyncio
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
from langgraph.store.base import GetOp, InvalidNamespaceError, PutOp, SearchOp
from langgraph.store.memory import InMemoryStore

import memorandum
from memorandum.langgraph import MemorandumStore

LABELS = ["ann", "Ann", "an", " ann", "%20ann", "a/b\n"]
KEYS = ["home city", "Home Cities", "home city ", "", "%", "日記"]
NOTES = ["I never eat meat", "I  never eat meat", "My sister plays the cello", ""]
FILTERS = [
    None,
    {"note": NOTES[0]},
    {"n": 1},
    {"n": {"$gt": 0, "$lte": 2}},
    {"n": {"$gte": 1, "$lt": 2.5}, "note": {"$ne": ""}},
    {"deep": {"list": [1, {"a": None}]}},
    {"absent": {"$eq": None}},
]


@pytest.fixture
def store(tmp_path):
    with MemorandumStore(tmp_path / "memories") as opened:
        yield opened


def plain(item):
    return item and (item.namespace, item.key, item.value)


def as_set(items):
    return sorted(map(plain, items), key=lambda it: it[:2])


@pytest.mark.parametrize("seed", range(6))
def test_random_sequences_agree_with_langgraphs_own_store(store, seed):
    pick, oracle = random.Random(seed), InMemoryStore()
    namespaces = [tuple(pick.choices(LABELS, k=pick.randint(1, 3))) for _ in range(4)]
    namespaces.append((*namespaces[0], "below"))
    found = 0

    def put(namespace, key):
        value = {"note": pick.choice(NOTES), "n": pick.choice([0, 1, 2, 2.5, 10**30])}
        value["deep"] = {"list": [1, {"a": pick.choice([None, True])}]}
        index = pick.choice([None, False, ["note"], ["deep.list[*]", "absent"]])
        return PutOp(namespace, key, value, index, pick.choice([None, None, 60]))

    for _ in range(120):
        namespace, key = pick.choice(namespaces), pick.choice(KEYS)
        prefix = namespace[: pick.randint(0, 3)]
        match pick.choice(["put", "put", "batch", "delete", "get", "search", "namespaces"]):
            case "put":
                op = put(namespace, key)
                assert store.batch([op]) == oracle.batch([op])
            case "batch":
                ops = [put(namespace, key), GetOp(namespace, key), put(namespace, key)]
                ours = asyncio.run(store.abatch(ops))
                assert list(map(plain, ours)) == list(map(plain, oracle.batch(ops)))
            case "delete":
                store.delete(namespace, key)
                oracle.delete(namespace, key)
            case "get":
                assert plain(store.get(namespace, key)) == plain(oracle.get(namespace, key))
            case "search":
                op = SearchOp(prefix, pick.choice(FILTERS), 99, query=pick.choice([None, "diet"]))
                [ours], [theirs] = store.batch([op]), oracle.batch([op])
                assert as_set(ours) == as_set(theirs)
                [page] = store.batch([op._replace(offset=1, limit=2)])
                assert list(map(plain, page)) == list(map(plain, ours[1:3]))
                found += len(ours)
            case "namespaces":
                # The oracle also lists namespaces that are empty, or were only read.
                live = InMemoryStore()
                live.batch([PutOp(*plain(item)) for item in oracle.search((), limit=99)])
                asked = {
                    "prefix": tuple(pick.choice([label, "*"]) for label in prefix),
                    "suffix": pick.choice([None, namespace[-1:], ("*", "below")]),
                    "max_depth": pick.choice([None, 1, 2]),
                    "offset": pick.choice([0, 0, 1]),
                    "limit": pick.choice([1, 99]),
                }
                assert store.list_namespaces(**asked) == live.list_namespaces(**asked)
    assert as_set(store.search((), limit=99)) == as_set(oracle.search((), limit=99))
    assert found > 10


def test_a_search_goes_by_meaning_and_reaches_past_a_hundred(store):
    store.put(("ann",), "a", {"kind": "person", "note": "My sister plays the cello"})
    store.put(("ann",), "b", {"kind": "person", "note": "The parcel went to the depot"})
    store.put(("ann",), "c", {"kind": "person", "note": "My musical relatives"}, index=False)
    store.put(("bob",), "d", {"kind": "person", "note": "My brother plays the violin"})
    for n in range(105):
        store.put(("ann", "books"), str(n), {"kind": "book", "note": f"Musical relatives {n}"})
    for query in ("musical relatives", "musical relatives " * 900):
        found = store.search(("ann",), query=query, filter={"kind": "person"})
        scores = {item.key: item.score for item in found}
        assert (found[0].key, sorted(scores)) == ("a", ["a", "b", "c"])
        assert scores["a"] > 0 and scores["c"] is None
    assert len({item.key for item in store.search(("ann",), query="music", limit=200)}) == 108
    assert store.search(("ann",), filter={"note": {"$gt": 1}}) == []


def test_an_item_is_not_ranked_by_what_it_held_before(store):
    store.put(("ann",), "a", {"note": "My sister plays the cello"})
    store.put(("ann",), "a", {"note": "The parcel went to the depot"})
    store.put(("ann",), "b", {"note": "The orchestra needs one more cello for the winter"})
    assert store.search(("ann",), query="sister plays the cello")[0].key == "b"


def test_a_filter_on_a_late_field_of_a_wide_value_keeps_the_ranking(store):
    wide = {f"field {n}": "yes" for n in range(80)}
    store.put(("ann",), "a", wide | {"note": "My sister plays the cello"}, index=["note"])
    [found] = store.search(("ann",), query="musical relatives", filter={"field 40": "yes"})
    assert found.score > 0


def test_a_text_in_which_nothing_can_be_seen_is_not_searched(store):
    store.put(("ann",), "a", {"note": "\u200b"}, index=["note"])
    [found] = store.search(("ann",), query="\ufeff\0")
    assert (found.value, found.score) == ({"note": "\u200b"}, None)


def test_fields_is_a_list_and_may_be_empty(tmp_path):
    with pytest.raises(memorandum.InvalidInputError, match="list"):
        MemorandumStore(tmp_path, fields="note")
    with MemorandumStore(tmp_path, fields=[]) as store:
        store.put(("ann",), "a", {"note": "My sister plays the cello"})
        assert store.search(("ann",), query="cello")[0].score is None


def test_an_item_expires_and_does_not_bring_back_the_one_before(store):
    store.put(("ann",), "lift", {"note": "The lift works"})
    store.put(("ann",), "lift", {"note": "The lift is out of order"}, ttl=1 / 60)
    time.sleep(1.1)
    assert store.get(("ann",), "lift") is None
    assert (store.search(()), store.list_namespaces()) == ([], [])


def test_a_put_with_a_ttl_outlasts_a_race_with_one_without(store, tmp_path, monkeypatch):
    write = store._memories.store

    def overtaken(**given):
        monkeypatch.undo()
        with MemorandumStore(tmp_path / "memories") as other:
            other.put(("ann",), "lift", {"note": "The lift works"})
        return write(**given)

    monkeypatch.setattr(store._memories, "store", overtaken)
    store.put(("ann",), "lift", {"note": "Out of order"}, ttl=5)
    assert store.get(("ann",), "lift").value == {"note": "Out of order"}
    with pytest.raises(memorandum.InvalidInputError):
        store.put(("ann",), "lift", {"note": {1, 2}}, ttl=5)


def test_reading_renews_the_ttl_unless_told_not_to(m, tmp_path):
    def expiry():
        at = m.get(key="lift")["memory"].get("expires_at")
        return at and datetime.fromisoformat(at)

    with MemorandumStore(tmp_path / "memories", ttl={"default_ttl": 60}) as store:
        store.put(("ann",), "lift", {"note": "Out of order"})
        first = expiry()
        assert timedelta(minutes=45) < first - datetime.now(UTC) <= timedelta(minutes=60)
        store.get(("ann",), "lift", refresh_ttl=False)
        assert expiry() == first
        store.get(("ann",), "lift")
        second = expiry()
        store.search(("ann",))
        assert first < second < expiry()
        store.put(("ann",), "lift", {"note": "Out of order"}, ttl=None)
        assert expiry() is None


def test_delete_erases_every_version_and_nothing_else(store, m, holds, tmp_path):
    m.store(text="Somebody else's memory", key="city")
    for city in ("Ljubljana", "Reykjavik"):
        store.put(("ann",), "city", {"name": city})
    assert holds(tmp_path, "Ljubljana")
    for _ in range(2):
        store.delete(("ann",), "city")
    assert not holds(tmp_path, "Ljubljana") and not holds(tmp_path, "Reykjavik")
    assert store.get(("ann",), "city") is None
    assert m.get(key="city")["memory"]["text"] == "Somebody else's memory"


def test_an_item_that_is_put_again_and_again_keeps_a_short_history(store, m):
    for n in range(36):
        store.put(("ann",), "visits", {"n": n})
    assert store.get(("ann",), "visits").value == {"n": 35}
    assert [it["text"] for it in m.get(key="visits")["replaced"]] == ["n: 34", "n: 33", "n: 32"]
    store.delete(("ann",), "visits")
    assert m.recent()["results"] == []


def test_a_refused_put_leaves_the_old_value(store, secret, tmp_path):
    store.put(("ann",), "a", {"note": "Kept"}, index=["note"])
    for error, field in [
        (memorandum.TooLargeError, "a" * 20_000),
        (memorandum.InvalidInputError, {1, 2}),
        (memorandum.SensitiveContentError, secret),
    ]:
        with pytest.raises(error):
            store.put(("ann",), "a", {"note": "Kept", "more": field}, index=["note"])
    with pytest.raises(InvalidNamespaceError):
        store.batch([PutOp(("ann",), "a", None), PutOp(("a.b",), "a", {})])
    assert store.get(("ann",), "a").value == {"note": "Kept"}
    with MemorandumStore(tmp_path / "memories", allow_secret=True) as lenient:
        lenient.put(("ann",), "a", {"token": secret}, ttl=5)
    assert store.get(("ann",), "a").value == {"token": secret}


GRAPH = """
import asyncio, sys, uuid
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, MessagesState, StateGraph
from memorandum.langgraph import MemorandumStore

async def talk(state, config, *, store):
    said, namespace = state["messages"][-1].text, ("users", config["configurable"]["user"])
    if not said.endswith("?"):
        await store.aput(namespace, str(uuid.uuid4()), {"note": said})
        return {"messages": [("ai", "Noted")]}
    found = await store.asearch(namespace, query=said, limit=1)
    return {"messages": [("ai", found[0].value["note"] if found else "No idea")]}

builder = StateGraph(MessagesState).add_node(talk).add_edge(START, "talk")
graph = builder.compile(store=MemorandumStore("memories"), checkpointer=InMemorySaver())
for thread, turn in enumerate(sys.argv[1:]):
    user, said = turn.split(": ")
    config = {"configurable": {"thread_id": str(thread), "user": user}}
    print(asyncio.run(graph.ainvoke({"messages": [said]}, config))["messages"][-1].text)
"""


def test_a_graph_remembers_across_threads_and_restarts(python):
    cello, meat = "My sister plays the cello", "I never eat meat"
    first = python(GRAPH, f"ann: {cello}", f"ann: {meat}", "ann: Any musical relatives?")
    assert first.splitlines() == ["Noted", "Noted", cello]
    second = python(GRAPH, "ann: Musical relatives?", "ann: My diet?", "bob: Musical relatives?")
    assert second.splitlines() == [cello, meat, "No idea"]


def test_the_manuals_example_runs(python, examples):
    assert [python(it) for it in examples("LangGraph")] == ["My sister plays the cello\n"]
