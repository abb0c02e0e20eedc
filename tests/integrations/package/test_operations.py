import asyncio
import json
import os
import re
import shutil
import subprocess
import sys
import venv
from datetime import UTC, date, datetime
from pathlib import Path

import pytest

import memorandum


def test_the_manual_works_in_a_new_environment(python, examples, root, tmp_path):
    venv.create(tmp_path / "new", symlinks=True)
    interpreter = tmp_path / "new/bin/python"
    [install] = examples("Python", "sh")
    # Our pip installs into it, so that it holds nothing but what the wheel asks for.
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "PIP_PYTHON": str(interpreter)}
    subprocess.run(install, shell=True, cwd=root, env=environment, check=True)
    printed = [python(example, interpreter=interpreter) for example in examples("Python")]
    assert printed == ["My sister plays the cello\n"] * 2


def test_every_operation_of_the_component_works_as_a_method(m, tmp_path, monkeypatch):
    called, call = set(), m.call
    monkeypatch.setattr(m, "call", lambda name, given: called.add(name) or call(name, given))

    def store(text, **more):
        return m.store(text=text, **more)["memory"]["id"]

    early, late = store("The stand-up is at 9:30"), store("The stand-up is at 10:15")
    assert len(m.review()["pairs"]) == 1
    m.keep_both(id=early, other=late)
    assert m.review()["pairs"] == []
    m.supersede(id=early, by=late)
    assert m.get(id=early)["memory"]["status"] == "superseded"
    assert m.correct(id=late, pinned=True)["memory"]["pinned"]
    assert m.recall(query="the daily meeting")["results"][0]["id"] == late
    assert [it["id"] for it in m.context(pinned=True)["memories"]] == [late]
    assert m.forget(ids=[early])["deleted_ids"] == [early]

    m.import_lines([json.dumps({"text": "I never eat meat", "speaker": "user", "thread": "lunch"})])
    [turn] = m.recent(kind="conversations")["results"]
    assert m.keep(id=turn["id"], text="The user is a vegetarian")["outcome"] == "stored"
    assert m.forget_conversations(conversation="lunch")["turns"] == 1
    assert m.capture(off=["shop"])["off"] == ["shop"]

    store("Run npm test", scope="shop")
    assert m.rename_scope(from_="shop", to="till")["moved"] == 1
    assert "till" in [scope["name"] for scope in m.scopes()["scopes"]]
    assert m.forget_scope(scope="till")["deleted"] == 1
    assert m.overview()["current"] == m.health()["counts"]["current"] == 2

    with memorandum.open(tmp_path / "other") as other:
        other.store(text="I like figs")
        for source, target in [(other, m), (m, other)]:
            changes = {"more": True}
            while changes["more"]:
                cursor = target.sync_bookmark(peer="peer").get("bookmark")
                changes = source.sync_changes(cursor=cursor)
                parcel = source.sync_pack(ids=changes["ids"])["parcel"]
                target.sync_merge(parcel=parcel, peer="peer", bookmark=changes["cursor"])
        assert other.overview()["current"] == m.overview()["current"] == 3

    assert len(m.models()["models"]) == 1
    assert len(m.embed(text="cello")["vectors"][0]) == 384
    assert m.maintain(verify=True)["verified"] == 3

    described = json.loads(m._guest.call("api", "describe"))["operations"]
    assert called == {each["name"] for each in described if each["set"] == "native"}


def test_its_types_check_a_caller(tmp_path):
    (tmp_path / "caller.py").write_text(
        "import memorandum\n"
        "m = memorandum.open('memories')\n"
        "score: float = m.recall(query='a', mode='fast')['results'][0]['score']\n"
        "m.recall(query='a', mode='slow')\n"
        "m.get(key='a')['memory']['recordedAt']\n"
    )
    command = [sys.executable, "-m", "mypy", "--strict", "caller.py"]
    report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"caller.py:(\d): error", report) == ["4", "5"], report


def test_text_and_metadata_come_back_as_they_were_given(m):
    text = 'Zoë said "hi"\\ \x00 \u2028 🎻\n\tbye'
    metadata = {"big": 10**30, "ratio": 0.1, "none": None, "list": [{"a": "\n"}]}
    stored = m.store(text=text, metadata=metadata)["memory"]
    memory = m.get(id=stored["id"])["memory"]
    assert (memory["text"], memory["metadata"]) == (text, metadata)


def test_an_instant_can_be_a_date_or_a_datetime(m, python):
    for given in (date(2030, 3, 1), datetime(2030, 3, 1, tzinfo=UTC)):
        memory = m.store(text=f"Due {given}", event_at=given)["memory"]
        assert datetime.fromisoformat(memory["event_at"]) == datetime(2030, 3, 1, tzinfo=UTC)
    naive = """
import datetime, os, time, memorandum
os.environ["TZ"] = "JST-9"
time.tzset()
at = datetime.datetime(2030, 3, 1, 12)
print(memorandum.open("tokyo").store(text="Lunch", event_at=at)["memory"]["event_at"])
"""
    assert python(naive).startswith("2030-03-01T03:00:00")


