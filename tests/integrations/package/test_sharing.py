import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import wasmtime.component

import memorandum

WRITE = """
import sys, memorandum
with memorandum.open("memories") as m:
    for n in range(8):
        m.store(text=f"{sys.argv[1]} counted to {n}", key="count")
"""


def assert_one_history(m, writers):
    found = m.get(key="count")
    texts = [memory["text"] for memory in (found["memory"], *found["replaced"])]
    assert sorted(texts) == sorted(f"{who} counted to {n}" for who in writers for n in range(8))
    assert m.health()["counts"]["current"] == 1


@pytest.fixture
def restless_threads():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    yield
    sys.setswitchinterval(usual)


def test_threads_share_a_store_or_open_their_own(m, tmp_path, restless_threads):
    def write(who):
        store = m if who.startswith("Sharer") else memorandum.open(tmp_path / "memories")
        for n in range(8):
            store.store(text=f"{who} counted to {n}", key="count")

    writers = ["Sharer A", "Sharer B", "Owner A", "Owner B"]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, writers))
    assert_one_history(m, writers)


def test_a_call_survives_another_thread_clearing_wasmtimes_set_of_types(m, monkeypatch):
    raced = []

    class Raced(set):
        def add(self, kind):
            (super().add if raced else raced.append)(kind)

    monkeypatch.setattr(wasmtime.component._types, "case_test_cache", Raced())
    assert m.store(text="Once only")["outcome"] == "stored"
    assert raced == [str]


def test_processes_write_to_one_folder_at_once(m, python):
    writers = ["Ann", "Bob"]
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda who: python(WRITE, who), writers))
    assert_one_history(m, writers)


def test_a_forked_process_can_use_its_parents_store_or_open_its_own(m, python):
    python("""
import multiprocessing, memorandum
inherited = memorandum.open("memories")

def write(who):
    store = memorandum.open("memories") if who == "Opener" else inherited
    for n in range(8):
        store.store(text=f"{who} counted to {n}", key="count")
    try:
        store.get(key="nothing")
    except memorandum.NotFoundError:
        store.close()
    else:
        raise AssertionError

inherited.health()
fork = multiprocessing.get_context("fork")
children = [fork.Process(target=write, args=[who], daemon=True) for who in ("Heir", "Opener")]
# As if another thread were in the middle of a call.
with inherited._guest._turn:
    for child in children:
        child.start()
write("Parent")
for child in children:
    child.join()
    assert child.exitcode == 0
""")
    assert_one_history(m, ["Heir", "Opener", "Parent"])
