"""One instance of the component in this process, with plain Python values going in and out."""

import os
import threading
from functools import cache
from typing import Any

from wasmtime import Engine, Store, WasiConfig, WasmtimeError
from wasmtime.component import Component, Linker, Record

from . import _compiled
from .errors import _BY_CODE, InternalError, UnavailableError

_loading = threading.Lock()


@cache
def _runtime() -> tuple[Engine, Linker, Component]:
    engine = Engine()
    linker = Linker(engine)
    linker.add_wasip2()
    return engine, linker, _compiled.load(engine)


class Instance:
    """Calls must not overlap. After an `InternalError` it is of no more use."""

    def __init__(self, folder: str) -> None:
        self._folder = folder
        wasi = WasiConfig()
        try:
            wasi.preopen_dir(folder, "/data")
        except (WasmtimeError, UnicodeError):
            raise UnavailableError(f"Cannot open the folder {folder!r}.") from None
        with _loading:
            engine, linker, component = _runtime()
        self._store = Store(engine)
        self._store.set_wasi(wasi)
        self._instance = linker.instantiate(self._store, component)

    def call(self, interface: str, name: str, *arguments: object) -> Any:
        find = self._instance.get_export_index
        index = find(self._store, name, find(self._store, f"memorandum:memory/{interface}@1.0.0"))
        function = index and self._instance.get_func(self._store, index)
        assert function, f"the component exports no {name}"
        while True:
            try:
                result = function(self._store, *_lowered(list(arguments)))
                break
            except ValueError as error:
                # wasmtime 51 checks an option's type in a global set, which another thread may
                # clear. The check comes before the component is entered, so a retry is safe.
                if str(error) != "value not valid for this variant":
                    raise
            except WasmtimeError as error:
                raise InternalError(
                    "The memory component stopped, and the outcome is unknown. "
                    "The next call starts it afresh."
                ) from error
        # wasmtime tags a result only if both of its cases are of one Python class.
        if hasattr(result, "tag"):
            result = result.payload
        if hasattr(result, "code"):
            message = result.message
            if result.code == "unavailable":
                message = message.replace("/data/", self._folder + os.sep)
            raise _BY_CODE[result.code.replace("-", "_")](message)
        return _lifted(result)

    def close(self) -> None:
        self._store.close()


def _lowered(value: object) -> Any:
    if isinstance(value, dict):
        record = Record()
        vars(record).update({name: _lowered(field) for name, field in value.items()})
        return record
    return [_lowered(item) for item in value] if isinstance(value, list) else value


def _lifted(value: object) -> Any:
    if isinstance(value, Record):
        return {name: _lifted(field) for name, field in vars(value).items()}
    return [_lifted(item) for item in value] if isinstance(value, list) else value
