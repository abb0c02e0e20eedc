"""Stores two facts and recalls one, with the `wasmtime` package alone.

Usage: remember.py COMPONENT FOLDER
"""

import sys
from pathlib import Path
from typing import Any

from wasmtime import Engine, Store, WasiConfig
from wasmtime.component import Component, Linker, Record


class Request(Record):
    """A WIT record in which every field that is not given is `none`."""

    def __init__(self, **fields: object) -> None:
        vars(self).update({name.replace("_", "-"): value for name, value in fields.items()})

    def __getattr__(self, name: str) -> None:
        return None


component, folder = sys.argv[1:]
Path(folder).mkdir(mode=0o700, parents=True, exist_ok=True)

engine, wasi = Engine(), WasiConfig()
wasi.preopen_dir(folder, "/data")
store, linker = Store(engine), Linker(engine)
store.set_wasi(wasi)
linker.add_wasip2()
instance = linker.instantiate(store, Component.from_file(engine, component))
memories = instance.get_export_index(store, "memorandum:memory/memories@1.0.0")


def call(name: str, **fields: object) -> Any:
    export = instance.get_export_index(store, name, memories)
    function = export and instance.get_func(store, export)
    assert function, f"the component exports no {name}"
    result = function(store, Request(**fields))
    if result.tag == "err":
        sys.exit(result.payload.message)
    return result.payload


call("store", text="I never eat meat", key="diet")
call("store", text="The staging cluster runs in Frankfurt")
for hit in call("recall", query="dietary restrictions").results:
    print(f"{hit.similarity:.2f} {hit.memory.text}")
