import os
import signal
import threading

import pytest
from wasmtime import Engine, WasmtimeError, wat2wasm
from wasmtime.component import Component

from memorandum import _compiled


@pytest.fixture
def small(tmp_path, monkeypatch):
    """Stands in a component that compiles at once, and gives the file that its code is kept in."""
    (tmp_path / "small.wasm").write_bytes(wat2wasm("(component (core module))"))
    monkeypatch.setattr(_compiled, "__file__", str(tmp_path / "_compiled.py"))
    monkeypatch.setenv("MEMORANDUM_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache/python/small.cwasm"


def test_a_later_process_compiles_nothing(m, python):
    program = """
import memorandum, wasmtime.component
del wasmtime.component.Component.from_file
print(memorandum.open("memories").health()["status"])
"""
    assert python(program) == "ok\n"


def test_the_code_is_private_and_is_made_again_if_it_is_cut_short(small):
    _compiled.load(Engine())
    assert (small.stat().st_mode | small.parent.stat().st_mode) & 0o077 == 0
    whole = small.read_bytes()
    small.write_bytes(whole[: len(whole) // 2])
    _compiled.load(Engine())
    assert small.read_bytes() == whole
    assert list(small.parent.iterdir()) == [small]


def test_only_the_newest_releases_are_kept(small):
    small.parent.mkdir(parents=True)
    for age in range(4):
        small.with_stem(str(age)).touch()
        os.utime(small.with_stem(str(age)), (0, 1000 - age))
    _compiled.load(Engine())
    assert sorted(path.stem for path in small.parent.iterdir()) == ["0", "1", "small"]


def test_without_a_cache_it_warns_and_works(small):
    small.parents[1].write_text("a file in the folder's place")
    with pytest.warns(UserWarning, match="MEMORANDUM_CACHE_DIR"):
        assert isinstance(_compiled.load(Engine()), Component)


def test_ctrl_c_does_not_wait_for_the_compiler(small, monkeypatch):
    released, ended = threading.Event(), threading.Event()

    def compile_slowly(*_):
        try:
            signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
            released.wait()
        finally:
            ended.set()

    monkeypatch.setattr(Component, "from_file", compile_slowly)
    with pytest.raises(KeyboardInterrupt):
        _compiled.load(Engine())
    assert not ended.is_set()
    released.set()


def test_the_compilers_failure_reaches_the_caller(small, tmp_path):
    (tmp_path / "small.wasm").write_bytes(b"\0asm, cut short")
    with pytest.raises(WasmtimeError):
        _compiled.load(Engine())