def test_a_scope_is_kept_to(m):
    m.within("shop").store(text="Run npm test", key="tests")
    m.within("compiler").store(text="Run cargo test", key="tests")
    found = m.within("compiler").recall(query="how to run the tests")["results"]
    assert [hit["text"] for hit in found] == ["Run cargo test"]


def test_each_refusal_has_its_exception(m, secret):
    old = m.store(text="I live in Lyon")["memory"]["id"]
    m.correct(id=old, text="I live in Paris")
    for code, call in [
        ("not_found", lambda: m.get(key="nothing")),
        ("already_superseded", lambda: m.correct(id=old, text="I live in Rome")),
        ("sensitive_content", lambda: m.store(text=f"My token is {secret}")),
        ("too_large", lambda: m.store(text="a" * 70_000)),
        ("too_large", lambda: m.store(text="é" * 3_000_000)),
        ("invalid_input", lambda: m.store(text="a", tags="one, two")),
        ("invalid_input", lambda: m.store(text="\ud800")),
        ("invalid_input", lambda: m.store(text="a", metadata={"n": float("nan")})),
        ("invalid_input", lambda: m.store(text=b"bytes")),
        ("invalid_input", lambda: m.store(text="a", valid_from=datetime.min)),
        ("invalid_input", lambda: m.call("dance", {})),
        ("invalid_input", lambda: m.within(7)),
        ("invalid_input", lambda: m.import_lines([b"{}"])),
        ("invalid_input", lambda: memorandum.open("")),
        ("unavailable", lambda: memorandum.open(__file__)),
    ]:
        with pytest.raises(memorandum.MemorandumError) as raised:
            call()
        assert raised.value.code == code
        assert secret not in str(raised.value)
    assert len(m.recent()["results"]) == 2


def test_a_fault_in_a_file_names_its_real_path(m, tmp_path):
    m.store(text="I never eat meat")
    base = tmp_path / "memories/generation-1/0"
    base.write_text("Something else")
    with pytest.raises(memorandum.UnavailableError, match=re.escape(str(base))):
        memorandum.open(base.parents[1]).recent()


def test_a_closed_store_says_so(m):
    m.close()
    with pytest.raises(memorandum.UnavailableError, match="closed"):
        m.within("shop").health()


def test_an_open_store_follows_its_path_when_the_folder_is_replaced_or_deleted(m, tmp_path):
    folder = tmp_path / "memories"
    m.store(text="I live in Lyon", key="city")
    shutil.copytree(folder, tmp_path / "backup")
    m.store(text="I live in Paris", key="city")
    folder.rename(tmp_path / "aside")
    (tmp_path / "backup").rename(folder)
    assert m.get(key="city")["memory"]["text"] == "I live in Lyon"
    shutil.rmtree(folder)
    assert m.store(text="I live in Rome", key="city")["outcome"] == "stored"


def test_a_trap_costs_one_call(m):
    m.store(text="I never eat meat")
    m._guest._instance._store.set_limits(memory_size=1)
    with pytest.raises(memorandum.InternalError, match="stopped"):
        m.store(text="a", metadata={"many": [[0]] * 900_000})
    assert m.recall(query="dietary restrictions")["results"][0]["text"] == "I never eat meat"


def test_an_export_can_be_imported_elsewhere(m, tmp_path):
    lines = ['\ufeff{"text": "Again\u2028and again"}', *['{"text": "Tick"}'] * 70, "", "{broken"]
    lines.insert(1, json.dumps({"text": "a" * (5 << 20)}))
    assert m.import_lines(lines, dry_run=True)["imported"] == 71
    report = m.import_lines("\r\n".join(lines))
    assert (report["imported"], report["refused"]) == (71, 2)
    assert [it["line"] for it in report["notes"] if it["verdict"] == "refused"] == [2, 74]
    assert m.import_lines(lines)["duplicate"] == 71

    exported = list(m.export_lines())
    with memorandum.open(tmp_path / "copy") as copy:
        assert copy.import_lines(exported)["imported"] == 71
        assert list(copy.export_lines()) == exported


def test_the_event_loop_runs_while_a_call_waits(tmp_path):
    async def scenario():
        async with memorandum.open_async(tmp_path, scope="shop") as m:
            with m._guest._turn:
                calls = asyncio.gather(*(m.store(text=f"Parcel {n} left") for n in range(4)))
                await asyncio.sleep(0.01)
                assert not calls.done()
            assert {it["memory"]["scope"] for it in await calls} == {"shop"}
            assert (await m.import_lines(await m.export_lines()))["duplicate"] == 4
            with pytest.raises(memorandum.NotFoundError):
                await m.get(key="nothing")

    asyncio.run(scenario())
